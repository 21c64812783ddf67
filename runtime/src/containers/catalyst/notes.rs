//! The directives for raw CAL notes, in both directions.

use gcnkit_formats::catalyst::notes::{self, key};
use gcnkit_formats::driver::words_of;

use super::Catalyst;
use crate::assembler::Result;
use crate::containers::clrx::{Depth, Holds, Input, Joined, Listing, Owner, Program};

/// How a note's contents are written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Bytes,
    Words,
    /// One word may follow the directive.
    Single,
    /// Rows of so many words, each after one of these directives.
    Rows(&'static [&'static str], usize),
}

const SEGMENTS: Form = Form::Rows(&[".segment"], 2);

const NOTES: [(&str, u32, Form); 17] = [
    (".proginfo", notes::PROGRAM_INFO, Form::Rows(&[".entry"], 2)),
    (".inputs", notes::INPUTS, Form::Words),
    (".outputs", notes::OUTPUTS, Form::Words),
    (".condout", notes::CONDITIONAL_OUTPUT, Form::Single),
    (".floatconsts", notes::FLOAT_CONSTANTS, SEGMENTS),
    (".intconsts", notes::INTEGER_CONSTANTS, SEGMENTS),
    (".boolconsts", notes::BOOLEAN_CONSTANTS, SEGMENTS),
    (".earlyexit", notes::EARLY_EXIT, Form::Single),
    (".globalbuffers", notes::GLOBAL_BUFFERS, Form::Words),
    (".constantbuffers", notes::CONSTANT_BUFFERS, Form::Rows(&[".cbmask", ".cbid"], 2)),
    (".inputsamplers", notes::INPUT_SAMPLERS, Form::Rows(&[".sampler"], 2)),
    (".persistentbuffers", notes::PERSISTENT_BUFFERS, Form::Words),
    (".scratchbuffers", notes::SCRATCH_BUFFERS, Form::Words),
    (".subconstantbuffers", notes::SUB_CONSTANT_BUFFERS, Form::Bytes),
    (".uavmailboxsize", notes::UAV_MAILBOX_SIZE, Form::Single),
    (".uav", notes::UAVS, Form::Rows(&[".entry"], 4)),
    (".uavopmask", notes::UAV_MASK, Form::Single),
];

/// The keys of the program info that an exact source explains.
const KEY_NAMES: [(u32, &str); 9] = [
    (key::USER_DATA_COUNT, "elements of user data, with four entries each"),
    (key::VGPRS, "VGPRs"),
    (key::SGPRS, "SGPRs, without VCC"),
    (key::FLOAT_MODE, "float mode"),
    (key::IEEE_MODE, "IEEE mode"),
    (key::SCRATCH_WORDS, "words of scratch memory"),
    (key::PGM_RSRC2, "PGM_RSRC2"),
    (key::WORKGROUP_SIZE, "size of a workgroup, in three entries"),
    (key::LDS, "bytes of local memory"),
];

fn form_of(kind: u32) -> Form {
    NOTES.iter().find(|note| note.1 == kind).map_or(Form::Bytes, |note| note.2)
}

/// How many words a row has, if it is written with this directive.
fn row_length(form: Form, directive: &str) -> Option<usize> {
    match form {
        Form::Rows(names, length) if names.contains(&directive) => Some(length),
        _ => None,
    }
}

impl Catalyst {
    pub(super) fn note_directive(&mut self, program: &mut Program, input: &mut Input) -> Result<bool> {
        if NOTES.iter().any(|note| row_length(note.2, input.name).is_some()) {
            return self.add_row(program, input).map(|()| true);
        }
        let kind = match NOTES.iter().find(|note| note.0 == input.name) {
            Some(note) => note.1,
            None if input.name == ".calnote" => input.word()?,
            None => return Ok(false),
        };
        let index = program.kernel(input)?;
        input.require(self.kernels[index].config.is_none(), "cannot stand beside .config")?;
        let value = if form_of(kind) == Form::Single { input.optional(Input::word)? } else { None };
        let section = program.add(input.asm, Owner::Kernel(index), b"CAL note", Holds::Data);
        self.kernels[index].notes.push((kind, section));
        program.enter(input.asm, Owner::Kernel(index), section);
        value.map_or(Ok(()), |value| input.asm.emit(&value.to_le_bytes())).map(|()| true)
    }

    fn add_row(&self, program: &Program, input: &mut Input) -> Result {
        let current = self.kernels[program.kernel(input)?].notes.last().filter(|note| note.1 == input.asm.section());
        let Some(length) = current.and_then(|&(kind, _)| row_length(form_of(kind), input.name)) else {
            return input.refuse("does not belong in this section");
        };
        let row = input.list(Input::word)?;
        input.require(row.len() == length, format_args!("takes {length} numbers here"))?;
        input.asm.emit(&row.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())
    }
}

pub(super) fn list(out: &mut Listing, kind: u32, data: &[u8]) {
    let directive =
        NOTES.iter().find(|note| note.1 == kind).map_or_else(|| format!(".calnote {kind:#x}"), |note| note.0.into());
    let form = form_of(kind);
    let words = words_of(data).collect::<Vec<_>>();
    if form == Form::Single && data.len() == 4 {
        return out.directive(Depth::Kernel, &directive, words[0]);
    }
    out.line(Depth::Kernel, directive);
    match form {
        Form::Bytes | Form::Single => out.bytes(Depth::Part, data),
        Form::Words => out.words(Depth::Part, data),
        Form::Rows(names, length) => {
            for row in words.chunks_exact(length) {
                out.setting(names[0], spelled_row(kind, row, out.is_exact));
            }
            out.bytes(Depth::Part, data.chunks_exact(4 * length).remainder());
        }
    }
}

fn spelled_row(kind: u32, row: &[u32], explains: bool) -> String {
    match (kind, row) {
        (notes::PROGRAM_INFO, [key, value]) => match KEY_NAMES.iter().find(|known| known.0 == *key && explains) {
            Some((_, name)) => format!("{key:#010x}, {value:#010x}    # {name}"),
            None => format!("{key:#010x}, {value:#010x}"),
        },
        (notes::INPUT_SAMPLERS, [input, sampler]) => format!("{input}, {sampler:#x}"),
        _ => Joined(row).to_string(),
    }
}
