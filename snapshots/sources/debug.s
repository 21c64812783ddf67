// A function with a line table and an unwind table.

.file "debug.c"
.file 1 "debug.c"

.text
.globl step
.type step, @function
.p2align 2
step:
    .cfi_startproc
    .loc 1 3 0
    s_cbranch_scc0 .Lreturn
    .loc 1 4 0
    v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]
.Lreturn:
    s_setpc_b64 s[30:31]
    .cfi_endproc
.size step, . - step
