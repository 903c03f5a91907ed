//! `VkRenderPass` and `VkFramebuffer` objects, and their caches.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Weak};

use ash::vk;
use foldhash::HashMap;
use hashlink::LruCache;
use slotmap::Key;

use super::lifetime::Owned;
use super::resources::Resources;
use super::{
    device::{Device, sample_count},
    render_pass_2,
};
use crate::cache::Cache;
use crate::draw::ImageKey;
use crate::error::{Result, ensure};
use crate::format::{Format, LayerFormat};
use crate::graph::{
    Accesses, Attachment, AttachmentRef, Few, Layout, Load, RenderPass, ResolveMode, Scope, Stages, State,
    Subpass, SubpassDependency, Subresources,
};

const MAX_RENDER_PASSES: usize = 256;
const MAX_LENT: usize = 4096;
const MAX_FRAMEBUFFERS: usize = 8192;

pub(super) type SharedPass = Arc<Owned<vk::RenderPass>>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct AttachmentShape {
    format: Format,
    samples: u8,
    load: vk::AttachmentLoadOp,
    store: vk::AttachmentStoreOp,
    first_layout: Layout,
    last_layout: Layout,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct SubpassShape {
    colors: Few<AttachmentRef>,
    resolves: Vec<Option<AttachmentRef>>,
    depth: Option<AttachmentRef>,
    depth_resolve: Option<(AttachmentRef, ResolveMode)>,
    inputs: Vec<AttachmentRef>,
    preserves: Vec<u32>,
}

/// A render pass, apart from which resources and passes it serves.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Shape {
    attachments: Vec<AttachmentShape>,
    subpasses: Vec<SubpassShape>,
    dependencies: Vec<SubpassDependency>,
    view_mask: u32,
}

fn attachment_shapes(pass: &RenderPass, garbage: bool) -> impl Iterator<Item = AttachmentShape> {
    (0..).zip(&pass.attachments).map(move |(index, attachment)| {
        // A resolve leaves no garbage, and validation refuses to clear its image if a later subpass reads it.
        let resolves = || {
            pass.subpasses.iter().flat_map(|subpass| {
                subpass.resolves.iter().flatten().chain(subpass.depth_resolve.iter().map(|it| &it.0))
            })
        };
        let garbage = garbage && !resolves().any(|resolve| resolve.index == index);
        AttachmentShape {
            format: attachment.format,
            samples: attachment.samples,
            load: load_op(attachment.load, garbage),
            store: if attachment.is_sampled {
                vk::AttachmentStoreOp::NONE
            } else {
                store_op(attachment.store)
            },
            first_layout: attachment.first_layout,
            last_layout: attachment.last_layout,
        }
    })
}

impl Shape {
    fn is_that_of(&self, pass: &RenderPass, garbage: bool) -> bool {
        let same = |(shape, subpass): (&SubpassShape, &Subpass)| {
            let SubpassShape { colors, resolves, depth, depth_resolve, inputs, preserves } = shape;
            *depth_resolve == subpass.depth_resolve
                && (colors, resolves, depth, inputs, preserves)
                    == (
                        &subpass.colors,
                        &subpass.resolves,
                        &subpass.depth,
                        &subpass.inputs,
                        &subpass.preserves,
                    )
        };
        (self.attachments.len(), self.subpasses.len()) == (pass.attachments.len(), pass.subpasses.len())
            && attachment_shapes(pass, garbage).zip(&self.attachments).all(|(new, known)| new == *known)
            && self.subpasses.iter().zip(&pass.subpasses).all(same)
            && self.dependencies == pass.dependencies
            && self.view_mask == pass.view_mask()
    }

