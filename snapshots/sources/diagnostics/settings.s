// Errors in a kernel's descriptor.
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
first: s_endpgm
.rodata
.amdhsa_kernel first
    .amdhsa_wavefront_size32 1
    .amdhsa_ieee_mode 2
    .amdhsa_dx10_clamp 0
    .amdhsa_dx10_clamp 1
    .amdhsa_next_free_vpgr 4
.end_amdhsa_kernel
