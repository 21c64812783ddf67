//! What starts a declaration: its base type, with any struct, union or enum that it defines.

use foldhash::HashSet;
use gcnkit_preprocessor::expression::{self, Context, Integer};
use gcnkit_preprocessor::{Cursor, is_identifier};

use super::attributes::{Attributes, TypeAttributes};
use super::types::{Handle, Kind, Number, Packing, Qualifiers, Scalar, TypeId};
use super::{Error, MAX_DEPTH, Parser, Result};

const INTEGER_WORDS: [&str; 6] = ["signed", "unsigned", "char", "short", "int", "long"];
const IGNORED_WORDS: [&str; 7] = ["static", "extern", "inline", "__inline", "__inline__", "register", "__extension__"];

#[derive(Clone, Copy)]
pub struct Specifiers {
    pub base: TypeId,
    pub is_typedef: bool,
    pub is_kernel: bool,
    pub attributes: Attributes,
}

impl<'a> Context<'a> for Parser<'a> {
    const INT_BITS: u32 = 32;

    fn get_cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.tokens
    }

    fn read_named_value(&mut self) -> Result<Integer> {
        let (position, name) = (self.tokens.position(), self.tokens.take());
        if !matches!(name, "sizeof" | "_Alignof" | "__alignof__" | "__alignof") {
            return self.enumerators.get(name).copied().ok_or_else(|| Error::new(position, "expected a constant"));
        }
        self.tokens.expect("(")?;
        let specifiers = self.nested(Self::specifiers)?;
        let declared = self.declarator(&specifiers)?.declared;
        self.tokens.expect(")")?;
        let layout = self.types.layout(declared).ok_or_else(|| self.incomplete(position, declared))?;
        let value = if name == "sizeof" { layout.size } else { layout.alignment };
        Ok(Integer { value: value.into(), bits: 64, is_unsigned: true })
    }
}

impl<'a> Parser<'a> {
    pub(super) fn incomplete(&self, position: usize, declared: TypeId) -> Error {
        Error::new(position, format!("the type '{}' is incomplete", self.types[declared].name))
    }

    /// A constant that is not negative.
    pub(super) fn count(&mut self) -> Result<u64> {
        let (position, depth) = (self.tokens.position(), self.depth);
        let value = self.nested(|parser| expression::evaluate(parser, depth))?.value;
        value.try_into().map_err(|_| Error::new(position, format!("{value} is out of range")))
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let (mut qualifiers, mut attributes) = (Qualifiers::default(), Attributes::default());
        let (mut base, mut integer_words, mut marks) = (None, Vec::new(), Vec::new());
        let mut type_attributes = TypeAttributes::default();
        loop {
            self.parse_attributes(&mut attributes, &mut type_attributes)?;
            let word = self.tokens.peek();
            if matches!(word, "typedef" | "kernel" | "__kernel" | "pipe") {
                marks.push(word.trim_start_matches('_'));
            } else if INTEGER_WORDS.contains(&word) && base.is_none() {
                integer_words.push(word);
            } else if !qualifiers.add(word) && !IGNORED_WORDS.contains(&word) {
                if base.is_some() || !integer_words.is_empty() {
                    break;
                }
                base = Some(self.named_type()?);
                continue;
            }
            self.tokens.take();
        }
        let mut base = base.map_or_else(|| self.integer(&integer_words), Ok)?;
        base = self.apply_type_attributes(base, type_attributes)?;
        if marks.contains(&"pipe") {
            base = self.types.changed(base, |pipe| pipe.kind = Kind::Handle(Handle::Pipe));
        }
        let base = self.types.qualified(base, qualifiers);
        Ok(Specifiers {
            base,
            is_typedef: marks.contains(&"typedef"),
            is_kernel: marks.contains(&"kernel"),
            attributes,
        })
    }

    fn integer(&mut self, words: &[&str]) -> Result<TypeId> {
        let number = if words.contains(&"unsigned") { Number::Unsigned } else { Number::Signed };
        let sizes: Vec<_> =
            words.iter().copied().filter(|word| !matches!(*word, "signed" | "unsigned" | "int")).collect();
        let size = match sizes[..] {
            ["char"] => 1,
            ["short"] => 2,
            [] => 4,
            ["long"] => 8,
            _ => return Err(self.tokens.error(format!("'{}' is not a type of OpenCL C", words.join(" ")))),
        };
        let scalar = Scalar { number, size };
        Ok(self.types.add(Kind::Scalar(scalar), scalar.name()))
    }

    fn named_type(&mut self) -> Result<TypeId> {
        let (position, name) = (self.tokens.position(), self.tokens.take());
        if matches!(name, "struct" | "union" | "enum") {
            return self.nested(|parser| parser.tagged(name));
        }
        if let Some(&named) = self.typedefs.get(name) {
            return Ok(named);
        }
        let message =
            || if is_identifier(name) { format!("unknown type '{name}'") } else { "expected a type".to_owned() };
        let kind = self.types.built_in(name).ok_or_else(|| Error::new(position, message()))?;
        Ok(self.types.add(kind, name))
    }

