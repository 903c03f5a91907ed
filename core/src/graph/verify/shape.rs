//! What can be checked without running the plan: its form, its placements and its render passes' attachments.

use super::Subject;
use super::rules::{self, rule};
use crate::error::Result;
use crate::graph::{
    Access, AttachmentRef, Load, PassId, PassKind, RenderPass, ResourceDesc, ResourceId, ResourceOptions,
    Subpass, Usage, Use, ViewKind, Work,
};

impl Subject<'_> {
    pub fn check_shape(&self) -> Result<()> {
        let Self { graph, plan, .. } = *self;
        self.of_plan(plan.resources.len() == graph.resources.len(), "it has other resources than its graph")?;
        let mut runs = vec![false; graph.passes.len()];
        let mut spans = vec![None; graph.resources.len()];
        let mut latest_kept = None;
        for (index, step) in (0u32..).zip(&plan.steps) {
            for pass in step.work.passes() {
                self.of_plan(pass.index() < runs.len(), "it runs a pass that its graph lacks")?;
                let declared = &graph.passes[pass.index()];
                self.of_pass(pass, !std::mem::replace(&mut runs[pass.index()], true), "it runs twice")?;
                let is_kind = match step.work {
                    Work::Render(_) => declared.kind == PassKind::Graphics,
                    Work::Commands(_) => matches!(declared.kind, PassKind::Compute | PassKind::Transfer),
                    Work::Junction => false,
                    Work::External(_) => {
                        let is_last =
                            index as usize + 1 == plan.steps.len() && plan.exit_transitions.is_empty();
                        self.of_pass(pass, is_last, "it is external, and something follows it")?;
                        declared.kind == PassKind::External
                    }
                };
                self.of_pass(pass, is_kind, "it runs as another kind of pass")?;
                if declared.keep {
                    let in_order = latest_kept.replace(pass.0) < Some(pass.0);
                    self.of_pass(pass, in_order, "it has side effects, and runs out of order")?;
                }
                for used in graph.uses_of(pass) {
                    let planned = &plan.resources[used.resource.index()];
                    let allowed = planned.usage.contains(rule(used.access, &planned.desc).usage);
                    self.of_resource(used.resource, allowed, "it is not created for one of its uses")?;
                    let is_cube = matches!(used.view.kind, ViewKind::Cube | ViewKind::CubeArray);
                    let has = |flag: u32| planned.options.vulkan_flags & flag != 0;
                    let allowed = (used.view.format.is_none() || has(ResourceOptions::MUTABLE_FORMAT))
                        && (!is_cube || has(ResourceOptions::CUBE_COMPATIBLE));
                    self.of_resource(used.resource, allowed, "it is not created for one of its views")?;
                    spans[used.resource.index()].get_or_insert((index, index)).1 = index;
                }
            }
            if let Work::Render(render_pass) = &step.work {
                self.check_render_pass(render_pass)?;
            }
        }
        for (pass, declared) in (0..).map(PassId).zip(&graph.passes) {
            let needed = declared.keep || declared.kind == PassKind::External;
            self.of_pass(pass, runs[pass.index()] || !needed, "it has side effects, and is culled")?;
        }
        (0..).map(ResourceId).zip(spans).try_for_each(|(resource, span)| self.check_placement(resource, span))
    }

    fn check_placement(&self, resource: ResourceId, span: Option<(u32, u32)>) -> Result<()> {
        let (declared, planned) =
            (&self.graph.resources[resource.index()], &self.plan.resources[resource.index()]);
        let require = |holds, fault| self.of_resource(resource, holds, fault);
        let tile_only = planned.usage.contains(Usage::TILE_ONLY);
        require(planned.desc == declared.desc, "its shape is not the declared one")?;
        let (Some((first, last)), None) = (span, declared.import) else {
            return require(
                planned.placement.is_none() && !tile_only,
                "it is given memory that it cannot use",
            );
        };
        let Some((placement, heap)) = planned
            .placement
            .and_then(|placement| Some((placement, self.plan.heaps.get(placement.heap as usize)?)))
        else {
            return require(false, "it has no memory");
        };
        require((placement.first_step, placement.last_step) == (first, last), "its lifetime is misstated")?;
        require(
            placement.size > 0 && placement.offset + placement.size <= heap.size,
            "it does not fit its heap",
        )?;
        let aligned =
            placement.offset % placement.alignment == 0 && heap.alignment % placement.alignment == 0;
        require(aligned, "it is misaligned")?;
        let on_tile = (Usage::COLOR | Usage::DEPTH | Usage::INPUT | Usage::TILE_ONLY).contains(planned.usage);
        require(!tile_only || (on_tile && first == last), "it is for the tile only, and leaves the tile")?;
        require(tile_only || !heap.lazy, "it leaves the tile, and its memory is lazily allocated")
    }

    fn check_render_pass(&self, render_pass: &RenderPass) -> Result<()> {
        let RenderPass { width, height, layers, attachments, subpasses, dependencies, .. } = render_pass;
        self.of_plan(!subpasses.is_empty(), "a render pass has no subpass")?;
        let forward = dependencies
            .iter()
            .all(|d| d.from_subpass < d.to_subpass && (d.to_subpass as usize) < subpasses.len());
        self.of_pass(
            subpasses[0].pass,
            forward,
            "its render pass has a dependency that does not run forward",
        )?;
        let mut seen = vec![false; attachments.len()];
        for subpass in subpasses {
            self.check_subpass(render_pass, subpass, &seen)?;
            references(subpass).for_each(|reference| seen[reference.index as usize] = true);
        }
        for (index, attachment) in (0u32..).zip(attachments) {
            self.of_pass(
                subpasses[0].pass,
                seen[index as usize],
                "its render pass has an unused attachment",
            )?;
            let require = |holds, fault| self.of_resource(attachment.resource, holds, fault);
            let planned = &self.plan.resources[attachment.resource.index()];
            let at_level = |side: u32| (side >> attachment.range.mip).max(1);
            let fills = matches!(planned.desc, ResourceDesc::Image(image) if (at_level(image.width), at_level(image.height)) == (*width, *height));
            let own_layers = match planned.options.depth {
                0 => attachment.range.layers.into(),
                depth => at_level(depth),
            };
            require(fills && own_layers == *layers, "it is not the size of its render pass")?;
            require(
                !attachment.store || !planned.usage.contains(Usage::TILE_ONLY),
                "it is for the tile only, and is stored",
            )?;
            let twins = attachments
                .iter()
                .filter(|other| (other.resource, other.range) == (attachment.resource, attachment.range));
            require(twins.count() == 1, "it is attached twice")?;

            let layout_in =
                |subpass| references(subpass).find(|used| used.index == index).map(|used| used.layout);
            let layouts: Vec<_> = subpasses.iter().map(layout_in).collect();
            let first = layouts.iter().position(Option::is_some).unwrap_or(0);
            let last = layouts.iter().rposition(Option::is_some).unwrap_or(0);
            let ends = (Some(attachment.first_layout), Some(attachment.last_layout));
            require(
                (layouts[first], layouts[last]) == ends,
                "its first or last layout is not that of its subpass",
            )?;
            let kept =
                (first..last).all(|at| layouts[at].is_some() != subpasses[at].preserves.contains(&index));
            require(kept, "a subpass that it must outlive does not preserve it")?;
        }
        Ok(())
    }

    /// A subpass must attach just what its pass declares. `seen` tells which attachments earlier subpasses use.
    fn check_subpass(&self, render_pass: &RenderPass, subpass: &Subpass, seen: &[bool]) -> Result<()> {
        let (mut colors, mut inputs, mut count) = (subpass.colors.iter(), subpass.inputs.iter(), 0);
        for &Use { resource, range, access, view } in self.graph.uses_of(subpass.pass) {
            let reference = match access {
                Access::Color(_) => colors.next(),
                Access::Input => inputs.next(),
                Access::Depth(_) | Access::DepthRead | Access::DepthSampled(_) => subpass.depth.as_ref(),
                Access::DepthResolve(mode) => {
                    subpass.depth_resolve.as_ref().filter(|it| it.1 == mode).map(|it| &it.0)
                }
                Access::Resolve(number) => subpass.resolves.get(usize::from(number)).and_then(Option::as_ref),
                _ => continue,
            };
            count += 1;
            let layout = rules::rule(access, &self.graph.resources[resource.index()].desc).layout;
            let found = reference.filter(|reference| reference.layout == layout).and_then(|reference| {
                let attachment = render_pass.attachments.get(reference.index as usize)?;
                let ResourceDesc::Image(image) = self.graph.resources[resource.index()].desc else {
                    return None;
                };
                ((attachment.resource, attachment.range, attachment.format)
                    == (resource, range, view.format.unwrap_or(image.format)))
                    .then(|| (attachment.load, seen[reference.index as usize]))
            });
            self.of_resource(resource, found.is_some(), "it is not attached as it is declared")?;
            let clears = matches!(access, Access::Color(Load::Clear) | Access::Depth(Load::Clear));
            self.of_resource(
                resource,
                !clears || found == Some((Load::Clear, false)),
                "it is not cleared as it is declared",
            )?;
        }
        let resolves_fit = subpass.resolves.is_empty() || subpass.resolves.len() == subpass.colors.len();
        self.of_pass(
            subpass.pass,
            resolves_fit && references(subpass).count() == count,
            "it has attachments that it does not declare",
        )
    }
}

pub fn references(subpass: &Subpass) -> impl Iterator<Item = &AttachmentRef> {
    subpass
        .colors
        .iter()
        .chain(subpass.resolves.iter().flatten())
        .chain(&subpass.depth)
        .chain(subpass.depth_resolve.iter().map(|(reference, _)| reference))
        .chain(&subpass.inputs)
}
