// A pixel shader for Mesa, whose relocations keep their addends in the code.

.text
.globl main
.type main, @function
.p2align 8
main:
    s_mov_b32 s8, SCRATCH_RSRC_DWORD0
    s_mov_b32 s9, tile@abs32@lo+16
    s_mov_b32 m0, s2
    s_cbranch_execz .Lexport
    v_interp_p1_f32 v2, v0, attr0.x
    v_interp_p2_f32 v2, v1, attr0.x
    s_load_dwordx8 s[12:19], s[0:1], 0x8
    s_waitcnt lgkmcnt(0)
    image_sample v[0:3], v[2:3], s[12:19], s[4:7] dmask:0xf
    s_waitcnt vmcnt(0)
.Lexport:
    exp mrt0 v0, v1, v2, v3 done vm
    s_endpgm
.size main, . - main

.amdgpu_lds tile, 256, 16

.section .AMDGPU.config
    .long 0xb028, 0x002c0040
