//! The parts of the importer that other tools share.

pub mod reference;
