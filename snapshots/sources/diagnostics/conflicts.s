// Settings that conflict, which shows only after a source without other errors has ended.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
first: s_endpgm
.rodata
.amdhsa_kernel first
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 8
    .amdhsa_accum_offset 12
.end_amdhsa_kernel
