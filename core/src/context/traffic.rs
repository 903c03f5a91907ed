//! The bytes that a plan moves between memory and a tiler's tiles.

use super::options::Stats;
use crate::backend::Job;
use crate::draw::Item;
use crate::geometry::PixelRect;
use crate::graph::ResourceId;

impl Stats {
    /// Adds the job's to [`Stats::loaded_bytes`] and [`Stats::stored_bytes`].
    pub(super) fn add_traffic(&mut self, Job { plan, draws }: Job<'_>) {
        let pixels = |area: PixelRect| u64::from(area.width) * u64::from(area.height);
        self.loaded_bytes += plan.traffic.whole[0];
        self.stored_bytes += plan.traffic.whole[1];
        for &(pass, [loaded, stored]) in &plan.traffic.render_passes {
            let pixels = pixels(draws.passes[pass.index()].area);
            self.loaded_bytes += pixels * u64::from(loaded);
            self.stored_bytes += pixels * u64::from(stored);
        }
        let pixel_bytes =
            |resource: ResourceId| u64::from(plan.resources[resource.index()].desc.pixel_bytes());
        for &pass in &plan.traffic.transfers {
            for item in draws.items_of(pass) {
                if let Item::Copy(copy) = item {
                    self.loaded_bytes += pixels(copy.area) * pixel_bytes(copy.from);
                    self.stored_bytes += pixels(copy.area) * pixel_bytes(copy.to);
                }
            }
        }
    }
}
