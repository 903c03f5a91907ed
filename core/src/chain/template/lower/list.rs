//! The stages of a template as they are added, and what each one's place in the list says of it.

use std::ops::{Index, IndexMut};

use crate::chain::template::key::{Key, UseFlags};
use crate::chain::template::stage::{Extent, Radius, Read, Region, Role, Stage, Task};
use crate::format::Format;
use crate::shader::{Boundary, Storage};

/// What the image of a stage is like.
#[derive(Clone, Copy)]
pub(super) struct Canvas {
    pub extent: Extent,
    pub shrink: [u8; 2],
    pub in_parent: bool,
    pub format: Format,
    pub storage: Storage,
    pub alpha_only: bool,
}

impl Canvas {
    /// For stages that read `input` in a chain whose layer has the format `layer`. They keep the range and the
    /// precision of both, and have the alpha that either may lack.
    pub fn holding(region: Region, layer: Format, input: Format, has_half_floats: bool) -> Self {
        let float = layer.is_float() || input.is_float();
        let format = match layer {
            _ if float || (has_half_floats && (layer.is_deep() || input.is_deep())) => Format::Rgba16Float,
            _ if input.is_srgb() && !layer.is_srgb() => Format::Rgba8Srgb,
            _ if layer.has_alpha() => layer,
            _ => Format::Rgba8Unorm,
        };
        let storage = if float { Storage::Float } else { Storage::Unorm };
        Self {
            extent: Extent::Region(region),
            shrink: [0; 2],
            in_parent: false,
            format,
            storage,
            alpha_only: false,
        }
    }

    pub fn over(self, region: Region) -> Self {
        Self { extent: Extent::Region(region), ..self }
    }
}

/// A stage reads only earlier ones, and is known by its index.
pub(super) struct StageList<'a> {
    key: &'a Key,
    pub all: Vec<Stage>,
}

impl Index<u32> for StageList<'_> {
    type Output = Stage;

    fn index(&self, index: u32) -> &Stage {
        &self.all[index as usize]
    }
}

impl IndexMut<u32> for StageList<'_> {
    fn index_mut(&mut self, index: u32) -> &mut Stage {
        &mut self.all[index as usize]
    }
}

impl<'a> StageList<'a> {
    pub fn new(key: &'a Key) -> Self {
        Self { key, all: Vec::new() }
    }

    pub fn shade(&mut self, task: Task, reads: &[Read], canvas: Canvas) -> u32 {
        self.push(Role::Shader(task), reads, canvas)
    }

    pub fn push(&mut self, role: Role, reads: &[Read], canvas: Canvas) -> u32 {
        let Canvas { extent, shrink, in_parent, format, storage, alpha_only } = canvas;
        let contained = |read: &Read| {
            let is_contained = read.boundary != Boundary::Repeat && self.contains(&self[read.stage], canvas);
            Read { is_contained, ..*read }
        };
        let follows_parent =
            role == Role::ParentCopy || reads.iter().any(|read| self[read.stage].role == Role::ParentCopy);
        let region = match (extent, shrink) {
            (Extent::Region(region), [0, 0]) => Some(region.index()),
            _ => None,
        };
        let is_measured = match role {
            Role::Shader(Task::Effect { .. }) => reads.iter().any(|read| read.radius == Radius::Within),
            _ => matches!(role, Role::Shader(_) | Role::Picture(_)),
        };
        let reads = reads.iter().map(contained).collect();
        self.all.push(Stage {
            role,
            extent,
            shrink,
            in_parent,
            format,
            storage,
            alpha_only,
            reads,
            history: None,
            is_checkpoint: false,
            is_measured: is_measured || region.is_none(),
            region: region.unwrap_or(0),
            follows_parent,
        });
        self.all.len() as u32 - 1
    }

    /// Whether a stage has a texel for each of a later one's, wherever the chain is and whatever its values are.
    fn contains(&self, earlier: &Stage, later: Canvas) -> bool {
        let holds = match (earlier.extent, later.extent) {
            (Extent::Everywhere, _) => true,
            (Extent::Region(Region::Bounds | Region::FoldedBounds { .. }), _) => false,
            (Extent::Region(earlier), Extent::Region(later)) if earlier == later => true,
            (Extent::Region(Region::LayerInTarget), _) | (_, Extent::Region(Region::Folded { .. })) => false,
            (Extent::Region(earlier), Extent::Region(later)) => self.growths(earlier) >= self.growths(later),
            _ => false,
        };
        holds
            && (earlier.shrink, earlier.in_parent) == (later.shrink, later.in_parent)
            && !matches!(earlier.role, Role::Picture(_))
    }

    /// How many times the region has grown on the way to this one. Mask and clip only take from it.
    fn growths(&self, region: Region) -> usize {
        let uses = match region {
            Region::Backdrop | Region::BackdropInParent | Region::Layer | Region::LayerInTarget => 0,
            Region::Bounds | Region::FoldedBounds { .. } => 0,
            Region::Grown { use_index } | Region::Folded { use_index } => use_index + 1,
            Region::Masked | Region::Result => self.key.chain.effects,
        };
        self.key.uses[..usize::from(uses)].iter().filter(|used| used.flags.contains(UseFlags::GROWS)).count()
    }
}