    /// All that follows `struct`, `union` or `enum`.
    fn tagged(&mut self, keyword: &'a str) -> Result<TypeId> {
        let mut attributes = Attributes::default();
        self.parse_tag_attributes(&mut attributes)?;
        let (position, tag) = (self.tokens.position(), self.tokens.identifier());
        let name = format!("{keyword} {}", tag.unwrap_or("(unnamed)"));
        let has_body = self.tokens.eat("{");
        if !has_body && (attributes.packing.packed || attributes.packing.aligned.is_some()) {
            return Err(Error::new(position, format!("put 'packed' and 'aligned' on the definition of {name}")));
        }
        let declared = match tag.and_then(|tag| self.tags.get(tag)) {
            Some(&(earlier, _)) if earlier != keyword => {
                return Err(Error::new(position, format!("this is declared as a {earlier} above")));
            }
            Some(&(_, known)) if has_body && self.types.layout(known).is_some() => {
                return Err(Error::new(position, format!("{name} is defined twice")));
            }
            Some(&(_, known)) => known,
            None if tag.is_none() && !has_body => return Err(self.tokens.error("expected a name or '{'")),
            None => self.types.add_record(name),
        };
        self.tags.extend(tag.map(|tag| (tag, (keyword, declared))));
        if has_body && keyword == "enum" {
            let declared = self.enumerators(declared, attributes)?;
            self.tags.extend(tag.map(|tag| (tag, (keyword, declared))));
            return Ok(declared);
        }
        if has_body {
            let members = self.members()?;
            self.parse_tag_attributes(&mut attributes)?;
            if self.types.layout(declared).is_some() {
                return Err(Error::new(position, "this is defined again inside itself"));
            }
            self.types.complete(declared, keyword == "union", attributes.packing, members);
        }
        self.within_depth(position, declared)
    }

    pub(super) fn within_depth(&self, position: usize, declared: TypeId) -> Result<TypeId> {
        if self.types.depth(declared) > MAX_DEPTH {
            return Err(Error::new(position, format!("this type is nested more than {MAX_DEPTH} deep")));
        }
        Ok(declared)
    }

    fn members(&mut self) -> Result<Vec<(String, TypeId, Packing)>> {
        let (mut members, mut names) = (Vec::new(), HashSet::default());
        while !self.tokens.eat("}") {
            let specifiers = self.specifiers()?;
            let is_anonymous_record = self.types[specifiers.base].name.ends_with("(unnamed)");
            loop {
                let member = self.declarator(&specifiers)?;
                if self.tokens.peek() == ":" {
                    return Err(self.tokens.error("OpenCL C has no bit-fields"));
                }
                if member.name.is_some_and(|name| !names.insert(name)) {
                    return Err(Error::new(member.position, "another member has this name"));
                }
                if member.name.is_some() || is_anonymous_record && self.types.record(member.declared).is_some() {
                    self.types
                        .layout(member.declared)
                        .ok_or_else(|| self.incomplete(member.position, member.declared))?;
                    members.push((
                        member.name.unwrap_or_default().to_owned(),
                        member.declared,
                        member.attributes.packing,
                    ));
                }
                if !self.tokens.eat(",") {
                    break;
                }
            }
            self.tokens.expect(";")?;
        }
        Ok(members)
    }

    /// Reads an enum's body. Its type is the first that holds every value, from `int` on unless it is packed.
    fn enumerators(&mut self, declared: TypeId, mut attributes: Attributes) -> Result<TypeId> {
        let (mut next, mut least, mut most) = (0, 0, 0);
        while let Some(name) = self.tokens.identifier() {
            self.parse_tag_attributes(&mut Attributes::default())?;
            let depth = self.depth;
            let value = if self.tokens.eat("=") { expression::evaluate(self, depth)?.value } else { next };
            let enumerator = Integer::with_smallest_type(value, |_| true);
            self.enumerators.insert(
                name,
                enumerator.ok_or_else(|| self.tokens.error(format!("'{name}' needs more than 64 bits")))?,
            );
            (next, least, most) = (value + 1, value.min(least), value.max(most));
            if !self.tokens.eat(",") {
                break;
            }
        }
        self.tokens.expect("}")?;
        self.parse_tag_attributes(&mut attributes)?;
        let number = if least < 0 { Number::Signed } else { Number::Unsigned };
        let holds = |size: &u64| {
            let limit = 1i128 << (8 * size - u64::from(least < 0));
            -limit <= least && most < limit && (*size >= 4 || attributes.packing.packed)
        };
        let size = [1, 2, 4].into_iter().find(holds).unwrap_or(8);
        Ok(self.types.changed(declared, |declared| {
            (declared.kind, declared.stated_alignment) =
                (Kind::Scalar(Scalar { number, size }), attributes.packing.aligned);
        }))
    }
}
