//! Refuses a chain that makes no sense, before anything of it is kept.

use crate::chain::desc::{ChainDesc, SideLayerDesc};
use crate::chain::images::Images;
use crate::chain::settings::{MAX_EFFECTS, MAX_SIDE_LAYERS};
use crate::effect::Instance;
use crate::error::{Error, Result, ensure, error};
use crate::format::LayerFormat;
use crate::geometry::{Rect, Sides};
use crate::graph::Usage;
use crate::picture::Picture;
use crate::space::Area;

/// No coordinate, length or entry of a transform may be larger.
const MAX_COORDINATE: f32 = 1e12;

/// An opacity may overshoot 0..1 this far, as an eased animation does, and is clamped. Further out it is a
/// mistake, such as a byte in place of a fraction.
const OVERSHOOT: f32 = 1.0;

const MIN_RESOLUTION: f32 = 1.0 / 16.0;

/// These look at every value, and so at four at once.
fn in_range<const N: usize>(values: &[f32; N]) -> bool {
    values.iter().fold(true, |holds, value| holds & (value.abs() <= MAX_COORDINATE))
}

fn are_lengths<const N: usize>(values: &[f32; N]) -> bool {
    values.iter().fold(true, |holds, value| holds & (*value >= 0.0) & (*value <= MAX_COORDINATE))
}

#[inline(always)]
pub(super) fn check_rect(what: &str, rect: &Option<Rect>) -> Result<()> {
    #[cold]
    fn refuse(what: &str, Rect { x, y, width, height }: &Rect) -> Error {
        error!(
            InvalidArgument,
            "{what} [{x:?}, {y:?}, {width:?}, {height:?}]: sizes must not be negative, nor any number past {MAX_COORDINATE:?}"
        )
    }
    let Some(rect @ Rect { x, y, width, height }) = rect else { return Ok(()) };
    let valid = in_range(&[*x, *y, *width, *height]) && *width >= 0.0 && *height >= 0.0;
    if valid { Ok(()) } else { Err(refuse(what, rect)) }
}

fn check_picture(what: &str, picture: &Picture, images: &dyn Images) -> Result<()> {
    let (desc, usage) = images.describe(picture.image)?;
    let sampled = usage.contains(Usage::SAMPLED) && desc.samples == 1 && desc.layers == 1;
    ensure!(sampled, InvalidArgument, "{what} is not a single-sampled image of one layer with sampled usage");
    ensure!(!desc.format.is_integer(), InvalidArgument, "{what} has the integer format {:?}", desc.format);
    ensure!(!images.is_target(picture.image), InvalidArgument, "{what} is the frame's own target");
    if let Some(part) = picture.part {
        let (width, height, area) = (desc.width, desc.height, Area::from(part));
        let inside = !area.is_empty() && Area::of_size([width, height]).contains(area);
        ensure!(inside, InvalidArgument, "{what}: {part:?} is empty, or not within {width}x{height}");
    }
    Ok(())
}

fn check_side_number(number: u8) -> Result<()> {
    let valid = (1..=MAX_SIDE_LAYERS).contains(&number);
    ensure!(valid, InvalidArgument, "there is no side layer {number}; they run from 1 to {MAX_SIDE_LAYERS}");
    Ok(())
}

/// A mask or a texture, which may be a side layer.
fn check_input(what: &str, picture: &Picture, images: &dyn Images) -> Result<()> {
    let Some(number) = picture.image.side_layer else { return check_picture(what, picture, images) };
    let is_plain = picture.part.is_none() && !picture.flip_y && !picture.straight_alpha;
    ensure!(
        is_plain,
        InvalidArgument,
        "{what} is a side layer, which is always whole, upright and premultiplied"
    );
    check_side_number(number)
}

#[inline(always)]
fn check_format(format: LayerFormat) -> Result<()> {
    let valid = format.color.suits_layers()
        && format.depth.is_none_or(|depth| !depth.is_color())
        && format.samples.is_power_of_two()
        && format.samples <= 64;
    ensure!(valid, InvalidArgument, "a layer cannot have {format}");
    Ok(())
}

/// `format` is what it would have.
pub(super) fn check_side_layer(desc: &SideLayerDesc<'_>, format: LayerFormat) -> Result<()> {
    check_side_number(desc.number)?;
    check_format(format)?;
    let color = format.color;
    ensure!(
        color.has_alpha(),
        InvalidArgument,
        "it would be {color:?}, which has too little alpha; give it a format"
    );
    Ok(())
}

