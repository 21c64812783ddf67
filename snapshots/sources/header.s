// Code object v2: two kernels, each behind a 256-byte header.

.hsa_code_object_version 2, 1
.hsa_code_object_isa

.macro kernel name, vgprs
    .globl \name
    .p2align 8
    .amdgpu_hsa_kernel \name
\name:
    .amd_kernel_code_t
        enable_sgpr_kernarg_segment_ptr = 1
        user_sgpr_count = 2
        is_ptr64 = 1
        kernarg_segment_byte_size = 8
        wavefront_sgpr_count = 8
        workitem_vgpr_count = \vgprs
        granulated_workitem_vgpr_count = (\vgprs - 1) / 4
    .end_amd_kernel_code_t
.endm

.text
kernel count_down, 3
    s_load_dwordx2 s[2:3], s[0:1], 0
    s_mov_b32 s4, 10
    s_waitcnt lgkmcnt(0)
again:
    s_sub_u32 s4, s4, 1
    s_cbranch_scc0 again
    v_mov_b32 v0, s2
    v_mov_b32 v1, s3
    v_mov_b32 v2, 0.5
    flat_store_dword v[0:1], v2
    s_endpgm
.size count_down, . - count_down

kernel swizzle, 6
    s_mov_b32 m0, -1
    ds_write2_b32 v0, v1, v2 offset0:4 offset1:8
    v_mad_f32 v5, -v1, |v2|, 1.0 clamp mul:2
    buffer_load_dword v3, v0, s[4:7], 0 offen offset:16 glc
    s_waitcnt vmcnt(0) lgkmcnt(0)
    s_endpgm
.size swizzle, . - swizzle
