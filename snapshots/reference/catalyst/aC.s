.amd
.gpu Pitcairn
.64bit
.compile_options "-cl-mad-enable"
.driver_info "@(#) OpenCL 1.2 AMD-APP (1800.5).  Driver version: 1800.5 (VM)"
.globaldata
    .byte 0x00, 0x00, 0x80, 0x3e, 0x00, 0x00, 0x00, 0x3f
    .byte 0x00, 0x00, 0x80, 0x3e
.kernel clear
    .config
        .dims x
        .cws 64, 1, 1
        .sgprsnum 20
        .vgprsnum 6
        .hwlocal 512
        .floatmode 0xc0
        .uavid 11
        .uavprivate 32
        .printfid 9
        .privateid 8
        .cbid 10
        .earlyexit 0
        .condout 0
        .pgmrsrc2 0x00010098
        .useconstdata
        .userdata ptr_uav_table, 0, 2, 2
        .userdata imm_const_buffer, 0, 4, 4
        .userdata imm_const_buffer, 1, 8, 4
        .arg count, "uint", uint
        .arg cells, "float4*", float4*, global, restrict, 12
        .arg table, "int*", int*, constant, const, 0, 13
        .arg shape, "structure", structure, 24
        .arg picture, "image2d_t", image2d, read_only, 0
        .arg filter, "sampler_t", sampler
        .arg spare, "ulong", ulong
    .text
/*000000000000: c2000900         */ s_buffer_load_dword s0, s[8:11], 0x0
/*000000000004: c0880360         */ s_load_dwordx4  s[16:19], s[2:3], 0x60
/*000000000008: 7e0a0280         */ v_mov_b32       v5, 0
/*00000000000c: bf8c007f         */ s_waitcnt       lgkmcnt(0)
/*000000000010: be8c1f00         */ s_getpc_b64     s[12:13]
/*000000000014: 800cff0c 00000030*/ s_add_u32       s12, s12, lit(48)
/*00000000001c: 820d800d         */ s_addc_u32      s13, s13, 0
/*000000000020: 80808100         */ s_sub_u32       s0, s0, 1
/*000000000024: bf850007         */ s_cbranch_scc1  .L68_0
/*000000000028: e0701000 80040500*/ buffer_store_dword v5, v0, s[16:19], 0 offen
/*000000000030: be8e1f00         */ s_getpc_b64     s[14:15]
/*000000000034: 800eff0e ffffffec*/ s_add_u32       s14, s14, 0xffffffec
/*00000000003c: 820fc10f         */ s_addc_u32      s15, s15, -1
/*000000000040: be80200e         */ s_setpc_b64     s[14:15]
.L68_0:
/*000000000044: bf810000         */ s_endpgm
.kernel idle
    .config
        .dims x
        .sgprsnum 8
        .vgprsnum 3
        .floatmode 0x00
        .uavid 0
        .earlyexit 0
        .condout 0
        .pgmrsrc2 0x00000084
    .text
/*000000000000: 7e0402f2         */ v_mov_b32       v2, 1.0
/*000000000004: bf810000         */ s_endpgm
