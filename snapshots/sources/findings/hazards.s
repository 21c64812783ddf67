// Instructions that are too close together.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
    v_readfirstlane_b32 s0, v0
    v_readlane_b32 s1, v1, s0
    v_mfma_f32_4x4x1_16b_f32 v[4:7], v8, v9, v[4:7]
    v_mov_b32 v2, v4
    s_endpgm
