//! A graph as it is declared: structure and sizes only, so that it can key the plan cache.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use super::{Access, Queue, State, ViewDesc};
use crate::format::Format;

/// An index into a graph's resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResourceId(pub(crate) u32);

/// An index into a graph's passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PassId(pub(crate) u32);

impl ResourceId {
    /// How many resources were declared before it.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl PassId {
    /// How many passes were declared before it.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The shape of an image. [`ResourceOptions::depth`] makes it 3D.
#[derive(Clone, Copy, Debug, Eq)]
#[repr(C)]
pub struct ImageDesc {
    /// The width in texels.
    pub width: u32,
    /// The height in texels.
    pub height: u32,
    /// The format.
    pub format: Format,
    /// Samples per texel.
    pub samples: u8,
    /// Mip levels.
    pub mips: u8,
    /// Array layers.
    pub layers: u16,
}

impl ImageDesc {
    /// An image with one sample, one mip level and one layer.
    pub const fn new(width: u32, height: u32, format: Format) -> Self {
        Self { width, height, format, samples: 1, mips: 1, layers: 1 }
    }

    /// The size of a mip level, even of one that it lacks.
    pub(crate) fn size_at(&self, mip: u8) -> [u32; 2] {
        match mip {
            0 => [self.width, self.height],
            _ => [self.width, self.height].map(|side| (side >> mip.min(31)).max(1)),
        }
    }
}

impl PartialEq for ImageDesc {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let packed = |&Self { width, height, format, samples, mips, layers }: &Self| {
            (
                u64::from(width) | u64::from(height) << 32,
                u16::from_le_bytes([format as u8, samples]),
                mips,
                layers,
            )
        };
        packed(self) == packed(other)
    }
}

// This and the other hashes here pack their fields: a hasher takes as long over a byte as over a word.
impl Hash for ImageDesc {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let rest = pack([self.format as u16, self.samples.into(), self.mips.into(), self.layers]);
        hasher.write_u128(u128::from(self.width) << 96 | u128::from(self.height) << 64 | u128::from(rest));
    }
}

fn pack(fields: [u16; 4]) -> u64 {
    bytemuck::cast(fields)
}

/// What a resource is made with, beyond its shape and what follows from its uses. Only Vulkan has any of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ResourceOptions {
    /// The slices of a 3D image, which has one layer; 0 is a 2D image.
    pub depth: u32,
    /// More `VkImageUsageFlags`, or `VkBufferUsageFlags` such as that for a device address.
    pub vulkan_usage: u32,
    /// More `VkImageCreateFlags`, or `VkBufferCreateFlags`.
    pub vulkan_flags: u32,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl ResourceOptions {
    pub(crate) const MUTABLE_FORMAT: u32 = 0x8;
    pub(crate) const CUBE_COMPATIBLE: u32 = 0x10;
    pub(crate) const ARRAY_COMPATIBLE: u32 = 0x20;
    /// Sparse binding, residency and aliasing, of an image or a buffer.
    pub(crate) const SPARSE: u32 = 0x7;

    /// The slices of a mip level; 0 for a 2D image.
    pub(crate) fn depth_at(&self, mip: u8) -> u32 {
        if self.depth == 0 { 0 } else { (self.depth >> mip.min(31)).max(1) }
    }
}

/// An image or a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResourceDesc {
    /// An image.
    Image(ImageDesc),
    /// A buffer.
    Buffer {
        /// Its size in bytes.
        size: u64,
    },
}

impl ResourceDesc {
    /// What mostly tells shapes apart, in one word to hash.
    #[inline]
    pub(crate) fn summary(&self) -> u64 {
        match *self {
            Self::Image(ImageDesc { width, height, format, .. }) => {
                u64::from(width) << 32 | u64::from(height) << 8 | format as u64
            }
            Self::Buffer { size } => size,
        }
    }
}