    /// Becomes the shape of `pass`, in the memory that it has.
    fn take_on(&mut self, pass: &RenderPass, garbage: bool) {
        self.attachments.clear();
        self.attachments.extend(attachment_shapes(pass, garbage));
        self.subpasses.resize_with(pass.subpasses.len(), SubpassShape::default);
        for (shape, subpass) in self.subpasses.iter_mut().zip(&pass.subpasses) {
            shape.colors.clone_from(&subpass.colors);
            shape.resolves.clone_from(&subpass.resolves);
            (shape.depth, shape.depth_resolve) = (subpass.depth, subpass.depth_resolve);
            shape.inputs.clone_from(&subpass.inputs);
            shape.preserves.clone_from(&subpass.preserves);
        }
        self.dependencies.clone_from(&pass.dependencies);
        self.view_mask = pass.view_mask();
    }

    /// The same with [`closing_subpasses`].
    fn storing_sampled_depth(mut self) -> Self {
        for (index, attachment) in (0..).zip(&mut self.attachments) {
            if attachment.store != vk::AttachmentStoreOp::NONE {
                continue;
            }
            attachment.store = vk::AttachmentStoreOp::STORE;
            let tests_it = |subpass: &SubpassShape| subpass.depth.is_some_and(|depth| depth.index == index);
            let sampler =
                self.subpasses.iter().position(tests_it).expect("a subpass tests against sampled depth");
            self.subpasses[sampler + 1..].iter_mut().for_each(|between| between.preserves.push(index));
            let shaders = Stages::VERTEX_SHADER | Stages::FRAGMENT_SHADER;
            self.dependencies.push(SubpassDependency {
                from_subpass: sampler as u32,
                to_subpass: self.subpasses.len() as u32,
                from: Scope { stages: shaders | State::DEPTH.scope.stages, accesses: Accesses::empty() },
                to: State::DEPTH.scope,
            });
            self.subpasses.push(SubpassShape { depth: self.subpasses[sampler].depth, ..Default::default() });
        }
        self
    }

    fn create(&self, device: &Arc<Device>) -> Result<Owned<vk::RenderPass>> {
        let own_subpasses = self.subpasses.len() as u32;
        match device.has_store_op_none {
            true => self.create_as_it_is(device, own_subpasses),
            false => self.clone().storing_sampled_depth().create_as_it_is(device, own_subpasses),
        }
    }

