//! What clang gives the preprocessor for OpenCL C: predefined macros and headers.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use bstr::ByteSlice;
use gcnkit_isa::gpus::Capability;
use gcnkit_preprocessor::{self as preprocessor, Language, Macros, SourceFiles};

use super::{Error, Result, attributes};
use crate::syntax::Includes;
use crate::{Feature, Target};

/// What a text of OpenCL C is preprocessed with.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    /// It gives macros such as `__gfx90a__`.
    pub target: Option<Target>,
    /// As after `-D`: `NAME`, `NAME=TOKENS` or `NAME(PARAMETERS)=TOKENS`.
    pub defines: &'a [String],
    pub include_paths: &'a [PathBuf],
    pub includes: &'a dyn Includes,
}

const INTEGER_TYPES: &str = "\
typedef char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef uchar uint8_t; typedef ushort uint16_t; typedef uint uint32_t; typedef ulong uint64_t;";

/// OpenCL C has what the empty headers would declare.
const OPENCL_C: Language = Language {
    built_in_headers: &[
        ("float.h", ""),
        ("limits.h", ""),
        ("opencl-c-base.h", ""),
        ("opencl-c.h", ""),
        ("stdbool.h", ""),
        ("stddef.h", ""),
        ("stdint.h", INTEGER_TYPES),
    ],
    test_feature: |operator, operand| (operator == "__has_attribute" && attributes::is_known(operand)).then_some(true),
    has_boolean_keywords: true,
};

/// An OpenCL runtime defines this, and clang does not. Headers that host code shares test it.
const RUNTIME_MACROS: &str = "__OPENCL_VERSION__ 200";

const NARROW_POINTER_MACROS: &str = "\
__SIZEOF_POINTER__ 4\n__SIZEOF_SIZE_T__ 4\n__SIZEOF_PTRDIFF_T__ 4\n__POINTER_WIDTH__ 32\n__SIZE_WIDTH__ 32";

/// How the names of the macros that differ between GPUs start.
const GPU_MACRO_PREFIXES: [&str; 5] = ["__gfx", "__GFX", "__amdgcn_", "__AMDGCN_CUMODE__", "FP_FAST_FMAF"];

impl<'a> Environment<'a> {
    pub(super) fn build_options(&self, pointer_size: u64) -> Result<preprocessor::Options<'a>> {
        static COMMON_MACROS: LazyLock<Result<Macros>> = LazyLock::new(|| {
            let mut macros = Macros::default();
            macros.define_all(include_str!("predefined.txt"))?;
            macros.define_all(RUNTIME_MACROS).map(|()| macros)
        });
        let mut macros = COMMON_MACROS.clone()?;
        if let Some(target) = self.target.filter(|target| target.gpu.machine != 0) {
            macros.define_all(&list_gpu_macros(&target))?;
        }
        if pointer_size == 4 {
            macros.define_all(NARROW_POINTER_MACROS)?;
            macros.undefine(b"_LP64");
            macros.undefine(b"__LP64__");
        }
        for define in self.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            let defined = macros.define_all(&format!("{name} {value}"));
            defined.map_err(|error| Error::new(0, format!("-D {define}: {}", error.message)))?;
        }
        let Self { include_paths, includes, .. } = *self;
        Ok(preprocessor::Options { language: OPENCL_C, macros, include_paths, includes })
    }
}

fn list_gpu_macros(target: &Target) -> String {
    let name = target.gpu.name.replace('-', "_");
    let mut lines = format!(
        "__{name}__ 1\n__GFX{}__ 1\n__amdgcn_processor__ \"{name}\"\n__amdgcn_target_id__ \"{}\"\n__AMDGCN_CUMODE__ {}\n",
        target.gpu.version.0,
        target.id(),
        u8::from(target.cus_per_workgroup() == 1)
    );
    for (feature_name, feature) in [("sramecc", target.sramecc), ("xnack", target.xnack)] {
        if matches!(feature, Feature::On | Feature::Off) {
            let _ = writeln!(lines, "__amdgcn_feature_{feature_name}__ {}", u8::from(feature == Feature::On));
        }
    }
    if target.gpu.has(Capability::FastFma32) {
        lines += "FP_FAST_FMAF 1";
    }
    lines
}

/// Whether the files could give other declarations for another GPU.
pub fn mentions_gpu_macro(files: &SourceFiles) -> bool {
    files.as_slice().iter().any(|file| GPU_MACRO_PREFIXES.iter().any(|prefix| file.text.contains_str(prefix)))
}
