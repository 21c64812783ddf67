.amdcl2
.gpu GFX900
.64bit
.arch_minor 0
.arch_stepping 0
.driver_version 223600
.compile_options ""
.acl_version "AMD-COMP-LIB-v0.8 (0.0.SC_BUILD_NUMBER)"
.globaldata
.gdata:
    .byte 0x0a, 0x00, 0x00, 0x00, 0x14, 0x00, 0x00, 0x00
    .byte 0x1e, 0x00, 0x00, 0x00
.data
.ddata:
    .byte 0x07, 0x00, 0x00, 0x00
.kernel count
    .config
        .dims x
        .sgprsnum 98
        .vgprsnum 1
        .floatmode 0xc0
        .pgmrsrc1 0x002c0300
        .pgmrsrc2 0x00000098
        .dx10clamp
        .useargs
        .usesetup
        .usegeneric
        .priority 0
        .arg _.global_offset_0, "size_t", long
        .arg _.global_offset_1, "size_t", long
        .arg _.global_offset_2, "size_t", long
        .arg _.printf_buffer, "size_t", void*, global, , rdonly
        .arg _.vqueue_pointer, "size_t", long
        .arg _.aqlwrap_pointer, "size_t", long
        .arg cells, "uint*", uint*, global, 
    .text
/*000000000000: 80660d0a         */ s_add_u32       flat_scratch_lo, s10, s13
/*000000000004: be9400ff 55555555*/ s_mov_b32       s20, .gdata&0xffffffff
/*00000000000c: be9500ff 55555555*/ s_mov_b32       s21, .gdata>>32
.L20_0:
/*000000000014: 80808100         */ s_sub_u32       s0, s0, 1
/*000000000018: bf84fffe         */ s_cbranch_scc0  .L20_0
/*00000000001c: bf810000         */ s_endpgm
/*000000000020: bf800000         */ s_nop           0x0
/*000000000024: bf800000         */ s_nop           0x0
/*000000000028: bf800000         */ s_nop           0x0
/*00000000002c: bf800000         */ s_nop           0x0
/*000000000030: bf800000         */ s_nop           0x0
/*000000000034: bf800000         */ s_nop           0x0
/*000000000038: bf800000         */ s_nop           0x0
/*00000000003c: bf800000         */ s_nop           0x0
/*000000000040: bf800000         */ s_nop           0x0
/*000000000044: bf800000         */ s_nop           0x0
/*000000000048: bf800000         */ s_nop           0x0
/*00000000004c: bf800000         */ s_nop           0x0
/*000000000050: bf800000         */ s_nop           0x0
/*000000000054: bf800000         */ s_nop           0x0
/*000000000058: bf800000         */ s_nop           0x0
/*00000000005c: bf800000         */ s_nop           0x0
/*000000000060: bf800000         */ s_nop           0x0
/*000000000064: bf800000         */ s_nop           0x0
/*000000000068: bf800000         */ s_nop           0x0
/*00000000006c: bf800000         */ s_nop           0x0
/*000000000070: bf800000         */ s_nop           0x0
/*000000000074: bf800000         */ s_nop           0x0
/*000000000078: bf800000         */ s_nop           0x0
/*00000000007c: bf800000         */ s_nop           0x0
/*000000000080: bf800000         */ s_nop           0x0
/*000000000084: bf800000         */ s_nop           0x0
/*000000000088: bf800000         */ s_nop           0x0
/*00000000008c: bf800000         */ s_nop           0x0
/*000000000090: bf800000         */ s_nop           0x0
/*000000000094: bf800000         */ s_nop           0x0
/*000000000098: bf800000         */ s_nop           0x0
/*00000000009c: bf800000         */ s_nop           0x0
/*0000000000a0: bf800000         */ s_nop           0x0
/*0000000000a4: bf800000         */ s_nop           0x0
/*0000000000a8: bf800000         */ s_nop           0x0
/*0000000000ac: bf800000         */ s_nop           0x0
/*0000000000b0: bf800000         */ s_nop           0x0
/*0000000000b4: bf800000         */ s_nop           0x0
/*0000000000b8: bf800000         */ s_nop           0x0
/*0000000000bc: bf800000         */ s_nop           0x0
/*0000000000c0: bf800000         */ s_nop           0x0
/*0000000000c4: bf800000         */ s_nop           0x0
/*0000000000c8: bf800000         */ s_nop           0x0
/*0000000000cc: bf800000         */ s_nop           0x0
/*0000000000d0: bf800000         */ s_nop           0x0
/*0000000000d4: bf800000         */ s_nop           0x0
/*0000000000d8: bf800000         */ s_nop           0x0
/*0000000000dc: bf800000         */ s_nop           0x0
/*0000000000e0: bf800000         */ s_nop           0x0
/*0000000000e4: bf800000         */ s_nop           0x0
/*0000000000e8: bf800000         */ s_nop           0x0
/*0000000000ec: bf800000         */ s_nop           0x0
/*0000000000f0: bf800000         */ s_nop           0x0
/*0000000000f4: bf800000         */ s_nop           0x0
/*0000000000f8: bf800000         */ s_nop           0x0
/*0000000000fc: bf800000         */ s_nop           0x0
.kernel reset
    .config
        .dims x
        .sgprsnum 5
        .vgprsnum 4
        .floatmode 0xc0
        .pgmrsrc1 0x002c0000
        .pgmrsrc2 0x0000008c
        .dx10clamp
        .priority 0
        .arg _.global_offset_0, "size_t", long
        .arg _.global_offset_1, "size_t", long
        .arg _.global_offset_2, "size_t", long
        .arg _.printf_buffer, "size_t", void*, global, , rdonly
        .arg _.vqueue_pointer, "size_t", long
        .arg _.aqlwrap_pointer, "size_t", long
    .text
/*000000000000: 7e0402ff 55555555*/ v_mov_b32       v2, .ddata&0xffffffff
/*000000000008: 7e0602ff 55555555*/ v_mov_b32       v3, .ddata>>32
/*000000000010: bf810000         */ s_endpgm
