//! The quads' pipelines, which any thread may make.

use std::sync::{Arc, Mutex, PoisonError, RwLock, Weak};

use ash::vk;
use foldhash::HashMap;

use super::descriptors::Layouts;
use super::device::{Device, sample_count};
use super::lifetime::Owned;
use super::lock::lock;
use super::passes::layer_pass;
use super::uniforms::WINDOW;
use super::{DeviceInfo, RootPass};
use crate::backend::Compiler;
use crate::draw::{BlendFactors, Compare, Pipeline, PipelineState};
use crate::error::{Result, ensure, error};
use crate::format::LayerFormat;
use crate::graph::{ImageDesc, Usage};
use crate::shader::{InstanceLayout, InstanceLimits, MAX_TEXTURES, Program, instanced};

pub(super) const VECTOR_BYTES: u32 = 16;

/// More than any program of a usual size fills.
const MAX_ATTRIBUTES: u32 = 32;

/// One form of a pipeline: for the library's passes, and for the host's own.
pub(super) type Handles = [vk::Pipeline; 2];

/// All that drawing a quad needs to know of its pipeline. It has at least one of the two forms.
#[derive(Clone)]
pub(super) struct Compiled {
    pub plain: Option<Handles>,
    pub instanced: Option<(Handles, Arc<InstanceLayout>)>,
    pub layout: vk::PipelineLayout,
    pub vertex_bytes: u32,
    pub fragment_bytes: u32,
    /// Where the fragment uniforms start after the vertex uniforms, in the ring.
    pub fragment_offset: u32,
    /// What one quad takes of the ring.
    pub stride: u32,
    pub textures: u32,
    pub tests_stencil: bool,
}

impl Compiled {
    /// Whether so many quads that could be instances of one draw are each a draw of the plain form.
    #[inline(always)]
    pub fn is_plain(&self, quads: u32) -> bool {
        self.instanced.is_none() || (quads == 1 && self.plain.is_some())
    }
}

struct Entry {
    compiled: Compiled,
    /// The entry stays for as long as the program does. Until it goes, no other program gets that address.
    program: Weak<Program>,
    /// [`Compiler::is_warm`] has said yes, so no frame adds a form.
    promised: bool,
    owned: Vec<Owned<vk::Pipeline>>,
}

fn key(pipeline: &Pipeline) -> (usize, PipelineState) {
    (Arc::as_ptr(&pipeline.program).addr(), pipeline.state)
}

/// A handle for warming up may outlive the backend and the device, so the backend empties this as it goes.
pub(super) struct Pipelines(RwLock<Option<Factory>>);

struct Factory {
    device: Arc<Device>,
    layouts: Arc<Layouts>,
    cache: vk::PipelineCache,
    root: Option<RootPass>,
    /// None if instancing is switched off.
    instancing: Option<InstanceLimits>,
    /// Never locked while a pipeline is compiled.
    entries: Mutex<HashMap<(usize, PipelineState), Entry>>,
    /// Hosts hold these handles, so they stay. There are only so many formats.
    layer_passes: Mutex<HashMap<LayerFormat, Owned<vk::RenderPass>>>,
}

impl Pipelines {
    pub fn new(
        device: &Arc<Device>,
        layouts: &Arc<Layouts>,
        info: &DeviceInfo<'_>,
        instancing: bool,
    ) -> Self {
        let limits = &device.limits;
        let components = limits.max_vertex_output_components.min(limits.max_fragment_input_components);
        let instancing = instancing.then_some(InstanceLimits {
            attributes: limits.max_vertex_input_attributes.min(MAX_ATTRIBUTES),
            // The position counts as one.
            varyings: components / 4 - 1,
            flat: true,
        });
        Self(RwLock::new(Some(Factory {
            device: Arc::clone(device),
            layouts: Arc::clone(layouts),
            cache: info.pipeline_cache,
            root: info.root_pass,
            instancing,
            entries: Mutex::default(),
            layer_passes: Mutex::default(),
        })))
    }

