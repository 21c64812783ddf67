.amdcl2
.gpu Fiji
.64bit
.arch_minor 0
.arch_stepping 4
.driver_version 203603
.compile_options ""
.acl_version "AMD-COMP-LIB-v0.8 (0.0.SC_BUILD_NUMBER)"
.sampler 0x00000012
.globaldata
.gdata:
    .fill 8, 1, 0x00
    .byte 0x0a, 0x00, 0x00, 0x00, 0x14, 0x00, 0x00, 0x00
    .byte 0x1e, 0x00, 0x00, 0x00
    .samplerreloc 0, 0
.data
.ddata:
    .byte 0x07, 0x00, 0x00, 0x00
.section .bss align=8
.bdata:
    .skip 64
.kernel count
    .config
        .dims xy
        .cws 8, 8, 1
        .sgprsnum 22
        .vgprsnum 4
        .localsize 1024
        .floatmode 0xc0
        .pgmrsrc1 0x002c0080
        .pgmrsrc2 0x00000990
        .dx10clamp
        .useargs
        .usesetup
        .priority 0
        .arg _.global_offset_0, "size_t", long
        .arg _.global_offset_1, "size_t", long
        .arg _.global_offset_2, "size_t", long
        .arg _.printf_buffer, "size_t", void*, global, , rdonly
        .arg _.vqueue_pointer, "size_t", long
        .arg _.aqlwrap_pointer, "size_t", long
        .arg cells, "uint*", uint*, global, const, rdonly
        .arg work, "float*", float*, local, 
        .arg picture, "image2d_t", image, write_only, 0
        .arg scale, "double2", double2
        .sampler 0
    .text
/*000000000000: be9400ff 55555555*/ s_mov_b32       s20, (.gdata+12)&0xffffffff
/*000000000008: be9500ff 55555555*/ s_mov_b32       s21, (.gdata+12)>>32
/*000000000010: c002000a 00000000*/ s_load_dword    s0, s[20:21], 0x0
/*000000000018: bf8c007f         */ s_waitcnt       lgkmcnt(0)
.L28_0:
/*00000000001c: 80808100         */ s_sub_u32       s0, s0, 1
/*000000000020: bf84fffe         */ s_cbranch_scc0  .L28_0
/*000000000024: 7e0402ff 55555555*/ v_mov_b32       v2, .ddata&0xffffffff
/*00000000002c: 7e0602ff 55555555*/ v_mov_b32       v3, .ddata>>32
/*000000000034: dc700000 00000002*/ flat_store_dword v[2:3], v0
/*00000000003c: bf810000         */ s_endpgm
.kernel reset
    .config
        .dims x
        .sgprsnum 10
        .vgprsnum 1
        .gdssize 128
        .floatmode 0xc0
        .pgmrsrc1 0x000c0040
        .pgmrsrc2 0x0000008c
        .useargs
        .priority 0
        .arg _.global_offset_0, "size_t", long
        .arg _.global_offset_1, "size_t", long
        .arg _.global_offset_2, "size_t", long
        .arg _.printf_buffer, "size_t", void*, global, , rdonly
        .arg _.vqueue_pointer, "size_t", long
        .arg _.aqlwrap_pointer, "size_t", long
        .arg value, "int", int
        .sampler 0
    .text
/*000000000000: be8800ff 55555555*/ s_mov_b32       s8, .bdata&0xffffffff
/*000000000008: be8900ff 55555555*/ s_mov_b32       s9, .bdata>>32
/*000000000010: bf810000         */ s_endpgm
