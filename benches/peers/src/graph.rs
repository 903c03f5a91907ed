//! The floor's run of passes, on vk-graph.
//!
//! It is given all that makes it cheaper: a pool that never runs dry, and two images with their
//! descriptor sets made ahead. Its prepared command streams cannot bind a sampled image.

use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use ppgraph_harness::Contender;
use vk_graph::Graph;
use vk_graph::cmd::{LoadOp, StoreOp};
use vk_graph::driver::buffer::{Buffer, BufferInfo};
use vk_graph::driver::descriptor_set::{DescriptorSet, DescriptorSetInfo, DescriptorSetUpdateInfo};
use vk_graph::driver::device::{Device, DeviceInfo};
use vk_graph::driver::graphics::{GraphicsPipeline, GraphicsPipelineInfo};
use vk_graph::driver::image::{Image, ImageInfo};
use vk_graph::driver::shader::{SamplerInfo, Shader};
use vk_graph::pool::hash::HashPool;
use vk_sync::AccessType;

use crate::CARD_SIDE;

const VERTEX: &[u8] = include_bytes!("../../../player/spirv/sprite.vert.spv");
const FRAGMENT: &[u8] = include_bytes!("../../spirv/pass.frag.spv");
/// Four corners with their texture coordinates, and a colour.
const WHOLE_QUAD: [[f32; 4]; 5] =
    [[-1.0, -1.0, 0.0, 0.0], [1.0, -1.0, 1.0, 0.0], [-1.0, 1.0, 0.0, 1.0], [1.0, 1.0, 1.0, 1.0], [1.0; 4]];

/// The images after the two that passes alternate between.
const CARD: usize = 2;
const TARGET: usize = 3;

pub struct Passes {
    pool: HashPool,
    pipeline: GraphicsPipeline,
    images: Vec<Arc<Image>>,
    sets: Vec<DescriptorSet>,
    passes: usize,
    device: Device,
}

impl Passes {
    pub fn new(passes: usize, card: &[u8]) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let device = Device::create(DeviceInfo::default())?;
        // Its default sampler is anisotropic, which blurs on some drivers.
        let fragment =
            Shader::new_fragment(FRAGMENT).image_sampler(0, SamplerInfo::LINEAR.anisotropy_enable(false));
        let info = GraphicsPipelineInfo::builder()
            .topology(vk::PrimitiveTopology::TRIANGLE_STRIP)
            .cull_mode(vk::CullModeFlags::NONE);
        let pipeline = GraphicsPipeline::create(&device, info, [Shader::new_vertex(VERTEX), fragment])?;
        let usage = Usage::COLOR_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let info = ImageInfo::image_2d(CARD_SIDE, CARD_SIDE, vk::Format::R8G8B8A8_UNORM, usage);
        let images = (0..=TARGET).map(|_| Image::create(&device, info).map(Arc::new));
        let images = images.collect::<Result<Vec<_>, _>>()?;
        let set = |image| {
            let update = [DescriptorSetUpdateInfo::image(0, image)];
            DescriptorSet::alloc_and_update(&pipeline, DescriptorSetInfo::builder().set(0), update)
        };
        let sets = images[..TARGET].iter().map(set).collect::<Result<_, _>>()?;
        let pool = HashPool::with_capacity(&device, 4 * passes);
        let mut this = Self { pool, pipeline, images, sets, passes, device };

        let mut graph = Graph::new();
        let staging = Buffer::create_from_slice(&this.device, vk::BufferUsageFlags::TRANSFER_SRC, card)?;
        let (staging, card) = (graph.bind_resource(staging), graph.bind_resource(&this.images[CARD]));
        graph.copy_buffer_to_image(staging, card);
        this.run(graph)?;
        Ok(this)
    }

    fn run(&mut self, graph: Graph) -> Result<()> {
        graph.finalize().queue_submit(&mut self.pool, 0, 0)?.wait()?;
        Ok(())
    }
}

impl Contender for Passes {
    fn frame(&mut self) -> Result<()> {
        let mut graph = Graph::new();
        let nodes: [_; 4] = std::array::from_fn(|index| graph.bind_resource(&self.images[index]));
        let mut source = CARD;
        for pass in 1..=self.passes {
            let target = if pass == self.passes { TARGET } else { pass % 2 };
            graph
                .begin_cmd()
                .bind_pipeline(&self.pipeline)
                .bind_descriptor_set(&self.sets[source])
                .resource_access(
                    nodes[source],
                    AccessType::FragmentShaderReadSampledImageOrUniformTexelBuffer,
                )
                .color_attachment_image(0, nodes[target], LoadOp::DontCare, StoreOp::Store)
                .record_cmd(|commands| {
                    commands.push_constants(0, bytemuck::bytes_of(&WHOLE_QUAD)).draw(4, 1, 0, 0);
                });
            source = target;
        }
        self.run(graph)
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        let info =
            BufferInfo::host_mem((CARD_SIDE * CARD_SIDE * 4).into(), vk::BufferUsageFlags::TRANSFER_DST);
        let (buffer, mut graph) = (Arc::new(Buffer::create(&self.device, info)?), Graph::new());
        let (target, staging) = (graph.bind_resource(&self.images[TARGET]), graph.bind_resource(&buffer));
        graph.copy_image_to_buffer(target, staging);
        self.run(graph)?;
        Ok(Buffer::mapped_slice(&buffer).to_vec())
    }
}
