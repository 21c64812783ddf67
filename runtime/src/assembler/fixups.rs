//! Fields whose value was not known when they were emitted. Each is filled in at the end, or becomes a relocation.

use gcnkit_formats::elf::RelocationKind;

use super::{Assembler, Location, Place, Resolved, Result, Specifier, SymbolId, Term};
use crate::instruction::clrx::LateField;
use crate::instruction::{Fixup, FixupKind, LiteralRole, Value};
use crate::syntax::{Dialect, SyntaxError, shown};

/// A field that the linker or the loader fills in.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub place: Place,
    pub kind: RelocationKind,
    /// A label or an undefined symbol.
    pub symbol: Option<SymbolId>,
    pub addend: i64,
    /// Whether it is from `.reloc`, so that its symbol's section may not stand in for the symbol.
    pub is_stated: bool,
    /// In bytes. It may be more than the relocation fills.
    pub field_size: u8,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    /// Of so many bytes.
    Data(u8),
    Literal {
        size: u8,
        relative: bool,
        role: LiteralRole,
    },
    Branch,
    /// A number within the instruction that starts at the fix-up's place.
    Late(LateField),
    /// What `.reloc` asks for. The fix-up's place is where that directive's offset expression points.
    Stated(RelocationKind),
}

impl From<Fixup> for Field {
    fn from(Fixup { kind, role, .. }: Fixup) -> Self {
        match kind {
            FixupKind::Branch => Self::Branch,
            FixupKind::Literal32 => Self::Literal { size: 4, relative: false, role },
            FixupKind::Literal64 => Self::Literal { size: 8, relative: false, role },
        }
    }
}

