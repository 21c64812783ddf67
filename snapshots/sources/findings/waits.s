// Results that are used too early, one of them in a macro.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.macro double register
    v_add_f32 \register, \register, \register
.endm
    s_load_b64 s[2:3], s[0:1], 0
    global_load_b32 v1, v0, s[2:3]
    global_load_b32 v2, v0, s[0:1]
    double v1
    s_endpgm
