.amd
.gpu Pitcairn
.64bit
.compile_options "-cl-mad-enable"
.driver_info "@(#) OpenCL 1.2 AMD-APP (1800.5).  Driver version: 1800.5 (VM)"
.globaldata
    .byte 0x00, 0x00, 0x80, 0x3e, 0x00, 0x00, 0x00, 0x3f
    .byte 0x00, 0x00, 0x80, 0x3e
.kernel clear
    .header
        .byte 0x20, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00
        .byte 0x20, 0x00, 0x00, 0x00, 0x00, 0x02, 0x00, 0x00
        .byte 0x08, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00
        .fill 8, 1, 0x00
    .metadata
        .ascii ";ARGSTART:__OpenCL_clear_kernel\n"
        .ascii ";version:3:1:111\n"
        .ascii ";device:pitcairn\n"
        .ascii ";uniqueid:1024\n"
        .ascii ";memory:uavprivate:32\n"
        .ascii ";memory:hwlocal:512\n"
        .ascii ";memory:hwregion:0\n"
        .ascii ";cws:64:1:1\n"
        .ascii ";value:count:u32:1:1:0\n"
        .ascii ";pointer:cells:float:1:1:16:uav:12:16:RW:0:1\n"
        .ascii ";pointer:table:i32:1:1:32:c:13:4:RO:0:0\n"
        .ascii ";constarg:2:table\n"
        .ascii ";value:shape:struct:24:1:48\n"
        .ascii ";image:picture:2D:RO:0:1:80\n"
        .ascii ";value:filter:u32:1:1:112\n"
        .ascii ";value:spare:u64:1:1:128\n"
        .ascii ";memory:datareqd\n"
        .ascii ";function:1:1024\n"
        .ascii ";sampler:filter:0:0:0\n"
        .ascii ";memory:64bitABI\n"
        .ascii ";uavid:11\n"
        .ascii ";printfid:9\n"
        .ascii ";cbid:10\n"
        .ascii ";privateid:8\n"
        .ascii ";reflection:0:uint\n"
        .ascii ";reflection:1:float4*\n"
        .ascii ";reflection:2:int*\n"
        .ascii ";reflection:3:structure\n"
        .ascii ";reflection:4:image2d_t\n"
        .ascii ";reflection:5:sampler_t\n"
        .ascii ";reflection:6:ulong\n"
        .ascii ";ARGEND:__OpenCL_clear_kernel\n"
    .data
        .fill 4736, 1, 0x00
    .inputs
        .int 0x00000000
    .outputs
    .uav
        .entry 12, 4, 0, 5
    .condout 0
    .floatconsts
    .intconsts
    .boolconsts
    .earlyexit 0
    .globalbuffers
    .constantbuffers
        .cbmask 0, 0
        .cbmask 1, 0
        .cbmask 13, 0
    .inputsamplers
        .sampler 0, 0x0
    .scratchbuffers
        .int 0x00000000
    .persistentbuffers
    .proginfo
        .entry 0x80001000, 0x00000003
        .entry 0x80001001, 0x00000017
        .entry 0x80001002, 0x00000000
        .entry 0x80001003, 0x00000002
        .entry 0x80001004, 0x00000002
        .entry 0x80001005, 0x00000002
        .entry 0x80001006, 0x00000000
        .entry 0x80001007, 0x00000004
        .entry 0x80001008, 0x00000004
        .entry 0x80001009, 0x00000002
        .entry 0x8000100a, 0x00000001
        .entry 0x8000100b, 0x00000008
        .entry 0x8000100c, 0x00000004
        .entry 0x80001041, 0x00000006
        .entry 0x80001042, 0x00000014
        .entry 0x80001863, 0x00000066
        .entry 0x80001864, 0x00000100
        .entry 0x80001043, 0x000000c0
        .entry 0x80001044, 0x00000000
        .entry 0x80001045, 0x00000000
        .entry 0x00002e13, 0x00010098
        .entry 0x8000001c, 0x00000040
        .entry 0x8000001d, 0x00000001
        .entry 0x8000001e, 0x00000001
        .entry 0x80001841, 0x00000000
        .entry 0x8000001f, 0x00003400
        .entry 0x80001843, 0x00003400
        .entry 0x80001844, 0x00000000
        .entry 0x80001845, 0x00000000
        .entry 0x80001846, 0x00000000
        .entry 0x80001847, 0x00000000
        .entry 0x80001848, 0x00000000
        .entry 0x80001849, 0x00000000
        .entry 0x8000184a, 0x00000000
        .entry 0x8000184b, 0x00000000
        .entry 0x8000184c, 0x00000000
        .entry 0x8000184d, 0x00000000
        .entry 0x8000184e, 0x00000000
        .entry 0x8000184f, 0x00000000
        .entry 0x80001850, 0x00000000
        .entry 0x80001851, 0x00000000
        .entry 0x80001852, 0x00000000
        .entry 0x80001853, 0x00000000
        .entry 0x80001854, 0x00000000
        .entry 0x80001855, 0x00000000
        .entry 0x80001856, 0x00000000
        .entry 0x80001857, 0x00000000
        .entry 0x80001858, 0x00000000
        .entry 0x80001859, 0x00000000
        .entry 0x8000185a, 0x00000000
        .entry 0x8000185b, 0x00000000
        .entry 0x8000185c, 0x00000000
        .entry 0x8000185d, 0x00000000
        .entry 0x8000185e, 0x00000000
        .entry 0x8000185f, 0x00000000
        .entry 0x80001860, 0x00000000
        .entry 0x80001861, 0x00000000
        .entry 0x80001862, 0x00000000
        .entry 0x8000000a, 0x00000001
        .entry 0x80000078, 0x00000040
        .entry 0x80000081, 0x00008000
        .entry 0x80000082, 0x00000200
    .subconstantbuffers
    .uavmailboxsize 0
    .uavopmask
        .byte 0x00, 0x34, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00
        .fill 120, 1, 0x00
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
    .header
        .fill 32, 1, 0x00
    .metadata
        .ascii ";ARGSTART:__OpenCL_idle_kernel\n"
        .ascii ";version:3:1:111\n"
        .ascii ";device:pitcairn\n"
        .ascii ";ARGEND:__OpenCL_idle_kernel\n"
    .data
        .fill 4736, 1, 0x00
    .inputs
    .uav
        .entry 11, 4, 0, 5
    .condout 0
    .proginfo
        .entry 0x80001041, 0x00000003
        .entry 0x80001042, 0x00000008
        .entry 0x00002e13, 0x00000084
    .text
/*000000000000: 7e0402f2         */ v_mov_b32       v2, 1.0
/*000000000004: bf810000         */ s_endpgm
