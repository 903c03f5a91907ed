//! Runs plans in the host's context.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use glow::HasContext;

use super::api::{Api, Loader};
use super::copies::Copies;
use super::filtering::{self, is_left_to_program};
use super::format::{has_half_float_layers, is_drawable};
use super::framebuffers::Framebuffers;
use super::images::Images;
use super::passes::{self, Pass};
use super::prepared::Prepared;
use super::programs::Programs;
use super::quads::{self, Quads};
use super::state::{self, Destination, HostState, Setting, comparison_from_gl};
use super::timer::Timer;
use crate::backend::{
    self, Commands, Compiler, Counts, Device as _, Diagnostics, HostState as _, Job, Limits, PassTiming,
    Workarounds,
};
use crate::chain::{ParentState, StencilTest};
use crate::draw::{Clear, Copy, Filter, ImageKey, Name, Subject};
use crate::error::{Result, ensure};
use crate::format::Format;
use crate::geometry::{PixelRect, Viewport};
use crate::graph::{
    ImageDesc, Layout, Memory, PassId, PlanId, RenderPass, Requirements, ResourceDesc, ResourceOptions,
    Transition, Usage,
};
use crate::layer::Layer;
use crate::space::Area;

pub(crate) struct Gl {
    pub(super) api: Api,
    pub(super) images: Images,
    pub(super) framebuffers: Framebuffers,
    pub(super) programs: Programs,
    pub(super) prepared: Prepared,
    pub(super) frame: u64,
    pub(super) copies: Copies,
    pub(super) quads: Quads,
    pub(super) state: HostState,
    /// Room to put a filtering form's fragment vectors together.
    filtering_vectors: Vec<f32>,
    timer: Timer,
    read_backs: VecDeque<(Subject, Vec<u8>)>,
    diagnostics: Diagnostics,
    /// Idle pooled images are kept while the pool is smaller, or than twice what a frame has used.
    budget: u64,
    /// Where the host was drawing when the open frame began.
    found: Option<Destination>,
    /// Where it was drawing when each open inline chain began.
    suspended: Vec<Destination>,
    /// The host's tests that the quads of the open pass obey, with the scissor in that pass's pixels.
    inherited: ParentState,
    /// The render pass that is open, or was last.
    pass: Pass,
    /// The name of the step that is open.
    step: Option<Name>,
    counts: Counts,
}

impl Gl {
    /// # Safety
    /// `loader` gives the entry points of the current context, which is current whenever this is used.
    pub(crate) unsafe fn new(loader: Loader<'_>, diagnostics: Diagnostics, budget: u64) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let api = unsafe { Api::load(loader, diagnostics.workarounds) }?;
        Ok(Self {
            images: Images::new(diagnostics.labels),
            framebuffers: Framebuffers::default(),
            programs: Programs::new(&api, diagnostics),
            prepared: Prepared::default(),
            frame: 0,
            copies: Copies::default(),
            filtering_vectors: Vec::new(),
            read_backs: VecDeque::new(),
            quads: Quads::new(&api)?,
            state: HostState::default(),
            timer: Timer::default(),
            diagnostics,
            budget,
            found: None,
            suspended: Vec::new(),
            inherited: ParentState::default(),
            pass: Pass::default(),
            step: None,
            counts: Counts::default(),
            api,
        })
    }

