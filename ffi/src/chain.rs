//! Chains

#![allow(missing_docs, reason = "the names of blend modes and comparisons say it all")]

use std::ffi::c_char;

use arrayvec::ArrayVec;
use ppgraph::{
    Blend, ChainDesc, Compare, DepthTest, Edge, FrameState, Instance, MAX_EFFECTS, MaskMode, ParentState,
    Result, SideLayerDesc, StencilTest,
};

use crate::formats::pp_layer_format;
use crate::geometry::{pp_pixel_rect, pp_rect, pp_sides, pp_transform};
use crate::image::{picture, pp_picture, side_layer_number};
use crate::instance::pp_instance;
use crate::raw::{self, choose, flags, require, tagged};
use crate::state::{Objects, OpenFrame, pp_context, recording};
use crate::status::pp_result;

/// How a chain's result meets its parent: the W3C's blend modes, and ADD, which is CSS's plus-lighter. All but NORMAL,
/// ADD, MULTIPLY and SCREEN copy what is behind the chain, which splits the parent's pass.
pub type pp_blend = u32;
pub const PP_BLEND_NORMAL: pp_blend = 0;
pub const PP_BLEND_ADD: pp_blend = 1;
pub const PP_BLEND_MULTIPLY: pp_blend = 2;
pub const PP_BLEND_SCREEN: pp_blend = 3;
pub const PP_BLEND_OVERLAY: pp_blend = 4;
pub const PP_BLEND_DARKEN: pp_blend = 5;
pub const PP_BLEND_LIGHTEN: pp_blend = 6;
pub const PP_BLEND_COLOR_DODGE: pp_blend = 7;
pub const PP_BLEND_COLOR_BURN: pp_blend = 8;
pub const PP_BLEND_HARD_LIGHT: pp_blend = 9;
pub const PP_BLEND_SOFT_LIGHT: pp_blend = 10;
pub const PP_BLEND_DIFFERENCE: pp_blend = 11;
pub const PP_BLEND_EXCLUSION: pp_blend = 12;
pub const PP_BLEND_HUE: pp_blend = 13;
pub const PP_BLEND_SATURATION: pp_blend = 14;
pub const PP_BLEND_COLOR: pp_blend = 15;
pub const PP_BLEND_LUMINOSITY: pp_blend = 16;

/// What an effect reads outside its input's region.
pub type pp_edge = u32;
/// Transparent. For a chain with no bounds it is mirrored under blurs, and clamped under other shaders.
pub const PP_EDGE_DEFAULT: pp_edge = 0;
/// Nothing.
pub const PP_EDGE_TRANSPARENT: pp_edge = 1;
/// The nearest pixel inside.
pub const PP_EDGE_CLAMP: pp_edge = 2;
/// The region's mirror image.
pub const PP_EDGE_MIRROR: pp_edge = 3;
/// The region again, as tiles.
pub const PP_EDGE_REPEAT: pp_edge = 4;

/// Compares a new value, on the left, with the stored one. The values are VkCompareOp's.
pub type pp_compare = u32;
pub const PP_COMPARE_NEVER: pp_compare = 0;
pub const PP_COMPARE_LESS: pp_compare = 1;
pub const PP_COMPARE_EQUAL: pp_compare = 2;
pub const PP_COMPARE_LESS_OR_EQUAL: pp_compare = 3;
pub const PP_COMPARE_GREATER: pp_compare = 4;
pub const PP_COMPARE_NOT_EQUAL: pp_compare = 5;
pub const PP_COMPARE_GREATER_OR_EQUAL: pp_compare = 6;
pub const PP_COMPARE_ALWAYS: pp_compare = 7;

/// Compares `reference & mask` with the parent's `stencil & mask`. Only the low 8 bits count. Nothing is written.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_stencil_test {
    compare: pp_compare,
    reference: u32,
    /// By default all bits. To compare none, use PP_COMPARE_ALWAYS.
    mask: u32,
}

/// Compares one window depth, 0 to 1, with the parent's. Nothing is written.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_depth_test {
    compare: pp_compare,
    depth: f32,
}

