//! `ppgraph compile`.

use std::path::PathBuf;

use anyhow::Result;
use ppgraph_player::Assets;

use super::output::{check_outputs, save};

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
        let mut assets = Assets::default();
        let shader = assets.shader(&self.fragment, self.vertex.as_deref())?;
        check_outputs(&[&self.output], assets.files())?;
        save(&[(&self.output, &shader.to_bytes())])
    }
}
