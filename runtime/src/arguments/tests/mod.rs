//! The expected offsets, sizes and metadata are clang 22's.

use gcnkit_formats::hsa::metadata::{self, Reading, schema};

use super::{Environment, Options, Signature, read_signatures, signatures};
use crate::assembler::{self, Includes, NoIncludes, Source};
use crate::containers::hsa::tests::{kernel_metadata, object, options, section};
use crate::{Diagnostic, Dialect, Goal, Target};

fn signature(text: &str) -> Result<Signature, String> {
    let error =
        |error: Diagnostic| format!("{}: {}", error.position.map_or(0, |position| position.line), error.message);
    signatures(text.as_bytes(), Options::default(), |_| true).map(|mut found| found.remove(0)).map_err(error)
}

#[test]
fn an_argument_is_placed_as_by_clang() {
    for (declarations, argument, offset_and_size) in [
        ("", "uchar3", (4, 4)),
        ("", "local float4 *", (4, 4)),
        ("", "read_only image2d_t", (8, 8)),
        ("struct __attribute__((packed)) s { double d; };", "struct s", (8, 8)),
        ("struct __attribute__((packed)) s { int3 v[1]; };", "struct s", (16, 16)),
        ("struct __attribute__((packed)) s { char c; double d; };", "struct s", (1, 9)),
        ("struct s { int x __attribute__((aligned(16))); };", "struct s", (16, 16)),
        ("typedef int __attribute__((aligned(16))) t;", "t", (4, 4)),
        ("typedef struct { int a; } __attribute__((aligned(16))) t;", "t", (16, 16)),
        ("typedef float t __attribute__((ext_vector_type(4)));", "t", (16, 16)),
        ("enum __attribute__((packed)) e { A, B = 300 };", "enum e", (2, 2)),
        ("enum e { A = 0x100000000 };", "enum e", (8, 8)),
        ("enum { N = 3 };\n#define M (N << 1)\ntypedef struct { short a[M][sizeof(int)]; } t;", "t", (2, 48)),
        ("", "__attribute__((opencl_local)) int *", (4, 4)),
        ("", "int __attribute__((address_space(3))) *", (4, 4)),
        ("typedef int t __attribute__((opencl_local));", "t *", (4, 4)),
        ("", "float __attribute__((ext_vector_type(4)))", (16, 16)),
        ("typedef short t __attribute__((vector_size(8)));", "t", (8, 8)),
        ("struct s { char c; char v __attribute__((__vector_size__(4))); };", "struct s", (4, 8)),
        ("struct s { char c; _Alignas(8) char d; };", "struct s", (8, 16)),
        ("enum e { A = ~0u, B = -1 };", "enum e", (8, 8)),
        ("enum e { A = 1 << 31, B = -1 };", "enum e", (4, 4)),
        ("#define V(t, n) t##n\n#define W(t, n) V(t, n)", "W(short, __SIZEOF_LONG__)", (16, 16)),
        ("#if cl_khr_fp64 && __clang_major__ >= 22 && true\ntypedef double t;\n#endif", "t", (8, 8)),
        ("#if __OPENCL_C_VERSION__ < CL_VERSION_2_0\ntypedef short t;\n#endif", "t", (2, 2)),
        ("#include <stdint.h>", "uint16_t", (2, 2)),
        ("// c\r#define T long\rtypedef T t;", "t", (8, 8)),
        ("#ifndef __OPENCL_VERSION__\nhost code\n#else\ntypedef long t; /* c */\n#endif", "t", (8, 8)),
    ] {
        let found = signature(&format!("\u{feff}{declarations}\r\nkernel void k(char c, {argument} a) {{ }}")).unwrap();
        assert_eq!((found.arguments[1].offset, found.arguments[1].size), offset_and_size, "{declarations} {argument}");
    }
}

#[test]
fn leaves_come_in_the_order_of_their_declarations() {
    let text = "typedef struct { char tag; union { float f; long l; }; short2 dims[2]; } P; kernel void k(int n, P p);";
    let found = signature(text).unwrap();
    let leaves = found.arguments[1].leaves.iter().map(|leaf| format!("{} {} {:?}", leaf.path, leaf.offset, leaf.class));
    assert_eq!(
        leaves.collect::<Vec<_>>().join(", "),
        "p.tag 8 Byte, p.f 16 Fp32, p.l 16 Qword, p.dims[0].s0 24 Word, p.dims[0].s1 26 Word, \
         p.dims[1].s0 28 Word, p.dims[1].s1 30 Word"
    );
}