    /// Dependencies within the first `own_subpasses` hold pixel by pixel.
    fn create_as_it_is(&self, device: &Arc<Device>, own_subpasses: u32) -> Result<Owned<vk::RenderPass>> {
        let attachments = Vec::from_iter(self.attachments.iter().map(|shape| {
            let (stencil, store) = (shape.format.has_stencil(), shape.store);
            vk::AttachmentDescription::default()
                .format(shape.format.into())
                .samples(sample_count(shape.samples))
                .load_op(shape.load)
                .store_op(store)
                .stencil_load_op(if stencil { shape.load } else { vk::AttachmentLoadOp::DONT_CARE })
                .stencil_store_op(if stencil { store } else { vk::AttachmentStoreOp::DONT_CARE })
                .initial_layout(shape.first_layout.into())
                .final_layout(shape.last_layout.into())
        }));

        let reference = |used: Option<AttachmentRef>| match used {
            Some(used) => vk::AttachmentReference { attachment: used.index, layout: used.layout.into() },
            None => vk::AttachmentReference::default().attachment(vk::ATTACHMENT_UNUSED),
        };
        let references = Vec::from_iter(self.subpasses.iter().map(|shape| {
            let [colors, inputs] = [&shape.colors[..], &shape.inputs]
                .map(|all| Vec::from_iter(all.iter().map(|it| reference(Some(*it)))));
            let resolves = Vec::from_iter(shape.resolves.iter().copied().map(reference));
            (colors, inputs, resolves, shape.depth.map(|depth| reference(Some(depth))))
        }));
        let subpasses =
            self.subpasses.iter().zip(&references).map(|(shape, (colors, inputs, resolves, depth))| {
                vk::SubpassDescription {
                    p_resolve_attachments: resolves.first().map_or(std::ptr::null(), |_| resolves.as_ptr()),
                    p_depth_stencil_attachment: depth.as_ref().map_or(std::ptr::null(), std::ptr::from_ref),
                    ..vk::SubpassDescription::default()
                        .color_attachments(colors)
                        .input_attachments(inputs)
                        .preserve_attachments(&shape.preserves)
                }
            });
        let subpasses = Vec::from_iter(subpasses);

        let mut own_pixel = vk::DependencyFlags::BY_REGION;
        if self.view_mask != 0 {
            own_pixel |= vk::DependencyFlags::VIEW_LOCAL;
        }
        let between = Vec::from_iter(self.dependencies.iter().map(|dependency| vk::SubpassDependency {
            src_subpass: dependency.from_subpass,
            dst_subpass: dependency.to_subpass,
            src_stage_mask: dependency.from.stages.into(),
            dst_stage_mask: dependency.to.stages.into(),
            src_access_mask: dependency.from.accesses.into(),
            dst_access_mask: dependency.to.accesses.into(),
            dependency_flags: if dependency.to_subpass < own_subpasses {
                own_pixel
            } else {
                Default::default()
            },
        }));
        let mut info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses)
            .dependencies(if subpasses.len() == 1 { &device.dependencies } else { &between });
        if self.subpasses.iter().any(|shape| shape.depth_resolve.is_some()) {
            let mut resolves = Vec::new();
            for shape in &self.subpasses {
                let resolve = |(used, mode): (AttachmentRef, _)| -> Result<_> {
                    Ok((
                        reference(Some(used)),
                        device.resolve_modes(self.attachments[used.index as usize].format, mode)?,
                    ))
                };
                resolves.push(shape.depth_resolve.map(resolve).transpose()?);
            }
            // SAFETY: as below; and there is one entry for each subpass.
            return unsafe { render_pass_2::create(device, &info, &resolves, self.view_mask) };
        }
        let masks = vec![self.view_mask; subpasses.len()];
        let mut views = vk::RenderPassMultiviewCreateInfo::default().view_masks(&masks);
        if self.view_mask != 0 {
            info = info.push_next(&mut views);
        }
        // SAFETY: all that `info` points to is alive, and its attachments' formats were checked.
        Owned::new(device, "vkCreateRenderPass", unsafe {
            device.raw.create_render_pass(&info, device.callbacks())
        })
    }
}

/// A quick way to tell that two render passes run in one object, if they are of the usual kind: one subpass, which has
/// only colour and depth.
#[inline]
pub(super) fn are_plainly_alike(a: &RenderPass, b: &RenderPass) -> bool {
    let is_plain = |pass: &RenderPass| matches!(&pass.subpasses[..], [only] if only.colors.len() + usize::from(only.depth.is_some()) == pass.attachments.len() && only.inputs.is_empty());
    // The layout tells colour from depth.
    let shape = |it: &Attachment| (it.format, it.samples, it.load, it.store, it.is_sampled, it.first_layout);
    (a.layers, a.multiview, a.attachments.len()) == (b.layers, b.multiview, b.attachments.len())
        && a.attachments.iter().zip(&b.attachments).all(|(a, b)| shape(a) == shape(b))
        && is_plain(a)
        && is_plain(b)
}

/// How many empty subpasses follow a render pass's own.
///
/// A device with no `STORE_OP_NONE` has to store a depth that is tested and sampled at once. That counts as a write, and
/// nothing orders it after the samples that other pixels take in the same subpass. But an attachment is stored by the last
/// subpass that has it. So each such depth gets one more, which draws nothing and waits for all of the one that samples.
pub(super) fn closing_subpasses(device: &Device, pass: &RenderPass) -> u8 {
    match device.has_store_op_none {
        true => 0,
        false => pass.attachments.iter().filter(|attachment| attachment.is_sampled).count() as u8,
    }
}

/// With `garbage`, what would be discarded is cleared, to a value that the recorder chooses.
pub(super) fn load_op(load: Load, garbage: bool) -> vk::AttachmentLoadOp {
    match load {
        Load::Keep => vk::AttachmentLoadOp::LOAD,
        Load::Discard if !garbage => vk::AttachmentLoadOp::DONT_CARE,
        Load::Clear | Load::Discard => vk::AttachmentLoadOp::CLEAR,
    }
}