impl Field {
    pub fn size(self) -> usize {
        match self {
            Self::Data(size) | Self::Literal { size, .. } => size.into(),
            Self::Branch => 2,
            Self::Late(_) => 0,
            Self::Stated(kind) => kind.width(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Pending {
    pub place: Place,
    pub field: Field,
    pub value: Value,
    pub location: Location,
}

const RELATIVE_NUMBER: &str = "as in LLVM, this literal becomes a relocation that subtracts its own address; \
                               define the symbol as a number before this line, or use `gcnkit asm`";

/// Whether the number has so many bytes, as signed or as unsigned.
#[inline]
pub(super) fn fits(number: i64, size: usize) -> bool {
    size >= 8 || (-(1 << (8 * size) >> 1)..1 << (8 * size)).contains(&number)
}

impl Assembler<'_> {
    /// Emits a little-endian number of at most eight bytes, now or when it is known.
    #[inline(always)]
    pub fn emit_value(&mut self, value: Value, size: u8) -> Result {
        let Value::Known(number) = value else { return self.emit_later(value, size) };
        if !fits(number, size.into()) {
            self.too_wide(number, size.into(), self.at).map_err(SyntaxError::statement)?;
        }
        // A copy of known length needs no call.
        match size {
            1 => self.emit(&[number as u8]),
            4 => self.emit(&(number as u32).to_le_bytes()),
            _ => self.emit(&number.to_le_bytes()[..size.into()]),
        }
    }

    #[inline(never)]
    fn emit_later(&mut self, value: Value, size: u8) -> Result {
        let place = self.position();
        self.room_for(size.into())?.extend(std::iter::repeat_n(0, size.into()));
        self.fixups.push(Pending { place, field: Field::Data(size), value, location: self.location() });
        Ok(())
    }

    /// Data that is too wide is an error for LLVM. clrxasm truncates it and warns, as GNU as does.
    #[cold]
    fn too_wide(&mut self, number: i64, size: usize, location: Location) -> Result<(), String> {
        let message = format!("{number:#x} does not fit in {} bits", 8 * size);
        if self.dialect == Dialect::Llvm {
            return Err(message);
        }
        self.report_data_loss(location, message);
        Ok(())
    }

    #[inline]
    pub(super) fn add_instruction_fixup(&mut self, start: Place, fixup: Fixup) {
        let field = self.instruction_field(fixup);
        let place = Place { offset: start.offset + u64::from(fixup.offset), ..start };
        self.fixups.push(Pending { place, field, value: Value::Later(fixup.value), location: self.location() });
    }

    /// For the instruction that is emitted next.
    pub(super) fn add_late_field(&mut self, late: LateField) {
        let place = self.position();
        let location = self.location();
        self.fixups.push(Pending { place, field: Field::Late(late), value: Value::Later(late.value), location });
    }

    fn instruction_field(&self, fixup: Fixup) -> Field {
        match Field::from(fixup) {
            Field::Literal { size, role, .. } => {
                let relative = self.dialect == Dialect::Llvm && self.is_relative_literal(fixup.value);
                Field::Literal { size, relative, role }
            }
            field => field,
        }
    }

    pub(super) fn apply_fixups(&mut self) {
        self.place_stated_relocations();
        for pending in std::mem::take(&mut self.fixups) {
            if let Err(message) = self.apply_fixup(&pending) {
                self.error(pending.location, message);
            }
        }
    }

    fn apply_fixup(&mut self, pending: &Pending) -> Result<(), String> {
        if let Field::Late(late) = pending.field {
            let number = self.absolute(pending.value)?;
            let code = self.sections[pending.place.section].data.get_mut(pending.place.offset as usize..);
            return late.apply(number, code.unwrap_or_default());
        }
        let resolved = self.resolve(pending.value).and_then(|value| self.check_defined(&value).map(|()| value));
        let resolved = resolved.map_err(|why| self.explain(why))?;
        let number = match (pending.field, resolved.number(), self.distance_from(pending.place, &resolved)) {
            (Field::Stated(_), ..) => return self.relocate(pending, &resolved),
            (Field::Branch, _, Some(distance)) => branch_offset(distance)?,
            (Field::Branch, Some(_), _) => {
                return Err("a branch needs a label, or a number that is known before it".into());
            }
            (Field::Literal { relative: true, .. }, _, Some(distance)) => distance,
            (Field::Literal { relative: true, .. }, Some(_), _) if self.options.drop_in => {
                self.warning(pending.location, RELATIVE_NUMBER);
                return self.relocate(pending, &resolved);
            }
            (_, Some(number), _) => number,
            _ => return self.relocate(pending, &resolved),
        };
        let size = pending.field.size();
        match pending.field {
            // In CLRX's dialect an integer stands for the whole literal, whatever the operand's size.
            Field::Literal { role: LiteralRole::Bits16, .. } if self.dialect == Dialect::Llvm && !fits(number, 2) => {
                return Err(format!("{number:#x} does not fit in an operand of 16 bits"));
            }
            _ if fits(number, size) => {}
            Field::Data(_) => self.too_wide(number, size, pending.location)?,
            _ => return Err(format!("{number:#x} does not fit in a literal of {} bits", 8 * size)),
        }
        self.patch(pending.place, size, number)
    }

    fn patch(&mut self, Place { section, offset }: Place, size: usize, number: i64) -> Result<(), String> {
        let field = self.sections[section].data.get_mut(offset as usize..offset as usize + size);
        field.ok_or("this field lies outside its section")?.copy_from_slice(&number.to_le_bytes()[..size]);
        Ok(())
    }

    /// How far the value is from `from`, if the linker cannot change that.
    fn distance_from(&self, from: Place, resolved: &Resolved) -> Option<i64> {
        let to = self.place_of(resolved)?;
        let replaceable = self.dialect == Dialect::Llvm && !self.symbols[resolved.symbol()?].is_local();
        let is_fixed = to.section == from.section && resolved.specifier == Specifier::None && !replaceable;
        is_fixed.then_some(to.offset.wrapping_sub(from.offset) as i64)
    }

    fn relocate(&mut self, pending: &Pending, resolved: &Resolved) -> Result<(), String> {
        let Pending { place, field, location, .. } = *pending;
        if let Field::Literal { role, .. } = field {
            self.check_relocatable_literal(role, resolved)?;
        }
        let mut relative = matches!(field, Field::Literal { relative: true, .. });
        let mut symbol = None;
        let mut addend = resolved.constant;
        for Term { symbol: id, factor } in resolved.terms() {
            match self.symbols[id].place() {
                _ if factor == 1 && symbol.is_none() => symbol = Some(id),
                // Subtracting a place in the field's own section makes the field relative.
                Some(own) if factor == -1 && own.section == place.section && !relative => {
                    addend = addend.wrapping_add(place.offset.wrapping_sub(own.offset) as i64);
                    relative = true;
                }
                _ => {
                    return Err(format!(
                        "no relocation can express how this depends on {}",
                        shown(self.symbols.name(id))
                    ));
                }
            }
        }
        let kind = self.relocation_kind(field, resolved.specifier, relative, symbol)?;
        if kind.width() != field.size() && !matches!(field, Field::Data(8) | Field::Literal { size: 8, .. }) {
            return Err(format!("{} does not fit this field of {} bits", kind.name(), 8 * field.size()));
        }
        let (is_stated, field_size) = (matches!(field, Field::Stated(_)), field.size() as u8);
        self.relocations.push(Relocation { place, kind, symbol, addend, is_stated, field_size, location });
        // llvm-mc leaves a branch to itself in the field.
        if field == Field::Branch { self.patch(place, 2, -1) } else { Ok(()) }
    }

    fn check_relocatable_literal(&self, role: LiteralRole, resolved: &Resolved) -> Result<(), String> {
        let operand = match role {
            LiteralRole::Bits16 => "a 16-bit operand",
            LiteralRole::DoubleHighWord => "a 64-bit floating-point operand",
            LiteralRole::Other if self.options.drop_in && self.dialect == Dialect::Llvm => "this operand in llvm-mc",
            LiteralRole::Other | LiteralRole::Plain => return Ok(()),
        };
        let value =
            resolved.terms().next().map_or("this value".to_owned(), |term| shown(self.symbols.name(term.symbol)));
        Err(format!("{value} needs a relocation, which cannot fill {operand}"))
    }

    fn relocation_kind(
        &self,
        field: Field,
        specifier: Specifier,
        relative: bool,
        symbol: Option<SymbolId>,
    ) -> Result<RelocationKind, String> {
        use RelocationKind as Kind;
        let undefined = symbol.filter(|&id| !self.symbols[id].is_defined()).map(|id| self.symbols.name(id));
        Ok(match (field, specifier) {
            (Field::Stated(kind), _) => kind,
            (Field::Branch, _) => match undefined {
                Some(name) => return Err(format!("the branch target {} is not defined", shown(name))),
                None if self.dialect == Dialect::Clrx => return Err("the branch target is in another section".into()),
                None => Kind::Rel16,
            },
            // The driver fills these two with the words of the scratch buffer's descriptor.
            _ if matches!(undefined, Some(b"SCRATCH_RSRC_DWORD0" | b"SCRATCH_RSRC_DWORD1")) => Kind::Abs32Lo,
            (_, Specifier::Abs32Lo) => Kind::Abs32Lo,
            (_, Specifier::Abs32Hi) => Kind::Abs32Hi,
            (_, Specifier::Abs64) => Kind::Abs64,
            (_, Specifier::Rel32Lo) => Kind::Rel32Lo,
            (_, Specifier::Rel32Hi) => Kind::Rel32Hi,
            (_, Specifier::Rel64) => Kind::Rel64,
            (_, Specifier::GotPcRel) => Kind::GotPcRel,
            (_, Specifier::GotPcRel32Lo) => Kind::GotPcRel32Lo,
            (_, Specifier::GotPcRel32Hi) => Kind::GotPcRel32Hi,
            (_, Specifier::None) => match (field.size(), relative) {
                (4, false) => Kind::Abs32,
                (4, true) => Kind::Rel32,
                (8, false) => Kind::Abs64,
                (8, true) => Kind::Rel64,
                (size, _) => return Err(format!("an address does not fit in {} bits", 8 * size)),
            },
        })
    }
}

/// A branch counts words from the instruction after it.
fn branch_offset(distance: i64) -> Result<i64, String> {
    let bytes = distance.saturating_sub(4);
    if bytes % 4 != 0 {
        return Err("the branch target is not a whole number of words away".into());
    }
    i16::try_from(bytes / 4).map(i64::from).map_err(|_| {
        format!(
            "the branch target is {bytes} bytes away, and a branch reaches from -131072 to 131068; \
             for a longer jump use s_getpc_b64, s_add_u32, s_addc_u32 and s_setpc_b64"
        )
    })
}
