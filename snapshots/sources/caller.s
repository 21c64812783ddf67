// Every way in which code and data reach a symbol. It is linked with callee.s.

.macro address pair, symbol, kind
    s_getpc_b64 s[\pair:\pair+1]
    s_add_u32 s[\pair], s[\pair], \symbol@\kind@lo+4
    s_addc_u32 s[\pair+1], s[\pair+1], \symbol@\kind@hi+12
.endm

.text
.globl _Z6callerPf
.protected _Z6callerPf
.type _Z6callerPf, @function
.p2align 8
_Z6callerPf:
    address 4, table, rel32
    address 6, counter, gotpcrel32
    s_cbranch_scc1 .Lfar
    address 8, elsewhere, gotpcrel32
    address 10, .Lgreeting, rel32
    address 12, scale, rel32
    s_swappc_b64 s[30:31], s[12:13]
    s_getpc_b64 s[0:1]
.Lbase:
    s_add_u32 s0, s0, (.Lfar-.Lbase)&0xffffffff
    s_addc_u32 s1, s1, (.Lfar-.Lbase)>>32
    s_setpc_b64 s[0:1]
.Lfar:
    s_endpgm
.size _Z6callerPf, . - _Z6callerPf

.section .text.clamp, "axG", @progbits, clamp, comdat
.weak clamp
.hidden clamp
.type clamp, @function
.p2align 8
clamp:
    v_med3_f32 v0, v0, 0, 1.0
    s_setpc_b64 s[30:31]
.size clamp, . - clamp

.rodata
.p2align 6
.amdhsa_kernel _Z6callerPf
    .amdhsa_next_free_sgpr 32
    .amdhsa_next_free_vgpr 8
.end_amdhsa_kernel
.type table, @object
table:
    .long 1, 2, 3, 5
.size table, . - table

.section .rodata.str1.1, "aMS", @progbits, 1
.Lgreeting:
    .asciz "hello, world"
    .asciz "shared text"

.data
.p2align 3
.globl pointers
.type pointers, @object
pointers:
    .quad table + 8, clamp, counter + 4, optional
.size pointers, . - pointers

.weak optional
.comm counter, 8, 2
