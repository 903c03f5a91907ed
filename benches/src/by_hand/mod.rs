//! Contenders written in plain Vulkan, with the scene player's sprite pipeline.

mod canvas;
mod floor;
mod full_screen;

use std::rc::Rc;

use anyhow::Result;
use ppgraph::vulkan::HeadlessOptions;
use ppgraph_host::{Frames, Gpu, Texture};
use ppgraph_player::HostOptions;
use ppgraph_player::host::Quad;

pub use floor::{Floor, PASS_SHADER};
pub use full_screen::FullScreen;

/// Covers the viewport with all of a texture.
pub const WHOLE_QUAD: Quad = Quad {
    depth: 0.0,
    corners: [[-1.0, -1.0, 0.0, 0.0], [1.0, -1.0, 1.0, 0.0], [-1.0, 1.0, 0.0, 1.0], [1.0, 1.0, 1.0, 1.0]],
    color: [1.0; 4],
};

pub fn open_gpu(options: &HostOptions) -> Result<Rc<Gpu>> {
    Gpu::new(HeadlessOptions { validate: options.validate, ..HeadlessOptions::default() })
}

/// The pixels of a target that is ready to be copied from. It fails if validation has found anything.
pub fn read(gpu: &Rc<Gpu>, frames: &mut Frames, target: &Texture) -> Result<Vec<u8>> {
    let pixels = target.download(|copy| frames.run(copy))?;
    gpu.check()?;
    Ok(pixels)
}
