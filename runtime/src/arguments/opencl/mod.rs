//! Reads the OpenCL C declarations that kernel signatures need. Function bodies and variables are skipped.

mod attributes;
mod declarations;
mod environment;
mod specifiers;
mod types;

use foldhash::HashMap;
use gcnkit_preprocessor::expression::Integer;
use gcnkit_preprocessor::{Cursor, Error, MAX_DEPTH, SourceFiles, Token, preprocess};
use indexmap::IndexMap;

pub use self::environment::{Environment, mentions_gpu_macro};
pub use self::types::{Access, Handle, Kind, Number, Qualifiers, Scalar, Space, TypeId, Types};

type Result<T = (), E = Error> = std::result::Result<T, E>;

/// What a file declares.
pub struct Declarations {
    pub types: Types,
    /// By name. The last declaration of a kernel counts, with the attributes of all.
    pub kernels: IndexMap<String, Kernel>,
    /// How many tokens macros and included files gave.
    pub expanded_token_count: usize,
}

pub struct Kernel {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub workgroup: WorkgroupLimits,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct WorkgroupLimits {
    pub required_size: Option<[u64; 3]>,
    pub max_flat_size: Option<u64>,
}

pub struct Parameter {
    pub name: String,
    /// See [`SourceFiles::locate`].
    pub position: usize,
    pub declared: TypeId,
}

/// `pointer_size` is that of pointers to global, constant and generic memory.
pub fn parse(files: &mut SourceFiles, environment: &Environment, pointer_size: u64) -> Result<Declarations> {
    let preprocessed = preprocess(files, environment.build_options(pointer_size)?)?;
    preprocessed.pragmas.iter().try_for_each(|operands| check_pragma(operands))?;
    let mut parser = Parser {
        tokens: Cursor::new(&preprocessed.tokens, 0),
        types: Types::new(pointer_size),
        typedefs: HashMap::default(),
        tags: HashMap::default(),
        enumerators: HashMap::default(),
        kernels: IndexMap::new(),
        depth: 0,
    };
    while !parser.tokens.is_done() {
        parser.declaration()?;
    }
    Ok(Declarations {
        types: parser.types,
        kernels: parser.kernels,
        expanded_token_count: preprocessed.expanded_token_count,
    })
}

/// Refuses the pragmas that change the layout of records.
fn check_pragma(operands: &[Token]) -> Result {
    let name = match operands.iter().take(2).map(Token::as_str).collect::<Vec<_>>()[..] {
        [name @ ("pack" | "align" | "options" | "ms_struct"), ..] => name,
        ["clang", "attribute"] => "clang attribute",
        _ => return Ok(()),
    };
    let advice = if name == "pack" { "; use __attribute__((packed))" } else { "" };
    Err(Error::new(operands[0].position, format!("#pragma {name} is not supported{advice}")))
}

struct Parser<'a> {
    tokens: Cursor<'a>,
    types: Types,
    typedefs: HashMap<&'a str, TypeId>,
    /// Structs, unions and enums, each with its keyword.
    tags: HashMap<&'a str, (&'a str, TypeId)>,
    enumerators: HashMap<&'a str, Integer>,
    kernels: IndexMap<String, Kernel>,
    depth: usize,
}

impl Parser<'_> {
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.tokens.error(format!("this is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }
}
