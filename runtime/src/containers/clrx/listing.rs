//! The text of a listing, and the directives that put data into it.

use std::fmt::{self, Display};
use std::io::{self, Write as _};

use foldhash::HashMap;
use gcnkit_formats::driver::{Extras, words_of};
use gcnkit_formats::elf::abi;
use gcnkit_isa::gpus::ClrxDevice;

use super::Usage;
use super::program::describes_code;
use super::quoting::{escape, identifier, put_identifier, put_quoted};
use crate::assembler::Authorship;
use crate::syntax::{put_hex, put_integer, put_start};

/// What a listing shows. Each switch is one of clrxdisasm's flags.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    pub metadata: bool,
    pub data: bool,
    pub cal_notes: bool,
    pub setup: bool,
    /// Settings by name, in place of the raw metadata, notes and setup.
    pub config: bool,
    pub hsa_config: bool,
    pub hsa_layout: bool,
    pub floats: bool,
    pub buggy_floats: bool,
    pub encodings: bool,
    pub wave32: bool,
    /// The input is only code.
    pub raw: bool,
    /// For files that do not say.
    pub device: Option<&'static ClrxDevice>,
    pub driver_version: Option<u32>,
    pub llvm_version: Option<u32>,
}

#[derive(Default)]
pub struct Listing<'a> {
    pub text: Vec<u8>,
    /// Where the text goes as it is printed, so that it need not all be kept.
    pub stream: Option<Stream<'a>>,
    pub contents: Contents,
    /// It is a source that must give the same bytes, and not one of clrxdisasm's listings.
    pub is_exact: bool,
    /// Whether such a source gives each instruction's offset in a comment, as a listing does.
    pub has_offsets: bool,
    pub excerpt: Option<Excerpt>,
    /// By name, the usage of the kernels that may reach more registers than they allocate.
    pub exceeding_usage: HashMap<Vec<u8>, Usage>,
}

/// From this size on, text goes to the stream between kernels and between lines of data.
const STREAMED_SIZE: usize = 1 << 16;

pub struct Stream<'a> {
    pub out: &'a mut dyn io::Write,
    pub result: io::Result<()>,
}

/// Keeps only the text about one kernel.
pub struct Excerpt {
    kernel: Vec<u8>,
    /// Where the text about something else began.
    unwanted: Option<usize>,
    /// The kernels so far.
    pub kernels: Vec<String>,
}

impl Excerpt {
    pub fn new(kernel: &str) -> Self {
        Self { kernel: kernel.into(), unwanted: None, kernels: Vec::new() }
    }
}

/// How far a line is indented.
#[derive(Clone, Copy)]
pub enum Depth {
    File,
    Kernel,
    Part,
}

