//! Renders the scene to a PNG, with no window.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use ppgraph::Options;
use ppgraph::vulkan::HeadlessOptions;
use ppgraph_deferred::{Gpu, Renderer};

const SIZE: [u32; 2] = [1280, 720];

/// Renders a deferred 3D scene under a tree of chains, as one graph.
#[derive(Parser)]
struct Arguments {
    /// The PNG to write.
    #[arg(default_value = "deferred.png")]
    output: PathBuf,
    /// Also write the last frame's plan, for `ppgraph plan`.
    #[arg(long, value_name = "PLAN.json")]
    plan: Option<PathBuf>,
    /// The frames to average.
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
}

#[allow(unsafe_code)]
fn main() -> Result<()> {
    let Arguments { output, plan, frames } = Arguments::parse();
    let [width, height] = SIZE;
    let gpu = Gpu::new(HeadlessOptions::default(), u64::from(width * height * 4))?;
    // SAFETY: the buffer has room for the picture.
    let mut renderer = unsafe { Renderer::new(&gpu, SIZE, &Options::default()) }?;
    for _ in 0..frames {
        renderer.render(0.0)?;
    }
    if let Some((path, plan)) = plan.zip(renderer.context().plan()) {
        std::fs::write(&path, plan.to_json()).with_context(|| path.display().to_string())?;
    }
    image::save_buffer(&output, &gpu.read()?, width, height, image::ColorType::Rgba8)
        .with_context(|| output.display().to_string())
}
