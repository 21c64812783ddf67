//! Whole declarations, and the declarators that make pointers and arrays of a base type.

use foldhash::HashSet;

use super::attributes::{Attributes, TypeAttributes};
use super::specifiers::Specifiers;
use super::types::{Kind, Qualifiers, TypeId};
use super::{Error, Kernel, MAX_DEPTH, Parameter, Parser, Result, WorkgroupLimits};

pub struct Declarator<'a> {
    pub name: Option<&'a str>,
    pub position: usize,
    pub declared: TypeId,
    /// With those of the specifiers.
    pub attributes: Attributes,
    /// Which token opens the parameters, if this is a function.
    parameters: Option<usize>,
}

/// One way to make a type from another.
enum Step {
    Pointer(Qualifiers),
    Array(Option<u64>),
    Function,
    Attributes(TypeAttributes),
}

impl Step {
    fn for_attributes(attributes: TypeAttributes) -> Option<Self> {
        (attributes != TypeAttributes::default()).then_some(Self::Attributes(attributes))
    }
}

impl<'a> Parser<'a> {
    pub(super) fn declaration(&mut self) -> Result {
        if self.tokens.eat(";") {
            return Ok(());
        }
        if !self.matters()? {
            return Ok(());
        }
        let specifiers = self.specifiers()?;
        loop {
            let declarator = self.declarator(&specifiers)?;
            match (declarator.name, declarator.parameters) {
                (Some(name), _) if specifiers.is_typedef => self.typedef(name, &declarator),
                (Some(name), Some(start)) if specifiers.is_kernel => self.kernel(name, start, &declarator)?,
                _ => {}
            }
            if self.tokens.peek() == "{" {
                return self.tokens.skip();
            }
            if self.tokens.eat("=") {
                while !matches!(self.tokens.peek(), "," | ";") {
                    self.tokens.skip()?;
                }
            }
            if !self.tokens.eat(",") {
                // The last semicolon may be left out.
                return if self.tokens.is_done() { Ok(()) } else { self.tokens.expect(";") };
            }
        }
    }

    /// Whether the next declaration can define a type or a kernel. If not it is skipped, whatever types it uses.
    fn matters(&mut self) -> Result<bool> {
        let start = self.tokens.next;
        loop {
            let word = self.tokens.peek();
            if matches!(word, "typedef" | "kernel" | "__kernel" | "struct" | "union" | "enum") {
                self.tokens.next = start;
                return Ok(true);
            }
            self.tokens.skip()?;
            if matches!(word, ";" | "{") || self.tokens.is_done() {
                return Ok(false);
            }
        }
    }

    fn typedef(&mut self, name: &'a str, declarator: &Declarator) {
        let packing = declarator.attributes.packing;
        let named = self.types.changed(declarator.declared, |named| {
            named.stated_alignment = packing.aligned.or(named.stated_alignment);
            // Metadata names a pointer by what it points to, and looks through a name that hides qualifiers.
            let Qualifiers { space, is_const, is_volatile, .. } = named.qualifiers;
            if !(matches!(named.kind, Kind::Pointer(_)) || space.is_some() || is_const || is_volatile) {
                name.clone_into(&mut named.name);
            }
        });
        self.typedefs.insert(name, named);
    }

    fn kernel(&mut self, name: &str, start: usize, declarator: &Declarator) -> Result {
        let end = std::mem::replace(&mut self.tokens.next, start + 1);
        let (mut parameters, mut names) = (Vec::new(), HashSet::default());
        self.tokens.next += usize::from(self.tokens.peek() == "void" && self.tokens.ahead(1) == ")");
        while !self.tokens.eat(")") {
            if !parameters.is_empty() {
                self.tokens.expect(",")?;
            }
            let parameter = self.parameter(parameters.len())?;
            if !names.insert(parameter.name.clone()) {
                return Err(Error::new(parameter.position, "another argument has this name"));
            }
            parameters.push(parameter);
        }
        self.tokens.next = end;
        let earlier = self.kernels.get(name).map(|kernel| kernel.workgroup).unwrap_or_default();
        let own = declarator.attributes.workgroup;
        let workgroup = WorkgroupLimits {
            required_size: own.required_size.or(earlier.required_size),
            max_flat_size: own.max_flat_size.or(earlier.max_flat_size),
        };
        self.kernels.insert(name.to_owned(), Kernel { name: name.to_owned(), parameters, workgroup });
        Ok(())
    }