pub(super) fn store_op(store: bool) -> vk::AttachmentStoreOp {
    if store { vk::AttachmentStoreOp::STORE } else { vk::AttachmentStoreOp::DONT_CARE }
}

/// A render pass that every layer of a format is compatible with. Where there is one subpass, a resolve
/// attachment makes no difference to that.
pub(super) fn layer_pass(device: &Arc<Device>, format: LayerFormat) -> Result<Owned<vk::RenderPass>> {
    let attachment = |of, layout| AttachmentShape {
        format: of,
        samples: format.samples,
        load: vk::AttachmentLoadOp::LOAD,
        store: vk::AttachmentStoreOp::STORE,
        first_layout: layout,
        last_layout: layout,
    };
    let mut attachments = vec![attachment(format.color, Layout::Color)];
    attachments.extend(format.depth.map(|depth| attachment(depth, Layout::Depth)));
    let subpass = SubpassShape {
        colors: Few::from_slice(&[AttachmentRef { index: 0, layout: Layout::Color }]),
        depth: format.depth.map(|_| AttachmentRef { index: 1, layout: Layout::Depth }),
        ..Default::default()
    };
    Shape { attachments, subpasses: vec![subpass], dependencies: Vec::new(), view_mask: 0 }.create(device)
}

/// The render passes that plans have asked for.
pub(super) struct RenderPasses {
    device: Arc<Device>,
    garbage: bool,
    by_shape: LruCache<Shape, SharedPass>,
    /// Those that the host has been given, to make pipelines from on any thread. They stay as long as the backend.
    lent: HashMap<Shape, SharedPass>,
    /// Scratch.
    shape: Shape,
}

impl RenderPasses {
    pub fn new(device: &Arc<Device>, garbage: bool) -> Self {
        let by_shape = LruCache::new(MAX_RENDER_PASSES);
        Self {
            device: Arc::clone(device),
            garbage,
            by_shape,
            lent: HashMap::default(),
            shape: Shape::default(),
        }
    }

    /// None if it needs no `VkRenderPass`.
    pub fn get(&mut self, pass: &RenderPass) -> Result<Option<SharedPass>> {
        let most = self.device.limits.max_color_attachments;
        for colors in pass.subpasses.iter().map(|subpass| subpass.colors.len()) {
            ensure!(
                colors <= most as usize,
                Limit,
                "{colors} colour attachments are past the device's limit of {most}"
            );
        }
        let most = self.device.limits.max_framebuffer_layers;
        ensure!(
            pass.layers <= most,
            Limit,
            "an attachment of {} layers is past the device's limit of {most}",
            pass.layers
        );
        if self.device.dynamic.is_some() && matches!(&pass.subpasses[..], [only] if only.inputs.is_empty()) {
            return Ok(None);
        }
        // Neighbours are mostly alike, and comparing is cheaper than copying and hashing.
        if let Some((latest, known)) = self.by_shape.iter().next_back()
            && latest.is_that_of(pass, self.garbage)
        {
            return Ok(Some(Arc::clone(known)));
        }
        self.shape.take_on(pass, self.garbage);
        if let Some(known) = self.by_shape.get(&self.shape) {
            return Ok(Some(Arc::clone(known)));
        }
        let made = match self.lent.get(&self.shape) {
            Some(lent) => Arc::clone(lent),
            None => Arc::new(self.shape.create(&self.device)?),
        };
        self.by_shape.insert(self.shape.clone(), Arc::clone(&made));
        Ok(Some(made))
    }

