//! The work of each step: render passes with their attachments, loads, stores and subpass dependencies.

use smallvec::SmallVec;

use super::group::{Demand, Groups};
use super::tables::{Cells, WRITES, sort_by};
use crate::graph::{
    Access, Accesses, Attachment, AttachmentRef, Few, Graph, Load, PassFlags, PassId, PassKind, RenderPass,
    ResourceDesc, Scope, Stages, Step, Subpass, SubpassDependency, Traffic, Use, Work,
};

/// The steps, as yet without transitions.
pub fn steps(graph: &Graph, cells: &Cells, groups: &Groups, order: &[u32]) -> Vec<Step> {
    let mut demand = Demand::new(graph, cells);
    let mut steps = Vec::with_capacity(order.len());
    for &group in order.iter().rev() {
        let passes = groups.passes.get(group);
        let work = passes.first().map_or(Work::Junction, |&first| match graph.passes[first as usize].kind {
            PassKind::Graphics => Work::Render(render_pass(graph, passes, &demand)),
            PassKind::Compute | PassKind::Transfer => Work::Commands(PassId(first)),
            PassKind::External => Work::External(PassId(first)),
        });
        steps.push(Step {
            transitions: Few::new(),
            work,
            queue: groups.queue(graph, group),
            releases: Vec::new(),
        });
        passes.iter().rev().for_each(|&pass| demand.step_back(PassId(pass)));
    }
    steps.reverse();
    steps
}

/// What the steps load and store.
pub fn traffic(graph: &Graph, steps: &[Step]) -> Traffic {
    let mut traffic = Traffic::default();
    for step in steps {
        match &step.work {
            Work::Render(render_pass) => {
                let (mut loaded, mut stored) = (0, 0);
                for attachment in &render_pass.attachments {
                    let bytes =
                        graph.resources[attachment.resource.index()].desc.pixel_bytes() * render_pass.layers;
                    loaded += if attachment.load == Load::Keep { bytes } else { 0 };
                    stored += if attachment.store { bytes } else { 0 };
                }
                let pass = render_pass.subpasses[0].pass;
                let declared = &graph.passes[pass.index()];
                if declared.merges && !declared.flags.contains(PassFlags::HAS_AREA) {
                    let pixels = u64::from(render_pass.width) * u64::from(render_pass.height);
                    traffic.whole[0] += pixels * u64::from(loaded);
                    traffic.whole[1] += pixels * u64::from(stored);
                } else {
                    traffic.render_passes.push((pass, [loaded, stored]));
                }
            }
            Work::Commands(pass) if graph.passes[pass.index()].kind == PassKind::Transfer => {
                traffic.transfers.push(*pass)
            }
            Work::Commands(_) | Work::External(_) | Work::Junction => {}
        }
    }
    traffic
}

fn render_pass(graph: &Graph, passes: &[u32], after: &Demand<'_>) -> RenderPass {
    let mut attachments = Few::<Attachment>::new();
    let (mut size, mut layers) = (graph.bare_size(PassId(passes[0])).unwrap_or_default(), 1);
    let mut subpasses = SmallVec::new();
    for pass in passes.iter().map(|&pass| PassId(pass)) {
        let mut attach = |used: &Use| {
            let (Use { resource, range, access, view }, layout) = (*used, graph.state_of(used).layout);
            let known =
                attachments.iter().position(|known| known.resource == resource && known.range == range);
            let index = known.unwrap_or_else(|| {
                let ResourceDesc::Image(image) = graph.desc_of(used) else {
                    unreachable!("only images are attached")
                };
                (size, layers) = (image.size_at(range.mip), graph.layers_of(used));
                let is_sampled = matches!(access, Access::DepthSampled(_));
                attachments.push(Attachment {
                    resource,
                    range,
                    format: view.format.unwrap_or(image.format),
                    load: access.load().expect("it is an attachment"),
                    store: is_sampled || after.wants(resource, range),
                    is_sampled,
                    first_layout: layout,
                    last_layout: layout,
                });
                attachments.len() - 1
            });
            attachments[index].last_layout = layout;
            AttachmentRef { index: index as u32, layout }
        };
        let uses = graph.uses_of(pass);
        let (mut colors, mut depth, mut resolved, mut inputs) = (Few::new(), None, false, Vec::new());
        let mut depth_resolve = None;
        for used in uses {
            match used.access {
                Access::Color(_) => colors.push(attach(used)),
                Access::Depth(_) | Access::DepthRead | Access::DepthSampled(_) => depth = Some(used),
                Access::DepthResolve(mode) => depth_resolve = Some((used, mode)),
                Access::Resolve(_) => resolved = true,
                _ => {}
            }
        }
        let depth = depth.map(&mut attach);
        let mut resolves = Vec::new();
        if resolved {
            let resolve =
                |number| uses.iter().find(|used| used.access == Access::Resolve(number)).map(&mut attach);
            resolves.extend((0..colors.len() as u8).map(resolve));
        }
        let depth_resolve = depth_resolve.map(|(used, mode)| (attach(used), mode));
        for used in uses.iter().filter(|used| used.access == Access::Input) {
            inputs.push(attach(used));
        }
        let has_secondaries = graph.passes[pass.index()].flags.contains(PassFlags::SECONDARIES);
        subpasses.push(Subpass {
            pass,
            colors,
            resolves,
            depth,
            depth_resolve,
            has_secondaries,
            inputs,
            preserves: Vec::new(),
        });
    }
    let [width, height] = size;
    let multiview = graph.passes[passes[0] as usize].flags.contains(PassFlags::MULTIVIEW);
    let mut render_pass =
        RenderPass { width, height, layers, multiview, attachments, subpasses, dependencies: Vec::new() };
    if passes.len() > 1 {
        link_subpasses(graph, &mut render_pass);
    }
    render_pass
}

/// How a subpass uses an attachment; empty if it does not.
pub fn attachment_scope(graph: &Graph, subpass: &Subpass, attachment: &Attachment) -> Scope {
    let uses = graph.uses_of(subpass.pass).iter();
    let own = uses.filter(|used| used.resource == attachment.resource && used.range == attachment.range);
    own.fold(Scope::default(), |scope, used| {
        let scope = scope | graph.state_of(used).scope;
        // Vulkan reads the depth that it resolves as if that were colour.
        match subpass.depth_resolve.is_some() && used.access.tests_depth() {
            true => scope | Scope { stages: Stages::COLOR_OUTPUT, accesses: Accesses::COLOR_READ },
            false => scope,
        }
    })
}

/// Each use of an attachment follows the one before it, and the subpasses between preserve it.
fn link_subpasses(graph: &Graph, render_pass: &mut RenderPass) {
    let RenderPass { attachments, subpasses, dependencies, .. } = render_pass;
    for (index, attachment) in (0..).zip(&*attachments) {
        let mut previous: Option<(usize, Scope)> = None;
        for number in 0..subpasses.len() {
            let to = attachment_scope(graph, &subpasses[number], attachment);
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
