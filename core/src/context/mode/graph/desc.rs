//! What a host says to declare a graph, and the handles that it gets.

use crate::format::Format;
use crate::graph::{Access, Order, PassId, PassKind, Queue, ResourceId, Subresources, ViewKind};
use crate::picture::Image;

/// How a graph is begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GraphDesc {
    /// The target's size, which [`GraphFrame::relative`](super::GraphFrame::relative) scales.
    pub size: [u32; 2],
    /// How its passes are ordered.
    pub order: Order,
    /// As [`View::forbid_compiling`](crate::View::forbid_compiling), for all its trees.
    pub forbid_compiling: bool,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl GraphDesc {
    /// A graph for a target of this size, in the best order.
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, order: Order::Best, forbid_compiling: false, _non_exhaustive: () }
    }
}

/// An image or a buffer in one graph. In any other, it is an error to use.
///
/// An image converts to an [`Image`], so that the graph's chains can take it as a [`Picture`](crate::Picture).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    pub(super) id: ResourceId,
    pub(super) graph: u32,
}

/// A pass of the host's in one graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pass {
    pub(super) id: PassId,
    pub(super) graph: u32,
}

macro_rules! graph_handle {
    ($handle:ty, $id:ident) => {
        impl $handle {
            /// What the graph's plan calls it.
            pub fn id(self) -> $id {
                self.id
            }

            /// The handle as a number, which is never 0.
            pub fn to_bits(self) -> u64 {
                u64::from(self.graph) << 32 | u64::from(self.id.0)
            }

            /// The handle that gave this number. Any other number gives a stale one.
            pub fn from_bits(bits: u64) -> Self {
                Self { id: $id(bits as u32), graph: (bits >> 32) as u32 }
            }
        }
    };
}

graph_handle!(Resource, ResourceId);
graph_handle!(Pass, PassId);

impl From<Resource> for Image {
    fn from(resource: Resource) -> Self {
        Self::of_graph(resource.graph, resource.id)
    }
}

/// A pair of images that swap each frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct History {
    /// What this frame writes. It starts with no contents.
    pub current: Resource,
    /// What was last written as `current`. None at first, and after the description changes.
    pub previous: Option<Resource>,
}

/// One thing that a pass does with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The resource.
    pub resource: Resource,
    /// What is done with it.
    pub access: Access,
    /// The part of an image; none is all of it. An attachment is one level, and of a 3D image all its slices.
    pub range: Option<Subresources>,
    /// The format to see an image in, with texels of the same size. None is its own.
    pub format: Option<Format>,
    /// What a shader takes the image for.
    pub kind: ViewKind,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl Resource {
    /// A use of all of it.
    pub fn used(self, access: Access) -> Use {
        Use { resource: self, access, range: None, format: None, kind: ViewKind::Usual, _non_exhaustive: () }
    }

    /// A use of one mip level of one layer.
    pub fn level(self, mip: u8, layer: u16, access: Access) -> Use {
        Use { range: Some(Subresources { mip, layer, ..Subresources::FIRST }), ..self.used(access) }
    }
}

/// A pass of the host's.
#[derive(Clone, Copy, Debug)]
pub struct PassDesc<'a> {
    /// For errors, debuggers and the plan.
    pub name: &'a str,
    /// What it records.
    pub kind: PassKind,
    /// What the callback is handed when it is time to record the pass.
    pub tag: u64,
    /// All that it reads and writes. A read sees the writes of the passes that were added before.
    pub uses: &'a [Use],
    /// By the number of the colour attachment; those past the end clear to zero. An integer attachment gets the nearest
    /// integers.
    pub clear_colors: &'a [[f32; 4]],
    /// Likewise, in their place, for integers that a float cannot hold. Entries for other attachments are ignored.
    pub clear_integers: &'a [[u32; 4]],
    /// Depth and stencil.
    pub clear_depth: (f32, u8),
    /// It has an effect that the graph cannot see. Such passes are never culled, and stay in their order.
    pub keep: bool,
    /// For a graphics pass: its render area, from the first pixel. None is all of its attachments, or if it has none, the
    /// graph's size. It may change in every frame at no cost. Outside it, an attachment that is cleared or discarded has no
    /// contents, unless it is imported.
    pub area: Option<[u32; 2]>,
    /// For a graphics pass: each layer of its attachments is a view. The host has enabled the feature `multiview`.
    pub multiview: bool,
    /// For a graphics pass: its callback only executes secondary command buffers, which set their own viewports and
    /// scissors.
    pub secondaries: bool,
    /// For a compute or transfer pass: where it prefers to run. It gets the second queue if the context has one, and the
    /// graph is recorded in ranges.
    pub queue: Queue,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl<'a> PassDesc<'a> {
    /// A pass that is culled if nothing reads its results, and that clears colour to zero and depth to one.
    pub fn new(name: &'a str, kind: PassKind, tag: u64, uses: &'a [Use]) -> Self {
        Self {
            name,
            kind,
            tag,
            uses,
            clear_colors: &[],
            clear_integers: &[],
            clear_depth: (1.0, 0),
            keep: false,
            area: None,
            multiview: false,
            secondaries: false,
            queue: Queue::First,
            _non_exhaustive: (),
        }
    }
}
