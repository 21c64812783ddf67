//! What the drop-ins accept because their originals do, and `gcnkit asm` refuses or assembles as it was meant.

use gcnkit::assembler::Options;
use gcnkit::{Dialect, Format, Target};

use super::{code, options, run};

fn drop_in_options(dialect: Dialect) -> Options {
    Options { drop_in: true, ..options(dialect) }
}

/// The bytes are those of llvm-mc 22 and clrxasm 0.1.9.
#[test]
fn only_the_drop_ins_change_a_value() {
    for (dialect, source, expected_bytes, cause) in [
        (Dialect::Llvm, ".skip 1, 300", "2c", "does not fit in 8 bits"),
        (Dialect::Llvm, ".fill 1, 8, -1", "ffffffff00000000", "low 32 bits"),
        (Dialect::Llvm, ".fill 1, 9, 1", "0100000000000000", "size is 9"),
        (Dialect::Llvm, ".byte 1\n.fill -1", "01", "count is -1"),
        (Dialect::Llvm, ".float 1e50", "0000807f", "too large"),
        (Dialect::Clrx, ".byte 300", "2c", "does not fit in 8 bits"),
        (Dialect::Clrx, ".byte later\nlater = 300", "2c", "does not fit in 8 bits"),
        (Dialect::Clrx, ".byte 1\n.skip -4", "01", "count is -4"),
        (Dialect::Clrx, ".regvar sum:v\n.byte 1", "01", "allocates no registers"),
        (Dialect::Clrx, "v_sqrt_f64 v[0:1], 1.1", "ff50007e9a99f13f", "write 0x3ff1999a"),
        (Dialect::Clrx, "s_mov_b64 s[0:1], 1.5", "ff0180be0000c03f", "only if it is an inline constant"),
        (Dialect::Clrx, "s_load_dword s50, s[58:59], 0x1ffff0", "9d0c02c0f0ff1f00", "outside the range"),
    ] {
        assert_eq!(code(&drop_in_options(dialect), source), expected_bytes, "{source}");
        let assembly = run(&options(dialect), source);
        assert!(assembly.failed() && assembly.diagnostics[0].message.contains(cause), "{source}");
    }
}

#[test]
fn exact_doubles_are_accepted() {
    let source = "v_sqrt_f64 v[0:1], 1.5\nv_sqrt_f64 v[0:1], 0.15915494309189532\ns_mov_b64 s[0:1], 1.0";
    assert_eq!(code(&options(Dialect::Clrx), source), "ff50007e0000f83ff850007ef20180be");
}

#[test]
fn only_clrxasm_pads_code_with_zeros_for_an_empty_fill_operand() {
    let source = "s_nop 1\n.p2align 3,,4";
    assert_eq!(code(&drop_in_options(Dialect::Clrx), source), "010080bf00000000");
    assert_eq!(code(&options(Dialect::Clrx), source), "010080bf000080bf");
}

#[test]
fn rocm_sources_give_what_they_mean() {
    let assemble = |flags: &str, type_name: &str| {
        let source = format!(
            ".amd3\n.gpu gfx900\n{flags}\n.globaldata\n.skip 64\n.kernel k\n.config\n.arg n, \"\", 2, 0, value, {type_name}\n.text\nk: s_endpgm"
        );
        gcnkit::assemble(source, Dialect::Clrx, Target { format: Format::Rocm, ..Target::parse("gfx900").unwrap() })
    };
    assert_eq!(assemble("", "ushort").unwrap(), assemble(".eflags 0x2c", "u16").unwrap());
}

#[test]
fn a_later_number_must_fit_a_16_bit_operand() {
    let assembly = run(&options(Dialect::Llvm), "v_add_u16 v0, later, v0\nlater = 0x12345");
    assert_eq!(assembly.diagnostics[0].message, "0x12345 does not fit in an operand of 16 bits");
}

#[test]
fn a_stored_argument_must_fit_the_private_segment() {
    let source = ".signature k\nkernel void k(long4 v);\n.end_signature\nk: .store_args k, s[0:1], s8, v1, v, 4, s[4:7], s2\n\
                  .rodata\n.amdhsa_kernel k\n.amdhsa_private_segment_fixed_size 32\n.end_amdhsa_kernel";
    let assembly = run(&options(Dialect::Llvm), source);
    assert_eq!(assembly.diagnostics[0].message, "the private segment has 32 bytes; .store_args needs 36");
}
