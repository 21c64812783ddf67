//! One kernel's settings as a source states them.

use gcnkit_isa::gpus::Capability;
use gcnkit_isa::kernel::{DESCRIPTOR, Field, HEADER, Layout, Setting};
use indexmap::IndexSet;

use crate::Target;
use crate::assembler::{Assembler, Location, Place, Result, SymbolId};
use crate::containers::hsa::notes;
use crate::containers::hsa::settings::{Conflict, OWN_PREFIX, Settings};
use crate::instruction::Value;
use crate::syntax::{Operands, SyntaxError, shown};

/// A key that LLVM reads and then ignores.
const IGNORED_HEADER_KEY: &[u8] = b"max_scratch_backing_memory_byte_size";

pub struct Kernel {
    pub name: String,
    /// The code that a descriptor points to. A header stands right ahead of its code instead.
    pub symbol: Option<SymbolId>,
    /// Where the descriptor or header is.
    pub place: Place,
    pub location: Location,
    pub target: Target,
    pub(super) stated: Vec<(&'static Setting, Value, Location)>,
    pub settings: Settings,
    /// The symbols from this index on were first named in the block.
    first_symbol_index: usize,
    /// While a setting has this value, the metadata keeps what it has under this key.
    pub kept_values: Vec<(String, u64)>,
}

/// Where there is no setting of some name.
pub(super) enum Missing {
    OnThisGpu,
    Everywhere,
}

fn check_range(setting: &Setting, number: i64) -> Result<u64, String> {
    // Ahead of its conversion to blocks, this is a number of registers.
    let holds = if setting.field == Field::AccumOffset { u16::try_from(number).is_ok() } else { setting.holds(number) };
    if holds { Ok(number as u64) } else { Err(format!("{number} is out of range; the most is {}", setting.max)) }
}

impl Kernel {
    pub(super) fn new(asm: &Assembler, symbol: Option<SymbolId>, label: Option<SymbolId>) -> Self {
        let name =
            symbol.or(label).map(|id| String::from_utf8_lossy(asm.symbols.name(id)).into_owned()).unwrap_or_default();
        let place = asm.position();
        let location = asm.location();
        let target = asm.target;
        let first_symbol_index = asm.symbols.get_count();
        Self {
            name,
            symbol,
            place,
            location,
            target,
            stated: Vec::new(),
            settings: Settings::default(),
            kept_values: Vec::new(),
            first_symbol_index,
        }
    }

    /// LLVM lists a descriptor's symbol, and then the symbols that are new in its block in the order of their fields.
    pub(super) fn order_new_symbols(&self, asm: &mut Assembler) {
        let get_word_index =
            |field| DESCRIPTOR.setting(self.target.gpu, field).map_or(0, |setting| setting.position / 32);
        let mut uses = Vec::new();
        for &(setting, value, _) in &self.stated {
            // Register counts are converted to blocks after all other settings of their word.
            let key = match setting.field {
                Field::NextFreeVgpr => (get_word_index(Field::VgprBlocks), 1),
                Field::NextFreeSgpr => (get_word_index(Field::VgprBlocks), 2),
                Field::ReserveVcc => (get_word_index(Field::VgprBlocks), 3),
                Field::ReserveFlatScratch => (get_word_index(Field::VgprBlocks), 4),
                Field::AccumOffset => (setting.position / 32, 1),
                _ => (setting.position / 32, 0),
            };
            let is_new = |symbol: &SymbolId| symbol.index() >= self.first_symbol_index;
            uses.extend(asm.list_symbols(value).into_iter().filter(is_new).map(|symbol| (key, symbol)));
        }
        let unlisted_code = self.symbol.filter(|&code| !asm.symbols[code].listed);
        uses.extend(unlisted_code.map(|code| ((get_word_index(Field::EntryOffset), 0), code)));
        uses.sort_by_key(|&(key, _)| key);
        let symbols: IndexSet<_> = uses.into_iter().map(|(_, symbol)| symbol).collect();
        symbols.into_iter().for_each(|symbol| asm.symbols.rank_last(symbol));
    }

    pub fn layout(&self) -> &'static Layout {
        if self.symbol.is_some() { &DESCRIPTOR } else { &HEADER }
    }

    pub fn location_of(&self, field: Field) -> Option<Location> {
        self.stated.iter().find(|stated| stated.0.field == field).map(|stated| stated.2)
    }

