.gallium
.gpu CapeVerde
.32bit
.kernel count
    .args
        .arg scalar, 4, 4, 4, sext, general
        .arg local, 4, 4, 4, zext, general
    .config
        .dims xy
        .sgprsnum 16
        .vgprsnum 4
        .floatmode 0xc0
        .priority 0
        .userdatanum 4
        .pgmrsrc1 0x000c0040
        .pgmrsrc2 0x00000988
.kernel reset
    .args
    .config
        .dims xyz
        .sgprsnum 8
        .vgprsnum 4
        .tgsize
        .floatmode 0xc0
        .priority 0
        .userdatanum 4
        .pgmrsrc1 0x000c0000
        .pgmrsrc2 0x00001788
.text
count:
/*000000000000: c0048109         */ s_load_dword    s9, s[0:1], 0x9
/*000000000004: bf8c007f         */ s_waitcnt       lgkmcnt(0)
.L8_0:
/*000000000008: 80898109         */ s_sub_u32       s9, s9, 1
/*00000000000c: bf84fffe         */ s_cbranch_scc0  .L8_0
/*000000000010: bf810000         */ s_endpgm
/*000000000014: bf800000         */ s_nop           0x0
/*000000000018: bf800000         */ s_nop           0x0
/*00000000001c: bf800000         */ s_nop           0x0
/*000000000020: bf800000         */ s_nop           0x0
/*000000000024: bf800000         */ s_nop           0x0
/*000000000028: bf800000         */ s_nop           0x0
/*00000000002c: bf800000         */ s_nop           0x0
/*000000000030: bf800000         */ s_nop           0x0
/*000000000034: bf800000         */ s_nop           0x0
/*000000000038: bf800000         */ s_nop           0x0
/*00000000003c: bf800000         */ s_nop           0x0
/*000000000040: bf800000         */ s_nop           0x0
/*000000000044: bf800000         */ s_nop           0x0
/*000000000048: bf800000         */ s_nop           0x0
/*00000000004c: bf800000         */ s_nop           0x0
/*000000000050: bf800000         */ s_nop           0x0
/*000000000054: bf800000         */ s_nop           0x0
/*000000000058: bf800000         */ s_nop           0x0
/*00000000005c: bf800000         */ s_nop           0x0
/*000000000060: bf800000         */ s_nop           0x0
/*000000000064: bf800000         */ s_nop           0x0
/*000000000068: bf800000         */ s_nop           0x0
/*00000000006c: bf800000         */ s_nop           0x0
/*000000000070: bf800000         */ s_nop           0x0
/*000000000074: bf800000         */ s_nop           0x0
/*000000000078: bf800000         */ s_nop           0x0
/*00000000007c: bf800000         */ s_nop           0x0
/*000000000080: bf800000         */ s_nop           0x0
/*000000000084: bf800000         */ s_nop           0x0
/*000000000088: bf800000         */ s_nop           0x0
/*00000000008c: bf800000         */ s_nop           0x0
/*000000000090: bf800000         */ s_nop           0x0
/*000000000094: bf800000         */ s_nop           0x0
/*000000000098: bf800000         */ s_nop           0x0
/*00000000009c: bf800000         */ s_nop           0x0
/*0000000000a0: bf800000         */ s_nop           0x0
/*0000000000a4: bf800000         */ s_nop           0x0
/*0000000000a8: bf800000         */ s_nop           0x0
/*0000000000ac: bf800000         */ s_nop           0x0
/*0000000000b0: bf800000         */ s_nop           0x0
/*0000000000b4: bf800000         */ s_nop           0x0
/*0000000000b8: bf800000         */ s_nop           0x0
/*0000000000bc: bf800000         */ s_nop           0x0
/*0000000000c0: bf800000         */ s_nop           0x0
/*0000000000c4: bf800000         */ s_nop           0x0
/*0000000000c8: bf800000         */ s_nop           0x0
/*0000000000cc: bf800000         */ s_nop           0x0
/*0000000000d0: bf800000         */ s_nop           0x0
/*0000000000d4: bf800000         */ s_nop           0x0
/*0000000000d8: bf800000         */ s_nop           0x0
/*0000000000dc: bf800000         */ s_nop           0x0
/*0000000000e0: bf800000         */ s_nop           0x0
/*0000000000e4: bf800000         */ s_nop           0x0
/*0000000000e8: bf800000         */ s_nop           0x0
/*0000000000ec: bf800000         */ s_nop           0x0
/*0000000000f0: bf800000         */ s_nop           0x0
/*0000000000f4: bf800000         */ s_nop           0x0
/*0000000000f8: bf800000         */ s_nop           0x0
/*0000000000fc: bf800000         */ s_nop           0x0
reset:
/*000000000100: 7e060280         */ v_mov_b32       v3, 0
/*000000000104: bf810000         */ s_endpgm
