//! Records the passes of the random graphs.

use std::collections::HashMap;
use std::fmt::Write;

use ash::vk;
use ppgraph::Access::*;
use ppgraph::plan::Work;
use ppgraph::vulkan::DeviceInfo;
use ppgraph::{
    Context, Format, Handles, ImageDesc, Layer, LayerFormat, Load, Options, PlanView, ShaderSource, State,
    Subresources, Usage,
};
use ppgraph_deferred::{Gpu, Pipeline, Program};
use ppgraph_host::{Owned, Texture};

use super::generator::{Action, BYTES, Imports, Job, Kind, RESTING, SIDE, Sampler};
use super::region;

const VERTEX: &str = "#version 450
void main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0); }";

/// The type of an image's sampler, and a read that takes in all its layers.
fn sampling(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Rare(Sampler::Integer) => ("usampler2D", "unpackUnorm4x8(texelFetch(r, p, 0).x)"),
        Kind::Rare(Sampler::Array) => ("sampler2DArray", "texelFetch(r, ivec3(p, i) % textureSize(r, 0), 0)"),
        Kind::Rare(Sampler::Volume) => ("sampler3D", "texelFetch(r, ivec3(p, i) % textureSize(r, 0), 0)"),
        Kind::Rare(Sampler::Cube) => ("samplerCube", "textureLod(r, v.xyz - 0.501, 0.0)"),
        Kind::Rare(Sampler::CubeArray) => {
            ("samplerCubeArray", "textureLod(r, vec4(v.xyz - 0.501, i % 2), 0.0)")
        }
        _ => ("sampler2D", "texelFetch(r, p % textureSize(r, 0), 0)"),
    }
}

/// A shader that stirs all that a job reads into all that it writes.
fn shader(job: &Job) -> String {
    let (mut head, mut reads, mut writes) = (String::new(), String::new(), String::new());
    let mut colors = 0;
    let seen =
        job.uses.iter().zip(&job.cells).filter(|(used, _)| !matches!(used.access, Indirect | Index | Vertex));
    for (n, (used, cell)) in seen.enumerate() {
        let (binding, is_buffer) = (format!("layout(binding = {n})"), cell.kind == Kind::Buffer);
        let (declaration, read, write) = match used.access {
            DepthSampled(_) => {
                (format!("{binding} uniform sampler2D r;"), "texelFetch(r, p.yx, 0)", "gl_FragDepth = v.x;")
            }
            Sampled(_) => {
                let (sampler, read) = sampling(cell.kind);
                (format!("{binding} uniform {sampler} r;"), read, "")
            }
            Input => (
                format!("layout(input_attachment_index = 0) {binding} uniform subpassInput r;"),
                "subpassLoad(r)",
                "",
            ),
            Uniform(_) => {
                (format!("{binding} uniform U {{ uvec4 r[64]; }};"), "unpackUnorm4x8(r[i / 4][i % 4])", "")
            }
            StorageRead(_) | StorageWrite(_) | StorageReadWrite(_) => {
                let only = if matches!(used.access, StorageRead(_)) { "readonly" } else { "" };
                let (declaration, read, write) = match is_buffer {
                    true => (
                        format!("{only} buffer B{n} {{ uint r[]; }};"),
                        "unpackUnorm4x8(r[i])",
                        "r[i] = packUnorm4x8(v);",
                    ),
                    false => (
                        format!("layout(rgba8) {only} uniform image2D r;"),
                        "imageLoad(r, p % imageSize(r))",
                        "if (all(lessThan(p, imageSize(r)))) imageStore(r, p, v);",
                    ),
                };
                let read = if matches!(used.access, StorageWrite(_)) { "" } else { read };
                (format!("{binding} {declaration}"), read, if only.is_empty() { write } else { "" })
            }
            // What it leaves out shows the clear value.
            Color(_) if cell.kind == Kind::Rare(Sampler::Integer) => (
                "layout(location = 0) out uint r;".into(),
                "",
                "if (v.x < 0.3) discard; r = packUnorm4x8(v);",
            ),
            Color(_) => {
                colors += 1;
                (format!("layout(location = {}) out vec4 r;", colors - 1), "", "r = v; v = v.yzwx;")
            }
            Depth(_) | DepthRead => (String::new(), "", "gl_FragDepth = v.x;"),
            _ => continue,
        };
        let named = |code: &str| format!("\n#define r r{n}\n{code}\n#undef r\n");
        head += &named(&declaration);
        reads += &named(&if read.is_empty() {
            String::new()
        } else {
            format!("v = fract(v + 3.1 * {read}.yzwx);")
        });
        writes += &named(write);
    }
    let (size, position) = match job.action {
        Action::Draw => ("", "gl_FragCoord"),
        _ => ("layout(local_size_x = 8, local_size_y = 8) in;", "gl_GlobalInvocationID"),
    };
    format!(
        "#version 450\n{size} layout(push_constant) uniform Seed {{ vec4 seed; }}; {head}
        void main() {{
            ivec2 p = ivec2({position}.xy);
            int i = p.y * {SIDE} + p.x;
            vec4 v = fract(seed * vec4(0.13, 0.29, 0.41, 0.57) * float(i + 1));
            {reads} {writes}
        }}"
    )
}

