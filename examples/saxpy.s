// y[i] = a * x[i] + y[i] for each i below n, in workgroups of 256.
//
//     gcnkit asm examples/saxpy.s -o saxpy.co

.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.amdhsa_code_object_version 5

// What the hardware sets before the first instruction.
.set s_arguments, 0
.set s_workgroup, 2
.set v_index, 0

.set s_x, 4
.set s_y, 6
.set s_a, 8
.set s_n, 9
.set v_x, 2
.set v_y, 3

.text
.globl saxpy
.type saxpy, @function
.p2align 8
saxpy:
    s_load_dwordx4 s[s_x:s_y+1], s[s_arguments:s_arguments+1], 0
    s_load_dwordx2 s[s_a:s_n], s[s_arguments:s_arguments+1], 16
    v_lshl_or_b32 v[v_index], s[s_workgroup], 8, v[v_index]
    s_waitcnt lgkmcnt(0)

    // Turn off the lanes past the end.
    v_cmp_gt_u32 vcc, s[s_n], v[v_index]
    s_and_b64 exec, exec, vcc
    s_cbranch_execz .Ldone

    // A 32-bit byte offset, so n is at most 2^30.
    v_lshlrev_b32 v[v_index], 2, v[v_index]
    global_load_dword v[v_x], v[v_index], s[s_x:s_x+1]
    global_load_dword v[v_y], v[v_index], s[s_y:s_y+1]
    s_waitcnt vmcnt(0)
    v_fmac_f32 v[v_y], s[s_a], v[v_x]
    global_store_dword v[v_index], v[v_y], s[s_y:s_y+1]
.Ldone:
    s_endpgm
.size saxpy, . - saxpy

// The GPU fetches instructions ahead, past the end of the code.
.p2align 6
.fill 256, 4, 0xbf800000

.rodata
.p2align 6
.amdhsa_kernel saxpy
    .amdhsa_kernarg_size 24
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
    .amdhsa_accum_offset 4
    .amdhsa_float_denorm_mode_32 3
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx90a
amdhsa.kernels:
  - .name: saxpy
    .symbol: saxpy.kd
    .kernarg_segment_size: 24
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 16
    .vgpr_count: 4
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
    .args:
      - { .name: xs, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: ys, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .name: a, .offset: 16, .size: 4, .value_kind: by_value }
      - { .name: count, .offset: 20, .size: 4, .value_kind: by_value }
...
.end_amdgpu_metadata
