//! The directives for metadata, and the section `.note` that they write to.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use gcnkit_formats::elf::Object;
use gcnkit_formats::hsa::metadata::schema::{self, Type};
use gcnkit_formats::hsa::metadata::{self, Flavour, Reading, Value};
use gcnkit_formats::hsa::{Note, NoteKind};

use super::blocks::Kernel;
use super::completion::{Facts, Known, list_unlisted};
use super::mirror::{self, TARGET_KEY};
use super::{Hsa, Result, payloads, targeting};
use crate::Format;
use crate::assembler::{Assembler, Authorship, Location, Reader, Section, SectionId, SectionKind};
use crate::syntax::{Operands, SyntaxError};

#[derive(Default)]
pub struct Notes {
    documents: Vec<Document>,
    /// A source has one PAL note, which is written last.
    pal: Option<Pal>,
    /// The kernels that need an item which no document has.
    unlisted: Vec<String>,
    /// While the ELF header has these flags, the documents keep the target that they name.
    pub kept_target: Option<u64>,
}

/// A block of HSA metadata, which may be completed once the descriptors are known.
struct Document {
    value: Value,
    location: Location,
    is_v2: bool,
    /// It is neither checked nor completed, and only follows the settings.
    is_verbatim: bool,
    /// Where its note is.
    place: (SectionId, Range<usize>),
}

enum Pal {
    Document(Value),
    Registers(BTreeMap<u32, u32>),
}

/// Reads a number of 32 bits.
pub fn word(asm: &mut Assembler, operands: &mut Operands) -> Result<u32> {
    let at = *operands;
    let number = asm.constant(operands)?;
    let word = u32::try_from(number).or(i32::try_from(number).map(i32::cast_unsigned));
    word.map_err(|_| at.error(format!("{number} does not fit in 32 bits")))
}

/// Appends a note to `.note`, and returns where it is.
pub fn append(asm: &mut Assembler, kind: NoteKind, data: &[u8]) -> Result<(SectionId, Range<usize>)> {
    let flags = if asm.target.format == Format::Hsa { Section::ALLOCATE } else { 0 };
    let section = asm.sections.find_or_add(Section::new(".note", SectionKind::Note).with_flags(flags));
    let previous = asm.section();
    let bytes = Note::new(kind, data).to_bytes();
    asm.switch_to(section);
    let written = asm.align(4).and_then(|()| asm.emit(&bytes));
    let end = asm.position().offset as usize;
    asm.switch_to(previous);
    written.map(|()| (section, end - bytes.len()..end))
}

/// The text of a block, with where its directive and its first line are.
struct Block<'t> {
    text: &'t [u8],
    directive: Location,
    first_line: Location,
    /// After the operand `verbatim`, the text is neither checked nor put in order.
    verbatim: bool,
}

impl<'t> Block<'t> {
    /// Reads up to `end`, whatever is wrong, so that no line of YAML is taken for a statement.
    fn read(
        asm: &mut Assembler,
        operands: &mut Operands,
        reader: &mut Reader<'t>,
        end: &str,
        allowed: Result,
    ) -> Option<Self> {
        let directive = asm.location();
        let first_line = reader.next_location();
        let verbatim = operands.eat_word("verbatim");
        let allowed = allowed.and_then(|()| operands.end()).map_err(|error| asm.report_in(reader, error));
        operands.take_rest();
        let text = reader.text_until(end.as_bytes());
        if text.is_none() {
            asm.error(directive, format!("this block has no {end}"));
        }
        allowed.ok().and(text).map(|text| Self { text, directive, first_line, verbatim })
    }

    fn report<T>(&self, asm: &mut Assembler, result: Result<T, metadata::Error>) -> Option<T> {
        let place = |line: usize| line.checked_sub(1).map_or(self.directive, |below| self.first_line.below(below));
        result.map_err(|error| asm.error(place(error.line), error.message)).ok()
    }
}

