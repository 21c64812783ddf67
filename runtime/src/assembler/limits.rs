//! Bounds that end a runaway source quickly. Each is far above what real sources need.

/// Macro calls, repetitions and inclusions inside one another.
pub const NESTING: usize = 1000;

/// Parentheses and unary operators inside one another.
pub const EXPRESSION_DEPTH: u32 = 256;

/// Different scopes that `.using` names.
pub const USED_SCOPES: usize = 4096;

/// Parameters of one macro.
pub const PARAMETERS: usize = 1000;

/// Lines that macros, repetitions and inclusions give in all. Long lines count as several.
pub const EXPANDED_LINES: u64 = 50_000_000;

/// Text of the macro calls and repetitions that are open at one time.
pub const EXPANDED_BYTES: usize = 256 << 20;

/// Bytes in all sections together.
pub const OUTPUT_BYTES: u64 = 512 << 20;

/// Size of a section that takes no room in the file.
pub const RESERVED_BYTES: u64 = 1 << 48;

/// Errors and warnings that come from inside macros and repetitions.
pub const EXPANDED_DIAGNOSTICS: usize = 10_000;

/// Readings of a source whose sizes depend on later labels.
pub const PASSES: usize = 16;
