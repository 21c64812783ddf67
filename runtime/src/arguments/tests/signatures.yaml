# From clang-22 -O1 -cl-std=CL2.0 -cl-kernel-arg-info -target amdgcn-amd-amdhsa -mcpu=gfx900 -S signatures.cl
- .name: values
  .kernarg_segment_align: 128
  .kernarg_segment_size: 264
  .args:
    - {.name: a, .offset: 0, .size: 1, .type_name: char, .value_kind: by_value}
    - {.name: b, .offset: 2, .size: 2, .type_name: ushort, .value_kind: by_value}
    - {.name: c, .offset: 4, .size: 4, .type_name: uchar3, .value_kind: by_value}
    - {.name: d, .offset: 8, .size: 1, .type_name: char, .value_kind: by_value}
    - {.name: e, .offset: 128, .size: 128, .type_name: double16, .value_kind: by_value}
    - {.name: f, .offset: 256, .size: 4, .type_name: enum Mode, .value_kind: by_value}
    - {.name: g, .offset: 260, .size: 4, .type_name: int, .value_kind: by_value}
- .name: records
  .kernarg_segment_align: 32
  .kernarg_segment_size: 112
  .args:
    - {.name: a, .offset: 0, .size: 1, .type_name: char, .value_kind: by_value}
    - {.name: b, .offset: 1, .size: 9, .type_name: Packed, .value_kind: by_value}
    - {.name: c, .offset: 16, .size: 16, .type_name: Mixed, .value_kind: by_value}
    - {.name: d, .offset: 32, .size: 8, .type_name: union Either, .value_kind: by_value}
    - {.name: e, .offset: 64, .size: 32, .type_name: Aligned, .value_kind: by_value}
    - {.address_space: local, .name: f, .offset: 96, .pointee_align: 1, .size: 4, .type_name: LocalBox, .value_kind: dynamic_shared_pointer}
    - {.address_space: global, .name: g, .offset: 104, .size: 8, .type_name: GlobalBox, .value_kind: global_buffer}
- .name: pointers
  .kernarg_segment_align: 8
  .kernarg_segment_size: 72
  .args:
    - {.actual_access: read_only, .address_space: global, .is_const: true, .is_restrict: true, .name: a, .offset: 0, .size: 8, .type_name: 'float*', .value_kind: global_buffer}
    - {.address_space: constant, .is_const: true, .name: b, .offset: 8, .size: 8, .type_name: 'Mixed*', .value_kind: global_buffer}
    - {.address_space: local, .name: c, .offset: 16, .pointee_align: 16, .size: 4, .type_name: 'float4*', .value_kind: dynamic_shared_pointer}
    - {.address_space: global, .is_volatile: true, .name: d, .offset: 24, .size: 8, .type_name: 'uint*', .value_kind: global_buffer}
    - {.actual_access: read_only, .address_space: local, .is_const: true, .is_restrict: true, .name: e, .offset: 32, .pointee_align: 2, .size: 4, .type_name: 'short*', .value_kind: dynamic_shared_pointer}
    - {.address_space: global, .name: f, .offset: 40, .size: 8, .type_name: 'Row*', .value_kind: global_buffer}
    - {.address_space: global, .name: g, .offset: 48, .size: 8, .type_name: 'float*', .value_kind: global_buffer}
    - {.address_space: local, .name: h, .offset: 56, .pointee_align: 1, .size: 4, .type_name: 'void*', .value_kind: dynamic_shared_pointer}
    - {.address_space: global, .is_const: true, .name: i, .offset: 64, .size: 8, .type_name: 'int*', .value_kind: global_buffer}
- .name: handles
  .kernarg_segment_align: 8
  .kernarg_segment_size: 56
  .args:
    - {.name: a, .offset: 0, .size: 1, .type_name: char, .value_kind: by_value}
    - {.access: read_only, .name: b, .offset: 8, .size: 8, .type_name: image2d_t, .value_kind: image}
    - {.access: write_only, .name: c, .offset: 16, .size: 8, .type_name: image3d_t, .value_kind: image}
    - {.access: read_write, .name: d, .offset: 24, .size: 8, .type_name: image1d_buffer_t, .value_kind: image}
    - {.name: e, .offset: 32, .size: 8, .type_name: sampler_t, .value_kind: sampler}
    - {.name: f, .offset: 40, .size: 8, .type_name: queue_t, .value_kind: queue}
    - {.access: write_only, .is_pipe: true, .name: g, .offset: 48, .size: 8, .type_name: float4, .value_kind: pipe}
