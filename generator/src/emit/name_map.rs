//! Emits `phf` maps whose keys are ranges of one string. A `&str` key would cost a relocation at start-up.

use std::fmt;
use std::hash::Hasher;

use codegen::Scope;
use databake::Bake;
use phf_shared::{FmtConst, PhfHash};

use super::{Expression, emit_value};

/// The names of one generated file, concatenated.
#[derive(Default)]
pub struct StringPool(String);

/// Hashed as its bytes, and emitted as its range in the pool.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    name: String,
    range: Expression,
}

impl PhfHash for Key {
    fn phf_hash<H: Hasher>(&self, state: &mut H) {
        self.name.as_bytes().phf_hash(state);
    }
}

impl FmtConst for Key {
    fn fmt_const(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.range)
    }
}

impl StringPool {
    /// Returns the `PooledString` for `text`.
    pub fn intern(&mut self, text: &str) -> Expression {
        let start = self.0.find(text).unwrap_or_else(|| {
            self.0.push_str(text);
            self.0.len() - text.len()
        });
        Expression::from_source(format!("PooledString({start}, {})", start + text.len()))
    }

    /// Emits `static MAP_NAME: phf::Map<PooledString, VALUE_TYPE>`. The keys of `entries` must be unique.
    pub fn emit_map(
        &mut self,
        scope: &mut Scope,
        map_name: &str,
        value_type: &str,
        entries: impl IntoIterator<Item = (impl ToString, impl Bake)>,
    ) {
        let mut map = phf_codegen::Map::new();
        for (name, value) in entries {
            let name = name.to_string();
            map.entry(Key { range: self.intern(&name), name }, Expression::from_value(&value).to_string());
        }
        scope.raw(format!("static {map_name}: phf::Map<PooledString, {value_type}> = {};", map.build()));
    }

    /// Emits the string, and the type `PooledString` that indexes it.
    pub fn emit(self, scope: &mut Scope) {
        emit_value(scope, "const STRING_POOL", "&str", &self.0.as_str());
        let range = scope.new_struct("PooledString").doc("The start and end of a range of `STRING_POOL`.");
        range.derive("Clone, Copy, Debug").tuple_field("u16").tuple_field("u16");

        let accessor = scope.new_impl("PooledString").new_fn("as_str").attr("inline").arg_self().ret("&'static str");
        accessor.line("&STRING_POOL[self.0.into()..self.1.into()]");

        let borrow = scope.new_impl("PooledString").impl_trait("phf_shared::PhfBorrow<[u8]>").new_fn("borrow");
        borrow.arg_ref_self().ret("&[u8]").line("self.as_str().as_bytes()");
    }
}
