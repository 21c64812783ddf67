//! Finds the bits of a field in LLVM's and ROCm's header files, by compiling a statement that sets them.

use std::collections::HashMap;
use std::fs;
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use gcnkit_snapshots::pins::settings::format_difference;

/// Writes the bytes of `RECORD` after `STATEMENT`.
const SOURCE: &str = r#"
#include <cstdio>
#include <hsa/amd_hsa_kernel_code.h>
#include <llvm/Support/AMDHSAKernelDescriptor.h>
using namespace llvm::amdhsa;
kernel_descriptor_t descriptor;
amd_kernel_code_t header;
int main() {
    STATEMENT;
    return fwrite(&RECORD, sizeof RECORD, 1, stdout) != 1;
}
"#;

pub struct Program {
    include_directory: String,
    /// The output of each statement, which is the same for every GPU.
    outputs: Mutex<HashMap<String, String>>,
}

fn run_command(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

impl Program {
    pub fn new(llvm_version: u8) -> Result<Self> {
        let directory = run_command(Command::new(format!("llvm-config-{llvm_version}")).arg("--includedir"))?;
        Ok(Self { include_directory: String::from_utf8(directory)?.trim().to_owned(), outputs: Mutex::default() })
    }

    /// `statement` assigns to a member of `descriptor` or `header`.
    pub fn run(&self, statement: &str) -> Result<String> {
        let mut outputs = self.outputs.lock().expect("no thread panics while it holds the lock");
        if !outputs.contains_key(statement) {
            outputs.insert(statement.to_owned(), self.compile_and_run(statement)?);
        }
        Ok(outputs[statement].clone())
    }

    fn compile_and_run(&self, statement: &str) -> Result<String> {
        let (record, _) = statement.split_once('.').with_context(|| format!("'{statement}' names no member"))?;
        let directory = tempfile::tempdir()?;
        let (source, program) = (directory.path().join("field.cpp"), directory.path().join("field"));
        fs::write(&source, SOURCE)?;
        let defines = [format!("-DSTATEMENT={statement}"), format!("-DRECORD={record}")];
        run_command(
            Command::new("c++").args(defines).args(["-I", &self.include_directory, "-o"]).args([&program, &source]),
        )?;
        Ok(format_difference(&run_command(&mut Command::new(program))?, &[]))
    }
}
