//! Adds the host's resources and passes to a graph. A call that fails adds nothing.

use super::desc::{History, Pass, PassDesc, Resource};
use super::frame::GraphFrame;
use super::uses::{about, resolve};
use crate::chain::Images;
use crate::context::engine::Engine;
use crate::context::images::Version;
use crate::context::target::Attachment;
use crate::draw::{self, Binding, Clear, Item, Name, PassDraws};
use crate::error::{Result, ensure};
use crate::format::{Format, LayerFormat};
use crate::geometry::{PixelRect, Viewport};
use crate::graph::{
    self, Access, ImageDesc, Import, Layout, MAX_ITEMS, PassId, PassKind, ResourceDesc, State, Usage,
    check_desc,
};
use crate::layer::Layer;

/// Fills an empty name where it lies, which spares copying it.
#[inline(always)]
fn set_name(name: &mut Name, text: &str) {
    if name.try_push_str(text).is_err() {
        *name = draw::name(&[text]);
    }
}

impl GraphFrame<'_> {
    /// An image whose sides are `scale` times the target's, rounded up.
    pub fn relative(&self, scale: f32, format: Format) -> ImageDesc {
        // A scale such as 0.1 is a little more than a tenth as an `f32`, which must not cost a row.
        let scaled = |side: u32| (f64::from(side) * f64::from(scale) * (1.0 - 1e-7)).ceil() as u32;
        let [width, height] = self.state.size.map(scaled);
        ImageDesc::new(width, height, format)
    }

    /// The shape of one of the graph's images.
    pub fn image_desc(&self, image: Resource) -> Result<ImageDesc> {
        Ok(self.engine.store.describe(image.into())?.0)
    }

    /// Declares a transient image. It starts with no contents, and shares memory with what is not alive with it.
    #[inline]
    pub fn add_image(&mut self, name: &str, desc: ImageDesc) -> Result<Resource> {
        self.transient(name, ResourceDesc::Image(desc))
    }

    /// Declares a transient buffer of `size` bytes.
    pub fn add_buffer(&mut self, name: &str, size: u64) -> Result<Resource> {
        self.transient(name, ResourceDesc::Buffer { size })
    }

    #[inline(always)]
    fn transient(&mut self, name: &str, desc: ResourceDesc) -> Result<Resource> {
        self.check_resource(name, &desc)?;
        let output = &mut self.engine.output;
        let id = output.add_resource(desc, None, Binding::Transient, Name::new());
        set_name(&mut output.draws.resources.last_mut().expect("it was just added").1, name);
        Ok(self.register(id, Usage::all()))
    }

    /// Brings in an image of the host's. Passes that write it are never culled, unless `after` is
    /// [`State::UNDEFINED`].
    pub fn import_image(&mut self, name: &str, attachment: Attachment) -> Result<Resource> {
        let image = attachment.image;
        let known = image.in_graph().is_some() || self.engine.output.imported(image.key).is_some();
        ensure!(!known, Graph, "image `{name}` is already in the graph");
        let (desc, usage) = self.engine.store.describe(image).map_err(about("image", name))?;
        self.check_resource(name, &ResourceDesc::Image(desc))?;
        let has_contents = attachment.before.layout != Layout::Undefined;
        let (before, after) =
            attachment.states(if has_contents { attachment.before } else { State::resting(usage) });
        let id = self.engine.output.import(image.key, desc, before, after, &draw::name(&[name]));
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
        let Engine { store, output, .. } = self.engine;
        let [current, previous] = store.named_history(name, desc, usage).map_err(about("history", name))?;
        let mut import = |version: &mut Version, suffix| {
            let import = Import { before: version.state, after: None, preserve: true };
            let name = draw::name(&[name, suffix]);
            *version.resource.insert(output.add_resource(
                shape,
                Some(import),
                Binding::Image(version.image.key),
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

    #[inline(always)]
    pub(super) fn check_resource(&self, name: &str, desc: &ResourceDesc) -> Result<()> {
        self.check_no_tree()?;
        let count = self.engine.output.graph.resources.len() + 1;
        ensure!(count <= MAX_ITEMS, Limit, "`{name}` is resource number {count}; the limit is {MAX_ITEMS}");
        check_desc(desc, || name.into())
    }

    /// Gives the host a handle to a resource that allows `usage`.
    #[inline(always)]
    pub(super) fn register(&mut self, id: graph::ResourceId, usage: Usage) -> Resource {
        let declared = &mut self.engine.store.declared;
        if declared.resources.len() < id.index() {
            declared.resources.resize(id.index(), None);
        }
        declared.resources.push(Some((self.engine.output.graph.resources[id.index()].desc, usage)));
        Resource { id, graph: declared.graph }
    }

    /// Adds a pass.
    ///
    /// A graphics pass that takes input attachments becomes a subpass of the render pass that wrote them, unless
    /// that is a tree's or has eight subpasses, the pass clears one of its attachments, or something between the two
    /// needs a barrier.
    #[inline]
    pub fn add_pass(&mut self, desc: &PassDesc<'_>) -> Result<Pass> {
        self.declare_pass(desc).map_err(|error| about("pass", desc.name)(error))
    }

    #[inline]
    fn declare_pass(&mut self, desc: &PassDesc<'_>) -> Result<Pass> {
        self.check_no_tree()?;
        let count = self.engine.output.graph.passes.len() + 1;
        ensure!(count <= MAX_ITEMS, Limit, "it is pass number {count}; the limit is {MAX_ITEMS}");
        ensure!(desc.kind != PassKind::External, InvalidArgument, "only a hosted frame has an external pass");
        let (depth, stencil) = desc.clear_depth;
        ensure!(
            (0.0..=1.0).contains(&depth),
            InvalidArgument,
            "it clears depth to {depth}; that runs from 0 to 1"
        );

        let Engine { output, store, .. } = self.engine;
        let first = output.graph.uses.len();
        let mut attached = Attached::default();
        for (number, used) in desc.uses.iter().enumerate() {
            let (used, shape) = resolve(&store.declared, &output.draws, number, used)
                .inspect_err(|_| output.graph.uses.truncate(first))?;
            attached.add(&used, shape);
            output.graph.uses.push(used);
        }

        let (graph, draws) = (&mut output.graph, &mut output.draws);
        let id = PassId(graph.passes.len() as u32);
        let uses = first as u32..graph.uses.len() as u32;
        let tag = self.state.handles.callers.add_pass(desc.tag, uses.clone());
        graph.passes.push(graph::Pass { kind: desc.kind, keep: desc.keep, merges: true, uses });
        let color = |number| desc.clear_colors.get(number).copied().unwrap_or_default();
        if attached.colors > 1 {
            draws.more_clears.extend((1..attached.colors).map(|number| (id, color(number))));
        }
        let (size, item) = (attached.size, draws.items.len() as u32);
        let area = PixelRect::new(0, 0, size[0], size[1]);
        let clear = Clear { color: color(0), depth, stencil };
        draws.passes.push(PassDraws { name: Name::new(), area, size, clear, items: item..item + 1 });
        set_name(&mut draws.passes.last_mut().expect("it was just added").name, desc.name);
        let viewport = Viewport { x: 0.0, y: 0.0, width: size[0] as f32, height: size[1] as f32 };
        draws.items.push(Item::Host { tag, layer: draws.layers.len() as u32 });
        draws.layers.push(Layer::whole(viewport, area, size, attached.format));
        Ok(Pass { id, graph: store.declared.graph })
    }
}

/// What a pass's attachments make of its layer; it is empty if there are none.
#[derive(Default)]
struct Attached {
    size: [u32; 2],
    format: LayerFormat,
    colors: usize,
}

impl Attached {
    fn add(&mut self, used: &graph::Use, desc: &ResourceDesc) {
        let ResourceDesc::Image(image) = desc else { return };
        match used.access {
            Access::Color(_) => {
                if self.colors == 0 {
                    self.format.color = image.format;
                }
                (self.colors, self.format.samples) = (self.colors + 1, image.samples);
            }
            Access::Depth(_) | Access::DepthRead => {
                (self.format.depth, self.format.samples) = (Some(image.format), image.samples)
            }
            Access::Resolve(_) | Access::Input => {}
            _ => return,
        }
        self.size = image.size_at(used.range.mip);
    }
}
