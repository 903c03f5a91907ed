//! Where a layer ends, when that is not where its image does: at the screen's edge, or at turned sides.

use super::lower::{Lowering, Shape};
use super::node::{NodeId, Radius, Read, Shade};
use super::tools::Tool;
use super::tree::Chain;
use super::{ChainId, Screen, Tree};
use crate::draw::Filter;
use crate::effect::resolved::ReadDistance;
use crate::error::Result;
use crate::geometry::Sides;
use crate::shader::Boundary;
use crate::space::{Affine, Area, Bounds, SNAP, ceil};

/// How far from the nearest pixel on screen extend.frag reads.
const EXTEND_READS: f32 = 17.0;
/// How far from a slanted edge, in pixels, a rasteriser may give a pixel to the other side, or cover only some of its
/// samples.
const RASTER_MARGIN: f64 = 0.125;
const SAMPLES_MARGIN: f64 = 0.75;

impl Chain {
    /// The pixels of its layer that the host is sure to reach.
    pub(super) fn reached(&self, screen: &Screen) -> Area {
        if self.own_image { screen.reached.intersect(Area::of_size(screen.size)) } else { screen.reached }
    }

    /// Whether the host may have content for it that does not get into its layer.
    pub(super) fn is_cut_off(&self, screen: &Screen) -> bool {
        let reached = self.reached(screen);
        let crosses = !reached.contains(self.scissor) && !reached.intersect(self.scissor).is_empty();
        crosses && !self.camera && self.source.is_none()
    }

    fn edge_margin(&self) -> f64 {
        match self.source {
            Some(_) => 0.0,
            None if self.format.samples > 1 => SAMPLES_MARGIN,
            None => RASTER_MARGIN,
        }
    }
}

impl Tree {
    /// Whether any of a chain's effects reads more than its own pixel.
    pub(super) fn reads_neighbours(&self, id: ChainId) -> bool {
        self.chain(id).effects.clone().any(|index| self.read_distance(index) != Some(ReadDistance::default()))
    }
}

/// A local rectangle on the target, as shaders take it: the unit normals of its sides, and the least and the greatest
/// product of its points with each. Those are distances in pixels, which stay exact however far the other side is.
fn sides_in_pixels(bounds: Bounds, to_pixels: &Affine) -> [f32; 8] {
    let Affine { x, y, origin } = to_pixels.inverse();
    let lengths = [0, 1].map(|axis| x[axis].hypot(y[axis]));
    let [first, second] = [0, 1].map(|axis| [x[axis], y[axis]].map(|part| part / lengths[axis]));
    let [least, greatest] = [bounds.min, bounds.max]
        .map(|corner| [0, 1].map(|axis| (corner[axis] - origin[axis]) / lengths[axis]));
    std::array::from_fn(|index| [first, second, least, greatest].as_flattened()[index] as f32)
}

/// The centres of the first and the last pixel.
fn centres(area: Area) -> [f32; 4] {
    let Bounds { min, max } = area.into();
    [min[0] + 0.5, min[1] + 0.5, max[0] - 0.5, max[1] - 0.5].map(|centre| centre as f32)
}

impl Lowering<'_> {
    /// Continues a layer that is cut off, so that effects do not take the cut for its end.
    pub(super) fn extend(&mut self, capture: NodeId) -> Result<NodeId> {
        let chain = self.tree.chain(self.id);
        let reached = chain.reached(&self.tree.screen);
        let mut values = [0.0; 17];
        values[..4].copy_from_slice(&centres(reached));
        values[4..8].copy_from_slice(&centres(chain.scissor));
        values[8..16].copy_from_slice(&sides_in_pixels(chain.bounds, &self.to_pixels));
        values[16] = f32::from(chain.children.is_empty() || reached.contains(chain.children));
        self.pixel_tool(Tool::Extend, &values, capture, Radius::TowardScreen(EXTEND_READS), self.shape)
    }

    /// Repeats the region of a turned chain beyond its sides, as the chain's edge says, for an effect with this reach
    /// that reads so far. Reads could only do that at the upright box around the region.
    pub(super) fn fold(
        &mut self,
        input: NodeId,
        reach: Sides,
        distance: Option<ReadDistance>,
    ) -> Result<NodeId> {
        let (extent, radius) = match distance {
            Some(distance) => {
                let pixels = self.tree.chain(self.id).read_pixels(reach, distance);
                // What is that far beyond a side is the mirror image of what is as far within it.
                (
                    self.shape.extent.grow(pixels.map(ceil)),
                    Radius::Within(pixels.map(|pixels| 2.0 * pixels as f32 + 4.0)),
                )
            }
            None => {
                let reach = self.tree.chain(self.id).read_pixels(reach, ReadDistance::default()).map(ceil);
                let half = self.shape.extent.size().map(|side| (side / 2) as i32);
                (self.shape.extent.grow(reach).grow(half), Radius::Unknown)
            }
        };
        let mut values = [0.0; 10];
        values[..8].copy_from_slice(&sides_in_pixels(self.local_region, &self.to_pixels));
        values[8] = self.tree.chain(self.id).edge_margin() as f32;
        values[9] = f32::from(self.boundary == Boundary::Mirror);
        self.pixel_tool(Tool::Fold, &values, input, radius, Shape { extent, ..self.shape })
    }

    /// A tool that reads whole pixels of `input`, by their place on the target.
    fn pixel_tool(
        &mut self,
        tool: Tool,
        values: &[f32],
        input: NodeId,
        radius: Radius,
        shape: Shape,
    ) -> Result<NodeId> {
        let shade = Shade { uv_in_pixels: true, ..Shade::new(self.tool_use(tool, values)?, 0) };
        let boundary = if tool == Tool::Extend { Boundary::Cut } else { Boundary::Clamp };
        // An image at a lower resolution has no pixels of the target's, and must be filtered.
        let filter = if self.tree.node(input).shrink == [0; 2] { Filter::Nearest } else { Filter::Linear };
        Ok(self.shade(shade, &[Read { radius, filter, ..Read::of(input, boundary) }], shape))
    }

    /// Takes back what an effect of a turned chain painted into the corners of its region's pixels. If its input was
    /// `folded`, its result has no edge of its own to spare.
    pub(super) fn cut_to_local_region(&mut self, input: NodeId, folded: bool) -> Result<NodeId> {
        let chain = self.tree.chain(self.id);
        let sizes = [self.local_region, chain.bounds].map(Bounds::size);
        let has_grown =
            (0..2).any(|axis| (sizes[0][axis] - sizes[1][axis]) * self.to_pixels.lengths()[axis] > SNAP);
        // The margin, in pixels, keeps what filtering, multisampling and a coarse rasteriser put just outside.
        let margin = match (folded, has_grown) {
            (true, _) => 0.0,
            (false, true) => 1.0,
            (false, false) => chain.edge_margin(),
        };
        let to_local = self.to_pixels.inverse();
        let [x, y] = [0, 1].map(|axis| (margin * to_local.x[axis].hypot(to_local.y[axis])) as f32);
        self.clip(input, self.local_region.grow(Sides { left: x, top: y, right: x, bottom: y }))
    }
}
