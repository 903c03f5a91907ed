//! Records the steps of a prepared job into the host's command buffer.
//!
//! All `unsafe` here rests on one promise, made by whoever begins a frame: the command buffer is recording, and
//! is left as the library expects it. The walk's order sees to what is inside a render pass and what is not.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use ash::vk;

use super::bound::{BoundPlan, BoundStep};
use super::device::Device;
use super::garbage;
use super::lock::lock;
use super::passes::{load_op, store_op};
use super::prepare::Prepared;
use super::quads::QuadRecorder;
use super::read_backs::ReadBacks;
use super::timer::{OpenStep, Timer};
use super::transitions::{HeapWait, Transitions};
use super::uniforms::Ring;
use crate::backend::{Counts, Diagnostics, Job, Workarounds};
use crate::draw::{Clear, Copy, Name, ReadBack};
use crate::geometry::PixelRect;
use crate::graph::{AttachmentRef, Layout, Load, PassId, Plan, RenderPass, Transition};
use crate::layer::Layer;

/// What the command buffer is inside of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Inside {
    Nothing,
    RenderPass,
    Rendering,
    HostsPass,
}

pub(super) struct Recorder {
    device: Arc<Device>,
    commands: vk::CommandBuffer,
    inside: Inside,
    /// How many [empty subpasses](super::passes::closing_subpasses) the open render pass ends with.
    closing_subpasses: u8,
    pub transitions: Transitions,
    /// Whether a walk has begun in the frame.
    pub has_walked: bool,
    /// From the lowest bit: whether this subpass and each after it has secondary command buffers.
    secondaries: u8,
    /// The host's viewport and scissor were set as its pass began.
    is_yielded: bool,
    pub counts: Counts,
    /// The recorders of a frame's ranges share it.
    timer: Option<Arc<Mutex<Timer>>>,
    /// Whether steps are timed, labelled or hooked.
    marks_steps: bool,
    /// The device allows any viewport none of whose numbers is further from 0.
    modest: f32,
    timed: Option<OpenStep>,
    quads: QuadRecorder,
    clears: Vec<vk::ClearValue>,
    colors: Vec<vk::RenderingAttachmentInfo<'static>>,
}

impl Recorder {
    pub fn new(device: &Arc<Device>, diagnostics: Diagnostics, timer: Option<Arc<Mutex<Timer>>>) -> Self {
        let ([wide, high], [least, most]) =
            (device.limits.max_viewport_dimensions, device.limits.viewport_bounds_range);
        Self {
            device: Arc::clone(device),
            commands: vk::CommandBuffer::null(),
            inside: Inside::Nothing,
            closing_subpasses: 0,
            transitions: Transitions::new(diagnostics.garbage),
            has_walked: false,
            secondaries: 0,
            is_yielded: false,
            counts: Counts::default(),
            timer,
            marks_steps: diagnostics.timings || diagnostics.labels || device.pass_hook.is_some(),
            modest: (wide.min(high) as f32).min((-least).min(most) / 2.0),
            timed: None,
            quads: QuadRecorder::default(),
            clears: Vec::new(),
            colors: Vec::new(),
        }
    }

    pub fn begin_frame(&mut self, commands: vk::CommandBuffer) {
        (self.commands, self.inside, self.counts) = (commands, Inside::Nothing, Counts::default());
        (self.secondaries, self.is_yielded, self.has_walked) = (0, false, false);
    }

    /// Works around a driver that takes a command buffer's first barrier for needless.
    pub fn precede_barriers(&self) {
        if self.device.workarounds.contains(Workarounds::NO_BARRIER_FIRST) {
            // SAFETY: see the module's note. Such a driver has only a queue for graphics, and any device takes a width of 1.
            unsafe { self.device.raw.cmd_set_line_width(self.commands, 1.0) };
        }
    }

    /// The next barrier is the one before `step`.
    pub fn begin_job(&mut self, step: usize, heap_wait: Option<HeapWait>) {
        self.transitions.begin_job(step, heap_wait);
        self.quads.forget_state();
    }

    pub fn enter_external(&mut self, size: [u32; 2], commands: vk::CommandBuffer) {
        self.commands = commands;
        if self.inside == Inside::Nothing {
            self.inside = Inside::HostsPass;
        }
        self.quads = QuadRecorder::new(size, self.inside == Inside::HostsPass);
    }

    #[inline(always)]
    pub fn barrier(&mut self, plan: &Plan, bound: &BoundPlan) {
        self.has_walked = true;
        // SAFETY: see the module's note.
        let recorded = unsafe { self.transitions.before_step(&self.device, self.commands, plan, bound) };
        self.counts.barrier_calls += u32::from(recorded);
    }

