//! Writes values as Rust expressions. Every table is emitted through this module.
//!
//! A value is anything that implements [`Bake`]: integers, `&str`, options, tuples, arrays, and our own types, which
//! derive it. A type that is also copied into the generated code derives it under `cfg_attr(not(generated), ...)`.
//! Integers are written with their suffix, so they must have the type of the field that they initialize.
//! [`struct_literal`] writes a struct that only `gcnkit-isa` defines.

mod name_map;

use std::fmt;

use codegen::Scope;
use databake::{Bake, CrateEnv, TokenStream, quote};
pub use name_map::StringPool;
use serde::Deserialize;

/// Rust source for one value. It can be a part of a larger value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Expression(String);

impl Expression {
    pub fn from_value(value: &impl Bake) -> Self {
        Self::from_source(value.bake(&CrateEnv::default()))
    }

    /// For what is not data, such as the path of a constant.
    pub fn from_source(source: impl ToString) -> Self {
        Self(source.to_string())
    }

    /// A call of a function, or of the constructor of a tuple struct or variant.
    pub fn from_call(function: &str, argument: &impl Bake) -> Self {
        Self(format!("{function}({})", Self::from_value(argument)))
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Bake for Expression {
    fn bake(&self, _: &CrateEnv) -> TokenStream {
        self.0.parse().expect("an expression consists of Rust tokens")
    }
}

/// A list that is emitted as `&[...]`. A `Vec` would be emitted as `vec![...]`, which cannot initialize a static.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Slice<T>(pub Vec<T>);

impl<T: Bake> Bake for Slice<T> {
    fn bake(&self, environment: &CrateEnv) -> TokenStream {
        let items = self.0.iter().map(|item| item.bake(environment));
        quote!(&[#(#items),*])
    }
}

impl<T> FromIterator<T> for Slice<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

/// Takes the syntax of a struct literal, and returns that literal as an [`Expression`].
macro_rules! struct_literal {
    ($name:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        use databake::Bake as _;
        let environment = databake::CrateEnv::default();
        // The method call dereferences, so a field can be given by reference.
        let fields = [$((stringify!($field), $crate::emit::struct_literal!(@value $field $($value)?).bake(&environment))),*];
        $crate::emit::format_struct(stringify!($name), fields)
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}
pub(crate) use struct_literal;

/// A struct literal whose fields are only known at run time.
pub fn format_struct<'a>(name: &str, fields: impl IntoIterator<Item = (&'a str, impl fmt::Display)>) -> Expression {
    let fields: Vec<_> = fields.into_iter().map(|(field, value)| format!("{field}: {value}")).collect();
    Expression(format!("{name} {{ {} }}", fields.join(", ")))
}

/// Emits `DECLARATION: [ITEM_TYPE; N] = [...];`, one item to a line. A `declaration` is, say, `pub static GPUS`.
pub fn emit_array(scope: &mut Scope, declaration: &str, item_type: &str, items: &[impl Bake]) {
    let lines: String = items.iter().map(|item| format!("    {},\n", Expression::from_value(item))).collect();
    scope.raw(format!("{declaration}: [{item_type}; {}] = [\n{lines}];", items.len()));
}

/// Emits `DECLARATION: VALUE_TYPE = VALUE;`.
pub fn emit_value(scope: &mut Scope, declaration: &str, value_type: &str, value: &impl Bake) {
    scope.raw(format!("{declaration}: {value_type} = {};", Expression::from_value(value)));
}

/// `user_sgpr_count` becomes `UserSgprCount`.
pub fn to_camel_case(name: &str) -> String {
    name.split('_').flat_map(|word| word.split_at_checked(1)).map(|(first, rest)| first.to_uppercase() + rest).collect()
}

/// The variant of a generated enum that stands for `name`, a name in the tables.
pub fn format_variant(enum_name: &str, name: &str) -> Expression {
    Expression(format!("{enum_name}::{}", to_camel_case(name)))
}
