//! Plays the checked-in scenes, planned and inline, on the driver that the environment selects.
//!
//! `scripts/platforms` runs it on drivers and systems that the other tests cannot use.

use clap::Parser;
use ppgraph::Rotation;
use ppgraph_player::host::GlVersion;
use ppgraph_player::{Assets, Backend, HostOptions};
use ppgraph_tests::Rig;
use ppgraph_tests::conformance::{cases, check_cases, reports};

#[derive(Parser)]
struct Arguments {
    /// Part of the device's name, so that a run on the wrong driver fails.
    device: String,
    /// Plays them on this OpenGL, and not on Vulkan.
    #[arg(long)]
    gl: Option<GlVersion>,
    /// Leaves out the API's validation, where there is none. The library's own checks stay on.
    #[arg(long)]
    no_validate: bool,
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let mut options = HostOptions {
        validate: !arguments.no_validate,
        gl: arguments.gl.unwrap_or_default(),
        ..HostOptions::default()
    };
    (options.context.verify, options.context.garbage) = (true, true);
    let host = arguments.gl.map_or(Backend::Vulkan, |_| Backend::Gl).open(&options)?;
    let device = host.device_name();
    anyhow::ensure!(device.contains(&arguments.device), "the device is {device}");

    let scenes: Vec<_> = cases().into_iter().chain(reports()).collect();
    let count = scenes.len();
    check_cases(scenes, Rig { host, assets: Assets::default() }, &[Rotation::None]);
    println!("{count} scenes pass in both modes on {device}");
    Ok(())
}
