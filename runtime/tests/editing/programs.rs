//! Random programs with calls, jump tables and data that is addressed from the program counter.
//!
//! Every line is followed by a marker `s_sleep N` where an edit may go, except where a label has to stay in place.

use std::fmt::Write;

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Linked,
    Relocatable,
    Raw,
    Gallium,
    OpenCl2,
    Catalyst,
}

impl Container {
    pub fn is_elf(self) -> bool {
        matches!(self, Self::Linked | Self::Relocatable)
    }

    pub fn is_clrx(self) -> bool {
        !self.is_elf() && self != Self::Raw
    }
}

pub struct Program {
    pub text: String,
    pub marker_count: usize,
    /// It computes an address in a way that an edit may be refused for.
    pub is_opaque: bool,
}

pub struct Generator<'a> {
    random: &'a mut Rng,
    container: Container,
    gpu: &'a str,
    code: String,
    /// Subroutines and data, which follow the kernel's code.
    trailer: String,
    rodata: String,
    label_count: usize,
    marker_count: usize,
    is_opaque: bool,
}

impl<'a> Generator<'a> {
    pub fn new(random: &'a mut Rng, container: Container, gpu: &'a str) -> Self {
        let [code, trailer, rodata] = Default::default();
        Self { random, container, gpu, code, trailer, rodata, label_count: 0, marker_count: 0, is_opaque: false }
    }

    pub fn generate(mut self) -> Program {
        for _ in 0..self.random.usize(1..6) {
            self.add_construct(0);
        }
        self.add_line("s_endpgm");
        let Self { code, trailer, rodata, gpu, .. } = &self;
        let accum_offset = if *gpu == "gfx942" { ".amdhsa_accum_offset 8" } else { "" };
        let text = match self.container {
            Container::Linked | Container::Relocatable => format!(
                ".text\n.globl k\n.type k, @function\n.p2align 8\nk:\n{code}{trailer}.rodata\n.p2align 6\n\
                 .amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 48\n{accum_offset}\n\
                 .end_amdhsa_kernel\n{rodata}"
            ),
            Container::Raw => format!("{code}{trailer}"),
            Container::Gallium => format!(".gallium\n.kernel k\n{CLRX_CONFIG}k:\n{code}{trailer}"),
            Container::OpenCl2 => format!(".amdcl2\n.64bit\n.kernel k\n{CLRX_CONFIG}{code}{trailer}"),
            Container::Catalyst => format!(".amd\n.kernel k\n{CLRX_CONFIG}{code}{trailer}"),
        };
        Program { text, marker_count: self.marker_count, is_opaque: self.is_opaque }
    }

    fn create_label(&mut self) -> String {
        self.label_count += 1;
        format!(".Llabel{}", self.label_count)
    }

    fn add_line(&mut self, line: &str) {
        writeln!(self.code, "{line}").unwrap();
        if !line.starts_with("s_endpgm") && !line.contains("setpc") && !line.starts_with("s_branch") {
            self.marker_count += 1;
            writeln!(self.code, "s_sleep {}", 100 + self.marker_count).unwrap();
        }
    }

    /// Returns the label that the program counter in `s[0:1]` has.
    fn add_get_pc(&mut self) -> String {
        let base = self.create_label();
        let has_call = !self.container.is_clrx() && self.gpu != "gfx803" && self.random.u8(..4) == 0;
        let instruction = if has_call { format!("s_call_b64 s[0:1], {base}") } else { "s_getpc_b64 s[0:1]".to_owned() };
        self.add_line(&format!("{instruction}\n{base}:"));
        base
    }

    fn format_literal(&self, expression: &str) -> String {
        if self.container.is_clrx() { format!("lit({expression})") } else { expression.to_owned() }
    }

