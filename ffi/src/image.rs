//! Images

use ppgraph::{Attachment, Filter, MAX_SIDE_LAYERS, Picture, Result, State, Target};

use crate::formats::pp_state;
use crate::geometry::{pp_pixel_rect, unless_zero};
use crate::raw::{self, flags, require, tagged};
use crate::state::{Objects, pp_context, recording};
use crate::status::pp_result;

/// An image of the host's that a context has imported, to draw to or to sample.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_image {
    pub(crate) id: u64,
}

/// How a picture is read. By default it is upright, premultiplied, filtered linearly and clamped.
pub type pp_picture_flags = u32;
/// Its first row is the bottom one, as in a texture that OpenGL has drawn to.
pub const PP_PICTURE_FLIP_Y: pp_picture_flags = 0x1;
/// It is not filtered.
pub const PP_PICTURE_NEAREST: pp_picture_flags = 0x2;
/// As an effect's texture it tiles. Only a whole image or a side layer can.
pub const PP_PICTURE_REPEAT: pp_picture_flags = 0x4;
/// As a chain's source, or a mask by luminance, its colour is not premultiplied.
pub const PP_PICTURE_STRAIGHT_ALPHA: pp_picture_flags = 0x8;

/// An image, or a part of one, and how to sample it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_picture {
    struct_size: u32,
    flags: pp_picture_flags,
    image: pp_image,
    /// Such as one cell of a sprite sheet; nothing outside it is ever read. By default all of it.
    part: pp_pixel_rect,
    /// What it is in before the frame, and is put back into. By default fragment shaders can sample it as it is,
    /// which costs no barrier.
    state: pp_state,
    /// If it is not 0, there is no `image`: the picture is the side layer with this number, of whichever chain has it as
    /// its mask or as a texture of an effect. A shader reads it with the same coordinates as its input. It takes no
    /// `part`, and no flags but NEAREST and REPEAT.
    side_layer: u64,
}

tagged!(pp_picture);

/// An image that a frame draws to.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_attachment {
    image: pp_image,
    /// What the frame finds it in. By default its contents are of no value.
    before: pp_state,
    /// What to leave it in. By default it stays an attachment.
    after: pp_state,
}

/// The attachments that a frame draws to. All have one size, and only the colour is needed.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_target {
    color: pp_attachment,
    /// Depth, stencil or both. If it has no contents it is cleared, as by PP_FRAME_CLEAR_DEPTH.
    depth: pp_attachment,
    /// Where multisampled colour is resolved to.
    resolve: pp_attachment,
}

/// Ends the life of a handle. An open frame that already uses the image is unharmed. The host may destroy the image
/// itself once the frames so far, and an open one, are retired. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_image_release(ctx: *mut pp_context, image: pp_image) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_image_release", |ctx, recorder| {
            let image = ctx.objects().images.remove(image.id)?;
            recorder.context.release_image(image)
        })
    }
}

/// # Safety
///
/// `picture` keeps the header's rules.
pub(crate) unsafe fn picture(picture: *const pp_picture, objects: &Objects) -> Result<Picture> {
    // SAFETY: the caller's promise.
    let picture = unsafe { raw::read(picture) }?;
    let known = [PP_PICTURE_FLIP_Y, PP_PICTURE_NEAREST, PP_PICTURE_REPEAT, PP_PICTURE_STRAIGHT_ALPHA];
    let [flip_y, nearest, repeat, straight_alpha] = flags("pp_picture_flags", picture.flags, known)?;
    let whole = match picture.side_layer {
        0 => Picture::new(*objects.images.get(picture.image.id)?),
        number => {
            require!(
                picture.image.id == 0,
                InvalidArgument,
                "the picture has both an image and a side layer"
            );
            Picture::side_layer(side_layer_number(number)?)
        }
    };
    Ok(Picture {
        part: unless_zero(picture.part).map(Into::into),
        flip_y,
        filter: if nearest { Filter::Nearest } else { Filter::Linear },
        repeat,
        straight_alpha,
        state: unless_zero(picture.state).map(pp_state::read).transpose()?,
        ..whole
    })
}

pub(crate) fn side_layer_number(number: u64) -> Result<u8> {
    let valid = number <= MAX_SIDE_LAYERS.into();
    require!(valid, InvalidArgument, "there is no side layer {number}; they run from 1 to {MAX_SIDE_LAYERS}");
    Ok(number as u8)
}

impl pp_attachment {
    fn read(&self, discard: bool, objects: &Objects) -> Result<Attachment> {
        let after = self.after.read_or_default()?;
        Ok(Attachment {
            image: *objects.images.get(self.image.id)?,
            before: self.before.read_before()?,
            after: if discard { State::UNDEFINED } else { after },
        })
    }
}

impl pp_target {
    /// Gives each of a target's images a handle.
    #[cfg(feature = "gl")]
    pub(crate) fn new(target: &Target, objects: &mut Objects) -> Self {
        let mut attachment = |Attachment { image, before, after }| pp_attachment {
            image: pp_image { id: objects.images.insert(image) },
            before: before.into(),
            after: after.into(),
        };
        let [color, depth, resolve] = [Some(target.color), target.depth, target.resolve]
            .map(|it| it.map(&mut attachment).unwrap_or_default());
        Self { color, depth, resolve }
    }

    /// Those that are not null.
    pub(crate) fn images(&self) -> impl Iterator<Item = pp_image> {
        [self.color.image, self.depth.image, self.resolve.image].into_iter().filter(|image| image.id != 0)
    }

    pub(crate) fn read(
        &self,
        [discard_color, discard_depth]: [bool; 2],
        objects: &Objects,
    ) -> Result<Target> {
        let optional = |attachment: &pp_attachment, discard| {
            (attachment.image.id != 0).then(|| attachment.read(discard, objects)).transpose()
        };
        Ok(Target {
            depth: optional(&self.depth, discard_depth)?,
            resolve: optional(&self.resolve, false)?,
            ..Target::new(self.color.read(discard_color, objects)?)
        })
    }
}
