//! Finds the mistakes in a graph's passes, so that the rest of the compiler can trust it.

use arrayvec::ArrayVec;
use bumpalo::Bump;

use super::cells::{Cells, Effect};
use super::shapes::check_desc;
use super::tables::{NONE, WRITES};
use crate::error::{Error, Result, ensure, error};
use crate::graph::{
    Access, Graph, ImageDesc, Names, PassFlags, PassId, PassKind, ResourceDesc, ResourceId, Stages,
    Subresources, Use, ViewDesc, ViewKind,
};

/// Passes in a graph, and resources.
pub(crate) const MAX_ITEMS: usize = 1 << 20;
/// Colour attachments of a pass, and input attachments.
const MAX_ATTACHMENTS: usize = 8;
/// Layers of a pass with multiview: a mask has a bit for each.
const MAX_VIEWS: u32 = 32;
/// Mip levels times layers, summed over the resources and over their uses.
const MAX_CELLS: usize = 1 << 22;

pub fn check<'a>(graph: &Graph, names: &dyn Names, scratch: &'a Bump) -> Result<Cells<'a>> {
    for (what, count) in [("passes", graph.passes.len()), ("resources", graph.resources.len())] {
        ensure!(count <= MAX_ITEMS, Limit, "the graph has {count} {what}, and the limit is {MAX_ITEMS}");
    }
    let area = |range: Subresources| usize::from(range.mips) * usize::from(range.layers);
    let used_cells = graph.uses.iter().map(|used| area(used.range) as u64).sum::<u64>();
    let mut total = used_cells;
    for (index, resource) in graph.resources.iter().enumerate() {
        let id = ResourceId(index as u32);
        check_desc(&resource.desc, graph.options_of(id), || names.resource(id).to_string())?;
        total += area(resource.desc.whole()) as u64;
    }
    let mut checker = Checker { graph, names, pass: PassId(0) };
    for pass in 0..graph.passes.len() as u32 {
        checker.pass = PassId(pass);
        checker.pass_alone()?;
    }
    ensure!(
        total <= MAX_CELLS as u64,
        Limit,
        "the graph declares and uses {total} mip levels and layers in all, and the limit is {MAX_CELLS}"
    );
    let cells = Cells::new(graph, used_cells as usize, scratch);
    checker.contents(&cells, scratch)?;
    Ok(cells)
}

struct Checker<'a> {
    graph: &'a Graph,
    names: &'a dyn Names,
    pass: PassId,
}

/// Fails with a message that starts with the pass and the resource, unless the condition holds.
macro_rules! require {
    ($checker:expr, $used:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            // The closure takes copies, so that nothing has to lie in memory for a message that is seldom made.
            return Err($checker.mistake($used.resource, move || format!($($message)+)));
        }
    };
}