    /// Hands resources over to the other queue.
    pub fn release(&mut self, bound: &BoundPlan, transitions: &[Transition]) {
        // SAFETY: see the module's note.
        let recorded = unsafe { self.transitions.release(&self.device, self.commands, bound, transitions) };
        self.counts.barrier_calls += u32::from(recorded);
    }

    #[inline]
    pub fn begin_step(&mut self, name: &Name) {
        if self.marks_steps {
            self.mark_start(name);
        }
    }

    #[inline]
    pub fn end_step(&mut self) {
        if self.marks_steps {
            self.mark_end();
        }
    }

    #[cold]
    fn mark_start(&mut self, name: &Name) {
        self.device.pass_hook.iter().for_each(|hook| hook.begin(name, self.commands, self.transitions.queue));
        // SAFETY: see the module's note.
        unsafe {
            if let Some(timer) = &self.timer {
                self.timed = lock(timer).begin_step(self.commands, *name, self.transitions.queue);
            }
            self.device.begin_label(self.commands, name);
        }
    }

    #[cold]
    fn mark_end(&mut self) {
        // SAFETY: see the module's note.
        unsafe {
            self.device.end_label(self.commands);
            if let Some(timed) = self.timed.take() {
                timed.end(&self.device, self.commands);
            }
        }
        self.device.pass_hook.iter().for_each(|hook| hook.end(self.commands));
    }

    /// What the subpass that begins holds.
    #[inline(always)]
    fn contents(&self) -> vk::SubpassContents {
        const _: () = assert!(vk::SubpassContents::SECONDARY_COMMAND_BUFFERS.as_raw() == 1);
        vk::SubpassContents::from_raw((self.secondaries & 1).into())
    }

    #[inline(always)]
    pub fn begin_render_pass(&mut self, job: Job<'_>, bound: &BoundPlan, step: usize, pass: &RenderPass) {
        let step = &bound.steps[step];
        let draws = || &job.draws.passes[step.pass as usize];
        if self.marks_steps {
            self.mark_start(&draws().name);
        }
        self.clears.clear();
        if self.transitions.has_garbage() {
            self.transitions.note_unstored(&bound.resources, pass);
        }
        if step.clears || self.transitions.has_garbage() {
            self.choose_clears(job, pass, step.pass);
        }
        let area = match pass.is_whole {
            true => vk::Extent2D { width: pass.width, height: pass.height }.into(),
            false => {
                // Only such a pass can be a chain's.
                self.quads = QuadRecorder::new([pass.width, pass.height], false);
                render_area(
                    if pass.subpasses.len() == 1 { draws().area } else { merged_area(job, pass) },
                    pass,
                )
            }
        };
        self.secondaries = step.secondaries;
        match step.render_pass == vk::RenderPass::null() {
            true => self.begin_rendering(bound, step, pass, area),
            false => {
                let info = vk::RenderPassBeginInfo::default()
                    .render_pass(step.render_pass)
                    .framebuffer(step.framebuffer)
                    .render_area(area)
                    .clear_values(&self.clears);
                // SAFETY: see the module's note.
                unsafe { self.device.raw.cmd_begin_render_pass(self.commands, &info, self.contents()) };
                (self.inside, self.closing_subpasses) = (Inside::RenderPass, step.closing_subpasses);
            }
        }
        self.counts.render_passes += 1;
        // Attachments are never larger than a viewport can be.
        self.is_yielded = step.is_one_whole_pass;
        if self.is_yielded {
            let (width, height) = (pass.width as f32, pass.height as f32);
            self.set_viewport(vk::Viewport { width, height, max_depth: 1.0, ..Default::default() }, area);
        }
    }

    /// Gives each attachment its clear value. `first` is the index of the render pass's first pass.
    #[inline(always)]
    fn choose_clears(&mut self, job: Job<'_>, pass: &RenderPass, first: u32) {
        match (&pass.attachments[..], pass.subpasses.len()) {
            ([only], 1) if only.load == Load::Clear && only.format.is_color() => {
                let float32 = job.draws.passes[first as usize].clear.color;
                self.clears.push(vk::ClearValue { color: vk::ClearColorValue { float32 } });
            }
            _ => self.choose_any_clears(job, pass),
        }
    }

    #[inline(never)]
    fn choose_any_clears(&mut self, job: Job<'_>, pass: &RenderPass) {
        for (index, attachment) in (0..).zip(&pass.attachments) {
            let (user, number) = first_user(pass, index);
            self.clears.push(match attachment.load {
                Load::Discard => garbage::value(attachment.format),
                _ if attachment.format.is_color() => vk::ClearValue {
                    color: vk::ClearColorValue { float32: job.draws.clear_color(user, number) },
                },
                _ => {
                    let Clear { depth, stencil, .. } = job.draws.passes[user.index()].clear;
                    vk::ClearValue {
                        depth_stencil: vk::ClearDepthStencilValue { depth, stencil: stencil.into() },
                    }
                }
            });
        }
    }

