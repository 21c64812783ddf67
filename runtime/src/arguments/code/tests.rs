//! Runs the assembled code of `.load_args` and `.store_args` on a model of the few instructions that it has.

use foldhash::HashMap;
use gcnkit_isa::gpus::{GPUS, Gpu};
use proptest::prelude::*;

use crate::arguments::{Options, Signature, signatures, symbol_path};
use crate::assembler::{NoIncludes, Source};
use crate::check;
use crate::containers::hsa::tests::{object, options, section, seeded};
use crate::instruction::{Decoded, decode, llvm};

const SCRATCH_OFFSET: u64 = 2040;

#[derive(Default)]
struct Machine {
    segment: Vec<u8>,
    /// By name, such as `s4`. A register that is being loaded has no value.
    registers: HashMap<String, u32>,
    loading: Vec<(String, u32)>,
    scratch: HashMap<u64, u8>,
    loads: usize,
}

fn number(text: &str) -> Option<u32> {
    let text = if text == "null" { "0" } else { text };
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
}

impl Machine {
    fn run(gpu: &'static Gpu, signature: &Signature, mut code: &[u8]) -> Self {
        let segment = (0..signature.size).map(|index| (index * 167 + index / 256 + 91) as u8).collect();
        let (mut machine, target) = (Self { segment, ..Self::default() }, options(gpu.name).target);
        while let Decoded::Exact(instruction) = decode(&target, code) {
            let mut text = Vec::new();
            llvm::print(&instruction, None, &mut text);
            let words: Vec<_> = str::from_utf8(&text).unwrap().split([' ', ',']).filter(|it| !it.is_empty()).collect();
            machine.step(gpu, words[0].trim_end_matches("_e32"), &words[1..]);
            code = &code[instruction.size()..];
        }
        assert!(code.is_empty());
        machine
    }

    fn step(&mut self, gpu: &Gpu, mnemonic: &str, operands: &[&str]) {
        let value = |index: usize| number(operands[index]).unwrap_or_else(|| self.registers[operands[index]]);
        let field = || (value(1) << (32 - (value(2) >> 16) - value(2) % 32), 32 - (value(2) >> 16));
        let result = match mnemonic {
            "s_mov_b32" | "v_mov_b32" => value(1),
            "s_lshr_b32" => value(1) >> value(2),
            "s_lshl_b32" => value(1) << value(2),
            "s_or_b32" => value(1) | value(2),
            "s_bfe_u32" => field().0 >> field().1,
            "s_bfe_i32" => (field().0 as i32 >> field().1) as u32,
            "v_alignbit_b32" => ((u64::from(value(1)) << 32 | u64::from(value(2))) >> value(3)) as u32,
            "s_nop" | "s_wait_xcnt" => return,
            "s_waitcnt" if operands == ["expcnt(0)"] => return,
            "s_waitcnt" | "s_wait_kmcnt" => return self.registers.extend(self.loading.drain(..)),
            _ if mnemonic.starts_with("s_load") => {
                let unit = if number(operands[2]).is_some() { gpu.scalar_offset.unit } else { 1 };
                return self.load(operands[0], (value(2) * unit) as usize);
            }
            _ => {
                let (data, address) = if mnemonic.starts_with("buffer_store") { (0, 1) } else { (1, 0) };
                let offset = operands.iter().find_map(|word| number(word.strip_prefix("offset:")?)).unwrap_or(0);
                let size = if mnemonic.ends_with("_dword") || mnemonic.ends_with("_b32") { 4 } else { 1 };
                let (start, bytes) = (u64::from(value(address) + offset), value(data).to_le_bytes());
                return self.scratch.extend((start..).zip(bytes).take(size));
            }
        };
        self.registers.insert(operands[0].to_owned(), result);
    }

    fn load(&mut self, to: &str, offset: usize) {
        let ends: Vec<u32> = to.split(['s', '[', ':', ']']).filter_map(number).collect();
        for (index, register) in (ends[0]..=ends[ends.len() - 1]).enumerate() {
            let word = self.segment[offset + 4 * index..][..4].try_into().unwrap();
            self.registers.remove(&format!("s{register}"));
            self.loading.push((format!("s{register}"), u32::from_le_bytes(word)));
        }
        self.loads += 1;
    }

    fn bytes(&self, offset: u64, size: u64) -> &[u8] {
        &self.segment[offset as usize..][..size as usize]
    }
}

/// The signature, the machine after the statements, and what they put in `.data`.
fn run(gpu: &'static Gpu, text: &str, flatten: bool, statements: &str) -> (Signature, Machine, Vec<u8>) {
    let signature = signatures(text.as_bytes(), Options { flatten, ..Options::default() }, |_| true).unwrap().remove(0);
    let flatten = if flatten { ", flatten" } else { "" };
    let source = format!(".signature k{flatten}\n{text}\n.end_signature\n{statements}\n.data");
    let sources = [Source { name: "test.s", text: source.as_bytes() }];
    let report = check::check_source(&sources, &options(gpu.name), &NoIncludes, &check::Options::default());
    assert_eq!(report.findings, [], "{source}");
    let object = object(&options(gpu.name), source).unwrap();
    let machine = Machine::run(gpu, &signature, section(&object, ".text"));
    (signature, machine, section(&object, ".data").to_vec())
}