impl Hsa {
    /// `.amdgpu_metadata [verbatim]`
    pub(super) fn metadata(&mut self, asm: &mut Assembler, operands: &mut Operands, reader: &mut Reader) -> Result {
        let allowed =
            if operands.is_empty() { targeting::require_new_version(asm, ".amdgpu_metadata") } else { Ok(()) };
        let Some(block) = Block::read(asm, operands, reader, ".end_amdgpu_metadata", allowed) else { return Ok(()) };
        if block.verbatim {
            let value = block.report(asm, metadata::from_source(block.text, &Type::Any, Reading::VERBATIM));
            let Some(value) = value else { return Ok(()) };
            let place = append(asm, NoteKind::Metadata, &metadata::to_msgpack(&value))?;
            self.notes.documents.push(Document {
                value,
                location: block.directive,
                is_v2: false,
                is_verbatim: true,
                place,
            });
            return Ok(());
        }
        let value = block.report(asm, metadata::from_source(block.text, &schema::HSA, payloads::reading(&asm.target)));
        value.map_or(Ok(()), |value| self.notes.add(asm, value, block.directive))
    }

    /// `.amd_amdgpu_hsa_metadata [verbatim]`
    pub(super) fn yaml_metadata(
        &mut self,
        asm: &mut Assembler,
        operands: &mut Operands,
        reader: &mut Reader,
    ) -> Result {
        let allowed = self.need_old_version(asm, 2, ".amd_amdgpu_hsa_metadata");
        let Some(block) = Block::read(asm, operands, reader, ".end_amd_amdgpu_hsa_metadata", allowed) else {
            return Ok(());
        };
        if block.verbatim {
            let text = block.text.replace("\r\n", "\n");
            let place = append(asm, NoteKind::YamlMetadata, &text)?;
            let value = metadata::from_yaml(&text, &Type::Any, Reading::VERBATIM).unwrap_or(Value::Nil);
            self.notes.documents.push(Document {
                value,
                location: block.directive,
                is_v2: true,
                is_verbatim: true,
                place,
            });
            return Ok(());
        }
        let value = block.report(asm, metadata::from_source(block.text, &schema::HSA_V2, Reading::CANONICAL));
        value.map_or(Ok(()), |value| self.notes.add(asm, value, block.directive))
    }
}

impl Notes {
    /// `.amdgpu_pal_metadata`
    pub fn pal_metadata(&mut self, asm: &mut Assembler, operands: &mut Operands, reader: &mut Reader) -> Result {
        let block = Block::read(asm, operands, reader, ".end_amdgpu_pal_metadata", operands.end());
        self.pal = block.and_then(|block| block.report(asm, metadata::read_pal(block.text))).map(Pal::Document);
        Ok(())
    }

    /// `.amd_amdgpu_pal_metadata REGISTER, VALUE, ...`. The values of a register that comes again are joined.
    pub fn pal_registers(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        if asm.target.format != Format::Pal {
            return Err(SyntaxError::statement("this needs the triple amdgcn-amd-amdpal"));
        }
        let Pal::Registers(registers) = self.pal.get_or_insert_with(|| Pal::Registers(BTreeMap::new())) else {
            return Err(SyntaxError::statement("this cannot follow .amdgpu_pal_metadata; put the registers there"));
        };
        operands.each(|operands| {
            let register = word(asm, operands)?;
            operands.comma()?;
            *registers.entry(register).or_default() |= word(asm, operands)?;
            Ok(())
        })
    }

    fn add(&mut self, asm: &mut Assembler, value: Value, location: Location) -> Result {
        let is_v2 = asm.target.code_object_version == 2;
        let mut document = Document { value, is_v2, is_verbatim: false, location, place: (SectionId::ABSOLUTE, 0..0) };
        let (kind, data) = document.note();
        document.place = append(asm, kind, &data)?;
        self.documents.push(document);
        Ok(())
    }

    /// Completes the documents, once the settings of the kernels are known.
    pub fn finish(&mut self, asm: &mut Assembler, object: &mut Object, kernels: &[Facts]) {
        let mut known = Known::new(kernels, &self.unlisted);
        let flags = asm.target.elf_identity().flags.into();
        let follows_target = asm.get_authorship() == Authorship::Format2 && self.kept_target != Some(flags);
        // The last document receives the kernels that none lists.
        let mut changed = Vec::new();
        for document in self.documents.iter_mut().rev() {
            match document.finish(asm, &mut known, follows_target) {
                Ok(has_changed) => changed.extend(has_changed.then_some(&*document)),
                Err(error) => asm.error(document.location, error.message),
            }
        }
        changed.sort_by_key(|document| (document.place.0, document.place.1.start));
        changed.chunk_by(|a, b| a.place.0 == b.place.0).for_each(|documents| rewrite(asm, object, documents));
    }