/// Mip levels and array layers of an image. A buffer has one of each.
#[derive(Clone, Copy, Debug, Eq)]
#[repr(C)]
pub struct Subresources {
    /// The first mip level.
    pub mip: u8,
    /// How many mip levels.
    pub mips: u8,
    /// The first layer.
    pub layer: u16,
    /// How many layers.
    pub layers: u16,
}

impl Subresources {
    /// The first mip level of the first layer.
    pub const FIRST: Self = Self { mip: 0, mips: 1, layer: 0, layers: 1 };

    /// In the order of its bytes, so that it takes two loads.
    #[inline]
    fn packed(&self) -> (u32, u16) {
        (u32::from(self.mip) | u32::from(self.mips) << 8 | u32::from(self.layer) << 16, self.layers)
    }
}

impl PartialEq for Subresources {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.packed() == other.packed()
    }
}

impl Hash for Subresources {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let (low, high) = self.packed();
        hasher.write_u64(u64::from(high) << 32 | u64::from(low));
    }
}

/// How a resource that outlives the graph enters and leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Import {
    pub before: State,
    /// With none, it stays as its last use left it, which [`super::PlannedResource::exit`] tells.
    pub after: Option<State>,
    /// Whether anyone wants its contents after the graph. If not, it is stored only for later passes.
    pub preserve: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Resource {
    pub desc: ResourceDesc,
    /// With none it is transient: the plan places it, and it starts with no contents.
    pub import: Option<Import>,
}

/// What kind of commands a pass records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PassKind {
    /// Draws, inside a render pass.
    Graphics,
    /// Dispatches.
    Compute,
    /// Copies, blits and clears.
    Transfer,
    /// Draws inside a render pass that the host begins itself, once the rest of the graph is recorded.
    /// It declares only reads, is never culled, and runs last. No graph of the host's can have one.
    #[doc(hidden)]
    External,
}

bitflags::bitflags! {
    /// What few passes of the host's ask for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct PassFlags: u8 {
        /// Each layer of its attachments is a view.
        const MULTIVIEW = 1;
        /// Its contents are secondary command buffers.
        const SECONDARIES = 1 << 1;
        /// It runs on the second queue.
        const SECOND_QUEUE = 1 << 2;
        /// Its render area may be less than its attachments.
        const HAS_AREA = 1 << 3;
    }
}

#[derive(Clone, Debug, Eq)]
#[repr(C)]
pub(crate) struct Pass {
    pub kind: PassKind,
    /// It has an effect that the graph cannot see, so it is never culled.
    pub keep: bool,
    /// It is the host's own, and may become one subpass of several. A chain's never does: its pipelines are made for a pass of one.
    pub merges: bool,
    pub flags: PassFlags,
    pub uses: Range<u32>,
}

impl Pass {
    pub fn queue(&self) -> Queue {
        if self.flags.contains(PassFlags::SECOND_QUEUE) { Queue::Second } else { Queue::First }
    }
}

// Each frame compares its whole graph, so the fields are packed in the order of their bytes.
impl PartialEq for Pass {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let packed = |&Self { kind, keep, merges, flags, ref uses }: &Self| {
            let small = u32::from_le_bytes([kind as u8, keep.into(), merges.into(), flags.bits()]);
            (small, u64::from(uses.start) | u64::from(uses.end) << 32)
        };
        packed(self) == packed(other)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub resource: ResourceId,
    pub range: Subresources,
    pub access: Access,
    pub view: ViewDesc,
}

/// The order that passes run in. All give the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// As they were declared, but for those that merge into one render pass.
    Declared,
    /// Short lifetimes and batched barriers; never more memory alive at once than `Declared` has.
    #[default]
    Best,
    /// Any legal order, from a seed. A picture that changes with it shows a use that a pass has not declared.
    Random(u64),
}