#[test]
fn a_bad_signature_is_refused_at_its_line() {
    let deep = format!("\n{}int x;{}", "struct {".repeat(100), "} x;".repeat(100));
    for (text, expected) in [
        ("typedef int row[4];\nkernel void k(row r);", "2: an array cannot be passed by value; put it in a struct"),
        ("struct s;\nkernel void k(struct s v);", "2: the type 'struct s' is incomplete"),
        ("\nstruct s { struct s inner; };", "2: the type 'struct s' is incomplete"),
        ("\nkernel void k(quad q);", "2: unknown type 'quad'"),
        (
            "struct s { int a[1L << 40][1L << 40]; };\nkernel void k(struct s v);",
            "2: with this, the arguments take more than 1 MiB",
        ),
        ("\n#pragma pack(1)", "2: #pragma pack is not supported; use __attribute__((packed))"),
        ("\n_Pragma(\"pack(1)\")", "2: #pragma pack is not supported; use __attribute__((packed))"),
        (
            "\ntypedef int t __attribute__((mode(DI)));",
            "2: the attribute 'mode' is not supported, and could change the layout",
        ),
        ("\ntypedef bool t __attribute__((ext_vector_type(8)));", "2: a vector of 'bool' is not supported"),
        ("kernel void k(int\u{a0}n);", "1: expected ','; column 18 has U+00A0 (no-break space)"),
        (&deep, "2: this is nested more than 64 deep"),
    ] {
        assert_eq!(signature(text).unwrap_err(), expected);
    }
}

struct RealHeader;

impl Includes for RealHeader {
    fn read(&self, path: &std::path::Path) -> std::io::Result<Vec<u8>> {
        let text = "#if defined(__gfx90a__) || WIDE\ntypedef double real;\n#else\ntypedef float real;\n#endif";
        (path.to_str() == Some("headers/real.h")).then(|| text.into()).ok_or(std::io::ErrorKind::NotFound.into())
    }
}

const USES_REAL: &str = "#include <real.h>\nkernel void k(real scale);\n";

#[test]
fn the_gpu_and_defines_choose_a_layout() {
    let get_size = |gpu: Option<&str>, defines: &[String]| {
        let target = gpu.map(|gpu| Target::parse(gpu).unwrap());
        let environment = Environment { target, defines, include_paths: &["headers".into()], includes: &RealHeader };
        let source = Source { name: "k.cl", text: USES_REAL.as_bytes() };
        let signatures = read_signatures(source, &environment, Options::default(), |_| true);
        signatures.map(|signatures| signatures[0].size).map_err(|error| error.message)
    };
    assert_eq!(get_size(Some("gfx90a"), &[]), Ok(8));
    assert_eq!(get_size(Some("gfx942"), &[]), Ok(4));
    assert_eq!(get_size(None, &["WIDE".into()]), Ok(8));
    assert_eq!(get_size(None, &[]), Err("k.cl: the layout is different for gfx90a; pass --gpu".into()));
}

#[test]
fn a_signature_in_a_source_has_its_defines_and_include_paths() {
    let text = format!(".signature k\n{USES_REAL}.end_signature\n.if k.args_size != 8\n.err\n.endif");
    let options = assembler::Options {
        defines: vec![("WIDE".into(), 1)],
        include_paths: vec!["headers".into()],
        ..options("gfx900")
    };
    let assembly = assembler::assemble(&[Source { name: "k.s", text: text.as_bytes() }], &options, &RealHeader);
    assert_eq!(assembly.diagnostics, []);
    assert_eq!(assembly.included, [std::path::Path::new("headers/real.h")]);
}

#[test]
fn a_prototype_gives_the_flat_workgroup_size() {
    let text = ".signature k\n__attribute__((amdgpu_flat_work_group_size(1, 1024))) kernel void k(int n);\n\
                kernel void k(int n) {}\n.end_signature\nk: s_endpgm\n.rodata\n.amdhsa_kernel k\n.end_amdhsa_kernel";
    let kernels = kernel_metadata(&object(&options("gfx900"), text).unwrap());
    assert_eq!(metadata::get(&kernels[0], ".max_flat_workgroup_size"), Some(&1024.into()));
}

