// 64-bit literals, three-word encodings and dual issue, with words that have no exact spelling.

.text
.globl wide
.protected wide
.type wide, @function
.p2align 8
wide:
    s_get_pc_i64 s[0:1]
    s_add_nc_u64 s[0:1], s[0:1], constants@rel64+4
    s_cbranch_vccz .Lend
    s_load_b128 s[4:7], s[0:1], 0x10 nv
    s_wait_kmcnt 0
    v_dual_mov_b32 v0, s4 :: v_dual_add_nc_u32 v1, 0x1234, v3
    v_add_f64 v[2:3], 0x400921fb54442d18, v[4:5]
    v_fma_f32 v6, v0, v1, v2 row_shl:1 row_mask:0xf bank_mask:0xf
    global_store_b64 v0, v[2:3], s[6:7] scale_offset scope:SCOPE_SYS
    .long 0x7e0002fe, 0x10000001, 0x20000002
.Lend:
    s_endpgm
.size wide, . - wide
.p2alignl 6, 0xbf9f0000
.fill 48, 4, 0xbf9f0000

.rodata
.p2align 6
.amdhsa_kernel wide
    .amdhsa_next_free_sgpr 8
    .amdhsa_next_free_vgpr 7
.end_amdhsa_kernel
constants:
    .skip 64
