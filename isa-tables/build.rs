use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use gcnkit_generator::Purpose;

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=tables");
    println!("cargo::rustc-cfg=generated");
    match write_generated_code() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            println!("cargo::error={error}");
            ExitCode::FAILURE
        }
    }
}

fn write_generated_code() -> Result<(), Box<dyn std::error::Error>> {
    let directory = PathBuf::from(env::var("OUT_DIR")?);
    let purpose = if cfg!(feature = "import") { Purpose::Import } else { Purpose::Product };
    for output in gcnkit_generator::generate(Path::new("tables"), purpose)? {
        fs::write(directory.join(output.name), output.code)?;
    }
    Ok(())
}