    /// Moves to a new GL context. Nothing of the old one is deleted, for its names may be the host's by now.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub(crate) unsafe fn rebuild(&mut self, loader: Loader<'_>) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        let api = unsafe { Api::load(loader, self.diagnostics.workarounds) }?;
        self.quads = Quads::new(&api)?;
        self.api = api;
        (self.framebuffers, self.state, self.timer, self.found, self.step) = Default::default();
        self.images.forget();
        self.programs.forget(&self.api);
        Ok(())
    }

    /// Links at most `count` of the programs that were warmed, and tells how many are left.
    pub(crate) fn link_warmed(&mut self, count: usize) -> Result<usize> {
        self.programs.link_warmed(&self.api, count)
    }

    /// Gives the host all its state back, drawing to `destination`.
    fn hand_over(&mut self, destination: Destination) {
        self.quads.give_back(&self.api, &mut self.state);
        self.state.aim(&self.api, destination);
        self.state.give_back(&self.api);
    }

    /// The scissor and the stencil test, of front faces, that the host has on.
    fn tests_of(&self, host: Destination) -> ParentState {
        let stencil = host.stencil_test.then(|| {
            let [function, reference, mask, _] =
                state::read(&self.api, Setting::StencilFunction(glow::FRONT));
            StencilTest {
                compare: comparison_from_gl(function),
                reference: reference.min(255) as u8,
                mask: mask as u8,
            }
        });
        ParentState { scissor: host.scissor_test.then_some(host.scissor), stencil, ..ParentState::default() }
    }

    fn delete_released(&mut self) {
        if self.found.is_none() {
            self.images.delete_released(&self.api, |image| self.framebuffers.detach(&self.api, image));
        }
    }

    fn begin_step(&mut self, job: Job<'_>, pass: PassId) {
        let name = self.step.insert(job.draws.passes[pass.index()].name);
        if self.diagnostics.labels && self.api.has.labels {
            let name = if name.is_empty() { "ppgraph" } else { name.as_str() };
            // SAFETY: the context is current and has the call.
            unsafe { self.api.push_debug_group(glow::DEBUG_SOURCE_THIRD_PARTY, 0, name) };
        }
    }

    fn end_step(&mut self) {
        let Some(name) = self.step.take() else { return };
        self.timer.stamp(&self.api, name);
        if self.diagnostics.labels && self.api.has.labels {
            // SAFETY: the context is current, and the step pushed a group.
            unsafe { self.api.pop_debug_group() };
        }
    }
}

fn whole_pixels(Viewport { x, y, width, height }: Viewport) -> PixelRect {
    PixelRect::new(x.round() as i32, y.round() as i32, width.round() as u32, height.round() as u32)
}

impl Drop for Gl {
    fn drop(&mut self) {
        if self.api.is_current() {
            self.end_frame();
            self.images.release_all();
            self.trim();
            self.programs.clear(&self.api);
            self.quads.delete(&self.api);
        }
    }
}

fn refuse_options(options: ResourceOptions) -> Result<()> {
    ensure!(
        options == ResourceOptions::default(),
        Unsupported,
        "the OpenGL backend has no 3D images, cubes, views or Vulkan flags"
    );
    Ok(())
}

impl Memory for Gl {
    fn requirements(
        &mut self,
        desc: &ResourceDesc,
        usage: Usage,
        options: ResourceOptions,
    ) -> Result<Requirements> {
        refuse_options(options)?;
        self.images.requirements(&self.api, desc, usage)
    }
}

impl backend::Device for Gl {
    fn limits(&self) -> Limits {
        self.api.limits
    }

    fn bottom_up(&self) -> bool {
        true
    }

    fn has_free_formats(&self) -> bool {
        true
    }

    fn has_half_float_layers(&self) -> bool {
        has_half_float_layers(&self.api)
    }

    fn has_one_channel_images(&self) -> bool {
        is_drawable(&self.api, Format::R8Unorm) && !self.api.needs(Workarounds::LLVMPIPE_TUNING)
    }

    fn workarounds(&self) -> Workarounds {
        self.api.workarounds
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        self.programs.translator.clone()
    }

    fn create_image(
        &mut self,
        desc: &ImageDesc,
        usage: Usage,
        options: ResourceOptions,
        name: &str,
    ) -> Result<ImageKey> {
        refuse_options(options)?;
        self.images.create(&self.api, desc, usage, name)
    }

    fn image(&self, key: ImageKey) -> Option<(ImageDesc, Usage)> {
        self.images.describe(key)
    }

    fn release_image(&mut self, key: ImageKey) {
        self.images.release(key);
        self.delete_released();
    }

    fn begin_frame(&mut self, frame: u64, commands: Option<Commands>) -> Result<()> {
        ensure!(
            commands == Some(Commands::Gl),
            InvalidArgument,
            "an OpenGL context cannot record into {commands:?}"
        );
        let found = *self.found.insert(Destination::read(&self.api));
        self.state.assume(found);
        self.suspended.clear();
        self.copies.begin_frame();
        self.framebuffers.found = found.framebuffers[0];
        (self.frame, self.counts) = (frame, Counts::default());
        if self.diagnostics.timings && self.api.has.timestamps {
            self.timer.begin_frame(&self.api);
        }
        Ok(())
    }

