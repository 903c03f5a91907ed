//! Graphs that a host declares itself.

#![allow(unsafe_code)]

mod api;
mod bench;
mod coverage;
mod deferred;
mod generator;
mod hooks;
mod images;
mod jobs;
mod older;
mod queues;
mod random;
mod resolution;
mod threads;
mod uses;

use ash::vk;
use ppgraph::vulkan::HeadlessOptions;
use ppgraph::{Options, Subresources};
use ppgraph_deferred::Gpu;

fn validated_gpu(readback_size: u64) -> Gpu {
    Gpu::new(HeadlessOptions { validate: true, graph_features: true, ..Default::default() }, readback_size)
        .expect("a device with validation")
}

fn checked_options() -> Options {
    Options { verify: true, garbage: true, ..Options::default() }
}

/// One level of a square colour image, and its place in a buffer.
fn region(level: Subresources, side: u32, offset: u64) -> vk::BufferImageCopy {
    let layers = vk::ImageSubresourceLayers {
        aspect_mask: vk::ImageAspectFlags::COLOR,
        mip_level: level.mip.into(),
        base_array_layer: level.layer.into(),
        layer_count: 1,
    };
    let extent = vk::Extent3D { width: side, height: side, depth: 1 };
    vk::BufferImageCopy::default().buffer_offset(offset).image_subresource(layers).image_extent(extent)
}
