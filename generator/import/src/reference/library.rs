//! The calls into a libLLVM. All are of its public C API: `Core.h`, `TargetMachine.h` and `Disassembler.h`.
//!
//! Only a worker process makes them, and it exits after one request, so LLVM's objects are not disposed of.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};

use super::Subtarget;

/// Any of LLVM's opaque reference types.
type Handle = *mut c_void;
type Text = *const c_char;

const SEVERITY_ERROR: c_int = 0;
const OBJECT_FILE: c_int = 1;
/// For the optimization level, the relocation model and the code model.
const DEFAULT_OPTION: c_int = 0;
const MAX_LISTING_LENGTH: usize = 1024;

macro_rules! declare_functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Library {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Library {
            pub(super) fn load(path: &Path) -> Result<Self> {
                // SAFETY: the user has named this file as a libLLVM, whose functions have the declared types. It is
                // never unloaded, so their addresses stay valid.
                unsafe {
                    let library = libloading::Library::new(path.as_os_str());
                    let library = library.with_context(|| format!("cannot load {}", path.display()))?;
                    let library = Box::leak(Box::new(library));
                    Ok(Self { $($name: *library.get(stringify!($name))?,)* })
                }
            }
        }
    };
}

declare_functions! {
    LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUDisassembler();
    LLVMCreateDisasmCPUFeatures(Text, Text, Text, Handle, c_int, Handle, Handle) -> Handle;
    LLVMDisasmInstruction(Handle, *const u8, u64, u64, *mut u8, usize) -> usize;
    LLVMContextCreate() -> Handle;
    LLVMContextSetDiagnosticHandler(Handle, unsafe extern "C" fn(Handle, Handle), Handle);
    LLVMGetDiagInfoSeverity(Handle) -> c_int;
    LLVMGetDiagInfoDescription(Handle) -> Text;
    LLVMModuleCreateWithNameInContext(Text, Handle) -> Handle;
    LLVMSetTarget(Handle, Text);
    LLVMSetModuleInlineAsm2(Handle, *const u8, usize);
    LLVMGetTargetFromTriple(Text, *mut Handle, *mut Text) -> c_int;
    LLVMCreateTargetMachine(Handle, Text, Text, Text, c_int, c_int, c_int) -> Handle;
    LLVMTargetMachineEmitToMemoryBuffer(Handle, Handle, c_int, *mut Text, *mut Handle) -> c_int;
    LLVMGetBufferStart(Handle) -> *const u8;
    LLVMGetBufferSize(Handle) -> usize;
}

/// The context of [`collect_error`].
struct ErrorCollector<'l> {
    library: &'l Library,
    messages: Vec<String>,
}

unsafe extern "C" fn collect_error(diagnostic: Handle, context: Handle) {
    // SAFETY: `context` is the collector of the running `assemble`, and the description is a C string.
    unsafe {
        let collector = &mut *context.cast::<ErrorCollector>();
        if (collector.library.LLVMGetDiagInfoSeverity)(diagnostic) == SEVERITY_ERROR {
            let description = CStr::from_ptr((collector.library.LLVMGetDiagInfoDescription)(diagnostic));
            collector.messages.push(description.to_string_lossy().into_owned());
        }
    }
}

fn to_c_strings(Subtarget { triple, cpu, features }: &Subtarget) -> Result<[CString; 3]> {
    Ok([CString::new(&**triple)?, CString::new(&**cpu)?, CString::new(&**features)?])
}

impl Library {
    pub(super) fn get_version(&self) -> u32 {
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: the pointers are valid for the call.
        unsafe { (self.LLVMGetVersion)(&mut major, &mut minor, &mut patch) };
        major
    }

    fn register_target(&self) {
        // SAFETY: these take no arguments, and may be called repeatedly.
        unsafe {
            (self.LLVMInitializeAMDGPUTargetInfo)();
            (self.LLVMInitializeAMDGPUTarget)();
            (self.LLVMInitializeAMDGPUTargetMC)();
            (self.LLVMInitializeAMDGPUAsmParser)();
            (self.LLVMInitializeAMDGPUAsmPrinter)();
            (self.LLVMInitializeAMDGPUDisassembler)();
        }
    }

    /// The C API has no assembler, so `source` is the inline assembly of an otherwise empty module.
    /// Each error starts with `<inline asm>:LINE:`.
    pub(super) fn assemble(&self, subtarget: &Subtarget, source: &str) -> Result<Result<Vec<u8>, Vec<String>>> {
        self.register_target();
        let strings = to_c_strings(subtarget)?;
        let [triple, cpu, features] = strings.each_ref().map(|text| text.as_ptr());
        let mut collector = ErrorCollector { library: self, messages: Vec::new() };
        let (mut target, mut buffer, mut message) = (null_mut(), null_mut(), std::ptr::null());
        // SAFETY: the strings and the collector outlive the calls, and each handle comes from a call that succeeded.
        unsafe {
            let context = (self.LLVMContextCreate)();
            (self.LLVMContextSetDiagnosticHandler)(context, collect_error, (&raw mut collector).cast());
            let module = (self.LLVMModuleCreateWithNameInContext)(c"input".as_ptr(), context);
            (self.LLVMSetTarget)(module, triple);
            (self.LLVMSetModuleInlineAsm2)(module, source.as_ptr(), source.len());
            let status = (self.LLVMGetTargetFromTriple)(triple, &mut target, &mut message);
            ensure!(status == 0, "LLVM has no target for {}", subtarget.triple);
            let machine = (self.LLVMCreateTargetMachine)(
                target,
                triple,
                cpu,
                features,
                DEFAULT_OPTION,
                DEFAULT_OPTION,
                DEFAULT_OPTION,
            );
            let status =
                (self.LLVMTargetMachineEmitToMemoryBuffer)(machine, module, OBJECT_FILE, &mut message, &mut buffer);
            ensure!(status == 0, "LLVM cannot write an object for {}", subtarget.cpu);
            let object =
                std::slice::from_raw_parts((self.LLVMGetBufferStart)(buffer), (self.LLVMGetBufferSize)(buffer));
            Ok(if collector.messages.is_empty() { Ok(object.to_vec()) } else { Err(collector.messages) })
        }
    }

    /// Returns a function from some code to the text of its first instruction.
    pub(super) fn create_disassembler(&self, subtarget: &Subtarget) -> Result<impl Fn(&[u8]) -> Option<String>> {
        self.register_target();
        let strings = to_c_strings(subtarget)?;
        let [triple, cpu, features] = strings.each_ref().map(|text| text.as_ptr());
        // SAFETY: LLVM copies the strings, and the callbacks may be null.
        let context =
            unsafe { (self.LLVMCreateDisasmCPUFeatures)(triple, cpu, features, null_mut(), 0, null_mut(), null_mut()) };
        ensure!(!context.is_null(), "LLVM has no disassembler for {}", subtarget.triple);
        Ok(move |code: &[u8]| {
            let mut text = [0; MAX_LISTING_LENGTH];
            // SAFETY: both buffers have the stated lengths, and LLVM only reads `code`.
            let size = unsafe {
                (self.LLVMDisasmInstruction)(
                    context,
                    code.as_ptr(),
                    code.len() as u64,
                    0,
                    text.as_mut_ptr(),
                    text.len(),
                )
            };
            let text = CStr::from_bytes_until_nul(&text).ok().filter(|_| size != 0)?;
            Some(text.to_string_lossy().into_owned())
        })
    }
}