impl Checker<'_> {
    #[cold]
    fn mistake(&self, resource: ResourceId, message: impl FnOnce() -> String) -> Error {
        let (pass, resource) = (self.names.pass(self.pass), self.names.resource(resource));
        error!(Graph, "pass `{pass}`, resource `{resource}`: {}", message())
    }

    fn pass_alone(&self) -> Result<()> {
        let kind = self.graph.passes[self.pass.index()].kind;
        for used in self.graph.uses_of(self.pass) {
            ensure!(
                used.resource.index() < self.graph.resources.len(),
                InvalidHandle,
                "pass `{}` uses a resource of another graph",
                self.names.pass(self.pass)
            );
            self.suits_pass(used, kind)?;
            self.suits_resource(used)?;
            if used.view != ViewDesc::default() {
                self.suits_view(used)?;
            }
        }
        match kind {
            PassKind::Graphics => self.attachments(),
            PassKind::External => self.external(),
            PassKind::Compute | PassKind::Transfer => Ok(()),
        }
    }

    fn suits_pass(&self, used: &Use, kind: PassKind) -> Result<()> {
        use Access::*;
        let draws = matches!(kind, PassKind::Graphics | PassKind::External);
        let suits = match used.access {
            access if kind == PassKind::External && access.writes() => false,
            Color(_) | Resolve(_) | Depth(_) | DepthRead | DepthResolve(_) | Input => {
                kind == PassKind::Graphics
            }
            DepthSampled(_) if kind != PassKind::Graphics => false,
            DepthSampled(stages)
            | Sampled(stages)
            | StorageRead(stages)
            | StorageWrite(stages)
            | StorageReadWrite(stages)
            | Uniform(stages) => {
                let shaders = if draws {
                    Stages::VERTEX_SHADER | Stages::FRAGMENT_SHADER
                } else {
                    Stages::COMPUTE_SHADER
                };
                kind != PassKind::Transfer
                    && Stages::all().contains(stages)
                    && stages.intersects(shaders | Stages::ALL_COMMANDS)
            }
            TransferRead | TransferWrite => kind == PassKind::Transfer,
            Vertex | Index => draws,
            Indirect => kind != PassKind::Transfer,
        };
        require!(self, used, suits, "a pass of kind {kind:?} cannot use it as {:?}", used.access);
        Ok(())
    }

    fn suits_resource(&self, used: &Use) -> Result<()> {
        use Access::*;
        let (desc, access) = (self.graph.desc_of(used), used.access);
        // Most uses are of these two kinds, and of a range that every image has.
        if let ResourceDesc::Image(image) = desc
            && used.range == Subresources::FIRST
            && (matches!(access, Sampled(_)) || matches!(access, Color(_)) && image.format.is_color())
        {
            return Ok(());
        }
        let (whole, Subresources { mip, mips, layer, layers }) = (desc.whole(), used.range);
        let within = |first: u32, count: u32, all: u32| count > 0 && first + count <= all;
        require!(
            self,
            used,
            within(mip.into(), mips.into(), whole.mips.into())
                && within(layer.into(), layers.into(), whole.layers.into()),
            "it has {} mip levels and {} layers, so {mips} from level {mip} and {layers} from layer {layer} are out of range",
            whole.mips,
            whole.layers
        );
        let ResourceDesc::Image(image) = desc else {
            let suits = !access.is_attachment() && !matches!(access, Sampled(_));
            require!(self, used, suits, "a buffer cannot be used as {access:?}");
            return Ok(());
        };
        let suits = match access {
            Color(_) | Resolve(_) => image.format.is_color(),
            Depth(_) | DepthRead | DepthResolve(_) | DepthSampled(_) => !image.format.is_color(),
            StorageRead(_) | StorageWrite(_) | StorageReadWrite(_) => {
                image.format.is_color() && image.samples == 1
            }
            Input | Sampled(_) | TransferRead | TransferWrite => true,
            Uniform(_) | Vertex | Index | Indirect => false,
        };
        let ImageDesc { format, samples, .. } = image;
        require!(
            self,
            used,
            suits,
            "an image of format {format:?} with {samples} samples cannot be used as {access:?}"
        );
        require!(
            self,
            used,
            !access.is_attachment() || mips == 1,
            "an attachment is one mip level, not {mips}"
        );
        Ok(())
    }

    #[cold]
    fn suits_view(&self, used: &Use) -> Result<()> {
        let ViewDesc { format, kind } = used.view;
        let ResourceDesc::Image(image) = self.graph.desc_of(used) else {
            require!(self, used, false, "a buffer has no views");
            return Ok(());
        };
        if let Some(format) = format {
            require!(
                self,
                used,
                image.format.can_be_seen_as(format),
                "it is {:?}, which cannot be seen as {format:?}",
                image.format
            );
        }
        let (layers, is_3d) = (used.range.layers, self.graph.options_of(used.resource).depth > 0);
        let has_faces = image.width == image.height && image.samples == 1;
        let fits = match kind {
            ViewKind::Usual => true,
            _ if is_3d => false,
            ViewKind::Array => true,
            ViewKind::Cube => has_faces && layers == 6,
            ViewKind::CubeArray => has_faces && layers % 6 == 0,
        };
        let (width, height) = (image.width, image.height);
        require!(
            self,
            used,
            fits,
            "{layers} layers of this {width}x{height} image cannot be seen as {kind:?}"
        );
        Ok(())
    }

    fn same_extent(&self, used: &Use, first: &Use) -> Result<()> {
        let Self { graph, names, .. } = *self;
        let ([width, height], [first_width, first_height]) = (graph.size_of(used), graph.size_of(first));
        require!(
            self,
            used,
            [width, height] == [first_width, first_height],
            "size mismatch: it is {width}x{height}, and attachment `{}` is {first_width}x{first_height}",
            names.resource(first.resource)
        );
        let (layers, first_layers) = (graph.layers_of(used), graph.layers_of(first));
        require!(
            self,
            used,
            layers == first_layers,
            "it has {layers} layers, and attachment `{}` has {first_layers}",
            names.resource(first.resource)
        );
        Ok(())
    }

    /// The attachments of a graphics pass must make a framebuffer.
    fn attachments(&self) -> Result<()> {
        let Self { graph, names, pass } = *self;
        let attachments = || {
            graph.uses_of(pass).iter().filter_map(|used| match graph.desc_of(used) {
                ResourceDesc::Image(image) if used.access.is_attachment() => Some((used, image)),
                _ => None,
            })
        };
        let mut colors = ArrayVec::<_, MAX_ATTACHMENTS>::new();
        let (mut first, mut drawn_to, mut depth, mut inputs) = (None, None, None, 0);
        let mut resolves = false;
        for (used, image) in attachments() {
            match first {
                Some(first) => self.same_extent(used, first)?,
                None => first = Some(used),
            }
            let fits = match used.access {
                Access::Resolve(_) | Access::DepthResolve(_) => {
                    resolves = true;
                    continue;
                }
                Access::Color(_) => colors.try_push((used, image, false)).is_ok(),
                Access::Input => {
                    inputs += 1;
                    inputs <= MAX_ATTACHMENTS
                }
                _ => {
                    require!(self, used, depth.is_none(), "the pass already has a depth attachment");
                    depth = Some((used, image, false));
                    true
                }
            };
            ensure!(
                fits,
                Limit,
                "pass `{}`, resource `{}`: it is colour or input attachment number {}, and the limit is {MAX_ATTACHMENTS} of each",
                names.pass(pass),
                names.resource(used.resource),
                MAX_ATTACHMENTS + 1
            );
            if used.access != Access::Input {
                let (other, samples) = *drawn_to.get_or_insert((used.resource, image.samples));
                require!(
                    self,
                    used,
                    image.samples == samples,
                    "sample count mismatch: it has {}, and attachment `{}` has {samples}",
                    image.samples,
                    names.resource(other)
                );
            }
        }
        let has_size = first.is_some() || graph.bare_size(pass).is_some();
        ensure!(has_size, Graph, "graphics pass `{}` has no attachment, and no area", names.pass(pass));
        if graph.passes[pass.index()].flags.contains(PassFlags::MULTIVIEW) {
            let views = first.map_or(1, |first| graph.layers_of(first));
            ensure!(
                views <= MAX_VIEWS,
                Limit,
                "pass `{}` has {views} views, and the limit is {MAX_VIEWS}",
                names.pass(pass)
            );
        }
        if !resolves {
            return Ok(());
        }
        for (used, image) in attachments() {
            let (color, source, resolved) = match used.access {
                Access::Resolve(number) => {
                    let number = usize::from(number);
                    require!(
                        self,
                        used,
                        number < colors.len(),
                        "there is no colour attachment {number} to resolve"
                    );
                    &mut colors[number]
                }
                Access::DepthResolve(_) => {
                    require!(self, used, depth.is_some(), "there is no depth attachment to resolve");
                    depth.as_mut().expect("it was just required")
                }
                _ => continue,
            };
            let [from, to] = [(*color, *source), (used, image)]
                .map(|(used, image)| used.view.format.unwrap_or(image.format));
            let (color, source) = (*color, *source);
            let name = || names.resource(color.resource);
            require!(self, used, !*resolved, "`{}` is already resolved to another image", name());
            require!(
                self,
                used,
                source.samples > 1 && image.samples == 1,
                "sample count mismatch: a resolve goes from several to one, but `{}` has {} and it has {}",
                name(),
                source.samples,
                image.samples
            );
            require!(
                self,
                used,
                from == to,
                "format mismatch: it is {to:?}, and `{}`, which is resolved to it, is {from:?}",
                name()
            );
            *resolved = true;
        }
        Ok(())
    }

    /// No barrier can follow the external pass, so what it reads must be able to stay as it is.
    fn external(&self) -> Result<()> {
        let Self { graph, names, pass } = *self;
        let is_last = pass.index() + 1 == graph.passes.len();
        ensure!(is_last, Graph, "external pass `{}` is not the last", names.pass(pass));
        let mut layouts = vec![None; graph.resources.len()];
        for used in graph.uses_of(pass) {
            let resource = &graph.resources[used.resource.index()];
            let Some(import) = resource.import else { continue };
            let state = graph.state_of(used);
            let after = import.after.filter(|after| resource.desc.is_defined_in(*after));
            let after = after.map_or(state, |after| resource.desc.fit(after));
            let layout = *layouts[used.resource.index()].get_or_insert(after.layout);
            require!(
                self,
                used,
                layout == state.layout && !after.scope.accesses.intersects(WRITES),
                "the host's own render pass reads it in layout {:?}, so it cannot be left as {after:?}",
                state.layout
            );
        }
        Ok(())
    }

    /// Follows each cell through the declared order.
    fn contents(&mut self, cells: &Cells<'_>, scratch: &Bump) -> Result<()> {
        let graph = self.graph;
        // Whether each has been written, and its latest use.
        let history = scratch.alloc_slice_fill_copy(cells.count, (false, NONE));
        for (index, resource) in graph.resources.iter().enumerate() {
            if resource.import.is_some_and(|import| resource.desc.is_defined_in(import.before)) {
                cells.each(ResourceId(index as u32), resource.desc.whole(), |cell, _| history[cell].0 = true);
            }
        }
        for ((pass, declared), uses) in (0..).map(PassId).zip(&graph.passes).zip(cells.by_pass()) {
            self.pass = pass;
            let mut unwritten = None;
            for touch in uses {
                let (written, latest) = &mut history[touch.cell as usize];
                let other = std::mem::replace(latest, touch.used);
                if declared.uses.contains(&other) {
                    self.share_cell(&graph.uses[touch.used as usize], &graph.uses[other as usize])?;
                }
                if touch.effect.contains(Effect::READS) && !*written {
                    unwritten.get_or_insert(touch);
                }
                *written |= touch.effect.contains(Effect::WRITES);
            }
            if let Some(touch) = unwritten {
                let (used, at) = (&graph.uses[touch.used as usize], touch.range());
                let part = match graph.desc_of(used).whole() == at {
                    true => "it".into(),
                    false => format!("mip level {} of layer {}", at.mip, at.layer),
                };
                require!(
                    self,
                    used,
                    false,
                    "it is read as {:?}, but nothing has written {part}",
                    used.access
                );
            }
        }
        Ok(())
    }

    /// The pass has two uses of one cell.
    #[cold]
    fn share_cell(&self, used: &Use, earlier: &Use) -> Result<()> {
        let (access, other) = (used.access, earlier.access);
        let loops = other.writes() != access.writes() || other.reads() != access.reads();
        let is_soft = [(other, access), (access, other)]
            .iter()
            .any(|pair| matches!(pair, (Access::DepthRead, Access::Sampled(_))));
        let hint = if is_soft { "; to do both, use it once, as DepthSampled" } else { "" };
        let fault = if loops { "feedback loop" } else { "conflict" };
        require!(
            self,
            used,
            go_together(self.graph, used, earlier),
            "{fault}: it is used as both {other:?} and {access:?}{hint}"
        );
        Ok(())
    }
}

/// Whether one pass may use a cell in both ways.
fn go_together(graph: &Graph, a: &Use, b: &Use) -> bool {
    if a.access.writes() || b.access.writes() {
        return a.access == b.access && !a.access.is_attachment();
    }
    // A render pass has an attachment once, with one range and one format.
    let is_one_attachment = (a.range, a.view.format) == (b.range, b.view.format);
    a.access.is_attachment() == b.access.is_attachment()
        && (is_one_attachment || !a.access.is_attachment())
        && graph.state_of(a).layout == graph.state_of(b).layout
}