    fn prepare(&mut self, job: Job<'_>) -> Result<()> {
        self.prepare_job(job)
    }

    fn end_frame(&mut self) {
        self.end_step();
        self.timer.end_frame();
        self.await_external();
        self.images.shrink(self.frame, self.budget);
        self.programs.end_frame(&self.api);
        self.delete_released();
    }

    fn counts(&self) -> Counts {
        self.counts
    }

    fn timings(&self) -> &[PassTiming] {
        &self.timer.timings
    }

    fn pop_read_back(&mut self) -> Option<(Subject, Vec<u8>)> {
        self.read_backs.pop_front()
    }

    fn retire(&mut self, _: u64) {
        self.timer.collect(&self.api);
    }

    /// Nothing is keyed by a plan.
    fn forget_plan(&mut self, _: PlanId) {}

    fn trim(&mut self) {
        self.images.empty_pool();
        self.delete_released();
        self.framebuffers.trim(&self.api);
        self.copies = Copies::default();
        self.programs.sweep(&self.api);
        std::mem::take(&mut self.timer).delete(&self.api);
    }

    fn allocated_bytes(&self) -> u64 {
        self.images.allocated_bytes()
    }
}

impl backend::Encoder for Gl {
    fn enter_external(&mut self, job: Job<'_>, pass: PassId, _: Commands) {
        // An inline frame draws on in the pass that is open.
        if self.step.is_some() {
            return;
        }
        let found = *self.found.insert(Destination::read(&self.api));
        self.state.assume(found);
        let draws = &job.draws.passes[pass.index()];
        let framebuffer = found.framebuffers[0];
        self.inherited = ParentState::default();
        self.pass =
            Pass { framebuffer, size: draws.size, area: draws.area, is_root: true, ..Pass::default() };
    }

    fn barrier(&mut self, _: Job<'_>, transitions: &[Transition]) {
        // GL orders its commands itself. Render passes see to their own garbage.
        if !self.diagnostics.garbage {
            return;
        }
        for transition in transitions {
            let key = self.prepared.images[transition.resource.index()];
            if (transition.from.layout, transition.to.layout)
                == (Layout::Undefined, Layout::TransferDestination)
                && self.images.get(key).is_ok_and(|image| image.owned)
                && let Ok(surface) = self.surface(key)
            {
                surface.wipe(&self.api, &mut self.state, true);
            }
        }
    }

    fn begin_render_pass(&mut self, job: Job<'_>, step: usize, render_pass: &RenderPass) {
        let pass = render_pass.subpasses[0].pass;
        self.begin_step(job, pass);
        self.pass.clone_from(&self.prepared.passes[step]);
        self.inherited = ParentState::default();
        let clear = &Clear { color: job.draws.clear_color(pass, 0), ..job.draws.passes[pass.index()].clear };
        self.pass.begin(&self.api, &mut self.state, clear, self.diagnostics.garbage);
        self.counts.render_passes += 1;
    }