/// What a chain asks for.
pub type pp_chain_flags = u32;
/// The layer gets an image of its own, in which every pixel is where it is in the target, so that the host's own
/// viewports and scissors hold unchanged. What is off screen is lost.
pub const PP_CHAIN_OWN_IMAGE: pp_chain_flags = 0x1;
/// Move the chain, with all that is drawn in it, by up to half a pixel of its layer, so that its local origin is on a
/// whole one. A kept result then serves wherever it slides.
pub const PP_CHAIN_SNAP: pp_chain_flags = 0x2;
/// What counts of the mask is not its alpha, but the luminance of its colour times its alpha, as in CSS.
pub const PP_CHAIN_LUMINANCE_MASK: pp_chain_flags = 0x4;
/// Keep what the mask would take away, and no more.
pub const PP_CHAIN_INVERT_MASK: pp_chain_flags = 0x8;

/// A chain. By default it is a plain group over the whole frame. Each pointer may be null.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_chain_desc {
    struct_size: u32,
    flags: pp_chain_flags,
    /// What is done to the layer, in order; at most 64. Those that are not enabled are passed over.
    effects: *const pp_instance,
    effect_count: u32,
    backdrop_count: u32,
    /// If any is enabled, the layer starts as what lies behind its bounds, passed through these.
    backdrop: *const pp_instance,
    /// Where the host draws, in local units: the tighter, the cheaper. By default the whole frame.
    bounds: *const pp_rect,
    /// From local units to the enclosing chain's, or the frame's. It places the bounds, clip, mask and effects; the
    /// host still draws with its own transforms.
    transform: *const pp_transform,
    /// Cuts the result, in local units.
    clip: *const pp_rect,
    /// Its alpha scales the result. An image is stretched over the bounds, and outside those a mask is 0.
    mask: *const pp_picture,
    /// Stretched over the bounds, it stands for the layer: nothing is captured, and nothing may be drawn inside.
    source: *const pp_picture,
    /// The host's state around the chain, which capture ignores and the composite obeys. The scissor is in the
    /// target's pixels, even if the parent is a chain.
    scissor: *const pp_pixel_rect,
    stencil_test: *const pp_stencil_test,
    depth_test: *const pp_depth_test,
    /// For errors and debuggers.
    name: *const c_char,
    blend: pp_blend,
    edge: pp_edge,
    /// A hint for inline mode: how far the chains inside, grown by their effects' reach, stick out of the bounds. It
    /// saves drawing that into a second image. See pp_instance_reach().
    spill: pp_sides,
    /// The layer's attachments; by default the parent's.
    format: pp_layer_format,
    /// Names the chain from frame to frame, so that its result is kept while it stands still, and its draws are not
    /// called. No two chains of a frame may share one. With 0 it is never kept.
    id: u64,
    /// Change it whenever the host's own draws in this chain change, in local units, or the contents of its pictures
    /// do; in inline mode also when a chain is put inside. The library notices every other change.
    content_version: u64,
    /// Capture and filter with this many pixels along each axis for one of the parent's, from 1/16 to 1, and stretch the
    /// result. The chains inside follow. Clip, mask and blend have the parent's resolution. 0 means 1.
    resolution: f32,
    /// Rounds the corners of `clip`, or of the bounds if there is none, with a smooth edge: from the top left, clockwise.
    /// Radii that do not fit shrink together.
    clip_radius: [f32; 4],
}

tagged!(pp_chain_desc);

/// Opens a chain: what is drawn until pp_chain_end() is captured, passed through the effects, and composited into
/// whatever is around it. `opacity`, 0 to 1, applies once, after the last effect. Chains nest up to 256 deep.
///
/// The instances' values are copied, so they may be changed or destroyed at once. In an open frame, a chain that
/// fails is open all the same and draws nothing: end it as any other. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_chain_begin(
    ctx: *mut pp_context,
    desc: *const pp_chain_desc,
    opacity: f32,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_chain_begin", |ctx, recorder| {
            let mut frame = recorder.frame()?;
            with_chain(desc, &ctx.objects(), |desc| frame.begin_chain(desc, opacity))
                .inspect_err(|_| frame.skip_chain())?
        })
    }
}

/// A side layer: a second layer of the innermost chain, with its bounds and its local units. What is drawn there, chains
/// and all, is not shown. The chain reads it where its mask, or a texture of one of its effects, is a pp_picture with
/// this `side_layer`. One that is named and never opened is transparent.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_side_layer_desc {
    struct_size: u32,
    /// From 1 to 8. 0 means 1.
    number: u32,
    /// As a chain's: it is kept like any chain.
    id: u64,
    content_version: u64,
    /// For errors and debuggers.
    name: *const c_char,
    /// PP_CHAIN_OWN_IMAGE, or nothing.
    flags: pp_chain_flags,
    /// Its attachments, which have alpha; by default those of its chain's layer.
    format: pp_layer_format,
}