fn with_signature(operands: &str, parameters: &str) -> String {
    format!(
        ".signature k{operands}\ntypedef struct {{ char tag; double scale; }} O;\nkernel void k({parameters});\n\
         .end_signature\nk: s_endpgm\n.rodata\n.amdhsa_kernel k\n.end_amdhsa_kernel\n"
    )
}

#[test]
fn a_signature_gives_clangs_metadata() {
    let clangs =
        metadata::from_source(include_bytes!("signatures.yaml"), &schema::Type::Any, Reading::CANONICAL).unwrap();
    for expected in clangs.as_array().unwrap() {
        let name = metadata::get(expected, ".name").unwrap().as_str().unwrap();
        let text = format!(
            ".signature {name}\n{}.end_signature\n{name}: s_endpgm\n.rodata\n.amdhsa_kernel {name}\n.end_amdhsa_kernel",
            include_str!("signatures.cl")
        );
        let object = object(&options("gfx900"), text).unwrap();
        let kernel = &kernel_metadata(&object)[0];
        for key in [".args", ".kernarg_segment_align", ".kernarg_segment_size"] {
            assert_eq!(metadata::get(kernel, key), metadata::get(expected, key), "{key} of {name}");
        }
        let size = metadata::get(expected, ".kernarg_segment_size").unwrap().as_u64().unwrap();
        assert_eq!(section(&object, ".rodata")[8..12], (size as u32).to_le_bytes());
    }
}

#[test]
fn a_flattened_struct_is_one_argument_for_each_leaf() {
    let text = with_signature(", flatten", "char c, O o") + ".data\n.byte k.args.o.tag, k.args.o.scale, k.args_size";
    let object = object(&options("gfx900"), text).unwrap();
    assert_eq!(section(&object, ".data"), [1, 8, 16]);
    let kernels = kernel_metadata(&object);
    let names = metadata::items(&kernels[0], ".args").iter().flat_map(|it| metadata::get(it, ".name")?.as_str());
    assert_eq!(names.collect::<Vec<_>>(), ["c", "o.tag", "o.scale"]);
}

#[test]
fn in_clrxs_containers_a_signature_is_its_arg_lines() {
    let declarations = "typedef struct { char t; short u; } P; kernel void k(char c, P p, global const float *a);";
    let pointer = r#".arg a, "float*", float*, global, const"#;
    for (start, operands, lines, end) in [
        (".amd / .kernel k / .config", "", format!(r#".arg c, char / .arg p, "P", structure, 4 / {pointer}"#), ""),
        (
            ".amdcl2 / .kernel k / .config",
            ", flatten",
            format!(".setupargs / .arg c, char / .arg p_t, char / .arg p_u, short / {pointer}"),
            "",
        ),
        (
            ".gallium / .kernel k / .args",
            "",
            ".arg scalar, 1, 4, 4, sext / .arg scalar, 4 / .arg global, 8 \
             / .arg scalar, 4, 4, 4, zext, griddim / .arg scalar, 4, 4, 4, zext, gridoffset"
                .to_owned(),
            ".config / .text / k: .skip 256",
        ),
        (
            ".rocm / .kernel k / .config",
            "",
            r#".arg c, "char", 1, 1, value, i8 / .arg p, "P", 4, 2, value, struct"#.to_owned()
                + r#" / .arg a, "float*", 8, 8, globalbuf, f32, global, default const"#,
            ".text / k: .skip 256",
        ),
    ] {
        let signature = format!(".signature k{operands} / {declarations} / .end_signature");
        let [from_signature, from_lines] = [signature, lines].map(|middle| {
            let text = format!(".gpu fiji / {start} / {middle} / {end} / .text / s_endpgm").replace(" / ", "\n");
            let options = assembler::Options::new(Dialect::Clrx, options("fiji").target);
            let source = Source { name: "test.clrx", text: text.as_bytes() };
            let built = crate::build(&[source], &options, &NoIncludes, Goal::Loadable);
            built.bytes.unwrap_or_else(|| panic!("{text}: {:?}", built.diagnostics))
        });
        assert!(from_signature == from_lines, "{start}");
    }
}
