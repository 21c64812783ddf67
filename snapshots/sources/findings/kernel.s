// A kernel that names more registers than it allocates, and runs off its end.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.type clear,@function
clear:
    v_mov_b32 v9, 0
    s_mov_b32 s40, 0
.rodata
.amdhsa_kernel clear
    .amdhsa_next_free_vgpr 4
    .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
