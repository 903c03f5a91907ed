//! Counts what the passes that run in the random graphs make use of.

use std::collections::BTreeMap;

use ppgraph::Access::*;
use ppgraph::plan::{ResourceDesc, Work};
use ppgraph::{Format, Layout, PlanView, Usage, ViewKind};

use super::generator::Job;

#[derive(Debug, Default)]
pub struct Coverage {
    usages: Usage,
    counts: BTreeMap<&'static str, u32>,
}

impl Coverage {
    pub fn note(&mut self, what: &'static str, is_there: bool) {
        *self.counts.entry(what).or_default() += u32::from(is_there);
    }

    pub fn add(&mut self, plan: &PlanView<'_>, jobs: &[Job]) {
        self.note("shared memory", plan.transient_bytes() < plan.unaliased_bytes);
        for resource in plan.resources.iter().filter(|resource| !resource.usage.is_empty()) {
            self.usages |= resource.usage;
            let has_more_usage = resource.options.vulkan_usage != 0;
            let ResourceDesc::Image(image) = resource.desc else {
                self.note("a buffer with an address", has_more_usage);
                continue;
            };
            self.note("an image with more usage", has_more_usage);
            self.note("a 3D image", resource.options.depth > 0);
            self.note("integers", image.format.is_integer());
            self.note("16-bit floats", image.format == Format::Rgba16Float);
            self.note("32-bit floats", image.format == Format::Rgba32Float);
            self.note("a packed format", image.format == Format::Rgb10A2Unorm);
            self.note("a compressed import", image.format == Format::Bc1RgbaUnorm);
        }
        for step in &plan.steps {
            self.note(
                "a layout of Vulkan 1.3",
                step.transitions().iter().any(|it| it.from.layout == Layout::ReadOnly),
            );
            if let Work::Render(pass) = &step.work {
                self.note("subpasses", pass.subpasses().len() > 1);
                self.note("layered attachments", pass.layers > 1 && !pass.multiview);
                self.note("multiview", pass.view_mask() > 1);
                self.note("no attachment", pass.attachments().is_empty());
                self.note("secondary command buffers", pass.subpasses().iter().any(|it| it.has_secondaries));
            }
            for job in jobs.iter().filter(|job| step.work.passes().any(|pass| pass == job.pass.id())) {
                self.note("a render area", job.area.is_some());
                for used in &job.uses {
                    self.note("a cube", used.kind == ViewKind::Cube);
                    self.note("an array of cubes", used.kind == ViewKind::CubeArray);
                    self.note(
                        "sampling in another format",
                        used.format.is_some() && matches!(used.access, Sampled(_)),
                    );
                    self.note(
                        "drawing in another format",
                        used.format.is_some() && matches!(used.access, Color(_)),
                    );
                    self.note("a resolve", matches!(used.access, Resolve(_)));
                    self.note("a depth resolve", matches!(used.access, DepthResolve(_)));
                    self.note("sampled depth", matches!(used.access, DepthSampled(_)));
                }
            }
        }
    }

    #[track_caller]
    pub fn assert_each_at_least(&self, times: u32) {
        assert_eq!(self.usages, Usage::all());
        assert!(self.counts.values().all(|&count| count >= times), "{:#?}", self.counts);
    }
}