impl Listing<'_> {
    pub fn line(&mut self, depth: Depth, text: impl Display) {
        self.indent(depth);
        let _ = write!(self.text, "{text}");
        self.text.push(b'\n');
    }

    pub fn indent(&mut self, depth: Depth) {
        put_start(b"        ", 4 * depth as usize, &mut self.text);
    }

    /// Starts the line of a directive, up to its operands.
    pub fn begin(&mut self, depth: Depth, directive: &str) -> &mut Self {
        self.indent(depth);
        self.word(directive).word(" ")
    }

    pub fn word(&mut self, word: &str) -> &mut Self {
        self.text.extend(word.as_bytes());
        self
    }

    /// Starts the next operand.
    pub fn comma(&mut self) -> &mut Self {
        self.word(", ")
    }

    pub fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        put_integer(number.into(), &mut self.text);
        self
    }

    pub fn name(&mut self, name: &[u8]) -> &mut Self {
        put_identifier(name, &mut self.text);
        self
    }

    pub fn string(&mut self, text: &[u8]) -> &mut Self {
        put_quoted(text, &mut self.text);
        self
    }

    /// Ends a line without its last blanks.
    pub fn end_line(&mut self) {
        while self.text.pop_if(|last| *last == b' ').is_some() {}
        self.text.push(b'\n');
    }

    /// A directive about the whole file.
    pub fn global(&mut self, directive: &str, operands: impl Display) {
        self.directive(Depth::File, directive, operands);
    }

    /// A directive within one of a kernel's parts.
    pub fn setting(&mut self, directive: &str, operands: impl Display) {
        self.directive(Depth::Part, directive, operands);
    }

    pub fn directive(&mut self, depth: Depth, directive: &str, operands: impl Display) {
        let _ = write!(self.begin(depth, directive).text, "{operands}");
        self.end_line();
    }

    pub fn flag(&mut self, directive: &str, is_set: bool) {
        if is_set {
            self.begin(Depth::Part, directive).end_line();
        }
    }

    pub fn numeric(&mut self, directive: &str, value: impl Into<u64>) {
        self.begin(Depth::Part, directive).number(value).end_line();
    }

    pub fn nonzero(&mut self, directive: &str, value: u32) {
        if value != 0 {
            self.numeric(directive, value);
        }
    }

    /// The lines that every listing starts with.
    pub fn preamble(&mut self, format: &str, device: &ClrxDevice, is_64: Option<bool>) {
        self.line(Depth::File, format);
        self.global(".gpu", device.name);
        if self.contents.wave32 {
            self.line(Depth::File, ".wave32");
        }
        if let Some(is_64) = is_64 {
            self.line(Depth::File, if is_64 { ".64bit" } else { ".32bit" });
        }
    }

    /// Marks a source as printed from a binary. The checksum is only needed for sections that describe the code.
    pub fn origin(&mut self, extras: &[&Extras], checksum: impl FnOnce() -> u32) {
        let has_debug = extras.iter().flat_map(|extras| &extras.sections).any(|section| describes_code(&section.name));
        self.global(".from_binary", if has_debug { format!("{:#x}", checksum()) } else { String::new() });
        self.line(Depth::File, Authorship::DIRECTIVE);
    }

    /// States what relocated words hold, if the first holds something unusual.
    pub fn placeholder(&mut self, code: &[u8], first: Option<u64>, usual: u32) {
        let word = first.and_then(|offset| words_of(code.get(offset as usize..)?).next());
        if let Some(word) = word.filter(|&word| word != usual) {
            self.global(".placeholder", format_args!("{word:#x}"));
        }
    }

    pub fn registers_written(&mut self, kernel: &[u8], own: &Usage) {
        let mut usage = self.exceeding_usage.get(kernel).copied().unwrap_or_default();
        usage.add(*own);
        self.directive(Depth::Kernel, ".registers_written", format_args!("{}, {}", usage.sgprs, usage.vgprs));
    }

    /// Says which kernel the following text is about. `None` stands for all of them.
    pub fn focus(&mut self, kernel: Option<&[u8]>) {
        self.pass_on();
        if let Some(excerpt) = &mut self.excerpt {
            self.text.truncate(excerpt.unwanted.unwrap_or(usize::MAX));
            excerpt.unwanted = kernel.filter(|&name| name != excerpt.kernel).map(|_| self.text.len());
        }
    }

    #[inline]
    fn pass_on(&mut self) {
        if let Some(stream) = self.stream.as_mut().filter(|it| it.result.is_ok() && self.text.len() > STREAMED_SIZE) {
            stream.result = stream.out.write_all(&self.text);
            self.text.clear();
        }
    }

    pub fn kernel(&mut self, name: &[u8]) {
        self.focus(Some(name));
        if let Some(excerpt) = &mut self.excerpt {
            excerpt.kernels.push(String::from_utf8_lossy(name).into_owned());
        }
        if self.is_exact {
            self.line(Depth::File, "");
        }
        self.begin(Depth::File, ".kernel").name(name).end_line();
    }

    /// One of a kernel's parts as bytes, unless it is empty.
    pub fn part(&mut self, directive: &str, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.line(Depth::Kernel, directive);
            self.bytes(Depth::Part, bytes);
        }
    }

    /// A section of the file as bytes, unless it is empty. `label` marks its start.
    pub fn section(&mut self, directive: &str, label: Option<&str>, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.line(Depth::File, directive);
            if let Some(label) = label {
                self.line(Depth::File, format_args!("{label}:"));
            }
            self.bytes(Depth::Kernel, bytes);
        }
    }

    pub fn bytes(&mut self, depth: Depth, bytes: &[u8]) {
        self.numbers(depth, ".byte", bytes, 8);
    }

    /// Whole words, and then the bytes that are left.
    pub fn words(&mut self, depth: Depth, bytes: &[u8]) {
        self.numbers(depth, ".int", &words_of(bytes).collect::<Vec<_>>(), 4);
        self.bytes(depth, bytes.as_chunks::<4>().1);
    }

    /// Rows of equal numbers become a `.fill`.
    fn numbers<T: Copy + PartialEq + Into<u32>>(&mut self, depth: Depth, directive: &str, numbers: &[T], row: usize) {
        let mut rest = numbers;
        while let Some(&first) = rest.first() {
            let run = rest.iter().take_while(|&&number| number == first).count();
            let count = if run < row {
                row.min(rest.len())
            } else if run == rest.len() {
                run
            } else {
                run - run % row
            };
            self.indent(depth);
            if run < row {
                self.word(directive);
            } else {
                self.word(".fill ").number(count as u64).comma().number(size_of::<T>() as u64).word(",");
            }
            for &number in &rest[..if run < row { count } else { 1 }] {
                self.text.extend(b" 0x");
                put_hex(number.into().into(), 2 * size_of::<T>() as u32, &mut self.text);
                self.text.push(b',');
            }
            self.text.pop();
            self.text.push(b'\n');
            self.pass_on();
            rest = &rest[count..];
        }
    }

    /// Adds text that was printed apart.
    pub fn append(&mut self, text: &[u8]) -> io::Result<()> {
        let Some(Stream { out, .. }) = &mut self.stream else { return self.text.write_all(text) };
        out.write_all(&std::mem::take(&mut self.text))?;
        out.write_all(text)
    }

    /// One `.ascii` for each line, or for each part of a long one.
    pub fn ascii(&mut self, depth: Depth, text: &[u8]) {
        for mut line in text.split_inclusive(|&byte| byte == b'\n') {
            while !line.is_empty() {
                self.begin(depth, ".ascii").word("\"");
                let taken = escape(&line[..line.len().min(72)], 76, &mut self.text);
                self.word("\"").end_line();
                line = &line[taken..];
            }
        }
    }

    /// As text if it is text, and otherwise as bytes.
    pub fn opaque(&mut self, depth: Depth, bytes: &[u8]) {
        let is_text = |byte: &&u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        if 10 * bytes.iter().filter(is_text).count() > 9 * bytes.len() {
            self.ascii(depth, bytes)
        } else {
            self.bytes(depth, bytes)
        }
    }

    pub fn extra_sections(&mut self, extras: &Extras) {
        for section in &extras.sections {
            let letters = [(abi::SHF_ALLOC, 'a'), (abi::SHF_WRITE, 'w'), (abi::SHF_EXECINSTR, 'x')].into_iter();
            let flags: String =
                letters.filter(|&(flag, _)| section.flags.contains(flag)).map(|(_, letter)| letter).collect();
            let kind = match section.kind {
                abi::SHT_NOTE => "note",
                abi::SHT_NOBITS => "nobits",
                _ => "progbits",
            };
            let name = identifier(&section.name);
            let alignment = section.alignment;
            self.global(".section", format_args!("{name}, \"{flags}\", @{kind} align={alignment}"));
            self.opaque(Depth::Kernel, &section.data);
            if section.reserved != 0 {
                self.directive(Depth::Kernel, ".skip", section.reserved);
            }
        }
    }

    pub fn comment(&mut self, text: impl Display) {
        self.line(Depth::File, format_args!("\n# {text}"));
    }
}

/// Items with commas between them.
pub struct Joined<'a, T>(pub &'a [T]);

impl<T: Display> Display for Joined<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| write!(out, "{}{item}", if index == 0 { "" } else { ", " }))
    }
}
