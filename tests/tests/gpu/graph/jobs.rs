//! Records the passes of the random graphs.

use std::collections::HashMap;
use std::fmt::Write;

use ash::vk;
use ppgraph::Access::*;
use ppgraph::plan::Work;
use ppgraph::{Handles, LayerFormat, Load, PlanView, ShaderSource};
use ppgraph_deferred::{Gpu, Pipeline, Program};

use super::generator::{Action, BYTES, Job, Kind, SIDE};
use super::region;

const VERTEX: &str = "#version 450
void main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0); }";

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
                (format!("{binding} uniform sampler2D r;"), "texelFetch(r, p % textureSize(r, 0), 0)", "")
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
        write!(key, "{access:?} {}", cell.kind == Kind::Buffer).unwrap();
    }
    let step = plan.steps.iter().find(|step| step.work.passes().any(|pass| pass == job.pass.id()));
    if let Some(Work::Render(pass)) = step.map(|step| &step.work) {
        for attachment in pass.attachments() {
            let ppgraph::plan::ResourceDesc::Image(image) = plan.resources[attachment.resource.index()].desc
            else {
                unreachable!()
            };
            write!(key, "{:?} {}", image.format, image.samples).unwrap();
        }
        for it in pass.subpasses() {
            write!(
                key,
                "{:?}",
                (it.pass == job.pass.id(), it.colors(), it.resolves(), it.depth, it.inputs())
            )
            .unwrap();
        }
    }
    key
}

pub struct Engine<'a> {
    pub gpu: &'a Gpu,
    pub pipelines: HashMap<String, Pipeline<'a>>,
}

impl Engine<'_> {
    /// # Safety
    ///
    /// It is called from the job's pass.
    pub unsafe fn record(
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