    #[inline(never)]
    fn begin_rendering(&mut self, bound: &BoundPlan, step: &BoundStep, pass: &RenderPass, area: vk::Rect2D) {
        let dynamic = self.device.dynamic.expect("only dynamic rendering needs no render pass");
        let (subpass, views) = (&pass.subpasses[0], &bound.views[step.views as usize..]);
        let describe = |used: AttachmentRef| {
            let index = used.index as usize;
            vk::RenderingAttachmentInfo::default()
                .image_view(views[index])
                .image_layout(used.layout.into())
                .load_op(load_op(pass.attachments[index].load, self.transitions.has_garbage()))
                .store_op(match used.layout {
                    // A store counts as a write, which would race with sampling.
                    Layout::DepthRead => vk::AttachmentStoreOp::NONE,
                    _ => store_op(pass.attachments[index].store),
                })
                .clear_value(self.clears.get(index).copied().unwrap_or_default())
        };
        self.colors.clear();
        self.colors.extend(subpass.colors.iter().copied().map(describe));
        for (color, resolve) in self.colors.iter_mut().zip(&subpass.resolves) {
            if let Some(resolve) = resolve {
                let is_integer = pass.attachments[resolve.index as usize].format.is_integer();
                color.resolve_mode = if is_integer {
                    vk::ResolveModeFlags::SAMPLE_ZERO
                } else {
                    vk::ResolveModeFlags::AVERAGE
                };
                color.resolve_image_view = views[resolve.index as usize];
                color.resolve_image_layout = resolve.layout.into();
            }
        }
        let mut info = vk::RenderingInfo::default()
            .render_area(area)
            .layer_count(pass.layers)
            .view_mask(pass.view_mask())
            .color_attachments(&self.colors);
        if subpass.has_secondaries {
            info.flags = vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS;
        }
        let aspects = subpass.depth.map(|used| {
            let resolved = |mode| match subpass.depth_resolve {
                Some((to, _)) => describe(used)
                    .resolve_mode(mode)
                    .resolve_image_view(views[to.index as usize])
                    .resolve_image_layout(to.layout.into()),
                None => describe(used),
            };
            (step.resolve_modes.map(resolved), pass.attachments[used.index as usize].format)
        });
        if let Some(([depth, stencil], format)) = &aspects {
            if format.has_depth() {
                info = info.depth_attachment(depth);
            }
            if format.has_stencil() {
                info = info.stencil_attachment(stencil);
            }
        }
        // SAFETY: see the module's note.
        unsafe { (dynamic.begin)(self.commands, &info) };
        self.inside = Inside::Rendering;
    }

    pub fn next_subpass(&mut self, name: &Name) {
        // SAFETY: see the module's note.
        unsafe {
            self.secondaries >>= 1;
            self.device.raw.cmd_next_subpass(self.commands, self.contents());
            // A subpass of secondary command buffers takes no other command.
            if self.secondaries & 1 == 0 {
                self.device.end_label(self.commands);
                self.device.begin_label(self.commands, name);
            }
        }
        self.quads.forget_state();
    }

    /// Ends the library's render pass, if one is open.
    #[inline(always)]
    pub fn end_render_pass(&mut self) {
        let inside = std::mem::replace(&mut self.inside, Inside::Nothing);
        if inside == Inside::RenderPass {
            if self.closing_subpasses > 0 {
                self.close_subpasses();
            }
            // SAFETY: see the module's note.
            unsafe { self.device.raw.cmd_end_render_pass(self.commands) };
        } else if let (Inside::Rendering, Some(dynamic)) = (inside, self.device.dynamic) {
            // SAFETY: likewise.
            unsafe { (dynamic.end)(self.commands) };
        } else {
            return;
        }
        self.end_step();
        if self.transitions.has_garbage() {
            // SAFETY: likewise.
            unsafe { self.transitions.fill_unstored(&self.device, self.commands) };
        }
    }

    #[cold]
    fn close_subpasses(&mut self) {
        for _ in 0..self.closing_subpasses {
            // SAFETY: see the module's note; the render pass was made with so many more.
            unsafe { self.device.raw.cmd_next_subpass(self.commands, vk::SubpassContents::INLINE) };
        }
    }

    #[inline(always)]
    pub fn draw_quads(&mut self, job: Job<'_>, prepared: &mut Prepared, ring: &mut Ring, runs: Range<usize>) {
        // SAFETY: see the module's note; the walk passes only runs of the job that was prepared.
        self.counts.draws +=
            unsafe { self.quads.draw(&self.device, self.commands, prepared, ring, job.draws, runs) };
    }