/// Passes and what they use. A read sees the writes that were declared before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Graph {
    pub resources: Vec<Resource>,
    pub passes: Vec<Pass>,
    pub uses: Vec<Use>,
    pub order: Order,
    /// Those that are not the default, by resource. Kept apart, like the next, they cost other graphs nothing.
    pub options: Vec<(ResourceId, ResourceOptions)>,
    /// The size of each graphics pass that has no attachment, by pass.
    pub bare_sizes: Vec<(PassId, [u32; 2])>,
}

impl Default for Graph {
    fn default() -> Self {
        let (resources, passes, uses, options, bare_sizes) = Default::default();
        Self { resources, passes, uses, order: Order::Declared, options, bare_sizes }
    }
}

// It takes in what tends to tell graphs apart, and leaves the rest to `eq`. Each word costs one multiplication.
impl Hash for Graph {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        const FEW_USES: usize = 8;
        let mut sum = self.uses.len() as u64;
        let mut add = |word: u64| sum = (sum.rotate_left(23) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        for Resource { desc, import } in &self.resources {
            let entry = import.map_or(0, |import| 1 + import.before.layout as u64);
            add(desc.summary() ^ entry << 56);
        }
        // Few small graphs differ in their uses alone, and an inline frame hashes two for each chain.
        for Use { resource, range, .. } in if self.uses.len() > FEW_USES { &self.uses[..] } else { &[] } {
            add(u64::from(resource.0) << 32 | u64::from(range.packed().0));
        }
        (sum, self.order).hash(hasher);
    }
}

impl Graph {
    /// Empties the graph and keeps its allocations.
    pub fn clear(&mut self) {
        self.resources.clear();
        self.passes.clear();
        self.uses.clear();
        self.options.clear();
        self.bare_sizes.clear();
        self.order = Order::Declared;
    }

    pub fn add_resource(&mut self, desc: ResourceDesc, import: Option<Import>) -> ResourceId {
        self.resources.push(Resource { desc, import });
        ResourceId(self.resources.len() as u32 - 1)
    }

    pub fn add_pass(&mut self, kind: PassKind, keep: bool) -> PassId {
        let start = self.uses.len() as u32;
        self.passes.push(Pass { kind, keep, merges: false, flags: PassFlags::empty(), uses: start..start });
        PassId(self.passes.len() as u32 - 1)
    }

    /// Adds a use to the pass that was added last.
    pub fn add_use(&mut self, resource: ResourceId, range: Subresources, access: Access) {
        self.uses.push(Use { resource, range, access, view: ViewDesc::default() });
        self.passes.last_mut().expect("a use belongs to a pass").uses.end += 1;
    }

    /// Gives a resource its options, before any later one has them.
    pub fn set_options(&mut self, resource: ResourceId, options: ResourceOptions) {
        if options != ResourceOptions::default() {
            self.options.push((resource, options));
        }
    }

    #[inline]
    pub fn options_of(&self, resource: ResourceId) -> ResourceOptions {
        let found = self.options.binary_search_by_key(&resource.0, |(id, _)| id.0);
        found.map_or(ResourceOptions::default(), |index| self.options[index].1)
    }

    pub fn bare_size(&self, pass: PassId) -> Option<[u32; 2]> {
        Some(self.bare_sizes[self.bare_sizes.binary_search_by_key(&pass.0, |(id, _)| id.0).ok()?].1)
    }

    /// The layers that an attachment draws to: those of its range, or all the slices of a 3D image.
    #[inline]
    pub fn layers_of(&self, used: &Use) -> u32 {
        self.options_of(used.resource).depth_at(used.range.mip).max(used.range.layers.into())
    }

    pub fn uses_of(&self, pass: PassId) -> &[Use] {
        let uses = &self.passes[pass.index()].uses;
        &self.uses[uses.start as usize..uses.end as usize]
    }
}

/// Names for errors, debuggers and charts. They are kept apart from the graph, whose plan they do not change.
pub(crate) trait Names {
    fn pass(&self, pass: PassId) -> &dyn fmt::Display;
    fn resource(&self, resource: ResourceId) -> &dyn fmt::Display;
}
