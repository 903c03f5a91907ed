//! The work of each step: render passes with their attachments, loads, stores and subpass dependencies.

use bumpalo::Bump;

use super::cells::Cells;
use super::group::{Demand, Groups};
use super::tables::{WRITES, sort_by};
use crate::graph::{
    Access, Accesses, Attachment, AttachmentRef, Few, Graph, Load, PassFlags, PassId, PassKind, Plan,
    RenderPass, ResourceDesc, Scope, Stages, Step, Subpass, SubpassDependency, Traffic, Work,
};

/// Gives the plan its steps, as yet without transitions, with their passes and their traffic.
pub fn steps(
    graph: &Graph,
    cells: &Cells<'_>,
    (groups, order): (&Groups<'_>, &[u32]),
    plan: &mut Plan,
    scratch: &Bump,
) {
    // A step is large, so each is filled in where it lies. Most are render passes.
    plan.steps.resize_with(order.len(), || Step {
        transitions: Few::new(),
        work: Work::Render(RenderPass::empty()),
        queue: Default::default(),
        releases: Vec::new(),
    });
    let mut demand = Demand::new(graph, cells, scratch);
    plan.passes.reserve_exact(graph.passes.len());
    // Backwards, since what is stored depends on what comes after.
    for (step, &group) in plan.steps.iter_mut().zip(order).rev() {
        let passes = groups.passes.get(group);
        let first = passes.first().map(|&first| (PassId(first), &graph.passes[first as usize]));
        match (first.map(|(id, pass)| (id, pass.kind)), &mut step.work) {
            (Some((_, PassKind::Graphics)), Work::Render(render_pass)) => {
                fill_render_pass(graph, cells, passes, &demand, render_pass);
                plan.traffic.add(graph, render_pass);
            }
            (Some((id, PassKind::External)), work) => *work = Work::External(id),
            (Some((id, kind)), work) => {
                *work = Work::Commands(id);
                plan.traffic.transfers.extend((kind == PassKind::Transfer).then_some(id));
            }
            (None, work) => *work = Work::Junction,
        }
        step.queue = first.map_or(step.queue, |(_, pass)| pass.queue());
        for pass in passes.iter().rev().map(|&pass| PassId(pass)) {
            demand.step_back(cells.of_pass(pass));
            plan.passes.push(pass);
        }
    }
    plan.passes.reverse();
}

impl Traffic {
    /// Adds what a render pass loads and stores.
    #[inline(always)]
    fn add(&mut self, graph: &Graph, render_pass: &RenderPass) {
        let (mut loaded, mut stored) = (0, 0);
        for attachment in &render_pass.attachments {
            let bytes = graph.resources[attachment.resource.index()].desc.pixel_bytes() * render_pass.layers;
            loaded += if attachment.load == Load::Keep { bytes } else { 0 };
            stored += if attachment.store { bytes } else { 0 };
        }
        if render_pass.is_whole {
            let pixels = u64::from(render_pass.width) * u64::from(render_pass.height);
            self.whole[0] += pixels * u64::from(loaded);
            self.whole[1] += pixels * u64::from(stored);
        } else {
            self.render_passes.push((render_pass.subpasses[0].pass, [loaded, stored]));
        }
    }
}

/// `after` is what is wanted once it has ended.
#[inline(always)]
fn fill_render_pass(
    graph: &Graph,
    cells: &Cells<'_>,
    passes: &[u32],
    after: &Demand<'_>,
    out: &mut RenderPass,
) {
    let (first, RenderPass { width, height, layers, attachments, subpasses, .. }) = (passes[0], &mut *out);
    let mut attach = |index: u32| {
        let (used, layout) = (&graph.uses[index as usize], cells.states[index as usize].layout);
        let (resource, range) = (used.resource, used.range);
        if let Some((known, index)) =
            attachments.iter_mut().zip(0..).find(|(it, _)| (it.resource, it.range) == (resource, range))
        {
            known.last_layout = layout;
            return AttachmentRef { index, layout };
        }
        let ResourceDesc::Image(image) = graph.desc_of(used) else {
            unreachable!("only images are attached")
        };
        ([*width, *height], *layers) = (image.size_at(range.mip), graph.layers_of(used));
        let is_sampled = matches!(used.access, Access::DepthSampled(_));
        let store = is_sampled || cells.of_level(resource, range).any(|cell| after.wants(cell));
        let index = attachments.len() as u32;
        attachments.push(Attachment {
            resource,
            range,
            format: used.view.format.unwrap_or(image.format),
            samples: image.samples,
            load: used.access.load().expect("it is an attachment"),
            store,
            is_sampled,
            first_layout: layout,
            last_layout: layout,
        });
        AttachmentRef { index, layout }
    };
    if passes.len() > 1 {
        subpasses.resize_with(passes.len(), Subpass::empty);
    }
    let mut is_whole = false;
    for (&pass, subpass) in passes.iter().zip(subpasses.iter_mut()) {
        let declared = &graph.passes[pass as usize];
        (subpass.pass, subpass.has_secondaries) =
            (PassId(pass), declared.flags.contains(PassFlags::SECONDARIES));
        is_whole |= declared.merges && !declared.flags.contains(PassFlags::HAS_AREA);
        let (mut depth, mut has_others) = (None, false);
        for (index, used) in declared.uses.clone().zip(graph.uses_of(PassId(pass))) {
            match used.access {
                Access::Color(_) => subpass.colors.push(attach(index)),
                Access::Depth(_) | Access::DepthRead | Access::DepthSampled(_) => depth = Some(index),
                Access::Resolve(_) | Access::DepthResolve(_) | Access::Input => has_others = true,
                _ => {}
            }
        }
        subpass.depth = depth.map(&mut attach);
        if has_others {
            attach_resolves_and_inputs(graph, subpass, &mut attach);
        }
    }
    if let Some(size) = graph.bare_size(PassId(first)) {
        ([*width, *height], is_whole) = (size, false);
    }
    (out.multiview, out.is_whole) =
        (graph.passes[first as usize].flags.contains(PassFlags::MULTIVIEW), is_whole);
    if passes.len() > 1 {
        link_subpasses(graph, cells, out);
    }
}

/// `attach` takes the index of a use.
#[inline(never)]
fn attach_resolves_and_inputs(
    graph: &Graph,
    subpass: &mut Subpass,
    attach: &mut dyn FnMut(u32) -> AttachmentRef,
) {
    let indices = graph.passes[subpass.pass.index()].uses.clone();
    let uses = || indices.clone().map(|index| (index, graph.uses[index as usize].access));
    if uses().any(|(_, access)| matches!(access, Access::Resolve(_))) {
        let resolve = |number| Some(attach(uses().find(|&(_, access)| access == Access::Resolve(number))?.0));
        subpass.resolves.extend((0..subpass.colors.len() as u8).map(resolve));
    }
    subpass.depth_resolve = uses().find_map(|(index, access)| match access {
        Access::DepthResolve(mode) => Some((attach(index), mode)),
        _ => None,
    });
    subpass
        .inputs
        .extend(uses().filter(|&(_, access)| access == Access::Input).map(|(index, _)| attach(index)));
}

/// How a subpass uses an attachment; empty if it does not.
#[inline(always)]
pub fn attachment_scope(
    graph: &Graph,
    cells: &Cells<'_>,
    subpass: &Subpass,
    attachment: &Attachment,
) -> Scope {
    let indices = &graph.passes[subpass.pass.index()].uses;
    let indices = indices.start as usize..indices.end as usize;
    let uses = graph.uses[indices.clone()].iter().zip(&cells.states[indices]);
    let own = uses.filter(|(used, _)| used.resource == attachment.resource && used.range == attachment.range);
    own.fold(Scope::default(), |scope, (used, state)| {
        let scope = scope | state.scope;
        // Vulkan reads the depth that it resolves as if that were colour.
        match subpass.depth_resolve.is_some() && used.access.tests_depth() {
            true => scope | Scope { stages: Stages::COLOR_OUTPUT, accesses: Accesses::COLOR_READ },
            false => scope,
        }
    })
}

/// Each use of an attachment follows the one before it, and the subpasses between preserve it.
fn link_subpasses(graph: &Graph, cells: &Cells<'_>, render_pass: &mut RenderPass) {
    let RenderPass { attachments, subpasses, dependencies, .. } = render_pass;
    for (index, attachment) in (0..).zip(&*attachments) {
        let mut previous: Option<(usize, Scope)> = None;
        for number in 0..subpasses.len() {
            let to = attachment_scope(graph, cells, &subpasses[number], attachment);
            if to.stages.is_empty() {
                continue;
            }
            let Some((earlier, from)) = previous.replace((number, to)) else { continue };
            subpasses[earlier + 1..number].iter_mut().for_each(|between| between.preserves.push(index));
            let (from_subpass, to_subpass) = (earlier as u32, number as u32);
            let from = Scope { accesses: from.accesses & WRITES, ..from };
            let same_pair = |known: &&mut SubpassDependency| {
                (known.from_subpass, known.to_subpass) == (from_subpass, to_subpass)
            };
            match dependencies.iter_mut().find(same_pair) {
                Some(known) => (known.from, known.to) = (known.from | from, known.to | to),
                None => dependencies.push(SubpassDependency { from_subpass, to_subpass, from, to }),
            }
        }
    }
    sort_by(dependencies, |dependency| {
        u64::from(dependency.to_subpass) << 32 | u64::from(dependency.from_subpass)
    });
}