    fn parameter(&mut self, index: usize) -> Result<Parameter> {
        let specifiers = self.specifiers()?;
        let Declarator { name, position, mut declared, .. } = self.declarator(&specifiers)?;
        if let Kind::Array(element, _) = self.types[declared].kind {
            let qualifiers = self.types[declared].qualifiers;
            if qualifiers.space.is_none() {
                return Err(Error::new(position, "an array cannot be passed by value; put it in a struct"));
            }
            let element = self.types.qualified(element, qualifiers);
            declared = self.derive(element, &Step::Pointer(Qualifiers::default()))?;
        }
        self.types.layout(declared).ok_or_else(|| self.incomplete(position, declared))?;
        Ok(Parameter { name: name.map_or_else(|| format!("arg{index}"), str::to_owned), position, declared })
    }

    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator<'a>> {
        let Specifiers { base, attributes, .. } = *specifiers;
        let position = self.tokens.position();
        let mut declarator = Declarator { name: None, position, declared: base, attributes, parameters: None };
        let steps = self.steps(&mut declarator)?;
        if steps.len() > MAX_DEPTH {
            return Err(Error::new(position, format!("this has more than {MAX_DEPTH} pointers and dimensions")));
        }
        let declared = steps.iter().try_fold(base, |from, step| self.derive(from, step))?;
        Ok(Declarator { declared: self.within_depth(position, declared)?, ..declarator })
    }

    /// Reads a declarator, and returns its steps in the order in which they apply to the base type.
    fn steps(&mut self, declarator: &mut Declarator<'a>) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        steps.extend(self.parse_attribute_step(declarator)?);
        while self.tokens.eat("*") {
            let (mut qualifiers, mut type_attributes) = (Qualifiers::default(), TypeAttributes::default());
            self.parse_attributes(&mut declarator.attributes, &mut type_attributes)?;
            while qualifiers.add(self.tokens.peek()) {
                self.tokens.take();
                self.parse_attributes(&mut declarator.attributes, &mut type_attributes)?;
            }
            steps.push(Step::Pointer(qualifiers));
            steps.extend(Step::for_attributes(type_attributes));
        }
        let mut inner = Vec::new();
        if self.tokens.eat("(") {
            inner = self.nested(|parser| parser.steps(declarator))?;
            self.tokens.expect(")")?;
        } else {
            let position = self.tokens.position();
            declarator.name = self.tokens.identifier().inspect(|_| declarator.position = position);
        }
        let suffixes = self.suffixes(declarator)?;
        let last = self.parse_attribute_step(declarator)?;
        Ok(steps.into_iter().chain(suffixes.into_iter().rev()).chain(inner).chain(last).collect())
    }

    fn parse_attribute_step(&mut self, declarator: &mut Declarator) -> Result<Option<Step>> {
        let mut type_attributes = TypeAttributes::default();
        self.parse_attributes(&mut declarator.attributes, &mut type_attributes)?;
        Ok(Step::for_attributes(type_attributes))
    }

    fn suffixes(&mut self, declarator: &mut Declarator) -> Result<Vec<Step>> {
        let mut suffixes = Vec::new();
        loop {
            if self.tokens.eat("[") {
                suffixes.push(Step::Array(if self.tokens.peek() == "]" { None } else { Some(self.count()?) }));
                self.tokens.expect("]")?;
            } else if self.tokens.peek() == "(" {
                declarator.parameters.get_or_insert(self.tokens.next);
                self.tokens.skip()?;
                suffixes.push(Step::Function);
            } else {
                return Ok(suffixes);
            }
        }
    }

    fn derive(&mut self, from: TypeId, step: &Step) -> Result<TypeId> {
        let name = &self.types[from].name;
        let space = |of: TypeId| self.types[of].qualifiers.space.map_or("generic", |space| space.name());
        Ok(match *step {
            Step::Pointer(qualifiers) => {
                let name = match (self.types[from].kind, name.strip_suffix('*')) {
                    (Kind::Pointer(inner), Some(bare)) if !bare.ends_with('*') => {
                        format!("__{} {bare} **", space(inner))
                    }
                    (Kind::Array(..), _) if name.ends_with(']') => format!("__{} {}*", space(from), shortened(name)),
                    _ => format!("{}*", shortened(name)),
                };
                let pointer = self.types.add(Kind::Pointer(from), name);
                self.types.qualified(pointer, qualifiers)
            }
            Step::Array(count) => {
                let (element, inner) = name.split_at(name.find('[').unwrap_or(name.len()));
                let count_text = count.map(|count| count.to_string()).unwrap_or_default();
                self.types.add(Kind::Array(from, count), format!("{}[{count_text}]{inner}", shortened(element)))
            }
            Step::Function => self.types.add(Kind::Function, "function"),
            Step::Attributes(attributes) => self.apply_type_attributes(from, attributes)?,
        })
    }
}

/// Keeps the names of derived types from taking memory without bound.
fn shortened(name: &str) -> &str {
    name.get(..1024).unwrap_or(name)
}