tagged!(pp_side_layer_desc);

/// Opens a side layer, directly inside the chain that reads it. One that the chain's backdrop reads comes before the
/// chain's own draws and chains. End it with pp_chain_end(), even if it fails in an open frame. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_side_layer_begin(
    ctx: *mut pp_context,
    desc: *const pp_side_layer_desc,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_side_layer_begin", |_, recorder| {
            let mut frame = recorder.frame()?;
            with_side_layer(desc, |desc| match &mut frame {
                OpenFrame::Planned(frame) => frame.begin_side_layer(desc),
                OpenFrame::Inline(frame) => frame.begin_side_layer(desc),
            })
            .inspect_err(|_| frame.skip_chain())?
        })
    }
}

/// Closes the innermost chain or side layer, even if it fails. In inline mode it runs the effects, resumes the parent's pass and
/// composites. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_chain_end(ctx: *mut pp_context) -> pp_result {
    // SAFETY: the header's rules.
    unsafe { recording(ctx, "pp_chain_end", |_, recorder| recorder.frame()?.end_chain()) }
}

/// Inline mode: whether the innermost open chain is drawn from a kept result, so that the host may skip its draws. The
/// layer's scissor is empty then, so drawing anyway does no harm; its side layers are opened all the same. With no inline frame open it is false, and that is no
/// error. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_chain_is_kept(ctx: *mut pp_context) -> bool {
    let mut is_kept = false;
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_chain_is_kept", |_, recorder| {
            if recorder.context.frame_state() == FrameState::Inline {
                is_kept = recorder.context.inline_frame()?.is_kept();
            }
            Ok(())
        })
    };
    is_kept
}

const BLENDS: &[(pp_blend, Blend)] = &[
    (PP_BLEND_NORMAL, Blend::Normal),
    (PP_BLEND_ADD, Blend::Add),
    (PP_BLEND_MULTIPLY, Blend::Multiply),
    (PP_BLEND_SCREEN, Blend::Screen),
    (PP_BLEND_OVERLAY, Blend::Overlay),
    (PP_BLEND_DARKEN, Blend::Darken),
    (PP_BLEND_LIGHTEN, Blend::Lighten),
    (PP_BLEND_COLOR_DODGE, Blend::ColorDodge),
    (PP_BLEND_COLOR_BURN, Blend::ColorBurn),
    (PP_BLEND_HARD_LIGHT, Blend::HardLight),
    (PP_BLEND_SOFT_LIGHT, Blend::SoftLight),
    (PP_BLEND_DIFFERENCE, Blend::Difference),
    (PP_BLEND_EXCLUSION, Blend::Exclusion),
    (PP_BLEND_HUE, Blend::Hue),
    (PP_BLEND_SATURATION, Blend::Saturation),
    (PP_BLEND_COLOR, Blend::Color),
    (PP_BLEND_LUMINOSITY, Blend::Luminosity),
];

const EDGES: &[(pp_edge, Option<Edge>)] = &[
    (PP_EDGE_DEFAULT, None),
    (PP_EDGE_TRANSPARENT, Some(Edge::Transparent)),
    (PP_EDGE_CLAMP, Some(Edge::Clamp)),
    (PP_EDGE_MIRROR, Some(Edge::Mirror)),
    (PP_EDGE_REPEAT, Some(Edge::Repeat)),
];

const COMPARES: &[(pp_compare, Compare)] = &[
    (PP_COMPARE_NEVER, Compare::Never),
    (PP_COMPARE_LESS, Compare::Less),
    (PP_COMPARE_EQUAL, Compare::Equal),
    (PP_COMPARE_LESS_OR_EQUAL, Compare::LessOrEqual),
    (PP_COMPARE_GREATER, Compare::Greater),
    (PP_COMPARE_NOT_EQUAL, Compare::NotEqual),
    (PP_COMPARE_GREATER_OR_EQUAL, Compare::GreaterOrEqual),
    (PP_COMPARE_ALWAYS, Compare::Always),
];

impl pp_stencil_test {
    fn read(&self) -> Result<StencilTest> {
        let compare = choose("pp_compare", self.compare, COMPARES)?;
        let mask = if self.mask == 0 { u8::MAX } else { self.mask as u8 };
        Ok(StencilTest { compare, reference: self.reference as u8, mask })
    }
}

