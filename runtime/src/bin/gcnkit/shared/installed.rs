//! Finds the versions of the drivers on this machine, in the places where clrxasm looks.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use bstr::ByteSlice;
use gcnkit::containers::clrx::Component;
use gcnkit_formats::catalyst::Driver;

const LIBRARY_DIRECTORIES: [&str; 7] = [
    "/usr/lib/x86_64-linux-gnu/amdgpu-pro",
    "/opt/amdgpu-pro/lib/x86_64-linux-gnu",
    "/usr/lib/x86_64-linux-gnu",
    "/opt/amdgpu-pro/lib64",
    "/opt/amdgpu-pro/lib",
    "/usr/lib64",
    "/usr/lib",
];

/// It is 0 for what is not installed.
pub fn installed_version(component: Component) -> u32 {
    static AMD_DRIVER: LazyLock<Option<u32>> = LazyLock::new(amd_driver);
    static MESA: LazyLock<Option<u32>> = LazyLock::new(mesa);
    static LLVM: LazyLock<Option<u32>> = LazyLock::new(llvm);
    let version = match component {
        Component::AmdDriver => *AMD_DRIVER,
        Component::Mesa => *MESA,
        Component::Llvm => *LLVM,
    };
    version.unwrap_or(0)
}

fn amd_driver() -> Option<u32> {
    Driver::from_info(&library("CLRX_AMDOCL_PATH", &["libamdocl64.so"])?).map(|driver| driver.0)
}

fn mesa() -> Option<u32> {
    let bytes = library("CLRX_MESAOCL_PATH", &["libMesaOpenCL.so.1", "OpenCL/vendors/mesa/libOpenCL.so"])?;
    let (_, rest) = ["OpenCL 1.1 MESA ", "OpenCL 1.1 Mesa "].iter().find_map(|mark| bytes.split_once_str(mark))?;
    dotted_version(rest)
}

fn llvm() -> Option<u32> {
    let program = env::var_os("CLRX_LLVMCONFIG_PATH").unwrap_or("llvm-config".into());
    dotted_version(&Command::new(program).arg("--version").output().ok()?.stdout)
}

/// The file that the environment variable names, or else the first library with one of the names.
fn library(variable: &str, names: &[&str]) -> Option<Vec<u8>> {
    if let Some(path) = env::var_os(variable) {
        return fs::read(path).ok();
    }
    let search_path = env::var_os("LD_LIBRARY_PATH");
    let mut directories = search_path.iter().flat_map(env::split_paths).chain(LIBRARY_DIRECTORIES.map(PathBuf::from));
    directories.find_map(|directory| names.iter().find_map(|name| fs::read(directory.join(name)).ok()))
}

/// Text that starts with `17.1.2` gives 170102.
fn dotted_version(text: &[u8]) -> Option<u32> {
    let mut numbers = text.split(|byte| !byte.is_ascii_digit());
    let mut number = || numbers.next()?.to_str().ok()?.parse::<u8>().ok().map(u32::from);
    Some(number()? * 10_000 + number()? * 100 + number().unwrap_or(0))
}