    /// Moves the address in `s[0:1]` from one label of the code to another. `is_forward` is `None` if that is unknown.
    fn add_distance(&mut self, from: &str, to: &str, is_forward: Option<bool>) {
        let [low, high] = ["&0xffffffff", ">>32"].map(|half| self.format_literal(&format!("({to}-{from}){half}")));
        let lines = match (self.random.u8(..4), is_forward) {
            (0, Some(true)) => vec![format!("s_add_u32 s0, s0, {low}"), "s_addc_u32 s1, s1, 0".into()],
            (1, _) => vec![
                "s_mov_b64 s[2:3], s[0:1]".into(),
                format!("s_add_u32 s0, {low}, s2"),
                format!("s_addc_u32 s1, s3, {high}"),
            ],
            (2, _) => vec![
                format!("s_mov_b32 s2, {low}"),
                format!("s_mov_b32 s3, {high}"),
                "s_add_u32 s0, s0, s2".into(),
                "s_addc_u32 s1, s1, s3".into(),
            ],
            _ => vec![format!("s_add_u32 s0, s0, {low}"), format!("s_addc_u32 s1, s1, {high}")],
        };
        lines.iter().for_each(|line| self.add_line(line));
    }

    fn add_construct(&mut self, depth: u8) {
        match self.random.u8(..if depth < 2 { 8 } else { 2 }) {
            0 => self.add_line("v_mov_b32 v1, 0"),
            1 => self.add_data_load(),
            2 => self.add_long_jump(depth),
            3 => self.add_calls(depth),
            4 | 5 => self.add_jump_table(depth),
            6 => self.add_loop(depth),
            _ if self.random.u8(..3) == 0 => self.add_opaque_jump(),
            _ => self.add_construct(depth),
        }
    }

    fn add_long_jump(&mut self, depth: u8) {
        let [skipped, target] = [(); 2].map(|()| self.create_label());
        self.add_line(&format!("s_cbranch_scc0 {skipped}"));
        let base = self.add_get_pc();
        self.add_distance(&base, &target, Some(true));
        self.add_line("s_setpc_b64 s[0:1]");
        self.add_line(&format!("{skipped}:"));
        self.add_construct(depth + 1);
        self.add_line(&format!("{target}:"));
    }

    fn add_loop(&mut self, depth: u8) {
        let [start, end] = [(); 2].map(|()| self.create_label());
        self.add_line(&format!("{start}:"));
        self.add_construct(depth + 1);
        self.add_line(&format!("s_cbranch_scc0 {end}"));
        let base = self.add_get_pc();
        self.add_line(&format!("s_sub_u32 s0, s0, {}", self.format_literal(&format!("{base}-{start}"))));
        self.add_line("s_subb_u32 s1, s1, 0");
        self.add_line("s_setpc_b64 s[0:1]");
        self.add_line(&format!("{end}:"));
    }

    /// The address of a second subroutine is computed from that of the first, which leaves it alone.
    fn add_calls(&mut self, depth: u8) {
        let link = format!("s[{}:{}]", 30 + 2 * depth, 31 + 2 * depth);
        let [first, second] = [(); 2].map(|()| self.create_label());
        let base = self.add_get_pc();
        self.add_distance(&base, &first, (depth == 0).then_some(true));
        self.add_line(&format!("s_swappc_b64 {link}, s[0:1]"));
        self.add_distance(&first, &second, None);
        self.add_line(&format!("s_swappc_b64 {link}, s[0:1]"));

        let caller = std::mem::take(&mut self.code);
        self.add_line(&format!("{first}:"));
        self.add_line(&format!("s_setpc_b64 {link}"));
        self.add_line(&format!("{second}:"));
        self.add_construct(depth + 1);
        self.add_line(&format!("s_setpc_b64 {link}"));
        self.trailer += &std::mem::replace(&mut self.code, caller);
    }

    /// Points `s[0:1]` at data. Returns the label of the program counter, which stays in `s[6:7]`.
    fn add_data_address(&mut self, data: &str, is_in_code: bool) -> String {
        let base = self.add_get_pc();
        self.add_line("s_mov_b64 s[6:7], s[0:1]");
        if is_in_code {
            self.add_distance(&base, data, None);
        } else {
            self.add_line(&format!("s_add_u32 s0, s0, {data}@rel32@lo+4+(.-{base})"));
            self.add_line(&format!("s_addc_u32 s1, s1, {data}@rel32@hi+4+(.-{base})"));
        }
        base
    }