    pub fn copy(&mut self, bound: &BoundPlan, copy: &Copy) {
        let [from, to] = [copy.from, copy.to].map(|resource| &bound.resources[resource.index()]);
        let subresource =
            vk::ImageSubresourceLayers::default().aspect_mask(from.format.into()).layer_count(1);
        let region = vk::ImageCopy {
            src_subresource: subresource,
            src_offset: vk::Offset3D { x: copy.area.x, y: copy.area.y, z: 0 },
            dst_subresource: subresource,
            dst_offset: vk::Offset3D { x: copy.offset[0], y: copy.offset[1], z: 0 },
            extent: vk::Extent3D { width: copy.area.width, height: copy.area.height, depth: 1 },
        };
        let [source, destination] = [Layout::TransferSource, Layout::TransferDestination].map(Into::into);
        if copy.area.width > 0 && copy.area.height > 0 {
            // SAFETY: see the module's note; the pass declares both images, so they are in these layouts.
            unsafe {
                self.device.raw.cmd_copy_image(
                    self.commands,
                    from.image,
                    source,
                    to.image,
                    destination,
                    &[region],
                )
            };
        }
    }

    pub fn read_back(&mut self, bound: &BoundPlan, read_backs: &mut ReadBacks, read_back: &ReadBack) {
        let image = bound.resources[read_back.from.index()].image;
        // SAFETY: see the module's note; the pass declares the image, so it is in that layout.
        unsafe { read_backs.record(&self.device, self.commands, image, read_back) };
    }

    /// An empty scissor is set too, so that a host which draws regardless spoils nothing.
    #[inline(always)]
    pub fn yield_to_host(&mut self, layer: &Layer) {
        if std::mem::take(&mut self.is_yielded) {
            return;
        }
        self.quads.forget_state();
        if self.inside == Inside::Nothing || self.secondaries & 1 == 1 {
            return;
        }
        let mut viewport = vk::Viewport::from(layer.viewport);
        let mut scissor = vk::Rect2D::from(layer.scissor);
        if !self.allows(&viewport) {
            viewport = vk::Viewport { width: 1.0, height: 1.0, max_depth: 1.0, ..Default::default() };
            scissor = vk::Rect2D::default();
        }
        self.set_viewport(viewport, scissor);
    }

    #[inline(always)]
    fn set_viewport(&self, viewport: vk::Viewport, scissor: vk::Rect2D) {
        // SAFETY: see the module's note.
        unsafe {
            self.device.raw.cmd_set_viewport(self.commands, 0, &[viewport]);
            self.device.raw.cmd_set_scissor(self.commands, 0, &[scissor]);
        }
    }

    /// A layer that lies very far off screen has a viewport that the device may refuse.
    #[inline(always)]
    fn allows(&self, &vk::Viewport { x, y, width, height, .. }: &vk::Viewport) -> bool {
        // With no branch between them, all four are tested at once.
        let is_modest =
            [x, y, width, height].iter().fold(true, |all, value| all & (value.abs() <= self.modest));
        width > 0.0 && (is_modest || self.allows_large([x, y, width, height]))
    }

    #[cold]
    fn allows_large(&self, [x, y, width, height]: [f32; 4]) -> bool {
        let [low, high] = self.device.limits.viewport_bounds_range;
        let [most_wide, most_high] = self.device.limits.max_viewport_dimensions.map(|side| side as f32);
        let inside = [x, y, x + width, y + height].iter().all(|edge| (low..=high).contains(edge));
        inside && width <= most_wide && height.abs() <= most_high
    }
}

/// What holds the areas of all subpasses. Only the host's passes merge, and their areas start at the corner.
fn merged_area(job: Job<'_>, pass: &RenderPass) -> PixelRect {
    let areas = pass.subpasses.iter().map(|subpass| job.draws.passes[subpass.pass.index()].area);
    areas.fold(PixelRect::default(), |all, area| {
        PixelRect::new(0, 0, all.width.max(area.width), all.height.max(area.height))
    })
}

/// A render area past the framebuffer could crash the GPU, so it is cut, though no scheduler asks for one.
fn render_area(area: PixelRect, pass: &RenderPass) -> vk::Rect2D {
    let (x, y) = ((area.x as u32).min(pass.width), (area.y as u32).min(pass.height));
    let cut =
        PixelRect::new(x as i32, y as i32, area.width.min(pass.width - x), area.height.min(pass.height - y));
    debug_assert_eq!(cut, area, "a pass draws outside its attachments");
    cut.into()
}

/// The pass that an attachment is loaded for, whose clear values it takes, and its number there.
fn first_user(pass: &RenderPass, attachment: u32) -> (PassId, usize) {
    let mut users = pass.subpasses.iter().filter_map(|subpass| {
        Some((
            subpass.pass,
            subpass.colors.iter().chain(&subpass.depth).position(|it| it.index == attachment)?,
        ))
    });
    users.next().unwrap_or((pass.subpasses[0].pass, 0))
}
