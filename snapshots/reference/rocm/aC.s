.rocm
.gpu GFX900
.arch_minor 0
.arch_stepping 0
.eflags 2
.newbinfmt
.global limits
limits = .gdata + 0
.gotsym limits
.globaldata
.gdata:
    .byte 0x0a, 0x00, 0x00, 0x00, 0x14, 0x00, 0x00, 0x00
    .byte 0x1e, 0x00, 0x00, 0x00
.md_version 1, 0
.printf 1, 4, "%d\n"
.kernel count
    .config
        .dims x
        .sgprsnum 16
        .vgprsnum 8
        .floatmode 0xc0
        .priority 0
        .userdatanum 8
        .pgmrsrc1 0x000c0041
        .pgmrsrc2 0x00000090
        .codeversion 1, 1
        .machine 1, 9, 0, 0
        .kernel_code_entry_offset 0x100
        .use_private_segment_buffer
        .use_dispatch_ptr
        .use_kernarg_segment_ptr
        .private_elem_size 4
        .use_ptr64
        .kernarg_segment_size 32
        .wavefront_sgpr_count 14
        .workitem_vgpr_count 7
        .kernarg_segment_align 16
        .group_segment_align 16
        .private_segment_align 16
        .wavefront_size 64
        .call_convention 0x0
    .control_directive
        .fill 128, 1, 0x00
    .config
        .md_symname "count@kd"
        .md_language "OpenCL C", 2, 0
        .reqd_work_group_size 64, 1, 1
        .md_kernarg_segment_size 32
        .md_kernarg_segment_align 4
        .md_group_segment_fixed_size 0
        .md_private_segment_fixed_size 0
        .md_wavefront_size 64
        .md_sgprsnum 14
        .md_vgprsnum 7
        .max_flat_work_group_size 256
        .arg cells, "uint*", 8, 8, globalbuf, u32, global, default const
        .arg work, "float*", 4, 4, dynshptr, f32, 4, local
        .arg , "", 8, 8, gox, i64
.text
count:
.skip 256
/*000000000100: be8a1c00         */ s_getpc_b64     s[10:11]
/*000000000104: 800aff0a 00000f5c*/ s_add_u32       s10, s10, 0xf5c
/*00000000010c: 820b800b         */ s_addc_u32      s11, s11, 0
.L272_0:
/*000000000110: 80808100         */ s_sub_u32       s0, s0, 1
/*000000000114: bf84fffe         */ s_cbranch_scc0  .L272_0
/*000000000118: 7e0c0280         */ v_mov_b32       v6, 0
/*00000000011c: bf810000         */ s_endpgm
