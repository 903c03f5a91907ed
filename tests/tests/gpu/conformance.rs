//! The checked-in scenes, in each way that a host can play them.

use ppgraph::{Optimizations, Options, Rotation};
use ppgraph_cli::{Backend, HostOptions};
use ppgraph_tests::conformance::check;
use ppgraph_tests::{ROTATIONS, Rig};

#[test]
fn at_every_rotation() {
    check(Rig::vulkan(), &ROTATIONS);
}

#[test]
fn with_no_optimization() {
    let context = Options { optimizations: Optimizations::empty(), ..Options::default() };
    check(Rig::new(Backend::Vulkan, HostOptions { context, ..HostOptions::default() }), &[Rotation::None]);
}

#[test]
fn with_a_flipped_viewport() {
    let options = HostOptions { flip_viewport: true, ..HostOptions::default() };
    check(Rig::new(Backend::Vulkan, options), &[Rotation::None, Rotation::Cw90]);
}

#[test]
fn with_dynamic_rendering() {
    let options = HostOptions { dynamic_rendering: true, ..HostOptions::default() };
    check(Rig::new(Backend::Vulkan, options), &[Rotation::None]);
}