/// A kernel whose last argument `p` is a struct, after one that can push it far into the segment.
fn declarations() -> impl Strategy<Value = String> {
    const TYPES: [&str; 9] =
        ["char", "uchar", "short", "ushort3", "int", "float2", "long", "global int *", "local int *"];
    let members = proptest::collection::vec((proptest::sample::select(&TYPES[..]), 1..4), 1..7);
    let head = proptest::sample::select(&["struct", "struct __attribute__((packed))", "union"][..]);
    (head, members, prop_oneof![1..9, 1020..1030]).prop_map(|(head, members, gap)| {
        let members = members.iter().enumerate().map(|(index, (name, count))| format!("{name} m{index}[{count}];"));
        let members: String = members.collect();
        format!("struct g {{ char c[{gap}]; }}; typedef {head} {{ {members} }} P; kernel void k(struct g g, P p);")
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn each_leaf_reaches_its_register(gpu in 0..GPUS.len(), text in declarations(), flatten: bool, mask: u64) {
        let leaves = &run(&GPUS[gpu], &text, flatten, "").0.arguments[1].leaves;
        let chosen = leaves.iter().enumerate().filter(|(index, _)| (mask | 1) >> (index % 64) & 1 == 1);
        let chosen: Vec<_> = chosen.map(|(_, leaf)| leaf).take(16).collect();
        let paths: String = chosen.iter().map(|leaf| format!(", {}", leaf.path)).collect();
        let numbers: String = chosen.iter().map(|leaf| format!("\n.byte k.sgpr.{}", symbol_path(&leaf.path))).collect();
        let statements = format!(".load_args k, s[0:1], s3{paths}\n.data{numbers}");
        let (_, machine, numbers) = run(&GPUS[gpu], &text, flatten, &statements);
        for (leaf, first) in chosen.into_iter().zip(numbers) {
            let registers = (first..).take(leaf.size.div_ceil(4) as usize).map(|it| machine.registers[&format!("s{it}")]);
            let mut expected = machine.bytes(leaf.offset, leaf.size).to_vec();
            let is_negative = leaf.is_signed && expected[expected.len() - 1] >= 0x80;
            expected.resize(expected.len().max(4), if is_negative { 0xff } else { 0 });
            prop_assert_eq!(registers.flat_map(u32::to_le_bytes).collect::<Vec<_>>(), expected, "{}", &leaf.path);
            prop_assert!(leaf.size < 8 || first % 2 == 0);
        }
    }

    #[test]
    fn each_leaf_reaches_its_place_in_scratch(gpu in 0..GPUS.len(), text in declarations(), flatten: bool) {
        let statement = format!(".store_args k, s[4:5], s7, v1, p, {SCRATCH_OFFSET}, s[0:3], s6");
        let (signature, machine, _) = run(&GPUS[gpu], &text, flatten, &statement);
        let argument = &signature.arguments[1];
        // The leaves of a flattened union lie on one another, and the host gives them the same bytes.
        for leaf in argument.leaves.iter().filter(|_| !(flatten && text.contains("union"))) {
            let stored = (0..leaf.size).map(|index| machine.scratch[&(SCRATCH_OFFSET + leaf.inner_offset + index)]);
            prop_assert_eq!(stored.collect::<Vec<_>>(), machine.bytes(leaf.offset, leaf.size), "{}", &leaf.path);
        }
        prop_assert!(machine.scratch.keys().all(|at| (SCRATCH_OFFSET..SCRATCH_OFFSET + argument.size).contains(at)));
    }
}

#[test]
fn the_loads_are_as_few_as_the_gpu_allows() {
    for (gpu, dwords, loads) in
        [("gfx900", 3, 2), ("gfx1200", 3, 1), ("gfx600", 13, 2), ("gfx900", 16, 1), ("gfx900", 33, 3)]
    {
        let text = format!("struct s {{ int a[{dwords}]; }}; kernel void k(struct s p);");
        let (_, machine, _) = run(Gpu::named(gpu).unwrap(), &text, false, ".load_args k, s[0:1], s4");
        assert_eq!(machine.loads, loads, "{dwords} dwords on {gpu}");
    }
}

#[test]
fn a_load_may_not_overwrite_its_base() {
    let text = ".signature k\nkernel void k(long4 a);\n.end_signature\n.load_args k, s[4:5], s0";
    assert_eq!(object(&options("gfx900"), text).unwrap_err(), ["4: this needs s[0:7], and would overwrite s[4:5]"]);
}