/// Jobs with one key can share a pipeline.
pub fn pipeline_key(job: &Job, plan: &PlanView<'_>) -> String {
    let mut key = String::new();
    for (used, cell) in job.uses.iter().zip(&job.cells) {
        let access = if used.access == Color(Load::Clear) { Color(Load::Discard) } else { used.access };
        write!(key, "{access:?} {} {}", cell.kind == Kind::Buffer, sampling(cell.kind).0).unwrap();
    }
    let step = plan.steps.iter().find(|step| step.work.passes().any(|pass| pass == job.pass.id()));
    if let Some(Work::Render(pass)) = step.map(|step| &step.work) {
        for attachment in pass.attachments() {
            let ppgraph::plan::ResourceDesc::Image(image) = plan.resources[attachment.resource.index()].desc
            else {
                unreachable!()
            };
            write!(key, "{:?} {} {}", attachment.format, image.samples, pass.view_mask()).unwrap();
        }
        for it in pass.subpasses() {
            write!(
                key,
                "{:?}",
                (
                    it.pass == job.pass.id(),
                    it.colors(),
                    it.resolves(),
                    it.depth,
                    it.depth_resolve,
                    it.inputs()
                )
            )
            .unwrap();
        }
    }
    key
}

pub struct Engine<'a> {
    gpu: &'a Gpu,
    pipelines: HashMap<String, Pipeline<'a>>,
    /// For secondary command buffers, which are each used once.
    pool: Owned<vk::CommandPool>,
    compressed: Texture,
}

