// out[i] = p.scale * (p.weights[i % 8] + p.bias), for the work-items of one workgroup.
// The signature is stated once. Offsets, loads, register counts and metadata all follow from it.

.amdgcn_target "amdgcn-amd-amdhsa--gfx942"

.signature weigh
    typedef struct {
        short bias;
        int weights[8];
        float scale;
    } Parameters;

    kernel void weigh(Parameters p, global float *out);
.end_signature

.text
.globl weigh
.p2align 8
.type weigh, @function
weigh:
    // s[0:1] points to the arguments, and v0 has the work-item's number in its low ten bits.
    // The weights are indexed at run time, so they come from a copy of p at the start of scratch memory.
    .store_args weigh, s[0:1], s4, v1, p, 0
    v_and_b32 v0, 0x3ff, v0
    v_and_b32 v1, 7, v0
    v_lshlrev_b32 v1, 2, v1
    scratch_load_dword v1, v1, off offset:weigh.args.p.weights.0 - weigh.args.p

    .load_args weigh, s[0:1], s4, p.bias, p.scale, out
    v_lshlrev_b32 v0, 2, v0
    s_waitcnt vmcnt(0)
    v_add_u32 v1, s[weigh.sgpr.p.bias], v1
    v_cvt_f32_i32 v1, v1
    v_mul_f32 v1, s[weigh.sgpr.p.scale], v1
    global_store_dword v0, v1, s[weigh.sgpr.out:weigh.sgpr.out + 1]
    s_endpgm
.size weigh, . - weigh

.rodata
.p2align 6
.amdhsa_kernel weigh
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_enable_private_segment 1
    .amdhsa_private_segment_fixed_size 40
.end_amdhsa_kernel
