//! Where a frame lies in its target. Everything after this works in the target's own pixels. What must not
//! change with the rotation, or with the way up that an API counts its rows, asks here how the upright picture lies.
//!
//! A chain with a resolution has a [reduced](Screen::reduced) screen, and so do the chains inside it. For them "the
//! target's pixels" are that screen's, so only what passes between a chain and its parent has to know of resolutions.

use std::hash::{Hash, Hasher};

use super::desc::{Rotation, View};
use super::pace::Pace;
use crate::error::{Result, ensure};
use crate::format::{Format, LayerFormat};
use crate::geometry::Viewport;
use crate::layer::Layer;
use crate::space::{Affine, Area, Bounds, SNAP, Scaling, Texels, ceil, floor};

/// No viewport may reach further from the origin.
const MAX_VIEWPORT: f32 = 1e6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Screen {
    pub size: [u32; 2],
    pub format: LayerFormat,
    pub layer_format: LayerFormat,
    pub time: f64,
    pub pace: Pace,
    /// What layers' depth is cleared to.
    pub(super) far_depth: f32,
    /// Whether the host gave a render size, which may differ in each frame and must then change no graph.
    pub(super) is_dynamic: bool,
    /// The part of the target that the viewport covers.
    pub area: Area,
    /// The pixels that a host's own projection reaches; all, if it draws off screen.
    pub(super) reached: Area,
    /// From the frame's units to the target's pixels.
    pub(super) to_pixels: Affine,
    /// The target's pixel at the upright picture's top left corner.
    corner: [i32; 2],
    /// The viewport's size in the frame's units.
    pub(super) units: [f64; 2],
    pub(super) viewport: Viewport,
    /// What it was reduced by, and the map from the real target's pixels to its own.
    pub(super) resolution: f32,
    pub(super) from_target: Affine,
}

impl Screen {
    pub fn new(size: [u32; 2], format: LayerFormat, view: &View, bottom_up: bool) -> Result<Self> {
        let (target, size) = (size, view.render_size.unwrap_or(size));
        let fits = view.render_size.is_none() || (0..2).all(|axis| (1..=target[axis]).contains(&size[axis]));
        ensure!(
            fits,
            InvalidArgument,
            "the render size {size:?} is empty, or not within the target's {target:?}"
        );
        let whole = Viewport { x: 0.0, y: 0.0, width: size[0] as f32, height: size[1] as f32 };
        let viewport = view.viewport.unwrap_or(whole);
        let Viewport { x, y, width, height } = viewport;
        let valid = [x, y, width, height].iter().all(|value| value.abs() <= MAX_VIEWPORT) && width >= 0.0;
        ensure!(
            valid,
            InvalidArgument,
            "{viewport:?} has a negative width, or a number past {MAX_VIEWPORT:?}"
        );
        let valid = view.scale.iter().all(|scale| (1e-6..=1e6).contains(scale));
        ensure!(valid, InvalidArgument, "the content scale is {:?}; its range is 1e-6 to 1e6", view.scale);
        ensure!(view.time.is_finite(), InvalidArgument, "the time is {}", view.time);

        let [x, y, width, height] = [x, y.min(y + height), width, height.abs()].map(f64::from);
        let (turn, upright) = match view.rotation {
            Rotation::None => (Affine::IDENTITY, [width, height]),
            Rotation::Cw90 => {
                (Affine { x: [0.0, 1.0], y: [-1.0, 0.0], origin: [width, 0.0] }, [height, width])
            }
            Rotation::Cw180 => (Affine::scale_offset([-1.0; 2], [width, height]), [width, height]),
            Rotation::Cw270 => {
                (Affine { x: [0.0, -1.0], y: [1.0, 0.0], origin: [0.0, height] }, [height, width])
            }
        };
        let place = match bottom_up {
            true => Affine::scale_offset([1.0, -1.0], [x, y + height]),
            false => Affine::scale_offset([1.0; 2], [x, y]),
        };
        let scale = view.scale.map(f64::from);
        let (covered, to_pixels) = (
            Bounds { min: [x, y], max: [x + width, y + height] },
            Affine::scale(scale).then(&turn).then(&place),
        );
        Ok(Self {
            size,
            format,
            layer_format: view.layer_format.unwrap_or(format),
            time: view.time,
            pace: Pace::default(),
            far_depth: if view.reversed_depth { 0.0 } else { 1.0 },
            is_dynamic: view.render_size.is_some(),
            area: covered.round_out().intersect(Area::of_size(size)),
            reached: if view.draws_off_screen { Area::EVERYWHERE } else { covered.round(&to_pixels) },
            to_pixels,
            corner: to_pixels.origin.map(|at| at.round() as i32),
            units: [upright[0] / scale[0], upright[1] / scale[1]],
            viewport,
            resolution: 1.0,
            from_target: Affine::IDENTITY,
        })
    }

    /// The same frame with `resolution` times as many pixels along each axis, or just so many more that its viewport is
    /// whole pixels: OpenGL has no other viewports, and a camera chain's edge must be drawn. This screen is not reduced.
    #[cold]
    pub(super) fn reduced(&self, resolution: f32) -> Self {
        let Viewport { x, y, width, height } = self.viewport;
        let (start, size) = ([x, y.min(y + height)].map(f64::from), [width, height.abs()].map(f64::from));
        let factor = f64::from(resolution);
        let first = start.map(|at| floor(at * factor));
        let covered = Area::of_size(size.map(|side| ceil(side * factor).max(1) as u32)).shift(first);
        let sides = covered.sides().map(f64::from);
        let scale = [0, 1].map(|axis| if size[axis] > 0.0 { sides[axis] / size[axis] } else { factor });
        let offset = [0, 1].map(|axis| f64::from(first[axis]) - start[axis] * scale[axis]);
        let from_target = Affine::scale_offset(scale, offset);
        let to_pixels = self.to_pixels.then(&from_target);
        Self {
            area: from_target.area(self.area).intersect(covered),
            reached: if self.reached == Area::EVERYWHERE { self.reached } else { covered },
            to_pixels,
            corner: to_pixels.origin.map(|at| at.round() as i32),
            viewport: viewport_over(covered, height < 0.0),
            resolution,
            from_target,
            ..*self
        }
    }

