.rocm
.gpu GFX1010
.arch_minor 1
.arch_stepping 0
.eflags 51
.llvm10binfmt
.metadatav3
.globaldata
.gdata:
    .fill 16, 1, 0x00
    .byte 0x40, 0x0b, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00
    .fill 24, 1, 0x00
    .byte 0x01, 0x00, 0x0c, 0x00, 0x84, 0x00, 0x00, 0x00
    .byte 0x08, 0x04, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00
.metadata
    .ascii "\202\256amdhsa.kernels\221\217\245.args\222\207\256.address_space\246global"
    .ascii "\245.name\245cells\247.offset\0\245.size\b\252.type_name\245uint*\253.value"
    .ascii "_kind\255global_buffer\253.value_type\243u32\206\245.name\245scale\247.offs"
    .ascii "et\b\245.size\4\252.type_name\245float\253.value_kind\250by_value\253.value"
    .ascii "_type\243f32\271.group_segment_fixed_size\0\266.kernarg_segment_align\4\265"
    .ascii ".kernarg_segment_size\f\251.language\250OpenCL C\261.language_version\222\2"
    .ascii "\0\270.max_flat_workgroup_size\315\1\0\245.name\245count\273.private_segmen"
    .ascii "t_fixed_size\0\253.sgpr_count\6\261.sgpr_spill_count\316\377\377\377\376"
    .ascii "\247.symbol\250count.kd\253.vgpr_count\f\261.vgpr_spill_count\316\377\377"
    .ascii "\377\376\257.wavefront_size \256amdhsa.version\222\1\0"
.kernel count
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
