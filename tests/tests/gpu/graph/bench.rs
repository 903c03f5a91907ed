//! Runs small graphs whose passes are a line of GLSL each, and reads their results.

use anyhow::Result;
use ash::vk::{self, Handle};
use ppgraph::vulkan::HeadlessOptions;
use ppgraph::{
    Access, Buffer, Commands, Context, GraphDesc, GraphFrame, Options, Pass, PassDesc, PassKind,
    ShaderSource, Stages, State, Use,
};
use ppgraph_deferred::{Gpu, Pipeline, Program};

/// Two triangles that need no clipping: Mesa 22.3 draws every view of a clipped one to the first layer.
const VERTEX: &str = "#version 450
void main() { int i = gl_VertexIndex - gl_VertexIndex / 3 * 2; gl_Position = vec4(vec2(i & 1, i >> 1) * 2.0 - 1.0, 0.0, 1.0); }";

pub const COMPUTE: Stages = Stages::COMPUTE_SHADER;
pub const FRAGMENT: Stages = Stages::FRAGMENT_SHADER;
const WORDS: usize = 4096;

pub struct Bench {
    pub context: Context,
    /// Whether it tells the context of each frame that has run.
    pub retires: bool,
    readback: Buffer,
    pub gpu: Gpu,
}

pub struct Declaring<'a> {
    pub graph: GraphFrame<'a>,
    readback: Buffer,
    passes: Vec<(Pass, PassKind, Vec<Use>, String)>,
}

impl Bench {
    pub fn new(dynamic_rendering: bool, options: &Options) -> Self {
        Self::with(dynamic_rendering, |gpu| {
            // SAFETY: the bench drops it before the device.
            unsafe { gpu.context(options) }
        })
    }

    pub fn with(dynamic_rendering: bool, context: impl FnOnce(&Gpu) -> Result<(Context, Buffer)>) -> Self {
        let options =
            HeadlessOptions { validate: true, graph_features: true, dynamic_rendering, ..Default::default() };
        let gpu = Gpu::new(options, 4 * WORDS as u64).unwrap();
        let (context, readback) = context(&gpu).unwrap();
        Self { context, retires: true, readback, gpu }
    }

    /// Runs a graph for a target of 64 pixels a side, and returns the words that [`Declaring::read`] has written.
    pub fn run(&mut self, declare: impl FnOnce(&mut Declaring<'_>) -> Result<()>) -> Result<Vec<u32>> {
        let graph = self.context.begin_graph(&GraphDesc::new([64; 2]))?;
        let mut declaring = Declaring { graph, readback: self.readback, passes: Vec::new() };
        declare(&mut declaring)?;
        let (Declaring { graph, passes, .. }, gpu, mut pipelines) = (declaring, &self.gpu, Vec::new());
        // SAFETY: each pass binds what it has declared, and its pipeline outlives the wait.
        unsafe {
            gpu.run(|commands| {
                Ok(graph.record(Commands::Vulkan(commands), |tag, layer, handles| {
                    let (pass, kind, uses, code) = &passes[tag as usize];
                    if code.is_empty() {
                        return;
                    }
                    let shaders =
                        [VERTEX, code].map(|code| ShaderSource { name: "test", code: code.as_bytes() });
                    let program = match kind {
                        PassKind::Compute => Program::Compute(shaders[1]),
                        _ => Program::Graphics {
                            shaders,
                            subpass: handles.vulkan_subpass(*pass),
                            format: layer.format,
                        },
                    };
                    let pipeline = Pipeline::new(gpu, program, uses, |used| {
                        !handles.vulkan_buffer(used.resource).is_null()
                    })
                    .unwrap();
                    pipeline.bind(commands, uses, handles, [0.0; 4]).unwrap();
                    match kind {
                        PassKind::Compute => gpu.device().cmd_dispatch(commands, 1, 1, 1),
                        _ => gpu.device().cmd_draw(commands, 6, 1, 0, 0),
                    }
                    pipelines.push(pipeline);
                })?)
            })?;
        }
        if self.retires {
            self.context.retire(self.context.frame_number());
        }
        Ok(bytemuck::pod_collect_to_vec(&self.gpu.read()?))
    }
}

impl Declaring<'_> {
    /// Adds a pass that runs one invocation of `code`, or draws all over with it. With no code it only clears.
    pub fn pass(&mut self, desc: PassDesc<'_>, code: &str) -> Result<()> {
        let pass = self.graph.add_pass(&PassDesc { tag: self.passes.len() as u64, ..desc })?;
        let code = if code.is_empty() { String::new() } else { format!("#version 450\n{code}") };
        self.passes.push((pass, desc.kind, desc.uses.to_vec(), code));
        Ok(())
    }

    /// Adds a compute pass that sees `used` as `sampler`, named `s`, and runs `body`, which writes `words`.
    pub fn read(&mut self, used: Use, sampler: &str, body: &str) -> Result<()> {
        let uses = [used, self.words(COMPUTE)?];
        let code = format!(
            "layout(binding = 0) uniform {sampler} s; layout(binding = 1) buffer W {{ uint words[]; }}; void main() {{ {body} }}"
        );
        self.pass(PassDesc::new("read", PassKind::Compute, 0, &uses), &code)
    }

    /// The use that writes the results.
    pub fn words(&mut self, stages: Stages) -> Result<Use> {
        Ok(self
            .graph
            .import_buffer("words", self.readback, State::default(), Gpu::READBACK)?
            .used(Access::StorageWrite(stages)))
    }
}

/// A graphics pass.
pub fn draw(uses: &[Use]) -> PassDesc<'_> {
    PassDesc::new("draw", PassKind::Graphics, 0, uses)
}

/// Makes a barrier that only a test needs.
pub fn image_barrier(
    image: vk::Image,
    aspects: vk::ImageAspectFlags,
    layouts: [vk::ImageLayout; 2],
) -> vk::ImageMemoryBarrier<'static> {
    let range = vk::ImageSubresourceRange::default().aspect_mask(aspects).level_count(1).layer_count(1);
    let any = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
    vk::ImageMemoryBarrier::default()
        .image(image)
        .subresource_range(range)
        .old_layout(layouts[0])
        .new_layout(layouts[1])
        .src_access_mask(any)
        .dst_access_mask(any)
}