    /// For a frame, in which some of its quads are `repeated` or none is.
    pub fn get(&self, pipeline: &Pipeline, repeated: bool) -> Result<Compiled> {
        self.with(|factory| factory.get(pipeline, repeated))
    }

    pub fn layer_pass(&self, format: LayerFormat) -> Result<vk::RenderPass> {
        self.with(|factory| factory.check_format(format).and_then(|()| factory.layer_pass(format)))
    }

    /// Drops those whose programs are gone.
    pub fn sweep(&self) {
        if let Some(factory) = &*self.0.read().unwrap_or_else(PoisonError::into_inner) {
            factory.sweep();
        }
    }

    /// Waits for the threads that are compiling, and drops everything.
    pub fn close(&self) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn with<T>(&self, work: impl FnOnce(&Factory) -> Result<T>) -> Result<T> {
        let factory = self.0.read().unwrap_or_else(PoisonError::into_inner);
        work(factory.as_ref().ok_or_else(|| error!(InvalidState, "the context has been destroyed"))?)
    }
}

impl Compiler for Pipelines {
    fn warm(&self, pipeline: &Pipeline) -> Result<()> {
        self.with(|factory| factory.warm(pipeline))
    }

    fn is_warm(&self, pipeline: &Pipeline) -> bool {
        let promise = |factory: &Factory| {
            let mut entries = lock(&factory.entries);
            let Some(entry) = entries.get_mut(&key(pipeline)) else { return Ok(false) };
            entry.promised = true;
            Ok(true)
        };
        self.with(promise).unwrap_or(false)
    }
}

impl Factory {
    fn get(&self, pipeline: &Pipeline, repeated: bool) -> Result<Compiled> {
        let wanted = self.instancing.filter(|_| repeated);
        if let Some(entry) = lock(&self.entries).get(&key(pipeline))
            && (wanted.is_none() || entry.promised || entry.compiled.instanced.is_some())
        {
            return Ok(entry.compiled.clone());
        }
        self.add_form(pipeline, wanted)
    }

    fn warm(&self, pipeline: &Pipeline) -> Result<()> {
        let known = lock(&self.entries).get(&key(pipeline)).map(|entry| entry.compiled.clone());
        if known.as_ref().is_none_or(|known| known.plain.is_none()) {
            self.add_form(pipeline, None)?;
        }
        if self.instancing.is_some() && known.is_none_or(|known| known.instanced.is_none()) {
            self.add_form(pipeline, self.instancing)?;
        }
        Ok(())
    }

    /// Compiles the instanced form within `instancing`, or else the plain form. Of two threads, the first wins.
    fn add_form(&self, pipeline: &Pipeline, instancing: Option<InstanceLimits>) -> Result<Compiled> {
        let Entry { compiled, program, owned, .. } = self.compile(pipeline, instancing)?;
        // A host may warm up any number of effects with no frame between.
        self.sweep();
        let mut entries = lock(&self.entries);
        let entry = entries.entry(key(pipeline)).or_insert_with(|| Entry {
            compiled: Compiled { plain: None, instanced: None, ..compiled },
            program,
            promised: false,
            owned: Vec::new(),
        });
        match (compiled.plain, compiled.instanced) {
            (form @ Some(_), _) if entry.compiled.plain.is_none() => entry.compiled.plain = form,
            (_, form @ Some(_)) if entry.compiled.instanced.is_none() => entry.compiled.instanced = form,
            _ => return Ok(entry.compiled.clone()),
        }
        entry.owned.extend(owned);
        Ok(entry.compiled.clone())
    }

    fn sweep(&self) {
        lock(&self.entries).retain(|_, entry| entry.program.strong_count() > 0);
    }

    fn layer_pass(&self, format: LayerFormat) -> Result<vk::RenderPass> {
        let mut passes = lock(&self.layer_passes);
        if let Some(pass) = passes.get(&format) {
            return Ok(pass.raw());
        }
        Ok(passes.entry(format).or_insert(layer_pass(&self.device, format)?).raw())
    }

