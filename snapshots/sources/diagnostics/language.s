// Errors in directives, expressions, symbols and macros.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.macro clear first
    .rept 2
        v_mov_b32 \first, 0
    .endr
.endm
start:
start:
    clear s0
    clear v0, v1
    .byte 300
    .skip -4
    .long 1 / 0
    .long (1 + 2
    .ascii "open
    .algin 4
    .include "absent.s"
    .warning "stated by the source"
    .endif
    .if 1