    /// From its pixels to those of another screen of the same frame.
    pub(super) fn to(&self, other: &Self) -> Affine {
        self.from_target.inverse().then(&other.from_target)
    }

    /// The real target's pixels that are nearest to some of its own.
    pub fn in_target(&self, pixels: Area) -> Area {
        self.from_target.inverse().bounds(pixels.into()).round(&self.to_pixels)
    }

    /// Adds all of it to a hash, but for the time and for what layers inherit.
    pub(super) fn hash_into(&self, hasher: &mut impl Hasher) {
        let Self {
            size,
            format: _,
            layer_format: _,
            time: _,
            pace: _,
            far_depth,
            is_dynamic: _,
            area: _,
            reached,
            to_pixels,
            corner: _,
            units: _,
            viewport,
            resolution: _,
            from_target: _,
        } = self;
        // The others follow from these.
        let Viewport { x, y, width, height } = *viewport;
        (size, reached.min, [x, y, width, height, *far_depth].map(f32::to_bits)).hash(hasher);
        [to_pixels.x, to_pixels.y].as_flattened().iter().for_each(|entry| hasher.write_u64(entry.to_bits()));
    }

    /// If `allowed`, layers that would inherit the format of a target without alpha get one with it.
    pub fn with_alpha_layers(mut self, allowed: bool) -> Self {
        let color = self.layer_format.color;
        if allowed && self.layer_format == self.format && !color.has_alpha() {
            self.layer_format.color = if color.is_float() { Format::Rgba16Float } else { Format::Rgba8Unorm };
        }
        self
    }

    /// The target's pixel at which texel 0 starts, in a grid whose texels are `2^shrink` pixels wide. Coarse grids
    /// start at the upright picture's corner, so that no rotation or flip changes which pixels share a texel.
    pub(super) fn grid_origin(&self, shrink: [u8; 2]) -> [i32; 2] {
        [0, 1].map(|axis| self.corner[axis] & ((1 << shrink[axis]) - 1))
    }

    /// How often the viewport's pixels can be halved and still be whole texels of such a grid. It is 0 for a size that may
    /// change in every frame, since templates follow it.
    pub(super) fn exact_halvings(&self) -> u8 {
        const MOST: u32 = 8;
        let sides =
            [self.area.min, self.area.max].map(|at| (at[0] - self.corner[0]) | (at[1] - self.corner[1]));
        if self.is_dynamic { 0 } else { (sides[0] | sides[1]).trailing_zeros().min(MOST) as u8 }
    }

    /// From the texels of such a grid to the target's pixels.
    pub(super) fn grid_to_pixels(&self, shrink: [u8; 2]) -> Scaling {
        Scaling {
            scale: shrink.map(|shrink| f64::from(1i32 << shrink)),
            offset: self.grid_origin(shrink).map(f64::from),
        }
    }

    /// The texels of the grid `to` that some of the finer grid `from` touch.
    pub(super) fn coarsen(&self, texels: Area<Texels>, from: [u8; 2], to: [u8; 2]) -> Area<Texels> {
        if from == to {
            return texels;
        }
        let origin = self.grid_origin(to);
        let back = [0, 1].map(|axis| -(origin[axis] >> from[axis]));
        texels.shift(back).keep_endless(texels).shrink([0, 1].map(|axis| to[axis] - from[axis]))
    }

    /// The texels of a grid that some pixels touch.
    #[inline]
    pub(super) fn texels(&self, pixels: Area, shrink: [u8; 2]) -> Area<Texels> {
        if shrink == [0; 2] { pixels.to_texels() } else { self.coarsen(pixels.to_texels(), [0; 2], shrink) }
    }

    /// From the upright picture's pixels to the target's: a quarter turn or a flip, with no shift.
    pub(super) fn upright(&self) -> Affine {
        Affine::scale(self.to_pixels.lengths().map(f64::recip)).then(&self.to_pixels.linear())
    }

    /// The corner of a pixel that is nearest to a point. A tie goes to the upright picture's right and bottom.
    pub(super) fn nearest_corner(&self, point: [f64; 2]) -> [f64; 2] {
        let forward = self.upright().vector([1.0; 2]).map(f64::signum);
        [0, 1].map(|axis| forward[axis] * (forward[axis] * point[axis] + 0.5 + SNAP).floor())
    }

    /// The layer that is the target itself.
    pub fn root_layer(&self) -> Layer {
        Layer::whole(self.viewport, self.area.into(), self.size, self.format)
    }
}

/// The viewport that covers some pixels, of which there is at least one.
pub(super) fn viewport_over(pixels: Area, is_flipped: bool) -> Viewport {
    let [width, height] = pixels.sides().map(|side| side as i32 as f32);
    let (y, height) = if is_flipped { (pixels.max[1], -height) } else { (pixels.min[1], height) };
    Viewport { x: pixels.min[0] as f32, y: y as f32, width, height }
}

impl Default for Screen {
    fn default() -> Self {
        Self::new([0; 2], LayerFormat::default(), &View::default(), false).expect("the default view is valid")
    }
}
