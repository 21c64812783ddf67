// One error for each kind of fault in an instruction.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1010"
    v_ad_f32 v0, v1, v2
    v_addc_co_u32 v0, vcc, v1, v2, vcc
    v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]
    v_mov_b32 s4, v0
    v_add_f32 v0, v1
    v_fma_f32 v0, s1, s2, s3
    v_cmp_eq_u32 s[0:1], v0, v1
    v_mov_b32 v0, v1 row_bcast:15
    v_mov_b32 v256, 0
    s_mov_b64 s[1:2], 0
    s_add_u32 s0, 0x1234, 0x5678
    s_waitcnt vmcnt(64)
    s_getreg_b32 s0, hwreg(HW_REG_MOOD)
    global_load_dword v0, v[0:1], s[0:1]
    buffer_load_dword v0, off, s[0:3], 0 offset:4096
