.gallium
.gpu Tonga
.64bit
.rodata
    .byte 0x01, 0x00, 0x00, 0x00, 0x02, 0x00, 0x00, 0x00
    .byte 0x03, 0x00, 0x00, 0x00
.driver_version 170000
.llvm_version 40000
.scratchsym .scratchaddr
.kernel count
    .args
        .arg scalar, 4, 4, 4, zext, general
        .arg global, 8, 8, 8, zext, general
        .arg image2d_rd, 8, 8, 8, zext, general
        .arg scalar, 4, 4, 4, zext, griddim
    .config
        .dims x
        .sgprsnum 16
        .vgprsnum 20
        .floatmode 0xc0
        .priority 0
        .localsize 512
        .userdatanum 8
        .scratchbuffer 32
        .pgmrsrc1 0x000c0044
        .pgmrsrc2 0x00008091
        .spilledsgprs 0
        .spilledvgprs 0
        .hsa_dims x
        .hsa_sgprsnum 16
        .hsa_vgprsnum 20
        .hsa_floatmode 0xc0
        .hsa_priority 0
        .hsa_localsize 512
        .hsa_userdatanum 8
        .hsa_pgmrsrc1 0x000c0044
        .hsa_pgmrsrc2 0x00008091
        .codeversion 1, 0
        .machine 1, 8, 0, 0
        .kernel_code_entry_offset 0x100
        .use_private_segment_buffer
        .use_dispatch_ptr
        .use_kernarg_segment_ptr
        .private_elem_size 4
        .use_ptr64
        .workitem_private_segment_size 32
        .workgroup_group_segment_size 256
        .kernarg_segment_size 28
        .wavefront_sgpr_count 16
        .workitem_vgpr_count 18
        .kernarg_segment_align 16
        .group_segment_align 16
        .private_segment_align 16
        .wavefront_size 64
        .call_convention 0x0
    .control_directive
        .fill 128, 1, 0x00
.kernel reset
    .args
    .config
        .dims xyz
        .sgprsnum 40
        .vgprsnum 20
        .floatmode 0xc0
        .priority 0
        .userdatanum 8
        .pgmrsrc1 0x000c0104
        .pgmrsrc2 0x00001390
        .spilledsgprs 2
        .spilledvgprs 0
        .hsa_dims xyz
        .hsa_sgprsnum 40
        .hsa_vgprsnum 20
        .hsa_floatmode 0xc0
        .hsa_priority 0
        .hsa_userdatanum 8
        .hsa_pgmrsrc1 0x000c0104
        .hsa_pgmrsrc2 0x00001390
        .codeversion 1, 0
        .machine 1, 8, 0, 0
        .kernel_code_entry_offset 0x100
        .use_private_segment_buffer
        .use_dispatch_ptr
        .use_kernarg_segment_ptr
        .private_elem_size 4
        .use_ptr64
        .wavefront_sgpr_count 33
        .workitem_vgpr_count 18
        .kernarg_segment_align 16
        .group_segment_align 16
        .private_segment_align 16
        .wavefront_size 64
        .call_convention 0x0
    .control_directive
        .fill 128, 1, 0x00
.text
count:
.skip 256
/*000000000100: be8c00ff 00000004*/ s_mov_b32       s12, .scratchaddr&0xffffffff
/*000000000108: be8d00ff 00000004*/ s_mov_b32       s13, .scratchaddr>>32
.L272_0:
/*000000000110: 80808100         */ s_sub_u32       s0, s0, 1
/*000000000114: bf84fffe         */ s_cbranch_scc0  .L272_0
/*000000000118: bf82007a         */ s_branch        .L772_0
/*00000000011c: bf800000         */ s_nop           0x0
/*000000000120: bf800000         */ s_nop           0x0
/*000000000124: bf800000         */ s_nop           0x0
/*000000000128: bf800000         */ s_nop           0x0
/*00000000012c: bf800000         */ s_nop           0x0
/*000000000130: bf800000         */ s_nop           0x0
/*000000000134: bf800000         */ s_nop           0x0
/*000000000138: bf800000         */ s_nop           0x0
/*00000000013c: bf800000         */ s_nop           0x0
/*000000000140: bf800000         */ s_nop           0x0
/*000000000144: bf800000         */ s_nop           0x0
/*000000000148: bf800000         */ s_nop           0x0
/*00000000014c: bf800000         */ s_nop           0x0
/*000000000150: bf800000         */ s_nop           0x0
/*000000000154: bf800000         */ s_nop           0x0
/*000000000158: bf800000         */ s_nop           0x0
/*00000000015c: bf800000         */ s_nop           0x0
/*000000000160: bf800000         */ s_nop           0x0
/*000000000164: bf800000         */ s_nop           0x0
/*000000000168: bf800000         */ s_nop           0x0
/*00000000016c: bf800000         */ s_nop           0x0
/*000000000170: bf800000         */ s_nop           0x0
/*000000000174: bf800000         */ s_nop           0x0
/*000000000178: bf800000         */ s_nop           0x0
/*00000000017c: bf800000         */ s_nop           0x0
/*000000000180: bf800000         */ s_nop           0x0
/*000000000184: bf800000         */ s_nop           0x0
/*000000000188: bf800000         */ s_nop           0x0
/*00000000018c: bf800000         */ s_nop           0x0
/*000000000190: bf800000         */ s_nop           0x0
/*000000000194: bf800000         */ s_nop           0x0
/*000000000198: bf800000         */ s_nop           0x0
/*00000000019c: bf800000         */ s_nop           0x0
/*0000000001a0: bf800000         */ s_nop           0x0
/*0000000001a4: bf800000         */ s_nop           0x0
/*0000000001a8: bf800000         */ s_nop           0x0
/*0000000001ac: bf800000         */ s_nop           0x0
/*0000000001b0: bf800000         */ s_nop           0x0
/*0000000001b4: bf800000         */ s_nop           0x0
/*0000000001b8: bf800000         */ s_nop           0x0
/*0000000001bc: bf800000         */ s_nop           0x0
/*0000000001c0: bf800000         */ s_nop           0x0
/*0000000001c4: bf800000         */ s_nop           0x0
/*0000000001c8: bf800000         */ s_nop           0x0
/*0000000001cc: bf800000         */ s_nop           0x0
/*0000000001d0: bf800000         */ s_nop           0x0
/*0000000001d4: bf800000         */ s_nop           0x0
/*0000000001d8: bf800000         */ s_nop           0x0
/*0000000001dc: bf800000         */ s_nop           0x0
/*0000000001e0: bf800000         */ s_nop           0x0
/*0000000001e4: bf800000         */ s_nop           0x0
/*0000000001e8: bf800000         */ s_nop           0x0
/*0000000001ec: bf800000         */ s_nop           0x0
/*0000000001f0: bf800000         */ s_nop           0x0
/*0000000001f4: bf800000         */ s_nop           0x0
/*0000000001f8: bf800000         */ s_nop           0x0
/*0000000001fc: bf800000         */ s_nop           0x0
reset:
.skip 256
/*000000000300: be9e0080         */ s_mov_b32       s30, 0
.L772_0:
/*000000000304: 7e220280         */ v_mov_b32       v17, 0
/*000000000308: bf810000         */ s_endpgm
