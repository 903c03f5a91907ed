//! The host's images, as chains and effects read them.

use slotmap::{Key, KeyData};

use crate::draw::{Filter, ImageKey};
use crate::format::Format;
use crate::geometry::PixelRect;
use crate::graph::{ResourceId, State};

/// An image that a context has imported. Once it is released, or in another context, it is an error to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub(crate) key: ImageKey,
    pub(crate) owner: u32,
    /// As it was imported, for a warm-up, which cannot ask the context. A graph's resource does not tell.
    pub(crate) format: Option<Format>,
    /// If it is no image, but stands for a side layer of whichever chain reads it: that layer's number.
    pub(crate) side_layer: Option<u8>,
}

impl Image {
    /// Set in the index of a key that stands for a graph's resource. No backend holds so many images.
    const IN_GRAPH: u32 = 1 << 31;

    /// A resource of the host's graph with this number, which takes the owner's place.
    pub(crate) fn of_graph(graph: u32, resource: ResourceId) -> Self {
        let index = Self::IN_GRAPH | resource.0.min(Self::IN_GRAPH - 1);
        Self { key: KeyData::from_ffi(index.into()).into(), owner: graph, format: None, side_layer: None }
    }

    /// Tells it from the other images that are alive.
    pub(crate) fn number(self) -> u32 {
        self.key.data().as_ffi() as u32
    }

    pub(crate) fn in_graph(self) -> Option<ResourceId> {
        self.number().checked_sub(Self::IN_GRAPH).map(ResourceId)
    }
}

/// An image, or a part of one, and how to sample it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picture {
    /// The image.
    pub image: Image,
    /// The part, such as one cell of a sprite sheet; nothing outside it is ever read. None is all of it.
    pub part: Option<PixelRect>,
    /// Its first row is the bottom one, as in a texture that OpenGL has drawn to.
    pub flip_y: bool,
    /// How it is filtered.
    pub filter: Filter,
    /// As an effect's texture it tiles, and does not clamp. Only a whole image or a side layer can.
    pub repeat: bool,
    /// As a chain's source, or a mask by luminance, its colour is not premultiplied.
    pub straight_alpha: bool,
    /// The state that it is in before the frame, and is put back into. None says that fragment shaders can
    /// sample it as it is, which costs no barrier. It is ignored for an image that is in the open graph.
    pub state: Option<State>,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl Picture {
    /// All of a premultiplied image that is ready to sample, filtered linearly.
    pub fn new(image: Image) -> Self {
        let filter = Filter::Linear;
        Self {
            image,
            part: None,
            flip_y: false,
            filter,
            repeat: false,
            straight_alpha: false,
            state: None,
            _non_exhaustive: (),
        }
    }

    /// What the host draws into the [side layer](crate::SideLayerDesc) with this number, in whichever chain has this picture as
    /// its mask or as a texture of an effect. It lies where it was drawn, so a shader reads it with the same coordinates as
    /// its input. Of the other fields only `filter` and `repeat` may be set.
    pub fn side_layer(number: u8) -> Self {
        Self::new(Image { key: ImageKey::null(), owner: 0, format: None, side_layer: Some(number) })
    }
}