    /// Never called: `prepare` refuses subpasses.
    fn next_subpass(&mut self, _: Job<'_>, _: PassId) {}

    fn end_render_pass(&mut self) {
        self.pass.end(&self.api, &mut self.state, self.diagnostics.garbage);
        self.end_step();
    }

    fn begin_commands(&mut self, job: Job<'_>, pass: PassId) {
        self.begin_step(job, pass);
    }

    fn end_commands(&mut self) {
        self.end_step();
    }

    fn draw_quads(&mut self, job: Job<'_>, runs: Range<usize>) {
        let Self { api, state, quads, images, prepared, pass, filtering_vectors, counts, inherited, .. } =
            self;
        quads.begin(api, state);
        let mut last_pipeline = None;
        for run in &job.draws.runs[runs] {
            let pipeline = &job.draws.pipelines[run.pipeline as usize];
            let (program, fixed) = (&*pipeline.program, &pipeline.state);
            let textures = job.draws.textures_of(run, program.textures);
            let filtering_form = prepared.filtering.get(run.pipeline as usize).copied().flatten();
            let filtering_form = filtering_form.filter(|_| prepared.needs_filtering(api, images, textures));
            if last_pipeline.replace(run.pipeline) != Some(run.pipeline) {
                passes::write_plainly(api, state, fixed.format.color);
                if fixed.format.samples > 1 {
                    quads::cover_all_samples(api, state);
                }
                quads::set_pipeline(api, state, fixed);
            }
            let stencil_test = fixed.stencil.is_some() || inherited.stencil.is_some();
            let scissor = inherited
                .scissor
                .map_or(run.scissor, |host| Area::from(host).intersect(run.scissor.into()).into());
            state.aim(api, Destination { stencil_test, ..pass.destination(scissor) });
            quads::set_tests(api, state, fixed, run, inherited.stencil);
            quads.make_room(api, state);
            for (unit, texture) in (0..).zip(textures) {
                if let Some(image) = images.get_mut(prepared.texture(texture)) {
                    let filter = if is_left_to_program(api, texture, image) {
                        Filter::Nearest
                    } else {
                        texture.filter
                    };
                    quads.bind(api, state, unit, (filter, texture.repeat), image);
                }
            }
            let forms = &prepared.programs[run.pipeline as usize];
            // It draws one quad at a time.
            let (plain, instanced) = match filtering_form {
                Some(_) => (filtering_form, None),
                None => (forms.plain, forms.instanced.as_ref()),
            };
            let (mut rest, stride) = (job.draws.floats_of(run), run.stride as usize);
            while !rest.is_empty() {
                let count = instanced.map_or(1, |(_, form)| form.layout.count_instances(rest, stride));
                let floats;
                (floats, rest) = rest.split_at(count * stride);
                let (vertex, mut fragment) = floats[..stride].split_at(4 * program.vertex_vectors as usize);
                if let Some(linked) = plain.filter(|_| count == 1) {
                    if filtering_form.is_some() {
                        fragment.clone_into(filtering_vectors);
                        for texture in textures {
                            filtering_vectors
                                .extend(filtering::vector(prepared.left_to_program(api, images, texture)));
                        }
                        fragment = filtering_vectors;
                    }
                    quads.use_program(api, state, &linked);
                    quads::draw(api, &linked, [vertex, fragment]);
                } else if let Some((linked, form)) = instanced {
                    quads.use_program(api, state, linked);
                    if !form.layout.shared.is_empty() {
                        quads::set_vectors(api, linked, [vertex, fragment]);
                    }
                    quads.draw_instances(api, state, &form.layout, floats, stride);
                }
                counts.draws += 1;
            }
        }
    }

    fn copy(&mut self, _: Job<'_>, copy: &Copy) {
        let Ok((resolve, hop)) = self.route(copy) else { return };
        resolve.into_iter().chain([hop]).for_each(|hop| self.make_hop(hop));
    }

    fn read_back(&mut self, job: Job<'_>, index: usize) {
        let read_back = &job.draws.read_backs[index];
        let bytes = self.read_texels(read_back);
        self.read_backs.extend(bytes.map(|bytes| (read_back.subject, bytes)));
    }
}

impl backend::HostState for Gl {
    fn yield_to_host(&mut self, layer: &Layer) {
        // An inline chain with no layer of its own stays in the target's pass, with an empty scissor.
        let in_root = self.pass.is_root && layer.scissor.width > 0;
        let stencil_test = in_root && self.found.is_some_and(|found| found.stencil_test);
        let viewport = whole_pixels(layer.viewport);
        self.hand_over(Destination { viewport, stencil_test, ..self.pass.destination(layer.scissor) });
    }

    fn suspend_host(&mut self) -> ParentState {
        let host = Destination::read(&self.api);
        self.state.assume(host);
        self.suspended.push(host);
        self.tests_of(host)
    }

    fn inherit_tests(&mut self) -> Option<PixelRect> {
        let host = self.state.destination().unwrap_or_else(|| Destination::read(&self.api));
        self.state.assume(host);
        self.inherited = self.tests_of(host);
        self.inherited.scissor
    }

    fn resume_host(&mut self, layer: &Layer) {
        let at_start =
            self.found.map(|found| Destination { viewport: whole_pixels(layer.viewport), ..found });
        if let Some(host) = self.suspended.pop().or(at_start) {
            self.hand_over(Destination { framebuffers: [self.pass.framebuffer; 2], ..host });
        }
    }

    fn await_external(&mut self) {
        if let Some(found) = self.found.take() {
            self.hand_over(found);
        }
    }
}
