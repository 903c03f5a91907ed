//! Adds the host's resources and passes to a graph. A call that fails adds nothing.

use super::{GraphFrame, History, Pass, PassDesc, Resource, Use};
use crate::chain::{self, Images};
use crate::context::Attachment;
use crate::draw::{Binding, Clear, Item};
use crate::error::{Error, Result, ensure, error};
use crate::format::{Format, LayerFormat};
use crate::geometry::Viewport;
use crate::graph::{
    self, Access, ImageDesc, Import, Layout, MAX_ITEMS, PassKind, ResourceDesc, Usage, check_desc,
};
use crate::layer::Layer;
use crate::space::Area;

/// Puts what an error is about before its message.
pub(super) fn about<'a>(what: &'a str, name: &'a str) -> impl Fn(Error) -> Error + 'a {
    move |error| Error::new(error.kind(), format!("{what} `{name}`: {error}"))
}

impl GraphFrame<'_> {
    /// An image whose sides are `scale` times the target's, rounded up.
    pub fn relative(&self, scale: f32, format: Format) -> ImageDesc {
        // A scale such as 0.1 is a little more than a tenth as an `f32`, which must not cost a row.
        let scaled = |side: u32| (f64::from(side) * f64::from(scale) * (1.0 - 1e-7)).ceil() as u32;
        let [width, height] = self.context.graph.size.map(scaled);
        ImageDesc::new(width, height, format)
    }

    /// The shape of one of the graph's images.
    pub fn image_desc(&self, image: Resource) -> Result<ImageDesc> {
        Ok(self.context.store.describe(image.into())?.0)
    }

    /// Declares a transient image. It starts with no contents, and shares memory with what is not alive with it.
    pub fn add_image(&mut self, name: &str, desc: ImageDesc) -> Result<Resource> {
        self.transient(name, ResourceDesc::Image(desc))
    }

    /// Declares a transient buffer of `size` bytes.
    pub fn add_buffer(&mut self, name: &str, size: u64) -> Result<Resource> {
        self.transient(name, ResourceDesc::Buffer { size })
    }

    fn transient(&mut self, name: &str, desc: ResourceDesc) -> Result<Resource> {
        self.check_resource(name, &desc)?;
        let id = self.context.output.add_resource(desc, None, Binding::Transient, chain::name(&[name]));
        Ok(self.register(id, Usage::all()))
    }

    /// Brings in an image of the host's. Passes that write it are never culled, unless `after` is `Undefined`.
    pub fn import_image(&mut self, name: &str, attachment: Attachment) -> Result<Resource> {
        let Attachment { image, before, after } = attachment;
        let known = image.in_graph().is_some() || self.context.output.imported(image.key).is_some();
        ensure!(!known, Graph, "image `{name}` is already in the graph");
        let (desc, usage) = self.context.store.describe(image).map_err(about("image", name))?;
        self.check_resource(name, &ResourceDesc::Image(desc))?;
        let id = self.context.output.import(image.key, desc, before, after, name);
        Ok(self.register(id, usage))
    }

    /// Declares a pair of images that the context keeps under this name, and makes for `usage`.
    ///
    /// They swap after each recorded graph that writes `current`, which must then be submitted. They are let go
    /// once 256 graphs in a row have not declared them.
    pub fn add_history(&mut self, name: &str, desc: ImageDesc, usage: Usage) -> Result<History> {
        let shape = ResourceDesc::Image(desc);
        self.check_resource(name, &shape)?;
        let usable = Usage::COLOR | Usage::DEPTH | Usage::INPUT | Usage::SAMPLED | Usage::STORAGE;
        let usable = usable | Usage::TRANSFER_SOURCE | Usage::TRANSFER_DESTINATION;
        ensure!(
            !usage.is_empty() && usable.contains(usage),
            InvalidArgument,
            "history `{name}` cannot have {usage:?}"
        );
        let context = &mut *self.context;
        let halves = context.graph.histories.get(name, desc, usage, &mut *context.store.backend);
        let [current, previous] = halves.map_err(about("history", name))?;
        let mut import = |half: &mut super::history::Half, suffix| {
            let import = Import { before: half.state, after: None, preserve: true };
            let name = chain::name(&[name, suffix]);
            *half.resource.insert(context.output.add_resource(
                shape,
                Some(import),
                Binding::Image(half.key),
                name,
            ))
        };
        let current = import(current, "");
        let previous = (previous.state.layout != Layout::Undefined).then(|| import(previous, " (previous)"));
        Ok(History {
            current: self.register(current, usage),
            previous: previous.map(|id| self.register(id, usage)),
        })
    }

    pub(super) fn check_resource(&self, name: &str, desc: &ResourceDesc) -> Result<()> {
        self.check_no_tree()?;
        let count = self.context.output.graph.resources.len() + 1;
        ensure!(count <= MAX_ITEMS, Limit, "`{name}` is resource number {count}; the limit is {MAX_ITEMS}");
        check_desc(desc, || name.into())
    }

    /// Gives the host a handle to a resource that allows `usage`.
    pub(super) fn register(&mut self, id: graph::ResourceId, usage: Usage) -> Resource {
        let declared = &mut self.context.store.declared;
        declared.resources.resize(id.index(), None);
        declared.resources.push(Some((self.context.output.graph.resources[id.index()].desc, usage)));
        Resource { id, graph: declared.graph }
    }

    /// Checks a use's handle, and that its resource was made for it. The compiler checks the rest.
    pub(super) fn resolve(&self, number: usize, used: &Use) -> Result<graph::Use> {
        let Use { resource: Resource { id, graph }, access, range, .. } = *used;
        let (desc, usage) = self.context.store.declared.get(graph, id).ok_or_else(|| {
            error!(
                InvalidHandle,
                "its use {number}, as {access:?}, has a stale handle: the resource is of another graph"
            )
        })?;
        let name = &self.context.output.draws.resources[id.index()].1;
        ensure!(
            usage.contains(access.usage()),
            Graph,
            "resource `{name}` has {usage:?}, so it cannot be used as {access:?}"
        );
        Ok(graph::Use { resource: id, range: range.unwrap_or(desc.whole()), access })
    }

    /// Adds a pass.
    ///
    /// A graphics pass that takes input attachments becomes a subpass of the render pass that wrote them, unless
    /// that is a tree's, or something between the two needs a barrier.
    pub fn add_pass(&mut self, desc: &PassDesc<'_>) -> Result<Pass> {
        self.declare_pass(desc).map_err(about("pass", desc.name))
    }

    fn declare_pass(&mut self, desc: &PassDesc<'_>) -> Result<Pass> {
        self.check_no_tree()?;
        let count = self.context.output.graph.passes.len() + 1;
        ensure!(count <= MAX_ITEMS, Limit, "it is pass number {count}; the limit is {MAX_ITEMS}");
        ensure!(desc.kind != PassKind::External, InvalidArgument, "only a hosted frame has an external pass");
        let (depth, stencil) = desc.clear_depth;
        ensure!(
            (0.0..=1.0).contains(&depth),
            InvalidArgument,
            "it clears depth to {depth}; that runs from 0 to 1"
        );
        self.resolve_all(desc.uses)?;

        let context = &mut *self.context;
        let (output, uses) = (&mut context.output, &context.graph.uses);
        let layer = layer_of(&output.graph, uses);
        let clear = Clear { color: desc.clear_colors.first().copied().unwrap_or_default(), depth, stencil };
        let size = layer.image_size;
        let id = output.add_pass(desc.kind, chain::name(&[desc.name]), Area::of_size(size), size, clear);
        let pass = &mut output.graph.passes[id.index()];
        (pass.keep, pass.merges) = (desc.keep, true);
        uses.iter().for_each(|used| output.graph.add_use(used.resource, used.range, used.access));
        let colors = uses.iter().filter(|used| matches!(used.access, Access::Color(_))).count();
        let color = |number| (id, desc.clear_colors.get(number).copied().unwrap_or_default());
        output.draws.more_clears.extend((1..colors).map(color));
        output.draws.layers.push(layer);
        output.add_item(Item::Host { tag: desc.tag, layer: output.draws.layers.len() as u32 - 1 });
        Ok(Pass { id, graph: context.store.declared.graph })
    }

    /// Leaves the uses in the context's scratch list.
    pub(super) fn resolve_all(&mut self, uses: &[Use]) -> Result<()> {
        self.context.graph.uses.clear();
        for (number, used) in uses.iter().enumerate() {
            let used = self.resolve(number, used)?;
            self.context.graph.uses.push(used);
        }
        Ok(())
    }
}

/// All of a pass's attachments; empty if it has none.
fn layer_of(graph: &graph::Graph, uses: &[graph::Use]) -> Layer {
    let (mut size, mut color, mut format) = ([0; 2], None, LayerFormat::default());
    for used in uses.iter().filter(|used| used.access.load().is_some()) {
        let ResourceDesc::Image(image) = graph.resources[used.resource.index()].desc else { continue };
        size = graph.size_of(used);
        match used.access {
            Access::Color(_) => {
                (format.color, format.samples) = (*color.get_or_insert(image.format), image.samples)
            }
            Access::Depth(_) | Access::DepthRead => {
                (format.depth, format.samples) = (Some(image.format), image.samples)
            }
            _ => {}
        }
    }
    let viewport = Viewport { x: 0.0, y: 0.0, width: size[0] as f32, height: size[1] as f32 };
    Layer::whole(viewport, Area::of_size(size).into(), size, format)
}
