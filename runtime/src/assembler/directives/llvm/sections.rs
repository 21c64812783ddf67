//! `.section` with ELF's attributes, subsections, and the stack of sections.

use gcnkit_formats::elf::abi;

use crate::assembler::{Assembler, Group, Result, Section, SectionId, SectionKind, SectionRequest};
use crate::syntax::{self, Operands, SyntaxError, shown};

/// A section and one of its subsections.
type Part = (SectionId, u32);

#[derive(Default)]
pub(super) struct SectionStack {
    previous: Option<Part>,
    /// The current and the previous part at each `.pushsection`.
    pushed: Vec<(Part, Option<Part>)>,
}

/// An empty section with the attributes that go with its name.
pub(super) fn section_named(name: &[u8]) -> Section {
    const WRITABLE: u64 = Section::ALLOCATE | Section::WRITE;
    let family = name.iter().skip(1).position(|&byte| byte == b'.').map_or(name, |dot| &name[..=dot]);
    let (kind, flags) = match family {
        b".text" | b".init" | b".fini" => (SectionKind::Bytes, Section::ALLOCATE | Section::EXECUTE),
        b".rodata" | b".rodata1" => (SectionKind::Bytes, Section::ALLOCATE),
        b".data" | b".data1" => (SectionKind::Bytes, WRITABLE),
        b".bss" => (SectionKind::Zeros, WRITABLE),
        b".tdata" => (SectionKind::Bytes, WRITABLE | Section::THREAD_LOCAL),
        b".tbss" => (SectionKind::Zeros, WRITABLE | Section::THREAD_LOCAL),
        b".init_array" => (SectionKind::Other(abi::SHT_INIT_ARRAY.0), WRITABLE),
        b".fini_array" => (SectionKind::Other(abi::SHT_FINI_ARRAY.0), WRITABLE),
        b".preinit_array" => (SectionKind::Other(abi::SHT_PREINIT_ARRAY.0), WRITABLE),
        _ if name == b".debug_str" || name == b".debug_line_str" => {
            (SectionKind::Bytes, Section::MERGE | Section::STRINGS)
        }
        _ if name.starts_with(b".note") => (SectionKind::Note, 0),
        _ => (SectionKind::Bytes, 0),
    };
    Section { entry_size: (flags & Section::STRINGS != 0).into(), ..Section::new(name, kind).with_flags(flags) }
}

impl SectionRequest {
    /// Asks for a section by its name alone.
    pub fn named(name: &[u8]) -> Self {
        Self { section: section_named(name), flags_stated: false, kind_stated: false, alignment_stated: false }
    }
}

fn flag(letter: u8) -> Option<u64> {
    Some(match letter {
        b'a' => Section::ALLOCATE,
        b'w' => Section::WRITE,
        b'x' => Section::EXECUTE,
        b'M' => Section::MERGE,
        b'S' => Section::STRINGS,
        b'o' => Section::LINK_ORDER,
        b'G' => Section::GROUP,
        b'T' => Section::THREAD_LOCAL,
        b'R' => Section::RETAIN,
        b'e' => Section::EXCLUDE,
        _ => return None,
    })
}

/// Flags as a string of letters, a number in a string, or Sun's `#alloc, #write`.
fn flags(operands: &mut Operands) -> Result<u64> {
    let unknown = operands.error("unknown section flags");
    if operands.peek() == Some(b'#') {
        let mut flags = 0;
        while operands.eat(b'#') {
            flags |= match operands.word() {
                b"alloc" => Section::ALLOCATE,
                b"write" => Section::WRITE,
                b"execinstr" => Section::EXECUTE,
                b"tls" => Section::THREAD_LOCAL,
                _ => return Err(unknown),
            };
            operands.eat(b',');
        }
        return Ok(flags);
    }
    let letters = operands.parse(syntax::quoted)?;
    if let Ok(([], number)) = syntax::integer(letters) {
        return Ok(number);
    }
    letters.iter().try_fold(0, |flags, &letter| Some(flags | flag(letter)?)).ok_or(unknown)
}

fn kind(operands: &mut Operands) -> Result<SectionKind> {
    let unknown = operands.error("expected a section type, such as @progbits");
    let _ = operands.eat(b'@') || operands.eat(b'%');
    let name = if operands.peek() == Some(b'"') { operands.parse(syntax::quoted)? } else { operands.word() };
    let number = match name {
        b"progbits" => abi::SHT_PROGBITS,
        b"nobits" => abi::SHT_NOBITS,
        b"note" => abi::SHT_NOTE,
        b"init_array" => abi::SHT_INIT_ARRAY,
        b"fini_array" => abi::SHT_FINI_ARRAY,
        b"preinit_array" => abi::SHT_PREINIT_ARRAY,
        _ => match syntax::integer(name) {
            Ok(([], number)) => abi::SectionType(number.try_into().map_err(|_| unknown)?),
            _ => return Err(unknown),
        },
    };
    Ok(match number {
        abi::SHT_PROGBITS => SectionKind::Bytes,
        abi::SHT_NOBITS => SectionKind::Zeros,
        abi::SHT_NOTE => SectionKind::Note,
        other => SectionKind::Other(other.0),
    })
}