    /// The setting that answers to a name. `named` are those that LLVM knows by it, on any GPU.
    pub(super) fn find(
        &self,
        name: &[u8],
        named: impl Iterator<Item = &'static Setting>,
    ) -> Result<&'static Setting, Missing> {
        let own = name.strip_prefix(OWN_PREFIX.as_bytes()).and_then(Field::named).into_iter();
        let own = own.flat_map(|field| self.layout().all().iter().filter(move |setting| setting.field == field));
        let mut named = named.chain(own).peekable();
        let missing = if named.peek().is_some() { Missing::OnThisGpu } else { Missing::Everywhere };
        named.find(|setting| setting.exists_on(self.target.gpu)).ok_or(missing)
    }

    pub(super) fn state(&mut self, asm: &mut Assembler, setting: &'static Setting, operands: &mut Operands) -> Result {
        let at = *operands;
        let value = asm.value(operands)?;
        let checked = match value {
            Value::Known(number) => self.check(asm, setting, number).map(drop),
            Value::Later(_) => Ok(()),
        };
        // Even a wrong value counts as stated, so that it causes no second error.
        self.stated.push((setting, if checked.is_ok() { value } else { Value::Known(0) }, asm.location()));
        self.settings.unchecked |= checked.is_err();
        checked.map_err(|message| at.error(message))
    }

    fn check(&self, asm: &Assembler, setting: &Setting, number: i64) -> Result<u64, String> {
        let number = check_range(setting, number)?;
        self.check_target(asm, setting, number)?;
        Ok(number)
    }

    /// Settings that only repeat what the target says must agree with it.
    fn check_target(&self, asm: &Assembler, setting: &Setting, number: u64) -> Result<(), String> {
        let (target, on) = (&self.target, number != 0);
        let sign = if on { '+' } else { '-' };
        match setting.field {
            Field::ReserveXnackMask if on && !target.gpu.has(Capability::Xnack) => {
                Err(format!("{} has no xnack, so this must be 0", target.gpu.name))
            }
            Field::ReserveXnackMask if on != target.xnack.is_on_or_any() => {
                let flag = if asm.options.drop_in {
                    format!("-mattr={sign}xnack")
                } else {
                    format!("--gpu {}:xnack{sign}", target.gpu.name)
                };
                Err(format!(
                    "this does not match the target {}; it needs the feature xnack{sign} ({flag})",
                    target.id()
                ))
            }
            Field::Wave32 if self.symbol.is_none() && on != target.wave32 => {
                Err(format!("this does not match the code, which is being assembled for wave{}", target.wave_size()))
            }
            _ => Ok(()),
        }
    }

    /// `gcnkit_invert OFFSET, BITS`
    pub(super) fn invert(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        let at = *operands;
        let last = self.layout().size - 4;
        let offset = notes::word(asm, operands)? as usize;
        if offset > last {
            return Err(at.error(format!("the offset must be from 0 to {last}")));
        }
        operands.comma()?;
        self.settings.inverted.push((offset, notes::word(asm, operands)?));
        Ok(())
    }

    /// One line of a header: `KEY = VALUE`.
    pub(super) fn header_line(&mut self, asm: &mut Assembler, line: &[u8]) -> Result {
        let operands = &mut Operands::new(line);
        let key = operands.word();
        if key == IGNORED_HEADER_KEY {
            return Ok(());
        }
        operands.expect(b'=')?;
        match self.find(key, Setting::find_by_header_key(key)) {
            Ok(setting) => self.state(asm, setting, operands)?,
            Err(_) if key == b"gcnkit_invert" => self.invert(asm, operands)?,
            Err(_) if key == b"gcnkit_unchecked" => self.settings.unchecked = asm.constant(operands)? != 0,
            // Compilers write every key for every GPU.
            Err(Missing::OnThisGpu) if asm.constant(operands)? == 0 => {}
            Err(Missing::OnThisGpu) => {
                return Err(SyntaxError::new(line, format!("this must be 0 on {}", self.target.gpu.name)));
            }
            Err(Missing::Everywhere) => {
                return Err(SyntaxError::new(line, format!("a kernel header has no key {}", shown(key))));
            }
        }
        operands.end()
    }

    /// Gives every stated setting its number. Returns `false` after an error.
    pub fn resolve(&mut self, asm: &mut Assembler) -> bool {
        for &(setting, value, location) in &self.stated {
            let number = match value {
                Value::Known(number) => Ok(number as u64),
                Value::Later(_) => asm.absolute(value).and_then(|number| self.check(asm, setting, number)),
            };
            match number {
                Ok(number) => self.settings.values.push((setting, number)),
                Err(message) => asm.error(location, message),
            }
        }
        self.settings.values.len() == self.stated.len() && self.take_signature(asm) && self.check_scratch_size(asm)
    }

    /// The code of `.store_args` must stay within the work-item's scratch memory.
    fn check_scratch_size(&self, asm: &mut Assembler) -> bool {
        let Some(&required) = asm.stored_argument_ends.get(&self.name) else { return true };
        let [size, has_dynamic_stack] =
            [Field::PrivateSegmentSize, Field::DynamicStack].map(|field| self.settings.stated(field).unwrap_or(0));
        let fits = size >= required || has_dynamic_stack != 0;
        if !fits {
            let location = self.location_of(Field::PrivateSegmentSize).unwrap_or(self.location);
            asm.error(location, format!("the private segment has {size} bytes; .store_args needs {required}"));
        }
        fits
    }

    /// A signature gives the size of the arguments. A source may state more, for hidden ones.
    fn take_signature(&mut self, asm: &mut Assembler) -> bool {
        let Some(size) = asm.signatures.get(&self.name).map(|signature| signature.size) else { return true };
        let stated = self.settings.stated(Field::KernargSize).unwrap_or(size);
        if stated < size {
            let location = self.location_of(Field::KernargSize).unwrap_or(self.location);
            asm.error(location, format!("the kernel's signature takes {size} bytes"));
        }
        self.settings.set(self.layout(), self.target.gpu, Field::KernargSize, stated);
        stated >= size
    }

    /// The bytes of its descriptor or header.
    pub fn encode(&self) -> Result<Vec<u8>, Conflict> {
        let Self { settings, target, .. } = self;
        if self.symbol.is_some() {
            return settings.descriptor(target);
        }
        let bytes = settings.header(target);
        settings.check_hardware_limits(target, &HEADER, &bytes).map(|()| bytes)
    }
}
