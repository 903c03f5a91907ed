//! `ppgraph compile`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ppgraph_cli::Assets;

#[derive(clap::Args)]
pub struct Compile {
    /// The fragment shader: GLSL or SPIR-V.
    fragment: PathBuf,
    /// Its vertex shader.
    #[arg(long, value_name = "FILE")]
    vertex: Option<PathBuf>,
    /// The file to write.
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Compile {
    pub fn run(self) -> Result<()> {
        let shader = Assets::default().shader(&self.fragment, self.vertex.as_deref())?;
        std::fs::write(&self.output, shader.to_bytes()).with_context(|| self.output.display().to_string())
    }
}
