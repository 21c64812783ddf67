//! The symbol table.

use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use foldhash::fast::FixedState;
use gcnkit_formats::elf::abi::{SymbolType, SymbolVisibility};
use hashbrown::HashTable;

use super::{Location, Place};
use crate::instruction::clrx::RegisterSpan;
use crate::instruction::{Deferred, Value};

/// Counted from 1, so that an `Option` of it is no larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(NonZeroU32);

/// A namespace of symbols. Only CLRX's dialect has more than one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ScopeId(pub(super) u32);

impl ScopeId {
    pub const GLOBAL: Self = Self(0);
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Definition {
    #[default]
    Undefined,
    Constant(i64),
    /// A label, or a symbol set to a label plus a number.
    Place(Place),
    /// An expression that is neither of those, or not yet.
    Expression {
        value: Deferred,
        /// An undefined symbol that it needs. Until that is defined, there is no use in evaluating it again.
        awaited: Option<SymbolId>,
    },
    /// Space that the linker allocates.
    Common {
        size: u64,
        alignment: u64,
    },
    /// Space that the linker allocates in the local data share.
    Lds {
        size: u64,
        alignment: u64,
    },
    /// The text of an expression that is evaluated anew at each use.
    Formula(Rc<[u8]>, ScopeId),
    /// Another name for an instruction's operand, such as a range of registers.
    Operand(RegisterSpan),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    pub definition: Definition,
    /// Without one, a defined symbol is local and an undefined one global.
    pub binding: Option<Binding>,
    pub kind: SymbolType,
    pub visibility: SymbolVisibility,
    pub size: Option<Value>,
    /// Whether the output's symbol table gets it. Predefined and temporary symbols are left out.
    pub listed: bool,
    /// Whether it may not be defined again.
    pub fixed: bool,
    pub scope: ScopeId,
    /// Where it was given an expression or a size that was not known then.
    pub location: Location,
    /// The label that it was set to, whose type and size it takes.
    pub(super) base: Option<SymbolId>,
    /// Whether an expression that was put aside names it.
    pub(super) captured: bool,
    /// Whether `.weakref` made it another name for a symbol.
    pub(super) is_weak_reference: bool,
    /// Whether no name leads to it.
    pub(super) anonymous: bool,
    /// Orders an object's symbol table.
    pub(super) rank: u32,
    name_start: u32,
    name_end: u32,
}

impl Symbol {
    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::Undefined)
    }

    pub fn is_local(&self) -> bool {
        matches!(self.binding, None | Some(Binding::Local))
    }

    pub fn place(&self) -> Option<Place> {
        match self.definition {
            Definition::Place(place) => Some(place),
            _ => None,
        }
    }

    #[inline]
    pub fn constant(&self) -> Option<i64> {
        match self.definition {
            Definition::Constant(constant) => Some(constant),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Symbols {
    symbols: Vec<Symbol>,
    /// All names, end to end.
    names: Vec<u8>,
    index: HashTable<Entry>,
    last_rank: u32,
}

/// Holds all that a look-up compares, so that it rarely has to visit the symbol or its name.
struct Entry {
    key: Key,
    id: SymbolId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    /// The first and the last bytes of the name, which are all of a short one. A long one adds its hash.
    ends: [u64; 2],
    length: u32,
    scope: ScopeId,
}

impl Key {
    const SHORT: usize = 16;

    #[inline(always)]
    fn new(scope: ScopeId, name: &[u8]) -> Self {
        let ends = if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
            let digest = if name.len() <= Self::SHORT { 0 } else { digest_of(name) };
            [u64::from_le_bytes(*first) ^ digest, u64::from_le_bytes(*last)]
        } else if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
            [u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into()]
        } else if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
            [u16::from_le_bytes(*first).into(), u16::from_le_bytes(*last).into()]
        } else {
            [name.first().map_or(0, |&byte| byte.into()), 0]
        };
        Self { ends, length: name.len() as u32, scope }
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        FixedState::default().hash_one((self.ends[0], self.ends[1].rotate_left(32) ^ u64::from(self.scope.0)))
    }
}

