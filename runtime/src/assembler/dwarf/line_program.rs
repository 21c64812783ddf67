//! Writes `.debug_line`: version 5 if there is a file 0, and otherwise version 4.

use foldhash::HashMap;
use gimli::constants::*;

use super::lines::{LineTable, Row};
use super::{ADDRESS_SIZE, Assembler, CODE_UNIT, Chunk, Place, Result, SectionId};
use crate::syntax::SyntaxError;

const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
/// How many operands each standard opcode has.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const OPCODE_BASE: u64 = OPERAND_COUNTS.len() as u64 + 1;
/// What `DW_LNS_const_add_pc` adds.
const CONSTANT_STEP: u64 = (255 - OPCODE_BASE) / LINE_RANGE;

impl Assembler<'_> {
    pub(super) fn write_line_table(&mut self) -> Result {
        let table = std::mem::take(&mut self.dwarf.lines);
        let Some(&first) = table.files.keys().next() else { return Ok(()) };
        if let Some((missing, _)) =
            (first.min(1)..).zip(table.files.keys()).find(|(expected, number)| expected != *number)
        {
            return Err(SyntaxError::statement(format!("there is no .file {missing}, but there is a higher one")));
        }
        let section = self.debug_section(b".debug_line");
        let mut out = Chunk::default();
        let unit = out.start_length();
        out.put(if first == 0 { &[5, 0, ADDRESS_SIZE, 0] } else { &[4, 0] });
        let header = out.start_length();
        out.put(&[CODE_UNIT as u8, 1, 1, LINE_BASE as u8, LINE_RANGE as u8, OPCODE_BASE as u8]);
        out.put(&OPERAND_COUNTS);
        if first == 0 {
            self.files_of_version_5(&table, &mut out)?;
        } else {
            files_of_version_4(&table, &mut out);
        }
        out.end_length(header);
        for (section, rows) in &table.sequences {
            self.sequence(*section, rows, &mut out);
        }
        out.end_length(unit);
        self.emit_chunk(section, out)
    }

    fn files_of_version_5(&mut self, table: &LineTable, out: &mut Chunk) -> Result {
        let section = self.debug_section(b".debug_line_str");
        let start = self.sections[section].size();
        let mut strings = Chunk::default();
        let mut offsets = HashMap::default();
        let mut refer = |text: &[u8], out: &mut Chunk| {
            let offset = *offsets.entry(text.to_vec()).or_insert_with(|| {
                strings.string(text);
                start + (strings.bytes.len() - text.len() - 1) as u64
            });
            out.reference(self.address_of(Place { section, offset }), 4);
        };
        let has_md5 = table.files.values().all(|file| file.md5.is_some());
        let has_source = table.files.values().any(|file| file.source.is_some());
        let mut columns = vec![(DW_LNCT_path, DW_FORM_line_strp), (DW_LNCT_directory_index, DW_FORM_udata)];
        columns.extend(has_md5.then_some((DW_LNCT_MD5, DW_FORM_data16)));
        columns.extend(has_source.then_some((DW_LNCT_LLVM_source, DW_FORM_line_strp)));

        table_head(&columns[..1], 1 + table.directories.len(), out);
        for directory in [&table.compilation_directory].into_iter().chain(&table.directories) {
            refer(directory, out);
        }
        table_head(&columns, table.files.len(), out);
        for file in table.files.values() {
            refer(&file.name, out);
            out.unsigned(file.directory as u64);
            if let Some(md5) = file.md5.filter(|_| has_md5) {
                out.put(&md5.to_be_bytes());
            }
            if has_source {
                refer(file.source.as_deref().unwrap_or_default(), out);
            }
        }
        self.emit_chunk(section, strings)
    }

    fn sequence(&mut self, section: SectionId, rows: &[Row], out: &mut Chunk) {
        let mut state = Row { file: 1, line: 1, ..Row::default() };
        for (index, row) in rows.iter().enumerate() {
            set_registers(&state, row, out);
            if index == 0 {
                out.put(&[0, 1 + ADDRESS_SIZE, DW_LNE_set_address.0]);
                out.reference(self.address_of(Place { section, offset: row.offset }), ADDRESS_SIZE);
                state.offset = row.offset;
            }
            add_row(
                i64::from(row.line) - i64::from(state.line),
                row.offset.saturating_sub(state.offset) / CODE_UNIT,
                out,
            );
            state = *row;
        }
        match self.sections[section].size().saturating_sub(state.offset) / CODE_UNIT {
            0 => {}
            CONSTANT_STEP => out.put(&[DW_LNS_const_add_pc.0]),
            words => with_operand(DW_LNS_advance_pc, words, out),
        }
        out.put(&[0, 1, DW_LNE_end_sequence.0]);
    }
}

fn table_head(columns: &[(DwLnct, DwForm)], rows: usize, out: &mut Chunk) {
    out.put(&[columns.len() as u8]);
    for (content, form) in columns {
        out.unsigned(content.0.into());
        out.unsigned(form.0.into());
    }
    out.unsigned(rows as u64);
}

fn files_of_version_4(table: &LineTable, out: &mut Chunk) {
    table.directories.iter().for_each(|directory| out.string(directory));
    out.put(&[0]);
    for file in table.files.values() {
        out.string(&file.name);
        out.unsigned(file.directory as u64);
        // Neither a time nor a size.
        out.put(&[0, 0]);
    }
    out.put(&[0]);
}

fn with_operand(opcode: DwLns, operand: u64, out: &mut Chunk) {
    out.put(&[opcode.0]);
    out.unsigned(operand);
}

fn set_registers(state: &Row, row: &Row, out: &mut Chunk) {
    if row.file != state.file {
        with_operand(DW_LNS_set_file, row.file, out);
    }
    if row.column != state.column {
        with_operand(DW_LNS_set_column, row.column, out);
    }
    if row.discriminator != 0 {
        out.put(&[0, 1 + gimli::leb128::write::uleb128_size(row.discriminator) as u8, DW_LNE_set_discriminator.0]);
        out.unsigned(row.discriminator);
    }
    if row.isa != state.isa {
        with_operand(DW_LNS_set_isa, row.isa, out);
    }
    let flags = [
        (row.is_not_statement != state.is_not_statement, DW_LNS_negate_stmt),
        (row.basic_block, DW_LNS_set_basic_block),
        (row.prologue_end, DW_LNS_set_prologue_end),
        (row.epilogue_begin, DW_LNS_set_epilogue_begin),
    ];
    out.bytes.extend(flags.iter().filter(|(wanted, _)| *wanted).map(|(_, opcode)| opcode.0));
}

/// Advances by so many lines and words, with one special opcode where that reaches.
fn add_row(lines: i64, words: u64, out: &mut Chunk) {
    let is_near = (LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines);
    if !is_near {
        out.put(&[DW_LNS_advance_line.0]);
        out.signed(lines);
    }
    let lines = if is_near { lines } else { 0 };
    let base = (lines - LINE_BASE) as u64 + OPCODE_BASE;
    let special = |words: u64| u8::try_from(base + words * LINE_RANGE).ok();
    match (special(words), words.checked_sub(CONSTANT_STEP).and_then(special)) {
        _ if (lines, words) == (0, 0) => out.put(&[DW_LNS_copy.0]),
        (Some(opcode), _) => out.put(&[opcode]),
        (_, Some(opcode)) => out.put(&[DW_LNS_const_add_pc.0, opcode]),
        _ => {
            with_operand(DW_LNS_advance_pc, words, out);
            out.put(&[if is_near { base as u8 } else { DW_LNS_copy.0 }]);
        }
    }
}
