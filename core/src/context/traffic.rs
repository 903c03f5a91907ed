//! The bytes that a plan moves between memory and a tiler's tiles.

use super::Stats;
use crate::backend::Job;
use crate::draw::Item;
use crate::geometry::PixelRect;
use crate::graph::{Load, ResourceDesc, ResourceId, Work};

impl Stats {
    /// Adds the job's to [`Stats::loaded_bytes`] and [`Stats::stored_bytes`].
    pub(super) fn add_traffic(&mut self, Job { plan, draws }: Job<'_>) {
        let bytes = |resource: ResourceId, area: PixelRect| match plan.resources[resource.index()].desc {
            ResourceDesc::Image(image) => {
                let pixel = image.format.texel_bytes() * u32::from(image.samples);
                u64::from(area.width) * u64::from(area.height) * u64::from(pixel)
            }
            ResourceDesc::Buffer { .. } => 0,
        };
        for step in &plan.steps {
            match &step.work {
                Work::Render(render_pass) => {
                    let area = draws.passes[render_pass.subpasses[0].pass.index()].area;
                    for attachment in &render_pass.attachments {
                        let bytes = bytes(attachment.resource, area);
                        self.loaded_bytes += if attachment.load == Load::Keep { bytes } else { 0 };
                        self.stored_bytes += if attachment.store { bytes } else { 0 };
                    }
                }
                Work::Commands(pass) => {
                    for item in draws.items_of(*pass) {
                        if let Item::Copy(copy) = item {
                            self.loaded_bytes += bytes(copy.from, copy.area);
                            self.stored_bytes += bytes(copy.to, copy.area);
                        }
                    }
                }
                Work::External(_) => {}
            }
        }
    }
}
