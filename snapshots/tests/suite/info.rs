//! `info` on each container. The expected values are those of the sources, and for shaders those of llc 22.

use gcnkit::Target;
use gcnkit::binary::{Binary, map_members};
use gcnkit::info::{Info, KernelInfo};
use gcnkit_formats::bundle::Selection;

use super::{assembled, recorded};

pub fn describe(bytes: &[u8], gpu: Option<&str>) -> Vec<Info> {
    let given = gpu.map(|gpu| Target::parse(gpu).unwrap());
    map_members(bytes, &Selection::default(), |_, bytes| Ok(Info::of(&Binary::read(bytes, given)?, |_| true))).unwrap()
}

#[test]
fn each_container_gives_its_kernels_with_their_memory_and_arguments() {
    for (directory, file, gpu, expected) in [
        ("catalyst", "plain.bin", None, ("gfx601", "clear", 512, 7)),
        ("opencl2", "plain.bin", None, ("gfx803", "count", 1024, 10)),
        ("gallium", "plain.bin", Some("tonga"), ("gfx802", "count", 256, 4)),
        ("rocm", "plain.bin", None, ("gfx900:xnack-", "count", 0, 3)),
        ("bundles", "compressed.hipfb", None, ("gfx90a", "saxpy", 0, 4)),
        ("bundles", "host.o", None, ("gfx90a", "saxpy", 0, 4)),
    ] {
        let object = &describe(&recorded(directory, file), gpu)[0];
        let kernel = &object.kernels[0];
        assert_eq!((&object.gpu[..], &kernel.name[..], kernel.lds, kernel.args.len()), expected, "{directory}/{file}");
    }
}

const SHADERS: &str = "
.type sum,@function
sum: v_mov_b32 v129, 0
    s_endpgm
.type pixel,@function
pixel: s_endpgm";

/// The name, wave size, code size, LDS, scratch and occupancy of each shader.
fn shaders(target: &str, settings: &str) -> Vec<(String, u32, usize, u64, u64, u64)> {
    let bytes = assembled(&format!(".amdgcn_target \"{target}\"{SHADERS}\n{settings}"));
    let summary = |it: KernelInfo| (it.name, it.wave_size, it.code_size, it.lds, it.scratch, it.occupancy.waves);
    describe(&bytes, None).remove(0).kernels.into_iter().map(summary).collect()
}

#[test]
fn mesas_shaders_have_the_settings_of_their_registers() {
    let config = ".section .AMDGPU.config
        .long 47176, 3761176592, 47180, 262149, 47200, 135168, 4, 0, 8, 0
        .long 45096, 8, 165608, 0, 45100, 0, 165580, 1, 165584, 1, 4, 0, 8, 0";
    let expected = [("sum".into(), 32, 8, 4096, 264, 10), ("pixel".into(), 32, 4, 0, 0, 16)];
    assert_eq!(shaders("amdgcn-mesa-mesa3d--gfx1100", config), expected);
}

#[test]
fn pals_shaders_have_the_settings_of_their_stages() {
    let metadata = ".amdgpu_pal_metadata
amdpal.pipelines:
  - .hardware_stages:
      .cs: {.entry_point_symbol: sum, .scratch_memory_size: 0x110, .sgpr_count: 0x8, .vgpr_count: 0x82}
      .ps: {.entry_point_symbol: pixel, .scratch_memory_size: 0, .sgpr_count: 0x1, .vgpr_count: 0x46}
    .registers: {0x2e12: 0xe02f0020, 0x2e13: 0x40001}
.end_amdgpu_pal_metadata";
    let expected = [("sum".into(), 64, 8, 4096, 272, 3), ("pixel".into(), 64, 4, 0, 0, 7)];
    assert_eq!(shaders("amdgcn-amd-amdpal--gfx1030", metadata), expected);
}