#[inline(always)]
fn check_effects(instances: &[&Instance], has_depth: bool, images: &dyn Images) -> Result<()> {
    let count = instances.len();
    ensure!(count <= MAX_EFFECTS, Limit, "it has {count} effects; the limit is {MAX_EFFECTS}");
    let asks =
        |instance: &&&Instance| !instance.textures.is_empty() || instance.effect().resolved().reads_depth;
    instances.iter().filter(asks).try_for_each(|instance| check_effect(instance, has_depth, images))
}

/// One that has textures, or reads depth.
#[inline(never)]
fn check_effect(instance: &Instance, has_depth: bool, images: &dyn Images) -> Result<()> {
    if instance.is_enabled() {
        let effect = instance.effect().resolved();
        let name = &effect.name;
        ensure!(
            has_depth || !effect.reads_depth,
            InvalidArgument,
            "effect `{name}` reads depth, which needs a captured layer with depth and one sample"
        );
        for (slot, picture) in effect.textures.iter().zip(&instance.textures) {
            match picture {
                Some(picture) => {
                    check_input(&slot.name, picture, images)?;
                    if let Some(check) = effect.check_texture {
                        let is_image = picture.image.side_layer.is_none();
                        ensure!(
                            is_image,
                            InvalidArgument,
                            "effect `{name}` needs an image, not a side layer"
                        );
                        let whole = images.desc_of(picture.image).map(|desc| [desc.width, desc.height])?;
                        check(instance, picture.part.map_or(whole, |part| [part.width, part.height]))?;
                    }
                }
                None => ensure!(
                    !slot.required,
                    InvalidArgument,
                    "effect `{name}` lacks its texture `{}`",
                    slot.name
                ),
            }
        }
    }
    Ok(())
}

/// `parent` is what the chain is composited into, and `format` what its layer would have.
pub(super) fn check_chain(
    desc: &ChainDesc<'_>,
    opacity: f32,
    parent: LayerFormat,
    format: LayerFormat,
    images: &dyn Images,
) -> Result<()> {
    let valid = (-OVERSHOOT..=1.0 + OVERSHOOT).contains(&opacity);
    ensure!(valid, InvalidArgument, "its opacity is {opacity:?}; it runs from 0 to 1");
    check_rect("bounds", &desc.bounds)?;
    check_rect("clip", &desc.clip)?;
    if let Some(transform) = &desc.transform {
        ensure!(
            in_range(transform),
            InvalidArgument,
            "transform {transform:?} has a number past {MAX_COORDINATE:?}"
        );
    }
    let Sides { left, top, right, bottom } = desc.spill;
    let valid = are_lengths(&[left, top, right, bottom]);
    ensure!(valid, InvalidArgument, "its spill is {:?}; the range is 0 to {MAX_COORDINATE:?}", desc.spill);
    let radii = &desc.clip_radius;
    ensure!(
        are_lengths(radii),
        InvalidArgument,
        "its clip radii are {radii:?}; the range is 0 to {MAX_COORDINATE:?}"
    );

    if let Some(resolution) = desc.resolution {
        let valid = (MIN_RESOLUTION..=1.0).contains(&resolution);
        ensure!(
            valid,
            InvalidArgument,
            "its resolution is {resolution:?}; it runs from {MIN_RESOLUTION} to 1"
        );
    }

    check_format(format)?;
    if let Some(source) = &desc.source {
        check_picture("its source", source, images)?;
        let backdrop = desc.backdrop.iter().any(|instance| instance.is_enabled());
        ensure!(!backdrop, InvalidArgument, "a chain from an image has no layer for a backdrop");
    } else {
        // A camera chain's content is taken to fill its layer. Any other would get a black box around it.
        ensure!(
            format.color.has_alpha() || desc.bounds.is_none(),
            InvalidArgument,
            "its layer would be {:?}, which has too little alpha; give the frame or the chain a layer format",
            format.color
        );
    }
    if let Some(mask) = &desc.mask {
        check_input("its mask", mask, images)?;
    }

    let has_depth = |format: LayerFormat| format.depth.is_some_and(|depth| depth.has_depth());
    if let Some(test) = desc.parent.depth {
        ensure!(has_depth(parent), InvalidArgument, "it tests depth, and its parent has none");
        ensure!(
            (0.0..=1.0).contains(&test.depth),
            InvalidArgument,
            "its depth is {:?}; it runs from 0 to 1",
            test.depth
        );
    }
    let has_stencil = parent.depth.is_some_and(|depth| depth.has_stencil());
    ensure!(
        has_stencil || desc.parent.stencil.is_none(),
        InvalidArgument,
        "it tests stencil, and its parent has none"
    );

    check_effects(desc.effects, has_depth(format) && format.samples == 1 && desc.source.is_none(), images)?;
    check_effects(desc.backdrop, false, images)
}