    /// Appends a document for the kernels that have none to go into, and PAL's note.
    pub fn add_last_notes(&mut self, asm: &mut Assembler, kernels: &[Kernel]) -> Result {
        if asm.target.format == Format::Hsa {
            self.unlisted = list_unlisted(asm, kernels, self.documents.iter().map(|it| (&it.value, it.is_v2)));
            asm.kernels.generated_metadata.clone_from(&self.unlisted);
        }
        if !self.unlisted.is_empty() && self.documents.iter().all(|document| document.is_verbatim) {
            self.add(asm, Value::Map(Vec::new()), asm.location())?;
        }
        let written = match &self.pal {
            Some(Pal::Document(value)) => append(asm, NoteKind::Metadata, &metadata::to_msgpack(value)),
            Some(Pal::Registers(registers)) => {
                let words = registers.iter().flat_map(|(register, value)| [register, value]);
                append(asm, NoteKind::PalRegisters, &words.flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
            }
            None => return Ok(()),
        };
        written.map(drop)
    }
}

impl Document {
    fn schema(&self) -> &'static Type {
        if self.is_v2 { &schema::HSA_V2 } else { &schema::HSA }
    }

    fn note(&self) -> (NoteKind, Vec<u8>) {
        if self.is_v2 {
            (NoteKind::YamlMetadata, metadata::to_yaml(&self.value, Flavour::Note).into_bytes())
        } else {
            (NoteKind::Metadata, metadata::to_msgpack(&self.value))
        }
    }

    /// Returns whether its note has to be written again.
    fn finish(
        &mut self,
        asm: &mut Assembler,
        known: &mut Known,
        follows_target: bool,
    ) -> Result<bool, metadata::Error> {
        let may_complete = !asm.options.drop_in || !asm.signatures.is_empty();
        let mut changed = may_complete && !self.is_verbatim && known.complete(asm, &mut self.value, self.is_v2);
        changed |= may_complete && known.reconcile(asm, &mut self.value, self.is_v2);
        if follows_target && mirror::has_other_target(&self.value, &asm.target) {
            *metadata::entry(&mut self.value, TARGET_KEY, || Value::Nil) = asm.target.full_id().into();
            changed = true;
        }
        if self.is_verbatim {
            return Ok(changed);
        }
        if changed && self.is_v2 {
            // Reading it again puts the keys in their order.
            self.value = metadata::from_yaml(&self.note().1, self.schema(), Reading::CANONICAL)?;
        }
        // A descriptor with an error leaves its kernel incomplete, which is no second mistake.
        if !(may_complete && asm.failed()) {
            metadata::check_complete(&self.value, self.schema())?;
        }
        Ok(changed)
    }
}

/// Replaces the notes of some documents, which lie in one section and in this order.
fn rewrite(asm: &mut Assembler, object: &mut Object, documents: &[&Document]) {
    let id = documents[0].place.0;
    let section = &mut object.sections[id.get_object_index()];
    let labels = asm.symbols.named().filter_map(|id| asm.symbols[id].place());
    let labels = labels.filter(|place| place.section == id).map(|place| place.offset);
    let last_label = labels.chain(section.relocations.iter().map(|relocation| relocation.offset)).max();
    let old = std::mem::take(&mut section.data);
    let mut new = Vec::with_capacity(old.len());
    let mut copied = 0;
    for document in documents {
        let (kind, data) = document.note();
        let bytes = Note::new(kind, &data).to_bytes();
        let range = &document.place.1;
        if last_label > Some(range.start as u64) && bytes.len() != range.len() {
            let message = "a label follows this note in its section, so it must be complete as written";
            asm.error(document.location, message);
        } else if let Some(between) = old.get(copied..range.start).filter(|_| range.end <= old.len()) {
            new.extend(between);
            new.extend(bytes);
            copied = range.end;
        }
    }
    new.extend(&old[copied..]);
    section.data = new;
}
