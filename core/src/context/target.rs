//! What a frame draws to.

use crate::chain::{Images, Output, Outside, Start, Surface};
use crate::draw::{Clear, ImageKey, Name};
use crate::error::{Result, ensure};
use crate::format::LayerFormat;
use crate::graph::{ImageDesc, Layout, Load, State, Usage};
use crate::picture::Image;

/// An image of the host's, with what is done to it around the frame. OpenGL heeds only whether a state is
/// `Undefined`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// The image.
    pub image: Image,
    /// The state that the frame finds it in. `State::default()` is taken as [`State::UNDEFINED`].
    pub before: State,
    /// The state to leave it in. With [`State::UNDEFINED`] its contents are not stored.
    ///
    /// With `State::default()` they are. A frame's target then stays an attachment. A graph puts an import back as
    /// `before` says; if that is undefined, it is left as an attachment if it can be one, and else in
    /// [`Layout::General`].
    pub after: State,
}

impl Attachment {
    /// `before` and `after`, with what is safe in place of a default. `resting` stands in for `after`.
    pub(super) fn states(&self, resting: State) -> (State, State) {
        (self.before.or(State::UNDEFINED), self.after.or(resting))
    }
}

/// The attachments that a frame draws to. All have one size. For a tree in a graph, they are
/// [`Resource`](crate::Resource)s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target<A = Attachment> {
    /// The colour.
    pub color: A,
    /// Depth and stencil.
    pub depth: Option<A>,
    /// Where multisampled colour is resolved to.
    pub resolve: Option<A>,
    /// Clears all of the colour first, to this premultiplied value.
    pub clear_color: Option<[f32; 4]>,
    /// Clears all of the depth and stencil first.
    pub clear_depth: Option<(f32, u8)>,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl<A> Target<A> {
    /// Colour alone, drawn over as it is.
    pub fn new(color: A) -> Self {
        Self { color, depth: None, resolve: None, clear_color: None, clear_depth: None, _non_exhaustive: () }
    }
}

/// A surface whose images outlive graphs: colour, depth and resolve.
#[derive(Clone, Copy, Debug)]
pub(super) struct Imported {
    pub images: [Option<Outside>; 3],
    pub size: [u32; 2],
    pub format: LayerFormat,
}

impl Imported {
    pub fn surface(&self, output: &mut Output, name: &Name) -> Surface {
        let mut import = |index: usize| self.images[index].as_ref().map(|image| output.import(image, name));
        let (color, depth, resolve) = (import(0), import(1), import(2));
        Surface { color, depth, resolve, size: self.size, format: self.format }
    }

    /// Checks a frame's target.
    pub fn of_target(target: &Target, store: &dyn Images) -> Result<(Self, Start)> {
        let (color, _) = store.describe(target.color.image)?;
        let depth = target.depth.map(|depth| store.describe(depth.image)).transpose()?;
        let size = [color.width, color.height];
        let format = LayerFormat {
            color: color.format,
            depth: depth.map(|(desc, _)| desc.format),
            samples: color.samples,
        };
        ensure!(
            target.resolve.is_none() || color.samples > 1,
            InvalidArgument,
            "a target of one sample has a resolve"
        );

        let mut images = [None; 3];
        let roles = [
            ("colour", Some(target.color), Usage::COLOR),
            ("depth", target.depth, Usage::DEPTH),
            ("resolve", target.resolve, Usage::COLOR),
        ];
        for ((image, (role, attachment, needed)), wanted) in
            images.iter_mut().zip(roles).zip(Surface::images(size, format))
        {
            let (Some(attachment), Some(wanted)) = (attachment, wanted) else { continue };
            let (desc, usage) = store.describe(attachment.image)?;
            let fits = usage.contains(needed)
                && if needed == Usage::COLOR { desc.format.suits_layers() } else { !desc.format.is_color() };
            ensure!(
                fits,
                InvalidArgument,
                "the target's {role} cannot be a {:?} image with {usage:?}",
                desc.format
            );
            let fits = desc == ImageDesc { mips: desc.mips, layers: desc.layers, ..wanted };
            ensure!(fits, InvalidArgument, "the target's {role} is {desc:?}, and must be {wanted:?}");
            let (before, after) = attachment.states(State::resting(needed));
            *image = Some(Outside { key: attachment.image.key, desc, before, after });
        }

        let (depth, stencil) = target.clear_depth.unwrap_or((1.0, 0));
        let clear = Clear { color: target.clear_color.unwrap_or_default(), depth, stencil };
        let valid = clear.color.iter().all(|value| value.is_finite()) && (0.0..=1.0).contains(&depth);
        ensure!(
            valid,
            InvalidArgument,
            "the target cannot be cleared to {:?} and depth {depth}",
            clear.color
        );
        let load = |cleared: bool, attachment: Option<Attachment>| match attachment {
            _ if cleared => Load::Clear,
            Some(attachment) if attachment.before.layout != Layout::Undefined => Load::Keep,
            _ => Load::Discard,
        };
        let color = load(target.clear_color.is_some(), Some(target.color));
        let start = Start { color, depth: load(target.clear_depth.is_some(), target.depth), clear };
        Ok((Self { images, size, format }, start))
    }

    /// The keys of its images.
    pub fn keys(&self) -> [Option<ImageKey>; 3] {
        self.images.map(|image| image.map(|image| image.key))
    }
}
