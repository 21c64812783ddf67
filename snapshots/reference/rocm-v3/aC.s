.rocm
.gpu GFX1010
.arch_minor 1
.arch_stepping 0
.eflags 51
.llvm10binfmt
.metadatav3
.globaldata
.gdata:
.skip 64
.md_version 1, 0
.kernel count
    .config
        .dims x
        .sgprsnum 8
        .vgprsnum 16
        .shared_vgprs 0
        .floatmode 0xc0
        .priority 0
        .userdatanum 2
        .pgmrsrc1 0x000c0001
        .pgmrsrc2 0x00000084
        .pgmrsrc3 0x00000000
        .group_segment_fixed_size 0
        .private_segment_fixed_size 0
        .kernel_code_entry_offset 0xb40
        .use_kernarg_segment_ptr
        .use_wave32
    .config
        .md_symname "count.kd"
        .md_language "OpenCL C", 2, 0
        .md_kernarg_segment_size 12
        .md_kernarg_segment_align 4
        .md_group_segment_fixed_size 0
        .md_private_segment_fixed_size 0
        .md_wavefront_size 32
        .md_sgprsnum 6
        .md_vgprsnum 12
        .max_flat_work_group_size 256
        .arg cells, "uint*", 8, 0, globalbuf, u32, global, default
        .arg scale, "float", 4, 8, value, f32
.text
count:
/*000000000000: f4000100 fa000008*/ s_load_dword    s4, s[0:1], 0x8
/*000000000008: bf8cc07f         */ s_waitcnt       lgkmcnt(0)
.L12_0:
/*00000000000c: 80848104         */ s_sub_u32       s4, s4, 1
/*000000000010: bf84fffe         */ s_cbranch_scc0  .L12_0
/*000000000014: 7e160280         */ v_mov_b32       v11, 0
/*000000000018: bf810000         */ s_endpgm
.fill 64, 4, 0
