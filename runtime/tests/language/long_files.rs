//! A long file is read on all cores. A repetition's body never is, so the two must agree.

use gcnkit::assembler::{NoIncludes, Options, Source};
use gcnkit::{Build, Dialect, Format, Goal, Target};

const LINES: usize = 30_000;

/// Each changes what the plain lines after it mean, or whether they count.
const SHARED_DISTURBANCES: [&str; 9] = [
    ".if 0\ns_nop 1\ns_nop 2\n.endif",
    "/* v_mov_b32 v0, v1\ns_nop 3\n*/",
    ".rept 2\ns_nop 4\ns_nop 5\n.endr",
    "s_branch 1f\ns_nop 6\n1: s_nop 7",
    "n = n + 1\ns_movk_i32 s1, n",
    "s_nop 1 /* one */ + 1",
    ".byte 1, 2, 3, 4",
    "\t\r",
    "s_nop 0 /* a comment\nthat goes on */",
];

fn source(seed: u64, disturbances: &[&str], once: &str) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut line = |index| match random.u32(0..40) {
        _ if index == LINES / 2 => once.to_owned(),
        0 => random.choice(SHARED_DISTURBANCES.iter().chain(disturbances).collect::<Vec<_>>()).unwrap().to_string(),
        1..20 => format!("  v_mov_b32 v{}, s{}", random.u8(..200), random.u8(..90)),
        20..30 => format!("\ts_movk_i32 s{}, {:#x}\r", random.u8(..90), random.u16(..)),
        _ => format!("global_load_dword v{}, v[2:3], off", random.u8(..200)),
    };
    (0..LINES).fold("n = 0\n".to_owned(), |text, index| text + &line(index) + "\n")
}

fn build(dialect: Dialect, format: Format, text: &str) -> Build {
    let options = Options::new(dialect, Target { format, ..Target::parse("gfx1010").unwrap() });
    let threads = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    threads.install(|| {
        gcnkit::build(&[Source { name: "long.s", text: text.as_bytes() }], &options, &NoIncludes, Goal::Loadable)
    })
}

fn assert_agree(dialect: Dialect, format: Format, text: &str) {
    let (ahead, in_order) = (build(dialect, format, text), build(dialect, format, &format!(".rept 1\n{text}.endr")));
    assert_eq!(ahead.diagnostics.first(), None);
    assert!(ahead.bytes.is_some() && ahead.bytes == in_order.bytes);
}

#[test]
fn in_llvms_dialect() {
    let disturbances = ["s_nop 2 ; s_nop 3", ".long .amdgcn.next_free_vgpr\n.amdgcn.next_free_vgpr = 0", "# s_nop 1"];
    let changes = ["", ".macro v_mov_b32 a, b\ns_nop 9\n.endm", ".data", ".wave64"];
    for (seed, once) in (0..).zip(changes) {
        assert_agree(Dialect::Llvm, Format::Hsa, &source(seed, &disturbances, once));
    }
}

#[test]
fn in_clrxs_dialect() {
    let disturbances = [
        "s_nop 2; s_nop 3",
        "s_movk_i32 s1, 1\\\n2",
        "# a comment \\\ns_nop 1",
        "v_mov_b32 v0, 1.0",
        "exp mrt0, off, v1, off, off",
    ];
    for (seed, once) in (0..).zip(["", ".buggyfplit", ".macro v_mov_b32 a, b\ns_nop 9\n.endm", "r = %v7"]) {
        assert_agree(Dialect::Clrx, Format::Raw, &source(seed, &disturbances, once));
    }
}

#[test]
fn an_error_keeps_its_place() {
    let text = format!("{}s_nop 0; s_nop 1\ns_nop 2; v_mov_b32 v0\n{0}", "s_nop 0\n".repeat(LINES));
    let errors = build(Dialect::Clrx, Format::Raw, &text).diagnostics;
    let places: Vec<_> =
        errors.iter().filter_map(|it| it.position.as_ref()).map(|at| (at.line as usize, at.column)).collect();
    assert_eq!(places, [(LINES + 2, 22)]);
}