    /// As [`Self::get`], but it is never destroyed before the backend.
    pub fn lend(&mut self, pass: &RenderPass) -> Result<vk::RenderPass> {
        let Some(found) = self.get(pass)? else { return Ok(vk::RenderPass::null()) };
        self.shape.take_on(pass, self.garbage);
        if !self.lent.contains_key(&self.shape) {
            ensure!(
                self.lent.len() < MAX_LENT,
                Limit,
                "{MAX_LENT} different render passes have been asked for, which is the limit"
            );
            self.lent.insert(self.shape.clone(), Arc::clone(&found));
        }
        Ok(found.raw())
    }

    pub fn trim(&mut self) {
        *self = Self { lent: std::mem::take(&mut self.lent), ..Self::new(&self.device, self.garbage) };
    }
}

/// One attachment of a framebuffer. Keys name images, since Vulkan may give a dead view's handle to a new one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Attached {
    pub pass: vk::RenderPass,
    pub image: ImageKey,
    pub range: Subresources,
}

// The image alone tells nearly all apart.
impl Hash for Attached {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Subresources { mip, layer, .. } = self.range;
        hasher.write_u64(self.image.data().as_ffi() ^ (u64::from(mip) << 56 | u64::from(layer) << 40));
    }
}

impl Attached {
    /// Stands for the attachments of a pass that has none, whose sides are powers of two or the device's limit.
    fn nothing(pass: vk::RenderPass, size: [u32; 2]) -> Self {
        let [mip, mips] = size.map(|side| side.next_power_of_two().ilog2() as u8);
        Self { pass, image: ImageKey::null(), range: Subresources { mip, mips, ..Subresources::FIRST } }
    }
}

/// It holds its render pass, so that the handle in its key stays that pass's.
pub(super) struct Framebuffer {
    raw: Owned<vk::Framebuffer>,
    _pass: SharedPass,
}

/// A plan does not look its framebuffers up each time that it runs, so it has a weak reference to each. While there is
/// one, a framebuffer lives as long as its images do.
#[derive(Default)]
pub(super) struct Framebuffers(Cache<Box<[Attached]>, Arc<Framebuffer>>);

impl Framebuffers {
    /// `views` are those of `attached`, and `size` is their width, height and layers.
    pub fn get(
        &mut self,
        device: &Arc<Device>,
        pass: &SharedPass,
        attached: &[Attached],
        views: &[vk::ImageView],
        [width, height, layers]: [u32; 3],
    ) -> Result<(vk::Framebuffer, Weak<Framebuffer>)> {
        let found = |framebuffer: &Arc<Framebuffer>| (framebuffer.raw.raw(), Arc::downgrade(framebuffer));
        let bare = attached.is_empty().then(|| Attached::nothing(pass.raw(), [width, height]));
        let attached = bare.as_ref().map_or(attached, std::slice::from_ref);
        // One that a plan has a claim on stays in any case, so its age does not matter.
        if let Some(claimed) = self.0.peek(attached).filter(|framebuffer| Arc::weak_count(framebuffer) > 0) {
            return Ok(found(claimed));
        }
        if let Some(framebuffer) = self.0.get(attached) {
            return Ok(found(framebuffer));
        }
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass.raw())
            .attachments(views)
            .width(width)
            .height(height)
            .layers(layers);
        // SAFETY: the views are alive, and the pass was made from their descriptions.
        let raw = Owned::new(device, "vkCreateFramebuffer", unsafe {
            device.raw.create_framebuffer(&info, device.callbacks())
        })?;
        let made = Arc::new(Framebuffer { raw, _pass: Arc::clone(pass) });
        self.0.insert(attached.into(), Arc::clone(&made));
        Ok(found(&made))
    }

    pub fn end_frame(&mut self) {
        if self.0.end_frame() {
            let excess = self.0.len().saturating_sub(MAX_FRAMEBUFFERS);
            self.0.shrink(excess, |_, framebuffer, _| (Arc::weak_count(framebuffer) == 0).then_some(1));
        }
    }

    /// Drops those that have lost an image.
    pub fn sweep(&mut self, resources: &Resources) {
        self.0.retain(|attached, _| {
            attached.iter().all(|it| it.image.is_null() || resources.images.contains_key(it.image))
        });
    }
}