impl Assembler<'_> {
    fn part(&self) -> Part {
        (self.current, self.sections[self.current].subsection)
    }

    fn go_to(&mut self, (section, subsection): Part) {
        self.switch_to(section);
        self.enter_subsection(subsection);
    }

    fn change_section(&mut self, request: &SectionRequest, subsection: u32) -> Result {
        let old = self.part();
        let id = self.open_section(request)?;
        self.enter_subsection(subsection);
        self.elf.sections.previous = Some(old);
        let section = &self.sections[id];
        let asked = &request.section;
        let other_flags =
            request.flags_stated && (section.flags, section.entry_size) != (asked.flags, asked.entry_size);
        if other_flags || (request.kind_stated && section.kind != asked.kind) {
            return Err(SyntaxError::statement(format!(
                "the section {} already has other attributes",
                shown(&asked.name)
            )));
        }
        Ok(())
    }

    fn small_number(&mut self, operands: &mut Operands) -> Result<u32> {
        let start = *operands;
        let number = if operands.is_empty() { 0 } else { self.constant(operands)? };
        number.try_into().map_err(|_| start.error("this number is negative or too large"))
    }

    pub(super) fn standard_section(&mut self, name: &[u8], operands: &mut Operands) -> Result {
        let subsection = self.small_number(operands)?;
        self.change_section(&SectionRequest::named(name), subsection)
    }

    pub(super) fn section_directive(&mut self, operands: &mut Operands, push: bool) -> Result {
        let name = if operands.peek() == Some(b'"') { operands.name()? } else { operands.token().into() };
        if name.is_empty() {
            return Err(operands.error("expected a section's name"));
        }
        let mut request = SectionRequest::named(&name);
        let mut subsection = 0;
        let mut has_more = operands.eat(b',');
        if has_more && push && operands.peek() != Some(b'"') {
            subsection = self.small_number(operands)?;
            has_more = operands.eat(b',');
        }
        if has_more {
            self.section_attributes(operands, &mut request)?;
        }
        operands.end()?;
        if push {
            self.elf.sections.pushed.push((self.part(), self.elf.sections.previous));
        }
        self.change_section(&request, subsection)
    }

    /// `FLAGS, TYPE, ENTRY_SIZE, LINKED_TO, GROUP, comdat, unique, N`, each as far as the flags call for it.
    fn section_attributes(&mut self, operands: &mut Operands, request: &mut SectionRequest) -> Result {
        let flags = flags(operands)?;
        let section = &mut request.section;
        section.flags |= flags;
        request.kind_stated = operands.eat(b',');
        request.flags_stated = flags != 0 || request.kind_stated;
        if request.kind_stated {
            section.kind = kind(operands)?;
        }
        if flags & Section::MERGE != 0 {
            operands.comma()?;
            section.entry_size = self.constant(operands)? as u64;
        }
        if flags & Section::LINK_ORDER != 0 {
            operands.comma()?;
            section.linked_to =
                if operands.eat_word("0") { None } else { Some(self.symbols.intern(&operands.name()?)) };
        }
        let mut has_more = operands.eat(b',');
        if flags & Section::GROUP != 0 {
            let signature = self.symbols.intern(&operands.name()?);
            has_more = operands.eat(b',');
            let comdat = has_more && operands.eat_word("comdat");
            has_more &= !comdat || operands.eat(b',');
            section.group = Some(Group { signature, comdat });
        }
        if has_more {
            if !(operands.eat_word("unique") && operands.eat(b',')) {
                return Err(operands.error("expected 'unique' and a number"));
            }
            section.unique = Some(self.small_number(operands)?);
        }
        Ok(())
    }

    pub(super) fn subsection(&mut self, operands: &mut Operands) -> Result {
        let number = self.small_number(operands)?;
        self.elf.sections.previous = Some(self.part());
        self.enter_subsection(number);
        Ok(())
    }

    pub(super) fn pop_section(&mut self) -> Result {
        let (part, previous) =
            self.elf.sections.pushed.pop().ok_or(SyntaxError::statement("there is no .pushsection before this"))?;
        self.elf.sections.previous = previous;
        self.go_to(part);
        Ok(())
    }

    pub(super) fn previous_section(&mut self) -> Result {
        let previous =
            self.elf.sections.previous.ok_or(SyntaxError::statement("there is no section before this one"))?;
        self.elf.sections.previous = Some(self.part());
        self.go_to(previous);
        Ok(())
    }
}
