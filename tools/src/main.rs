//! Writes the generated files that are checked in, or checks that they are current.

mod header;
mod shaders;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
enum Command {
    /// Writes `include/ppgraph.h` from `ffi/`.
    Header {
        /// Change nothing, and fail if it is out of date.
        #[arg(long)]
        check: bool,
    },
    /// Compiles every `glsl/` folder of the workspace into the `spirv/` beside it.
    Shaders {
        /// Change nothing, and fail if anything is out of date.
        #[arg(long)]
        check: bool,
    },
}

fn main() -> ExitCode {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."));
    let result = match Command::parse() {
        Command::Header { check } => header::run(workspace, check),
        Command::Shaders { check } => shaders::run(workspace, check),
    };
    if let Err(error) = &result {
        eprintln!("{error}");
    }
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