    fn add_data_load(&mut self) {
        let data = self.create_label();
        let is_in_code = !self.container.is_elf() || self.random.bool();
        self.add_data_address(&data, is_in_code);
        self.add_line("s_load_dword s2, s[0:1], s20");
        // The second word is -1.02, and also a branch backwards on GFX8 to GFX10.
        let text =
            format!("{data}: .long 0x12345678, 0xbf82fffa, {:#x}\n", 0x4000_0000 | self.random.u32(..0x100_0000));
        *if is_in_code { &mut self.trailer } else { &mut self.rodata } += &text;
    }

    fn add_jump_table(&mut self, depth: u8) {
        let [table, end] = [(); 2].map(|()| self.create_label());
        let cases: Vec<_> = (0..self.random.usize(2..5)).map(|_| self.create_label()).collect();
        let is_in_code = !self.container.is_elf() || self.random.bool();
        let base = self.add_data_address(&table, is_in_code);
        let is_wide = self.random.bool();
        let load = if is_wide { "s_load_dwordx2 s[2:3]" } else { "s_load_dword s2" };
        let anchor = ["table", "pc", "entry"][self.random.usize(..3)];
        if anchor == "entry" {
            self.add_line("s_add_u32 s0, s0, s20");
            self.add_line("s_addc_u32 s1, s1, 0");
        }
        self.add_line(&format!("{load}, s[0:1], {}", if anchor == "entry" { "0" } else { "s20" }));
        if !is_wide {
            self.add_line("s_ashr_i32 s3, s2, 31");
        }
        let low = if anchor == "pc" { 6 } else { 0 };
        self.add_line(&format!("s_add_u32 s0, s{low}, s2"));
        self.add_line(&format!("s_addc_u32 s1, s{}, s3", low + 1));
        self.add_line("s_setpc_b64 s[0:1]");

        let anchor = if anchor == "table" {
            &table
        } else if anchor == "pc" {
            &base
        } else {
            "."
        };
        let directive = if is_wide { ".quad" } else { ".long" };
        let entries: String = cases.iter().map(|case| format!("{directive} {case}-{anchor}\n")).collect();
        let is_inline = self.random.bool();
        *match (is_in_code, is_inline) {
            (true, true) => &mut self.code,
            (true, false) => &mut self.trailer,
            (false, _) => &mut self.rodata,
        } += &format!("{table}:\n{entries}");
        for case in cases {
            self.add_line(&format!("{case}:"));
            self.add_construct(depth + 1);
            if self.random.bool() {
                self.add_line(&format!("s_branch {end}"));
            }
        }
        self.add_line(&format!("{end}:"));
    }

    /// The distance passes through instructions whose result is not modelled.
    fn add_opaque_jump(&mut self) {
        self.is_opaque = true;
        let target = self.create_label();
        let base = self.add_get_pc();
        let lines = match self.random.u8(..3) {
            0 => [
                format!("s_mov_b32 s2, {}", self.format_literal(&format!("({target}-{base})>>2"))),
                "s_lshl2_add_u32 s0, s2, s0".into(),
            ],
            1 => [
                format!("s_xor_b32 s2, s21, {}", self.format_literal(&format!("{target}-{base}"))),
                "s_add_u32 s0, s0, s2".into(),
            ],
            _ => [
                format!("v_mov_b32 v1, {}", self.format_literal(&format!("{target}-{base}"))),
                "v_readfirstlane_b32 s2, v1\ns_add_u32 s0, s0, s2".into(),
            ],
        };
        let has_shifted_add = self.gpu != "gfx803";
        lines.iter().for_each(|line| {
            self.add_line(&if has_shifted_add {
                line.clone()
            } else {
                line.replace("s_lshl2_add_u32 s0, s2,", "s_lshl_b32 s2, s2, 2\ns_add_u32 s0, s2,")
            })
        });
        self.add_line("s_setpc_b64 s[0:1]");
        self.add_line("s_nop 2");
        self.add_line(&format!("{target}:"));
    }
}

const CLRX_CONFIG: &str = ".config\n.sgprsnum 48\n.vgprsnum 8\n.text\n";
