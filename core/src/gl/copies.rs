//! Copies from a framebuffer, by whichever calls the context allows for its format.
//!
//! `glCopyTexSubImage2D` serves where it can. It cannot:
//!
//! - read a multisampled framebuffer object. A blit first resolves that, in ES only into the very same format;
//! - change the sizes of channels in ES 3, as from a host's RGBA4 into the RGBA8 that stands for it. A blit can;
//! - write sRGB in ES 2.0. That takes the blit of an extension, or else a draw that samples the source.

use std::num::NonZeroU32;
use std::sync::Arc;

use glow::HasContext;

use super::Gl;
use super::api::Api;
use super::copy_program;
use super::format::{self, GlFormat, is_srgb};
use super::images::{Image, Storage};
use super::passes::{self, Surface};
use super::programs::Linked;
use super::quads;
use super::state::{Destination, bind_framebuffers, keeping_framebuffers};
use crate::backend::Workarounds;
use crate::draw::{BlendFactors, Copy, Filter, ImageKey, PipelineState};
use crate::error::{Result, ensure, error};
use crate::geometry::PixelRect;
use crate::graph::{ImageDesc, Usage};
use crate::shader::Program;

/// What copies keep between calls.
#[derive(Default)]
pub(super) struct Copies {
    /// The host's framebuffer that was last looked at in this frame, by its name.
    inspected: Option<(u32, Attached)>,
}

/// The colour attachment of a framebuffer of the host's, in ES.
#[derive(Clone, Copy, Default)]
struct Attached {
    /// Its format, if [`crate::Format`] has only a likeness of that.
    unnamed_format: Option<GlFormat>,
    texture: Option<NonZeroU32>,
    /// Only a renderbuffer tells it.
    size: Option<[u32; 2]>,
}

/// One call that moves pixels.
pub(super) struct Hop {
    from: Surface,
    area: PixelRect,
    offset: [i32; 2],
    by: Call,
}

enum Call {
    CopyToTexture(NonZeroU32),
    BlitToFramebuffer(u32),
    Draw { source: Sampled, to: Surface, program: Arc<Program>, linked: Linked },
}

enum Sampled {
    Image(ImageKey),
    /// The texture that a framebuffer of the host's draws to.
    Attached(NonZeroU32),
}

impl Gl {
    /// The calls that make a copy: perhaps one that resolves, and then the copy proper. Once this has succeeded for
    /// a job, it finds everything in the caches.
    pub(super) fn route(&mut self, copy: &Copy) -> Result<(Option<Hop>, Hop)> {
        let [mut source, to] = [copy.from, copy.to].map(|resource| self.prepared.images[resource.index()]);
        let (mut from, version) = (self.surface(source)?, self.api.version);
        let &Image { desc, storage, owned, .. } = self.images.get(source)?;
        let multisampled = matches!(storage, Storage::Framebuffer { multisampled: true, .. });
        let is_es2_srgb = version.is_es2() && is_srgb(desc.format);
        let is_hosts = matches!(storage, Storage::Framebuffer { .. });
        let attached = match version.es && (multisampled || is_es2_srgb && is_hosts) {
            true => self.inspect(from.framebuffer),
            false => Attached::default(),
        };
        // A host's image may have any format at all, unless it has been looked at.
        let converts = version.at_least(u32::MAX, 30)
            && if multisampled { attached.unnamed_format.is_some() } else { !owned };

        let resolves_itself = match from.framebuffer {
            0 => !(converts || is_es2_srgb),
            _ if !version.is_es2() => false,
            _ => attached.texture.is_some() || !self.api.has.blit && self.api.has.implicit_resolves,
        };
        let mut resolve = None;
        if multisampled && !resolves_itself {
            let (hop, resolved) = self.resolve(from, desc, attached, copy.area)?;
            (resolve, source, from) = (Some(hop), resolved, self.surface(resolved)?);
        }

        let by = match self.images.get(to)?.storage {
            Storage::Texture(name) if !converts && !is_es2_srgb => Call::CopyToTexture(name),
            _ if self.api.has.blit => Call::BlitToFramebuffer(self.surface(to)?.framebuffer),
            _ => {
                let sampled = if is_hosts {
                    attached.texture.map(Sampled::Attached)
                } else {
                    Some(Sampled::Image(source))
                };
                let source = sampled.ok_or_else(|| {
                    error!(
                        Unsupported,
                        "without GL_ANGLE_framebuffer_blit or GL_NV_framebuffer_blit, a backdrop or a blend can \
                         read an sRGB framebuffer of {version} only if its colour attachment is a texture"
                    )
                })?;
                let program = self.programs.translator.copy_program()?;
                let linked = self.programs.get(&self.api, &program)?;
                Call::Draw { source, to: self.surface(to)?, program, linked }
            }
        };
        Ok((resolve, Hop { from, area: copy.area, offset: copy.offset, by }))
    }