impl pp_depth_test {
    fn read(&self) -> Result<DepthTest> {
        Ok(DepthTest { compare: choose("pp_compare", self.compare, COMPARES)?, depth: self.depth })
    }
}

/// Adds the instances of an array of handles to an empty list.
#[inline]
unsafe fn look_up<'a>(
    list: &mut ArrayVec<&'a Instance, MAX_EFFECTS>,
    objects: &'a Objects,
    (first, count): (*const pp_instance, u32),
) -> Result<()> {
    require!(
        count as usize <= MAX_EFFECTS,
        Limit,
        "the chain has {count} effects; the limit is {MAX_EFFECTS}"
    );
    // SAFETY: the caller's promise.
    for handle in unsafe { raw::slice("effects", first, count) }? {
        list.push(&objects.instances.get(handle.id)?.instance);
    }
    Ok(())
}

/// Reads a chain, with no allocation, and hands it to `then`.
///
/// # Safety
///
/// `desc` keeps the header's rules.
#[inline]
pub(crate) unsafe fn with_chain<T>(
    desc: *const pp_chain_desc,
    objects: &Objects,
    then: impl FnOnce(&ChainDesc<'_>) -> T,
) -> Result<T> {
    let (mut effects, mut backdrop) = (ArrayVec::new(), ArrayVec::new());
    // SAFETY: the caller's promise.
    unsafe {
        let desc = raw::read(desc)?;
        let known = [PP_CHAIN_OWN_IMAGE, PP_CHAIN_SNAP, PP_CHAIN_LUMINANCE_MASK, PP_CHAIN_INVERT_MASK];
        let [own_image, snap, by_luminance, invert_mask] = flags("pp_chain_flags", desc.flags, known)?;
        look_up(&mut effects, objects, (desc.effects, desc.effect_count))?;
        look_up(&mut backdrop, objects, (desc.backdrop, desc.backdrop_count))?;
        let optional = |at: *const pp_picture| (!at.is_null()).then(|| picture(at, objects)).transpose();
        Ok(then(&ChainDesc {
            effects: &effects,
            backdrop: &backdrop,
            bounds: desc.bounds.as_ref().map(|&bounds| bounds.into()),
            transform: desc.transform.as_ref().map(|&transform| transform.into()),
            blend: choose("pp_blend", desc.blend, BLENDS)?,
            edge: choose("pp_edge", desc.edge, EDGES)?,
            clip: desc.clip.as_ref().map(|&clip| clip.into()),
            clip_radius: desc.clip_radius,
            mask: optional(desc.mask)?,
            mask_mode: if by_luminance { MaskMode::Luminance } else { MaskMode::Alpha },
            invert_mask,
            source: optional(desc.source)?,
            spill: desc.spill.into(),
            format: desc.format.read_optional()?,
            own_image,
            parent: ParentState {
                scissor: desc.scissor.as_ref().map(|&scissor| scissor.into()),
                stencil: desc.stencil_test.as_ref().map(pp_stencil_test::read).transpose()?,
                depth: desc.depth_test.as_ref().map(pp_depth_test::read).transpose()?,
                ..ParentState::default()
            },
            name: &raw::optional_text(desc.name).unwrap_or_default(),
            id: desc.id,
            content_version: desc.content_version,
            snap,
            resolution: (desc.resolution != 0.0).then_some(desc.resolution),
            ..ChainDesc::default()
        }))
    }
}

/// The same for a side layer.
///
/// # Safety
///
/// `desc` keeps the header's rules.
unsafe fn with_side_layer<T>(
    desc: *const pp_side_layer_desc,
    then: impl FnOnce(&SideLayerDesc<'_>) -> T,
) -> Result<T> {
    // SAFETY: the caller's promise.
    unsafe {
        let desc = raw::read(desc)?;
        let [own_image] = flags("pp_chain_flags of a side layer", desc.flags, [PP_CHAIN_OWN_IMAGE])?;
        Ok(then(&SideLayerDesc {
            number: side_layer_number(desc.number.max(1).into())?,
            format: desc.format.read_optional()?,
            own_image,
            id: desc.id,
            content_version: desc.content_version,
            name: &raw::optional_text(desc.name).unwrap_or_default(),
            ..SideLayerDesc::default()
        }))
    }
}

#[test]
fn every_blend_mode_has_a_value() {
    assert!(BLENDS.iter().map(|(_, blend)| blend).eq(Blend::ALL.iter().map(|(blend, _)| blend)));
}