    fn check_format(&self, LayerFormat { color, depth, samples }: LayerFormat) -> Result<()> {
        let check = |format, usage| {
            self.device.check_image(
                &ImageDesc { samples, ..ImageDesc::new(1, 1, format) },
                usage,
                Default::default(),
            )
        };
        check(color, Usage::COLOR)?;
        depth.map_or(Ok(()), |depth| check(depth, Usage::DEPTH))
    }

    #[cold]
    fn compile(&self, pipeline: &Pipeline, instancing: Option<InstanceLimits>) -> Result<Entry> {
        let Pipeline { program, state } = pipeline;
        let (device, name, color) = (&self.device, &program.name, state.format.color);
        self.check_format(state.format)?;
        ensure!(
            state.blend == BlendFactors::Replace
                || device.format_can(color, vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND),
            Unsupported,
            "the device cannot blend into {color:?}"
        );
        let (vectors, most) = (program.vertex_vectors.max(program.fragment_vectors), WINDOW / VECTOR_BYTES);
        ensure!(vectors <= most, Limit, "{name} has {vectors} uniform vectors, past the limit of {most}");
        let textures = program.textures;
        let layout = self.layouts.pipelines.get(textures as usize).map(Owned::raw);
        let layout = layout.ok_or_else(|| {
            error!(Limit, "{name} has {textures} textures, past the limit of {MAX_TEXTURES}")
        })?;

        let (rewritten, records) = instancing.map(|limits| instanced(program, limits)).transpose()?.unzip();
        let form = rewritten.as_ref().unwrap_or(program);
        let [vertex, fragment] = [&form.vertex, &form.fragment].map(|code| {
            let info = vk::ShaderModuleCreateInfo::default().code(code);
            // SAFETY: the linker writes valid SPIR-V.
            Owned::new(device, "vkCreateShaderModule", unsafe {
                device.raw.create_shader_module(&info, device.callbacks())
            })
        });
        let (vertex, fragment) = (vertex?, fragment?);
        let stages = [(vk::ShaderStageFlags::VERTEX, &vertex), (vk::ShaderStageFlags::FRAGMENT, &fragment)]
            .map(|(stage, module)| {
                vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module.raw()).name(c"main")
            });
        let base = vk::GraphicsPipelineCreateInfo::default().stages(&stages).layout(layout);
        let pass =
            if device.dynamic.is_some() { vk::RenderPass::null() } else { self.layer_pass(state.format)? };
        let in_layer = self.create(form, state, base.render_pass(pass))?;
        // Nothing tells in which pass a pipeline will be used, so one that fits the host's is made for both.
        let root = self.root.filter(|root| root.format == state.format);
        let in_root = root
            .map(|root| self.create(form, state, base.render_pass(root.render_pass).subpass(root.subpass)))
            .transpose()?;

