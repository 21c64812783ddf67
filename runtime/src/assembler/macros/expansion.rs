//! The text of a macro call or of a round of `.irp`. Within a repetition it is made once, if it cannot change.

use std::rc::Rc;

use super::template::{Counters, Template};
use super::{Macro, Origin};
use crate::assembler::notes::{Spot, Window};
use crate::assembler::source::{Cause, Passage};
use crate::assembler::{Assembler, Result, Statement, limits};
use crate::syntax::Operands;

/// No further expansion is kept once the texts with notes have so many bytes.
const MOST_KEPT_BYTES: usize = 256 << 10;

pub(super) enum Expansion {
    Once(Vec<u8>),
    Kept(Rc<[u8]>, Window),
}

/// The note on an expansion.
pub(in crate::assembler) struct Kept {
    /// `None` for a round.
    definition: Option<Rc<Macro>>,
    mode: Mode,
    text: Rc<[u8]>,
    window: Window,
}

/// The settings that an expansion depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Mode {
    alternate: bool,
    follows_llvm_14: bool,
}

/// Whether these operands always give the same text. An argument with `%` may stand for an expression's value.
pub(super) fn is_constant(template: &Template, operands: &[u8]) -> bool {
    !template.has_counters && !operands.contains(&b'%')
}

impl Assembler<'_> {
    #[inline(never)]
    pub(in crate::assembler) fn call_macro(&mut self, definition: Rc<Macro>, call: &Statement) -> Result {
        let spot = self.notes.spot(call.name);
        let expansion = match self.kept(spot, Some(&definition)) {
            Some(kept) => kept,
            None => self.expand_call(&definition, call.operands, spot)?,
        };
        self.macros.calls += 1;
        definition.calls.set(definition.calls.get() + 1);
        self.read_expansion(expansion, definition.origin, Cause::Macro(definition.name.clone())).map(drop)
    }

    #[inline(always)]
    fn expand_call(&mut self, definition: &Rc<Macro>, operands: &[u8], spot: Option<Spot>) -> Result<Expansion> {
        let mut arguments = self.macros.spare_arguments.take().unwrap_or_default();
        self.bind_arguments(&definition.parameters, Operands::new(operands), &mut arguments)?;
        let substitution = self.substitution(true);
        let template = definition.templates[usize::from(substitution.bare_names)].get_or_init(|| {
            let names: Vec<_> = definition.parameters.iter().map(|parameter| parameter.name.as_slice()).collect();
            Template::new(&definition.body, &names, substitution)
        });
        let counters = Counters { all_calls: self.macros.calls, own_calls: definition.calls.get() };
        let text = self.filled(template, &definition.body, |index| arguments.get(index), counters)?;
        self.macros.spare_arguments = Some(arguments);
        Ok(self.keep(spot.filter(|_| is_constant(template, operands)), Some(definition), text))
    }

    #[inline(always)]
    pub(super) fn filled<'v>(
        &mut self,
        template: &Template,
        body: &[u8],
        argument: impl Fn(usize) -> &'v [u8],
        counters: Counters,
    ) -> Result<Vec<u8>> {
        let mut text = self.macros.spare_texts.pop().unwrap_or_default();
        text.clear();
        let room = limits::EXPANDED_BYTES.saturating_sub(self.macros.open_bytes);
        match template.fill(body, argument, counters, room, &mut text) {
            Some(()) => Ok(text),
            None => {
                Err(self
                    .halt(format!("macro calls have grown to more than {} MiB of text", limits::EXPANDED_BYTES >> 20)))
            }
        }
    }

    #[inline(always)]
    pub(super) fn mode(&self) -> Mode {
        Mode { alternate: self.macros.alternate, follows_llvm_14: self.follows_llvm_14() }
    }

    /// What was kept at `spot`, unless the macro or the settings have changed since.
    #[inline(always)]
    pub(super) fn kept(&self, spot: Option<Spot>, definition: Option<&Rc<Macro>>) -> Option<Expansion> {
        let kept = self.notes.expansions.get(spot?)?;
        let is_valid =
            kept.definition.as_ref().map(Rc::as_ptr) == definition.map(Rc::as_ptr) && kept.mode == self.mode();
        is_valid.then(|| Expansion::Kept(kept.text.clone(), kept.window))
    }

    /// Keeps the text if there is a free spot, and room.
    #[inline(always)]
    pub(super) fn keep(&mut self, spot: Option<Spot>, definition: Option<&Rc<Macro>>, buffer: Vec<u8>) -> Expansion {
        let has_room = || self.notes.spot_count() + buffer.len() < MOST_KEPT_BYTES && !self.notes.expansions.is_full();
        let Some(spot) = spot.filter(|&spot| self.notes.expansions.get(spot).is_none() && has_room()) else {
            return Expansion::Once(buffer);
        };
        let text = Rc::<[u8]>::from(buffer.as_slice());
        self.macros.spare_texts.push(buffer);
        let window = self.notes.add_window(&text);
        let kept = Kept { definition: definition.cloned(), mode: self.mode(), text: text.clone(), window };
        self.notes.expansions.put(spot, kept);
        Expansion::Kept(text, window)
    }

    /// Returns whether it was read to its end.
    #[inline(always)]
    pub(super) fn read_expansion(&mut self, expansion: Expansion, origin: Origin, cause: Cause) -> Result<bool> {
        let outer = self.notes.window;
        let text = match &expansion {
            Expansion::Once(text) => &text[..],
            Expansion::Kept(text, window) => {
                self.notes.window = *window;
                text
            }
        };
        self.macros.open_bytes += text.len();
        let result = self.read_exitable(Passage::new(text), origin, cause);
        self.macros.open_bytes -= text.len();
        self.notes.window = outer;
        if let Expansion::Once(buffer) = expansion {
            self.macros.spare_texts.push(buffer);
        }
        result
    }
}
