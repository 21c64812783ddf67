//! The keys of HSA metadata and their types, as `AMDGPUUsage` defines them.

use Presence::{Always, Dropped, Optional, Required, Unless, With};
use Type::{Boolean, Integer, Integers, List, OneOf, OpenRecord, Record, Text};

#[derive(Debug)]
pub enum Type {
    /// Whatever its text looks like.
    Any,
    Text,
    OneOf(&'static [&'static str]),
    Integer,
    Boolean,
    /// Exactly this many integers.
    Integers(usize),
    List(&'static Type),
    /// These keys and any of the author's own, in sorted order.
    OpenRecord(&'static [Key]),
    /// Only these keys, in this order, and without those that are empty or false.
    Record(&'static [Key]),
}

#[derive(Debug)]
pub struct Key(pub &'static str, pub Type, pub Presence);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    /// Left out when it has this value.
    Unless(u64),
    /// A record that is written, with zeros, even if the source lacks it.
    Always,
    /// A record that is left out unless it has this key.
    With(&'static str),
    /// Accepted from old sources, and never written.
    Dropped,
}

/// Code objects from v3 on.
pub static HSA: Type = OpenRecord(&[
    Key("amdhsa.version", Integers(2), Required),
    Key("amdhsa.printf", List(&Text), Optional),
    Key("amdhsa.kernels", List(&KERNEL), Required),
]);

/// An item of `amdhsa.kernels`.
pub const KERNEL: Type = OpenRecord(&[
    Key(".name", Text, Required),
    Key(".symbol", Text, Required),
    Key(".language", OneOf(&["OpenCL C", "OpenCL C++", "HCC", "HIP", "OpenMP", "Assembler"]), Optional),
    Key(".language_version", Integers(2), Optional),
    Key(".args", List(&ARGUMENT), Optional),
    Key(".reqd_workgroup_size", Integers(3), Optional),
    Key(".workgroup_size_hint", Integers(3), Optional),
    Key(".vec_type_hint", Text, Optional),
    Key(".device_enqueue_symbol", Text, Optional),
    Key(".kernarg_segment_size", Integer, Required),
    Key(".group_segment_fixed_size", Integer, Required),
    Key(".private_segment_fixed_size", Integer, Required),
    Key(".uses_dynamic_stack", Boolean, Optional),
    Key(".workgroup_processor_mode", Integer, Optional),
    Key(".kernarg_segment_align", Integer, Required),
    Key(".wavefront_size", Integer, Required),
    Key(".sgpr_count", Integer, Required),
    Key(".vgpr_count", Integer, Required),
    Key(".max_flat_workgroup_size", Integer, Required),
    Key(".sgpr_spill_count", Integer, Optional),
    Key(".vgpr_spill_count", Integer, Optional),
    Key(".uniform_work_group_size", Integer, Optional),
]);

const ARGUMENT: Type = OpenRecord(&[
    Key(".name", Text, Optional),
    Key(".type_name", Text, Optional),
    Key(".size", Integer, Required),
    Key(".offset", Integer, Required),
    Key(".value_kind", VALUE_KIND, Required),
    Key(".pointee_align", Integer, Optional),
    Key(".address_space", OneOf(&["private", "global", "constant", "local", "generic", "region"]), Optional),
    Key(".access", ACCESS, Optional),
    Key(".actual_access", ACCESS, Optional),
    Key(".is_const", Boolean, Optional),
    Key(".is_restrict", Boolean, Optional),
    Key(".is_volatile", Boolean, Optional),
    Key(".is_pipe", Boolean, Optional),
]);

const ACCESS: Type = OneOf(&["read_only", "write_only", "read_write"]);

#[rustfmt::skip]
const VALUE_KIND: Type = OneOf(&[
    "by_value", "global_buffer", "dynamic_shared_pointer", "sampler", "image", "pipe", "queue",
    "hidden_block_count_x", "hidden_block_count_y", "hidden_block_count_z",
    "hidden_group_size_x", "hidden_group_size_y", "hidden_group_size_z",
    "hidden_remainder_x", "hidden_remainder_y", "hidden_remainder_z",
    "hidden_global_offset_x", "hidden_global_offset_y", "hidden_global_offset_z",
    "hidden_grid_dims", "hidden_none", "hidden_printf_buffer", "hidden_hostcall_buffer", "hidden_heap_v1",
    "hidden_default_queue", "hidden_completion_action", "hidden_multigrid_sync_arg", "hidden_dynamic_lds_size",
    "hidden_private_base", "hidden_shared_base", "hidden_queue_ptr",
]);

/// Code object v2.
pub static HSA_V2: Type = Record(&[
    Key("Version", List(&Integer), Required),
    Key("Printf", List(&Text), Optional),
    Key("Kernels", List(&KERNEL_V2), Optional),
]);

const KERNEL_V2: Type = Record(&[
    Key("Name", Text, Required),
    Key("SymbolName", Text, Required),
    Key("Language", Text, Optional),
    Key("LanguageVersion", List(&Integer), Optional),
    Key("Attrs", ATTRIBUTES_V2, Optional),
    Key("Args", List(&ARGUMENT_V2), Optional),
    Key("CodeProps", CODE_PROPERTIES_V2, Always),
    Key("DebugProps", DEBUG_PROPERTIES_V2, With("DebuggerABIVersion")),
]);

const ATTRIBUTES_V2: Type = Record(&[
    Key("ReqdWorkGroupSize", List(&Integer), Optional),
    Key("WorkGroupSizeHint", List(&Integer), Optional),
    Key("VecTypeHint", Text, Optional),
    Key("RuntimeHandle", Text, Optional),
]);

const ARGUMENT_V2: Type = Record(&[
    Key("Name", Text, Optional),
    Key("TypeName", Text, Optional),
    Key("Size", Integer, Required),
    Key("Align", Integer, Required),
    Key("ValueKind", VALUE_KIND_V2, Required),
    Key("ValueType", Text, Dropped),
    Key("PointeeAlign", Integer, Unless(0)),
    Key("AddrSpaceQual", OneOf(&["Private", "Global", "Constant", "Local", "Generic", "Region"]), Optional),
    Key("AccQual", ACCESS_V2, Optional),
    Key("ActualAccQual", ACCESS_V2, Optional),
    Key("IsConst", Boolean, Optional),
    Key("IsRestrict", Boolean, Optional),
    Key("IsVolatile", Boolean, Optional),
    Key("IsPipe", Boolean, Optional),
]);

const ACCESS_V2: Type = OneOf(&["Default", "ReadOnly", "WriteOnly", "ReadWrite"]);

#[rustfmt::skip]
const VALUE_KIND_V2: Type = OneOf(&[
    "ByValue", "GlobalBuffer", "DynamicSharedPointer", "Sampler", "Image", "Pipe", "Queue",
    "HiddenGlobalOffsetX", "HiddenGlobalOffsetY", "HiddenGlobalOffsetZ", "HiddenNone", "HiddenPrintfBuffer",
    "HiddenHostcallBuffer", "HiddenDefaultQueue", "HiddenCompletionAction", "HiddenMultiGridSyncArg",
]);

const CODE_PROPERTIES_V2: Type = Record(&[
    Key("KernargSegmentSize", Integer, Required),
    Key("GroupSegmentFixedSize", Integer, Required),
    Key("PrivateSegmentFixedSize", Integer, Required),
    Key("KernargSegmentAlign", Integer, Required),
    Key("WavefrontSize", Integer, Required),
    Key("NumSGPRs", Integer, Unless(0)),
    Key("NumVGPRs", Integer, Unless(0)),
    Key("MaxFlatWorkGroupSize", Integer, Unless(0)),
    Key("IsDynamicCallStack", Boolean, Optional),
    Key("IsXNACKEnabled", Boolean, Optional),
    Key("NumSpilledSGPRs", Integer, Unless(0)),
    Key("NumSpilledVGPRs", Integer, Unless(0)),
]);

const DEBUG_PROPERTIES_V2: Type = Record(&[
    Key("DebuggerABIVersion", List(&Integer), Optional),
    Key("ReservedNumVGPRs", Integer, Unless(0)),
    Key("ReservedFirstVGPR", Integer, Unless(0xffff)),
    Key("PrivateSegmentBufferSGPR", Integer, Unless(0xffff)),
    Key("WavefrontPrivateSegmentOffsetSGPR", Integer, Unless(0xffff)),
]);