impl<'a> Engine<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        let (host, desc) = (gpu.host(), ImageDesc::new(4, 4, Format::Bc1RgbaUnorm));
        let block =
            ppgraph_host::Buffer::upload(host, &[0x12, 0xF4, 0x9E, 0x21, 0xE4, 0x1B, 0x6C, 0x93]).unwrap();
        // SAFETY: the descriptions are complete, and the block fills the image.
        unsafe {
            let compressed = Texture::new(host, desc, Usage::SAMPLED | Usage::TRANSFER_DESTINATION).unwrap();
            let fill = |commands| {
                let (image, layout) = (compressed.info.image, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
                compressed.transition(commands, State::UNDEFINED, State::TRANSFER_DESTINATION);
                gpu.device().cmd_copy_buffer_to_image(
                    commands,
                    block.info.buffer,
                    image,
                    layout,
                    &[region(Subresources::FIRST, 4, 0)],
                );
                compressed.transition(commands, State::TRANSFER_DESTINATION, RESTING);
                Ok(())
            };
            gpu.run(fill).unwrap();
            let pool = gpu.device().create_command_pool(&Default::default(), None).unwrap();
            Self {
                gpu,
                pipelines: HashMap::new(),
                pool: host.own(pool, ash::Device::destroy_command_pool),
                compressed,
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Gpu::context_from`], and the context is dropped before the engine.
    pub unsafe fn context(&self, info: &DeviceInfo<'_>, options: &Options) -> (Context, Imports) {
        // SAFETY: the caller's promise.
        unsafe {
            let (mut context, readback) = self.gpu.context_from(info, options).unwrap();
            let compressed = context.import_vulkan_image(&self.compressed.info).unwrap();
            (context, Imports { readback, compressed })
        }
    }

    /// # Safety
    ///
    /// It is called from the job's pass, with what that was given.
    pub unsafe fn record(
        &mut self,
        commands: vk::CommandBuffer,
        job: &Job,
        key: &str,
        (tag, layer, handles): (u64, &Layer, &Handles),
    ) {
        let device = self.gpu.device();
        // SAFETY: the caller's promise; and a secondary command buffer inherits what the graph says.
        unsafe {
            let Some(inherited) = handles.vulkan_inheritance() else {
                return self.record_into(commands, job, key, tag, handles);
            };
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(*self.pool)
                .level(vk::CommandBufferLevel::SECONDARY);
            let secondary = device.allocate_command_buffers(&info.command_buffer_count(1)).unwrap()[0];
            let info = vk::CommandBufferInheritanceInfo::default()
                .render_pass(inherited.render_pass)
                .subpass(inherited.subpass);
            let flags = vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE;
            device
                .begin_command_buffer(
                    secondary,
                    &vk::CommandBufferBeginInfo::default().flags(flags).inheritance_info(&info),
                )
                .unwrap();
            device.cmd_set_viewport(secondary, 0, &[layer.viewport.into()]);
            device.cmd_set_scissor(secondary, 0, &[layer.scissor.into()]);
            self.record_into(secondary, job, key, tag, handles);
            device.end_command_buffer(secondary).unwrap();
            device.cmd_execute_commands(commands, &[secondary]);
        }
    }

    /// # Safety
    ///
    /// It is called from the job's pass.
    unsafe fn record_into(
        &mut self,
        commands: vk::CommandBuffer,
        job: &Job,
        key: &str,
        tag: u64,
        handles: &Handles,
    ) {
        let (gpu, device) = (self.gpu, self.gpu.device());
        let buffer = |index: usize| handles.vulkan_buffer(job.uses[index].resource);
        // SAFETY: the commands touch what the job's uses declare, as they declare it.
        unsafe {
            if matches!(job.action, Action::Draw | Action::Dispatch) {
                let pipeline = self.pipelines.entry(key.into()).or_insert_with(|| {
                    let code = shader(job);
                    let [vertex, main] =
                        [VERTEX, &code].map(|code| ShaderSource { name: "random", code: code.as_bytes() });
                    let samples = job.cells.iter().map(|cell| cell.samples).max().unwrap();
                    let program = match job.action {
                        Action::Draw => Program::Graphics {
                            shaders: [vertex, main],
                            subpass: handles.vulkan_subpass(job.pass),
                            format: LayerFormat { samples, ..Default::default() },
                        },
                        _ => Program::Compute(main),
                    };
                    Pipeline::new(gpu, program, &job.uses, |used| {
                        handles.vulkan_buffer(used.resource) != vk::Buffer::null()
                    })
                    .unwrap()
                });
                pipeline.bind(commands, &job.uses, handles, [1.0 + tag as f32 / 7.0; 4]).unwrap();
            }
            match job.action {
                Action::Dispatch => device.cmd_dispatch(commands, SIDE / 8, SIDE / 8, 1),
                Action::Draw if job.uses[0].access == Indirect => {
                    device.cmd_bind_vertex_buffers(commands, 0, &[buffer(0)], &[0]);
                    device.cmd_bind_index_buffer(commands, buffer(0), 0, vk::IndexType::UINT32);
                    device.cmd_draw_indexed_indirect(commands, buffer(0), 0, 1, 20);
                }
                Action::Draw => device.cmd_draw(commands, 3, 1, 0, 0),
                Action::Arguments => device.cmd_update_buffer(
                    commands,
                    buffer(0),
                    0,
                    [3u32, 1, 5, 0, 0, 0, 1, 2].map(u32::to_ne_bytes).as_flattened(),
                ),
                Action::Copy => {
                    (0..job.uses.len() - 1).for_each(|from| copy(device, commands, job, from, handles))
                }
            }
        }
    }
}

/// Copies one of a job's uses to its last. Into a buffer, each has a place of its own.
unsafe fn copy(device: &ash::Device, commands: vk::CommandBuffer, job: &Job, from: usize, handles: &Handles) {
    let (to, offset) = (job.uses.len() - 1, from as u64 * BYTES);
    let buffer = |index: usize| handles.vulkan_buffer(job.uses[index].resource);
    let image = |index: usize| handles.vulkan_image(job.uses[index].resource);
    let part = |index: usize| [region(job.uses[index].range.unwrap(), job.cells[index].side, offset)];
    // SAFETY: the two are of one size, or the last is the readback buffer.
    unsafe {
        match (job.cells[from].kind, job.cells[to].kind) {
            (Kind::Buffer, Kind::Buffer) => device.cmd_copy_buffer(
                commands,
                buffer(from),
                buffer(to),
                &[vk::BufferCopy { src_offset: 0, dst_offset: offset, size: BYTES }],
            ),
            (Kind::Buffer, _) => device.cmd_copy_buffer_to_image(
                commands,
                buffer(from),
                image(to),
                vk::ImageLayout::TRANSFER_DST_OPTIMAL,
                &part(to),
            ),
            _ => device.cmd_copy_image_to_buffer(
                commands,
                image(from),
                vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
                buffer(to),
                &part(from),
            ),
        }
    }
}

/// The bytes of a graph's results that its last job has filled.
pub fn results(gpu: &Gpu, jobs: &[Job]) -> Vec<u8> {
    let (_, copied) = jobs.last().unwrap().cells.split_last().unwrap();
    let bytes = gpu.read().unwrap();
    let filled = bytes
        .chunks(BYTES as usize)
        .zip(copied)
        .flat_map(|(bytes, cell)| &bytes[..(cell.side * cell.side * 4) as usize]);
    filled.copied().collect()
}
