.amdcl2
.gpu Bonaire
.32bit
.arch_minor 0
.arch_stepping 0
.driver_version 180005
.compile_options ""
.acl_version "AMD-COMP-LIB-v0.8 (0.0.326)"
.kernel count
    .config
        .dims x
        .sgprsnum 7
        .vgprsnum 1
        .floatmode 0xc0
        .pgmrsrc1 0x000c0040
        .pgmrsrc2 0x0000008c
        .useargs
        .priority 0
        .arg _.global_offset_0, "size_t", int
        .arg _.global_offset_1, "size_t", int
        .arg _.global_offset_2, "size_t", int
        .arg _.printf_buffer, "size_t", void*, global, 
        .arg _.vqueue_pointer, "size_t", int
        .arg _.aqlwrap_pointer, "size_t", int
        .arg cells, "uint*", uint*, global, 
    .text
/*000000000000: c0000506         */ s_load_dword    s0, s[4:5], 0x6
/*000000000004: bf8c007f         */ s_waitcnt       lgkmcnt(0)
.L8_0:
/*000000000008: 80808100         */ s_sub_u32       s0, s0, 1
/*00000000000c: bf84fffe         */ s_cbranch_scc0  .L8_0
/*000000000010: d8340000 00000100*/ ds_write_b32    v0, v1
/*000000000018: dc700000 00000002*/ flat_store_dword v[2:3], v0
/*000000000020: bf810000         */ s_endpgm
