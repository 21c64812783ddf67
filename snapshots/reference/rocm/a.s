.rocm
.gpu GFX900
.arch_minor 0
.arch_stepping 0
.eflags 2
.newbinfmt
.global limits
limits = .gdata + 0
.gotsym limits
.globaldata
.gdata:
    .byte 0x0a, 0x00, 0x00, 0x00, 0x14, 0x00, 0x00, 0x00
    .byte 0x1e, 0x00, 0x00, 0x00
.metadata
    .ascii "---\n"
    .ascii "Version:         [ 1, 0 ]\n"
    .ascii "Printf:          \n"
    .ascii "  - \'1:1:4:%d\\n\'\n"
    .ascii "Kernels:         \n"
    .ascii "  - Name:            count\n"
    .ascii "    SymbolName:      \'count@kd\'\n"
    .ascii "    Language:        OpenCL C\n"
    .ascii "    LanguageVersion: [ 2, 0 ]\n"
    .ascii "    Attrs:           \n"
    .ascii "      ReqdWorkGroupSize: [ 64, 1, 1 ]\n"
    .ascii "    Args:            \n"
    .ascii "      - Name:            cells\n"
    .ascii "        TypeName:        \'uint*\'\n"
    .ascii "        Size:            8\n"
    .ascii "        Align:           8\n"
    .ascii "        ValueKind:       GlobalBuffer\n"
    .ascii "        ValueType:       U32\n"
    .ascii "        AddrSpaceQual:   Global\n"
    .ascii "        ActualAccQual:   Default\n"
    .ascii "        IsConst:         true\n"
    .ascii "      - Name:            work\n"
    .ascii "        TypeName:        \'float*\'\n"
    .ascii "        Size:            4\n"
    .ascii "        Align:           4\n"
    .ascii "        ValueKind:       DynamicSharedPointer\n"
    .ascii "        ValueType:       F32\n"
    .ascii "        PointeeAlign:    4\n"
    .ascii "        AddrSpaceQual:   Local\n"
    .ascii "      - Size:            8\n"
    .ascii "        Align:           8\n"
    .ascii "        ValueKind:       HiddenGlobalOffsetX\n"
    .ascii "        ValueType:       I64\n"
    .ascii "    CodeProps:       \n"
    .ascii "      KernargSegmentSize: 32\n"
    .ascii "      GroupSegmentFixedSize: 0\n"
    .ascii "      PrivateSegmentFixedSize: 0\n"
    .ascii "      KernargSegmentAlign: 4\n"
    .ascii "      WavefrontSize:   64\n"
    .ascii "      NumSGPRs:        14\n"
    .ascii "      NumVGPRs:        7\n"
    .ascii "      MaxFlatWorkGroupSize: 256\n"
    .ascii "...\n"
.kernel count
.text
count:
        .byte 0x01, 0x00, 0x00, 0x00, 0x01, 0x00, 0x00, 0x00
        .byte 0x01, 0x00, 0x09, 0x00, 0x00, 0x00, 0x00, 0x00
        .byte 0x00, 0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00
        .fill 24, 1, 0x00
        .byte 0x41, 0x00, 0x0c, 0x00, 0x90, 0x00, 0x00, 0x00
        .byte 0x0b, 0x00, 0x0a, 0x00, 0x00, 0x00, 0x00, 0x00
        .fill 8, 1, 0x00
        .byte 0x20, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00
        .byte 0x00, 0x00, 0x00, 0x00, 0x0e, 0x00, 0x07, 0x00
        .fill 8, 1, 0x00
        .byte 0x00, 0x00, 0x00, 0x00, 0x04, 0x04, 0x04, 0x06
        .fill 152, 1, 0x00
/*000000000100: be8a1c00         */ s_getpc_b64     s[10:11]
/*000000000104: 800aff0a 00000f5c*/ s_add_u32       s10, s10, 0xf5c
/*00000000010c: 820b800b         */ s_addc_u32      s11, s11, 0
.L272_0:
/*000000000110: 80808100         */ s_sub_u32       s0, s0, 1
/*000000000114: bf84fffe         */ s_cbranch_scc0  .L272_0
/*000000000118: 7e0c0280         */ v_mov_b32       v6, 0
/*00000000011c: bf810000         */ s_endpgm