#[inline(never)]
fn digest_of(name: &[u8]) -> u64 {
    FixedState::default().hash_one(name)
}

impl Symbols {
    pub fn name(&self, id: SymbolId) -> &[u8] {
        &self.names[self[id].name_start as usize..self[id].name_end as usize]
    }

    pub fn find(&self, name: &[u8]) -> Option<SymbolId> {
        self.find_in(ScopeId::GLOBAL, name)
    }

    /// The symbol of this name, which is made undefined and unlisted if it is new.
    pub fn intern(&mut self, name: &[u8]) -> SymbolId {
        self.find(name).unwrap_or_else(|| self.insert(ScopeId::GLOBAL, name))
    }

    /// The symbols that have a name, in the order in which they were first mentioned.
    pub fn named(&self) -> impl Iterator<Item = SymbolId> {
        self.ids().filter(|&id| !self[id].anonymous)
    }

    /// Symbols that are made later have this index or a higher one.
    pub fn get_count(&self) -> usize {
        self.symbols.len()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.symbols.len()).map(SymbolId::at)
    }

    #[inline(always)]
    pub(super) fn find_in(&self, scope: ScopeId, name: &[u8]) -> Option<SymbolId> {
        // Apart, a short name has no need to save registers for the calls that a long one takes.
        if name.len() <= Key::SHORT { self.look_up(scope, name) } else { self.look_up_long_name(scope, name) }
    }

    #[inline(always)]
    fn look_up(&self, scope: ScopeId, name: &[u8]) -> Option<SymbolId> {
        let key = Key::new(scope, name);
        let is_it = |entry: &Entry| entry.key == key && (name.len() <= Key::SHORT || self.name(entry.id) == name);
        self.index.find(key.hash(), is_it).map(|entry| entry.id)
    }

    #[inline(never)]
    fn look_up_long_name(&self, scope: ScopeId, name: &[u8]) -> Option<SymbolId> {
        self.look_up(scope, name)
    }

    /// The scope must have no symbol of this name yet.
    #[inline(never)]
    pub(super) fn insert(&mut self, scope: ScopeId, name: &[u8]) -> SymbolId {
        let id = self.anonymous(name);
        (self[id].scope, self[id].anonymous) = (scope, false);
        let key = Key::new(scope, name);
        self.index.insert_unique(key.hash(), Entry { key, id }, |entry| entry.key.hash());
        id
    }

    /// A symbol that cannot be looked up. `name` is for messages.
    pub fn anonymous(&mut self, name: &[u8]) -> SymbolId {
        let name_start = self.names.len() as u32;
        self.names.extend_from_slice(name);
        self.push(Symbol { name_start, name_end: self.names.len() as u32, anonymous: true, ..Symbol::default() })
    }

    fn push(&mut self, symbol: Symbol) -> SymbolId {
        let id = SymbolId::at(self.symbols.len());
        self.symbols.push(symbol);
        self.rank_last(id);
        id
    }

    #[inline]
    pub fn rank_last(&mut self, id: SymbolId) {
        self.last_rank = self.last_rank.wrapping_add(1);
        self[id].rank = self.last_rank;
    }

    /// Gives the name to an undefined copy, so that expressions which captured the symbol keep its present value.
    pub(super) fn supersede(&mut self, old: SymbolId) -> SymbolId {
        let copy = Symbol { definition: Definition::Undefined, captured: false, base: None, ..self[old].clone() };
        let new = self.push(copy);
        let hash = Key::new(self[old].scope, self.name(old)).hash();
        if let Some(entry) = self.index.find_mut(hash, |entry| entry.id == old) {
            entry.id = new;
        }
        (self[old].anonymous, self[old].binding) = (true, None);
        new
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }
}

impl IndexMut<SymbolId> for Symbols {
    #[inline]
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id.index()]
    }
}

impl SymbolId {
    fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}