        let aligned =
            |bytes: u32| bytes.next_multiple_of(device.limits.min_uniform_buffer_offset_alignment as u32);
        let [vertex_bytes, fragment_bytes] =
            [program.vertex_vectors, program.fragment_vectors].map(|vectors| vectors * VECTOR_BYTES);
        let handles = [in_layer.raw(), in_root.as_ref().unwrap_or(&in_layer).raw()];
        let compiled = Compiled {
            plain: records.is_none().then_some(handles),
            instanced: records.map(|records| (handles, Arc::new(records))),
            layout,
            vertex_bytes,
            fragment_bytes,
            fragment_offset: aligned(vertex_bytes),
            stride: aligned(vertex_bytes) + aligned(fragment_bytes),
            textures,
            tests_stencil: state.stencil.is_some(),
        };
        let owned = std::iter::once(in_layer).chain(in_root).collect();
        Ok(Entry { compiled, program: Arc::downgrade(program), promised: false, owned })
    }

    /// Adds the fixed-function state to `base`, which has the shaders, the layout and the render pass.
    fn create(
        &self,
        program: &Program,
        state: &PipelineState,
        base: vk::GraphicsPipelineCreateInfo<'_>,
    ) -> Result<Owned<vk::Pipeline>> {
        let corners = vk::VertexInputBindingDescription::default().stride(size_of::<[f32; 2]>() as u32);
        let records = vk::VertexInputBindingDescription {
            binding: 1,
            stride: program.attributes * VECTOR_BYTES,
            input_rate: vk::VertexInputRate::INSTANCE,
        };
        let bindings = [corners, records];
        let mut attributes =
            vec![vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32_SFLOAT)];
        attributes.extend((0..program.attributes).map(|vector| vk::VertexInputAttributeDescription {
            location: 1 + vector,
            binding: records.binding,
            format: vk::Format::R32G32B32A32_SFLOAT,
            offset: vector * VECTOR_BYTES,
        }));
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings[..1 + usize::from(program.attributes > 0)])
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_STRIP);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(sample_count(state.format.samples));
        let stencil = vk::StencilOpState::default().compare_op(compare_op(state.stencil));
        let depth_stencil = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(state.depth.is_some())
            .depth_compare_op(compare_op(state.depth))
            .stencil_test_enable(state.stencil.is_some())
            .front(stencil)
            .back(stencil);
        let blends = [blend_state(state.blend)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        use vk::DynamicState as Dynamic;
        let dynamic =
            [Dynamic::VIEWPORT, Dynamic::SCISSOR, Dynamic::STENCIL_REFERENCE, Dynamic::STENCIL_COMPARE_MASK];
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&dynamic[..if state.stencil.is_some() { 4 } else { 2 }]);

        let colors = [state.format.color.into()];
        let aspect =
            |has: fn(_) -> bool| state.format.depth.filter(|it| has(*it)).map(Into::into).unwrap_or_default();
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&colors)
            .depth_attachment_format(aspect(crate::Format::has_depth))
            .stencil_attachment_format(aspect(crate::Format::has_stencil));
        let mut info = base
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic);
        if base.render_pass == vk::RenderPass::null() {
            info = info.push_next(&mut rendering);
        }
        // SAFETY: all that `info` points to is alive, and a pipeline cache synchronizes itself.
        let made = unsafe {
            self.device.raw.create_graphics_pipelines(self.cache, &[info], self.device.callbacks())
        };
        let made = made.map(|pipelines| pipelines[0]).map_err(|(_, result)| result);
        let made = Owned::new(&self.device, "vkCreateGraphicsPipelines", made)?;
        self.device.name(made.raw(), &program.name);
        Ok(made)
    }
}

fn compare_op(compare: Option<Compare>) -> vk::CompareOp {
    match compare.unwrap_or(Compare::Always) {
        Compare::Never => vk::CompareOp::NEVER,
        Compare::Less => vk::CompareOp::LESS,
        Compare::Equal => vk::CompareOp::EQUAL,
        Compare::LessOrEqual => vk::CompareOp::LESS_OR_EQUAL,
        Compare::Greater => vk::CompareOp::GREATER,
        Compare::NotEqual => vk::CompareOp::NOT_EQUAL,
        Compare::GreaterOrEqual => vk::CompareOp::GREATER_OR_EQUAL,
        Compare::Always => vk::CompareOp::ALWAYS,
    }
}

fn blend_state(blend: BlendFactors) -> vk::PipelineColorBlendAttachmentState {
    use vk::BlendFactor as Factor;
    let color = match blend {
        BlendFactors::Replace => (Factor::ONE, Factor::ZERO),
        BlendFactors::Over => (Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA),
        BlendFactors::Add => (Factor::ONE, Factor::ONE),
        BlendFactors::Screen => (Factor::ONE, Factor::ONE_MINUS_SRC_COLOR),
        BlendFactors::Modulate => (Factor::DST_COLOR, Factor::ONE_MINUS_SRC_ALPHA),
        BlendFactors::Under => (Factor::ONE_MINUS_DST_ALPHA, Factor::ONE),
    };
    let alpha = if blend == BlendFactors::Modulate { (Factor::ZERO, Factor::ONE) } else { color };
    vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(blend != BlendFactors::Replace)
        .src_color_blend_factor(color.0)
        .dst_color_blend_factor(color.1)
        .src_alpha_blend_factor(alpha.0)
        .dst_alpha_blend_factor(alpha.1)
        .color_write_mask(vk::ColorComponentFlags::RGBA)
}
