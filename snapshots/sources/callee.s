// What caller.s needs, with second copies of its group, its string, its common symbol and its local name.

.text
.globl scale
.hidden scale
.type scale, @function
.p2align 2
scale:
    s_getpc_b64 s[0:1]
    s_add_u32 s0, s0, table@rel32@lo+4
    s_addc_u32 s1, s1, table@rel32@hi+12
    v_mul_f32 v0, 0x40490fdb, v0
    s_setpc_b64 s[30:31]
.size scale, . - scale

.section .text.clamp, "axG", @progbits, clamp, comdat
.weak clamp
.hidden clamp
.type clamp, @function
clamp:
    s_trap 2
.size clamp, . - clamp

.section .text.unused, "ax", @progbits
    s_sleep 1

.section .rodata.table, "a", @progbits
.p2align 4
.type table, @object
table:
    .float 0.25, 0.75
.size table, . - table

.section .rodata.str1.1, "aMS", @progbits, 1
    .asciz "shared text"
    .asciz "goodbye"

.section .init_array, "aw", @init_array
.p2align 3
    .quad scale

.comm counter, 16, 4
