//! What the interpreter notes on its last pass, when the states are final.

use std::collections::{BTreeMap, BTreeSet};

use super::state::{Address, Constant, TableEntry, Value};
use crate::Location;

/// A constant that is added to an address in a code section.
#[derive(Clone, Copy, Debug)]
pub struct Displacement {
    pub site: Location,
    pub from: Address,
    pub to: Location,
    pub constant: Constant,
    pub is_subtracted: bool,
}

/// A table entry that is added to an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableUse {
    pub entry: TableEntry,
    /// `None` if each entry counts from its own location.
    pub anchor: Option<Address>,
}

/// A use of an address in a code section that is right after an edit only if the address is that of data.
#[derive(Clone, Copy, Debug)]
pub struct DataUse {
    pub site: Location,
    pub address: Address,
    /// The constant offset of a memory access.
    pub offset: i64,
    pub kind: DataUseKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataUseKind {
    Exact,
    /// An offset is added at run time.
    Indexed,
    /// The address is only stored or passed on, which is also right for that of a function.
    Escape,
}

#[derive(Debug, Default)]
pub struct Observations {
    pub displacements: Vec<Displacement>,
    /// By the location of the addition.
    pub table_uses: BTreeMap<Location, Vec<TableUse>>,
    /// By the location of an addition, the operands of the addition with carry that completes it.
    pub high_operands: BTreeMap<Location, Vec<Value>>,
    pub data_uses: Vec<DataUse>,
    /// By the location of an indirect jump or call, the values of its target.
    pub jump_values: BTreeMap<Location, Vec<Value>>,
    /// The indirect jumps and calls at which some register holds the program counter with nothing added.
    pub jumps_with_pc: BTreeSet<Location>,
    /// Every address that was computed.
    pub addresses: Vec<Location>,
    pub unresolved: Vec<Location>,
}
