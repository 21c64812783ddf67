//! `gcnkit asm` writes no code object that ROCm would load wrongly. The numbers are from LLVM's AMDGPU user guide.

use gcnkit_formats::elf::{File, Symbol, abi};

use crate::{build, messages};

const KERNEL: &str = r#"
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.globl k
k: s_endpgm
.rodata
.amdhsa_kernel k
.end_amdhsa_kernel
"#;

fn exported(source: &str, name: &str) -> Symbol {
    let built = build(source);
    assert_eq!(messages(&built), "");
    let bytes = built.bytes.unwrap();
    let file = File::read(&bytes).unwrap();
    let symbols = file.symbols(file.find_section(abi::SHT_DYNSYM).unwrap()).unwrap();
    symbols.into_iter().find(|symbol| symbol.name == name.as_bytes()).unwrap()
}

#[test]
fn a_kernel_at_the_start_of_its_section_is_aligned() {
    assert_eq!((exported(KERNEL, "k").value % 256, exported(KERNEL, "k.kd").value % 64), (0, 0));
}

#[test]
fn a_misaligned_kernel_is_refused() {
    for (old, new, advice) in [("k:", "s_nop 0\nk:", ".p2align 8"), (".rodata", ".rodata\n.byte 1", ".p2align 6")] {
        let built = build(KERNEL.replace(old, new));
        assert!(built.bytes.is_none() && messages(&built).contains(advice), "{}", messages(&built));
    }
}

#[test]
fn a_symbol_whose_address_the_loader_fills_in_has_a_type() {
    let source = format!("{KERNEL}.data\n.globl v\nv: .quad v + 4");
    assert_eq!(exported(&source, "v").kind, abi::STT_OBJECT);
}

#[test]
fn a_local_or_hidden_kernel_is_exported() {
    for declaration in ["", ".globl k\n.hidden k"] {
        assert_eq!(exported(&KERNEL.replace(".globl k", declaration), "k.kd").binding, abi::STB_GLOBAL);
    }
}

#[test]
fn what_the_loader_would_not_load_is_refused() {
    let header = ".amdhsa_code_object_version 2\n.amdgcn_target \"amdgcn-amd-amdhsa--gfx803\"\n\
                  .amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\n.end_amd_kernel_code_t\ns_endpgm";
    for (source, cause) in [
        (format!(".amdhsa_code_object_version 5{}", KERNEL.replace("gfx900", "gfx9-generic")), "from code object v6"),
        (header.to_owned(), ".hsa_code_object_isa"),
    ] {
        let built = build(source);
        assert!(built.bytes.is_none() && messages(&built).contains(cause), "{}", messages(&built));
    }
}
