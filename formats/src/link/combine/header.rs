//! Checks that the inputs are for one target, and finds the header that suits them all.

use crate::elf::{Header, abi};
use crate::link::{Error, Input, follows_llvm_14};

pub(super) fn merge(inputs: &[Input]) -> Result<Header, Error> {
    let [first, rest @ ..] = inputs else { return Err(Error::NoInput) };
    let mut merged = first.object.header;
    // The last input that narrowed the features, since a conflict is with that one.
    let mut decisive = first;
    for input in rest {
        let incompatible =
            |what| Error::Incompatible { first: decisive.name.clone(), second: input.name.clone(), what };
        let flags = merge_flags(&merged, &input.object.header).map_err(incompatible)?;
        if flags != merged.flags {
            (merged.flags, decisive) = (flags, input);
        }
    }
    Ok(merged)
}

/// The flags of both, or what they differ in.
pub(crate) fn merge_flags(left: &Header, right: &Header) -> Result<u32, &'static str> {
    let differing = left.flags ^ right.flags;
    if (left.is_64, left.os_abi) != (right.is_64, right.os_abi) {
        Err("the target triple")
    } else if left.abi_version != right.abi_version {
        Err("the code object version")
    } else if differing & (abi::EF_AMDGPU_MACH | abi::EF_AMDGPU_GENERIC_VERSION) != 0 {
        Err("the GPU")
    } else if left.os_abi != abi::ELFOSABI_AMDGPU_HSA || follows_llvm_14(left) {
        if differing == 0 { Ok(left.flags) } else { Err("the GPU's features") }
    } else {
        let flags = merge_feature(left.flags, right.flags, abi::EF_AMDGPU_FEATURE_XNACK).ok_or("xnack")?;
        merge_feature(flags, right.flags, abi::EF_AMDGPU_FEATURE_SRAMECC).ok_or("sramecc")
    }
}

/// "Unsupported" and "any" give way to "off" and "on".
fn merge_feature(left: u32, right: u32, mask: u32) -> Option<u32> {
    let is_open = |flags: u32| (flags & mask) >> mask.trailing_zeros() <= 1;
    if is_open(right) || left & mask == right & mask {
        Some(left)
    } else {
        is_open(left).then_some(left & !mask | right & mask)
    }
}
