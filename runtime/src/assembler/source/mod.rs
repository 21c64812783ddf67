//! Source text: where it comes from, how it is cut into statements, and which line a statement came from.

mod files;
mod locations;
mod reader;

pub use files::{FileSystem, Includes, NoIncludes, Source};
pub use locations::Location;
pub(super) use locations::{Cause, FileId, SourceMap, Text};
pub use reader::Reader;

pub(crate) use reader::Progress;
pub(super) use reader::{Cut, Line, Passage};
