//! The library as a JIT or an emulator calls it.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use gcnkit::instruction::{Instruction, Operand, encode, instructions, llvm};
use gcnkit::{Dialect, Format, Target};

const KERNEL_LENGTH: usize = 300;
/// Too many for the processor to learn their order.
const CODE_LENGTH: usize = 100_000;

fn target() -> Target {
    Target::parse("gfx90a").unwrap()
}

/// The kinds of instruction that compiled code has most of, in about their shares, on random registers.
fn random_lines(count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut line = || {
        let [a, b, c] = [(); 3].map(|()| 2 * random.u32(0..60));
        let s = 2 * random.u32(0..48);
        match random.u32(0..20) {
            0..5 => format!("v_xor_b32_e32 v{a}, v{b}, v{c}"),
            5..8 => format!("v_mov_b32_e32 v{a}, v{b}"),
            8..10 => format!("v_add_u32_e32 v{a}, s{s}, v{c}"),
            10 => format!("v_and_b32_e32 v{a}, {:#x}, v{c}", random.u32(..)),
            11..13 => format!("v_mul_lo_u32 v{a}, v{b}, s{s}"),
            13 => format!("v_add_f64 v[{a}:{}], v[{b}:{}], -v[{c}:{}]", a + 1, b + 1, c + 1),
            14 => format!("v_cndmask_b32_e32 v{a}, 0, v{c}, vcc"),
            15 => format!("s_mov_b32 s{s}, {}", a / 2),
            16 => format!("s_or_b64 exec, exec, s[{s}:{}]", s + 1),
            17 => format!("ds_read_b32 v{a}, v{b} offset:{}", 4 * c),
            18 => format!("global_store_dword v[{a}:{}], v{b}, off", a + 1),
            _ => "s_waitcnt lgkmcnt(0)".to_owned(),
        }
    };
    (0..count).map(|_| line() + "\n").collect()
}

fn single_instructions(criterion: &mut Criterion) {
    let target = target();
    let code =
        gcnkit::assemble(random_lines(CODE_LENGTH), Dialect::Llvm, Target { format: Format::Raw, ..target }).unwrap();
    let decoded: Vec<Instruction> = instructions(&target, &code).filter_map(|(_, found)| found).collect();
    let values: Vec<(&str, Vec<Operand>)> =
        decoded.iter().map(|it| (it.mnemonic(), it.operands().map(|(_, operand)| operand).collect())).collect();

    let mut group = criterion.benchmark_group("instructions");
    group.throughput(Throughput::Elements(CODE_LENGTH as u64));
    group.bench_function("decode", |bencher| {
        bencher.iter(|| instructions(&target, &code).for_each(|(_, found)| _ = black_box(&found)));
    });
    group.bench_function("encode", |bencher| {
        bencher.iter(|| {
            values.iter().for_each(|(name, operands)| _ = black_box(encode(&target, name, operands, &[]).unwrap()))
        });
    });
    let mut text = Vec::new();
    group.bench_function("print", |bencher| {
        bencher.iter(|| {
            text.clear();
            decoded.iter().for_each(|instruction| _ = llvm::print(instruction, None, &mut text));
        });
    });
}

fn whole_kernel(criterion: &mut Criterion) {
    let source = format!(
        ".globl k\n.p2align 8\n.type k,@function\nk:\n{}s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .args:
      - {{ .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global }}
      - {{ .size: 8, .offset: 8, .value_kind: global_buffer, .address_space: global }}
      - {{ .size: 4, .offset: 16, .value_kind: by_value }}
.end_amdgpu_metadata",
        random_lines(KERNEL_LENGTH - 1)
    );
    let target = target();
    criterion.bench_function("kernel/assemble", |bencher| {
        bencher.iter(|| gcnkit::assemble(&source, Dialect::Llvm, target).unwrap())
    });
}

criterion_group!(benches, single_instructions, whole_kernel);
criterion_main!(benches);