    /// The call that resolves at least `area` of a framebuffer, and the image that it then lies in, at the same place.
    fn resolve(
        &mut self,
        from: Surface,
        desc: ImageDesc,
        attached: Attached,
        area: PixelRect,
    ) -> Result<(Hop, ImageKey)> {
        ensure!(
            self.api.has.blit,
            Unsupported,
            "without GL_ANGLE_framebuffer_blit or GL_NV_framebuffer_blit, a backdrop or a blend cannot read this \
             multisampled framebuffer of {}",
            self.api.version
        );
        let [width, height] = attached.size.unwrap_or(from.size);
        let desc = ImageDesc { width, height, samples: 1, ..desc };
        let key = self.images.place_resolved(&self.api, &desc, attached.unnamed_format, self.frame)?;
        let by = match self.images.get(key)?.storage {
            // Nothing tells the order of a window's channels, which a blit would have to match.
            Storage::Texture(name) if from.framebuffer == 0 => Call::CopyToTexture(name),
            _ => Call::BlitToFramebuffer(self.surface(key)?.framebuffer),
        };
        let area = if self.api.has.partial_resolves { area } else { PixelRect::new(0, 0, width, height) };
        Ok((Hop { from, area, offset: [area.x, area.y], by }, key))
    }

    /// Asks once a frame, for a target with no name may be another framebuffer in each.
    fn inspect(&mut self, framebuffer: u32) -> Attached {
        let api = &self.api;
        let known =
            self.copies.inspected.filter(|(other, _)| *other == framebuffer).map(|(_, attached)| attached);
        let attached = known.unwrap_or_else(|| {
            keeping_framebuffers(api, || {
                bind_framebuffers(api, [framebuffer; 2]);
                Attached::read(api, framebuffer)
            })
        });
        self.copies.inspected = Some((framebuffer, attached));
        attached
    }

    pub(super) fn make_hop(&mut self, hop: Hop) {
        let Hop { from, area, offset: offset @ [x, y], by } = hop;
        let Self { api, state, quads, images, .. } = self;
        state.aim(api, Destination::new(from.framebuffer, from.size, area));
        if api.needs(Workarounds::BIND_BEFORE_COPY) {
            // Before llvmpipe copies on the calling thread, it waits for queued draws to the source. But it asks only
            // the first queued scene that uses the source (`lp_setup_is_resource_referenced`), and if that one just
            // samples it, it misses a later one that draws to it. It always waits for its current framebuffer, and a
            // clear of no buffer makes the source that.
            passes::write_plainly(api, state, from.format);
            // SAFETY: the context is current.
            unsafe { api.clear(0) };
        }
        match by {
            Call::CopyToTexture(texture) => {
                state.edit_texture(api, 0, texture.get());
                let (width, height) = (area.width as i32, area.height as i32);
                // SAFETY: the context is current, and the texture is bound.
                unsafe {
                    api.copy_tex_sub_image_2d(glow::TEXTURE_2D, 0, x, y, area.x, area.y, width, height)
                };
            }
            Call::BlitToFramebuffer(to) => passes::blit(api, state, &from, area, to, offset),
            Call::Draw { source, to, program, linked } => {
                let place = PixelRect { x, y, ..area };
                let fixed = PipelineState {
                    format: to.format.into(),
                    blend: BlendFactors::Replace,
                    stencil: None,
                    depth: None,
                };
                state.aim(api, Destination::new(to.framebuffer, to.size, place));
                quads.begin(api, state);
                passes::write_plainly(api, state, to.format);
                quads::set_pipeline(api, state, &fixed);
                quads.use_program(api, state, &linked);
                quads.make_room(api, state);
                let mut attached;
                let image = match source {
                    Sampled::Image(key) => images.get_mut(key),
                    Sampled::Attached(name) => {
                        let desc = ImageDesc::new(from.size[0], from.size[1], from.format);
                        attached = Image::of_host(desc, Usage::SAMPLED, Storage::Texture(name));
                        Some(&mut attached)
                    }
                };
                image
                    .into_iter()
                    .for_each(|image| quads.bind(api, state, 0, (Filter::Nearest, false), image));
                let vertex = copy_program::vertex_vectors(&program, [(area, from.size), (place, to.size)]);
                quads::draw(api, &linked, [&vertex, &[]]);
            }
        }
    }
}

impl Copies {
    pub fn begin_frame(&mut self) {
        self.inspected = None;
    }
}

impl Attached {
    /// Of the framebuffer `name`, which is bound.
    fn read(api: &Api, name: u32) -> Self {
        let mut attached =
            Self { unnamed_format: format::unnamed_of_bound_framebuffer(api), ..Self::default() };
        if name == 0 {
            return attached;
        }
        // SAFETY: the context is current, and a framebuffer object with a colour attachment is bound.
        unsafe {
            let [kind, object] =
                [glow::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, glow::FRAMEBUFFER_ATTACHMENT_OBJECT_NAME]
                    .map(|property| format::of_attachment(api, glow::COLOR_ATTACHMENT0, property) as u32);
            if kind == glow::TEXTURE {
                attached.texture = NonZeroU32::new(object);
            } else if !api.has.partial_resolves {
                let bound = api.get_parameter_renderbuffer(glow::RENDERBUFFER_BINDING);
                api.bind_renderbuffer(
                    glow::RENDERBUFFER,
                    NonZeroU32::new(object).map(glow::NativeRenderbuffer),
                );
                let side = |name| api.get_renderbuffer_parameter_i32(glow::RENDERBUFFER, name) as u32;
                attached.size = Some([glow::RENDERBUFFER_WIDTH, glow::RENDERBUFFER_HEIGHT].map(side));
                api.bind_renderbuffer(glow::RENDERBUFFER, bound);
            }
        }
        attached
    }
}
