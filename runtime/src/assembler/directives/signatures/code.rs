//! `.load_args` and `.store_args`

use std::rc::Rc;

use bstr::ByteSlice;
use gcnkit_isa::gpus::Capability;

use crate::Dialect;
use crate::arguments::code::{self, Code, Scratch, Segment, Sgprs};
use crate::arguments::{Leaf, Signature, symbol_path};
use crate::assembler::{Assembler, Result, Statement};
use crate::syntax::{Operands, SyntaxError, shown, split_word};

/// Whether a leaf is the one that `path` names, or a part of it.
fn is_within(leaf: &Leaf, path: &str) -> bool {
    symbol_path(&leaf.path).strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Assembler<'_> {
    /// A register such as `s4`, `s[4:5]` or `v[n + 1]`: its number and how many there are.
    fn registers(&mut self, operands: &mut Operands, file: char) -> Result<Sgprs> {
        let refusal = operands.error(format!("expected a register such as {file}4 or {file}[4:5]"));
        let digits = operands.word().strip_prefix(&[file as u8]).ok_or_else(|| refusal.clone())?;
        let (first, last) = if digits.is_empty() && operands.eat(b'[') {
            let first = self.constant(operands)?;
            let last = if operands.eat(b':') { self.constant(operands)? } else { first };
            operands.expect(b']').map(|()| (first, last))?
        } else {
            digits.to_str_lossy().parse().map(|number| (number, number)).map_err(|_| refusal.clone())?
        };
        let is_sound = 0 <= first && first <= last && last <= u16::MAX.into();
        is_sound.then(|| Sgprs { first: first as u64, count: (last - first + 1) as u64 }).ok_or(refusal)
    }

    /// `KERNEL, BASE, FIRST_SGPR`
    fn segment(&mut self, operands: &mut Operands) -> Result<(Rc<Signature>, Segment)> {
        let (at, name) = (*operands, operands.name()?);
        let signature = self.signatures.get(&*name.to_str_lossy()).cloned();
        let signature =
            signature.ok_or_else(|| at.error(format!("no .signature for {} stands above", shown(&name))))?;
        operands.comma()?;
        let (at, base) = (*operands, self.registers(operands, 's')?);
        if ![2, 4].contains(&base.count) {
            return Err(at.error("expected the two SGPRs of the arguments' address, or the four of their buffer"));
        }
        operands.comma()?;
        let first_free_sgpr = self.registers(operands, 's')?.first;
        let size = signature.size;
        Ok((signature, Segment { gpu: self.target.gpu, base, size, first_free_sgpr }))
    }

    /// `.load_args KERNEL, BASE, FIRST_SGPR[, PATH]...`
    pub(super) fn load_arguments(&mut self, operands: &mut Operands) -> Result {
        let (signature, segment) = self.segment(operands)?;
        let mut paths = Vec::new();
        while operands.eat(b',') {
            paths.push((*operands, symbol_path(&operands.token().to_str_lossy())));
        }
        let all = signature.arguments.iter().flat_map(|argument| &argument.leaves);
        self.charge((all.clone().count() * paths.len().max(1)) as u64, 0)?;
        let is_chosen = |leaf: &&Leaf| paths.is_empty() || paths.iter().any(|(_, path)| is_within(leaf, path));
        let leaves: Vec<_> = all.filter(is_chosen).collect();
        if let Some((at, _)) = paths.iter().find(|(_, path)| !leaves.iter().any(|leaf| is_within(leaf, path))) {
            return Err(at.error(format!("'{}' has no such argument or leaf", signature.name)));
        }
        let (code, registers) = code::load(segment, &leaves);
        self.emit_code(&code, segment, &[segment.base])?;
        let names = leaves.iter().map(|leaf| format!("{}.sgpr.{}", signature.name, symbol_path(&leaf.path)));
        let end = (format!("{}.next_free_sgpr", signature.name), code.next_free_sgpr);
        let mut symbols = names.zip(registers).chain([end]);
        symbols.try_for_each(|(name, number)| self.set_number(&name, number)).map_err(SyntaxError::statement)
    }

    /// `.store_args KERNEL, BASE, FIRST_SGPR, FIRST_VGPR, ARGUMENT, OFFSET[, RESOURCE, WAVE_OFFSET]`
    pub(super) fn store_argument(&mut self, operands: &mut Operands) -> Result {
        let (signature, segment) = self.segment(operands)?;
        operands.comma()?;
        let first_free_vgpr = self.registers(operands, 'v')?.first;
        operands.comma()?;
        let (at, name) = (*operands, operands.word());
        let argument = signature.arguments.iter().find(|argument| argument.name.as_bytes() == name);
        let argument = argument.ok_or_else(|| at.error(format!("'{}' has no such argument", signature.name)))?;
        operands.comma()?;
        let (at, offset) = (*operands, self.constant(operands)? as u64);
        if !offset.is_multiple_of(4) || offset >= 1 << 31 {
            return Err(at.error("expected an offset in scratch memory that is a multiple of 4"));
        }
        let buffer = self.scratch_buffer(operands)?;
        let end = self.stored_argument_ends.entry(signature.name.clone()).or_default();
        *end = (offset + argument.size).max(*end);
        let code = code::store(segment, argument, Scratch { offset, first_free_vgpr, buffer });
        let inputs = buffer.map_or([segment.base; 3], |(resource, wave_offset)| [segment.base, resource, wave_offset]);
        self.emit_code(&code, segment, &inputs)
    }

    fn scratch_buffer(&mut self, operands: &mut Operands) -> Result<Option<(Sgprs, Sgprs)>> {
        let is_needed = !self.target.gpu.has(Capability::ArchitectedFlatScratch);
        if !operands.eat(b',') {
            let refusal =
                format!("{} needs the scratch buffer's resource and the wave's offset here", self.target.gpu.name);
            return if is_needed { Err(operands.error(refusal)) } else { Ok(None) };
        }
        let resource = self.registers(operands, 's')?;
        operands.comma()?;
        Ok(Some((resource, self.registers(operands, 's')?)).filter(|_| is_needed))
    }

    /// `inputs` are the registers that the code must not overwrite.
    fn emit_code(&mut self, code: &Code, segment: Segment, inputs: &[Sgprs]) -> Result {
        let (first, end, gpu) = (segment.first_free_sgpr, code.next_free_sgpr, segment.gpu);
        let taken = Sgprs { first, count: end - first };
        if end > gpu.sgprs.addressable.into() {
            return Err(SyntaxError::statement(format!(
                "this needs {taken}, and {} has {} SGPRs",
                gpu.name, gpu.sgprs.addressable
            )));
        }
        if let Some(input) = inputs.iter().find(|input| input.overlaps(taken)) {
            return Err(SyntaxError::statement(format!("this needs {taken}, and would overwrite {input}")));
        }
        self.charge(code.lines.len() as u64, 0)?;
        let dialect = std::mem::replace(&mut self.dialect, Dialect::Llvm);
        let emitted = code.lines.iter().try_for_each(|line| {
            let (name, operands) = split_word(line.as_bytes());
            let emitted = self.instruction(&Statement { name, operands: operands.trim_ascii() }, line.as_bytes());
            emitted.map_err(|error| SyntaxError::statement(format!("in `{line}`: {error}")))
        });
        self.dialect = dialect;
        emitted
    }
}
