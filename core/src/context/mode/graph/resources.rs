//! Adds the host's resources to a graph. A call that fails adds nothing.

use super::desc::{History, Resource};
use super::frame::GraphFrame;
use super::uses::about;
use crate::chain::Images;
use crate::context::engine::Engine;
use crate::context::images::Version;
use crate::context::target::Attachment;
use crate::draw::{self, Binding, Name};
use crate::error::{Result, ensure};
use crate::format::Format;
use crate::graph::{
    self, ImageDesc, Import, Layout, MAX_ITEMS, ResourceDesc, ResourceOptions, State, Usage, check_desc,
};

/// Fills an empty name where it lies, which spares copying it.
#[inline(always)]
pub(super) fn set_name(name: &mut Name, text: &str) {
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
        self.transient(name, ResourceDesc::Image(desc), ResourceOptions::default())
    }

    /// The same for one that is 3D, or needs more than its uses tell.
    #[inline]
    pub fn add_image_with(
        &mut self,
        name: &str,
        desc: ImageDesc,
        options: ResourceOptions,
    ) -> Result<Resource> {
        self.transient(name, ResourceDesc::Image(desc), options)
    }

    /// Declares a transient buffer of `size` bytes.
    pub fn add_buffer(&mut self, name: &str, size: u64) -> Result<Resource> {
        self.add_buffer_with(name, size, ResourceOptions::default())
    }

    /// The same for one that needs more than its uses tell, such as a device address.
    pub fn add_buffer_with(&mut self, name: &str, size: u64, options: ResourceOptions) -> Result<Resource> {
        self.transient(name, ResourceDesc::Buffer { size }, options)
    }

    #[inline(always)]
    fn transient(&mut self, name: &str, desc: ResourceDesc, options: ResourceOptions) -> Result<Resource> {
        self.check_resource(name, &desc, options)?;
        let output = &mut self.engine.output;
        let id = output.add_resource(desc, None, Binding::Transient, Name::new());
        output.graph.set_options(options);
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
        let options =
            ResourceOptions { depth: self.engine.store.backend.image_depth(image.key), ..Default::default() };
        self.check_resource(name, &ResourceDesc::Image(desc), options)?;
        let has_contents = attachment.before.layout != Layout::Undefined;
        let (before, after) =
            attachment.states(if has_contents { attachment.before } else { State::resting(usage) });
        let id = self.engine.output.import(image.key, desc, before, after, &draw::name(&[name]));
        self.engine.output.graph.set_options(options);
        Ok(self.register(id, usage))
    }

    /// Declares a pair of images that the context keeps under this name, and makes for `usage`.
    ///
    /// They swap after each recorded graph that writes `current`, which must then be submitted. They are let go
    /// once 256 graphs in a row have not declared them.
    pub fn add_history(&mut self, name: &str, desc: ImageDesc, usage: Usage) -> Result<History> {
        self.add_history_with(name, desc, usage, ResourceOptions::default())
    }

    /// The same for images that are 3D, or need flags. Like an import, a history gets none from its uses.
    pub fn add_history_with(
        &mut self,
        name: &str,
        desc: ImageDesc,
        usage: Usage,
        options: ResourceOptions,
    ) -> Result<History> {
        let shape = ResourceDesc::Image(desc);
        self.check_resource(name, &shape, options)?;
        let usable = Usage::COLOR | Usage::DEPTH | Usage::INPUT | Usage::SAMPLED | Usage::STORAGE;
        let usable = usable | Usage::TRANSFER_SOURCE | Usage::TRANSFER_DESTINATION;
        ensure!(
            !usage.is_empty() && usable.contains(usage),
            InvalidArgument,
            "history `{name}` cannot have {usage:?}"
        );
        let Engine { store, output, .. } = self.engine;
        let [current, previous] =
            store.named_history(name, desc, usage, options).map_err(about("history", name))?;
        let mut import = |version: &mut Version, suffix| {
            let import = Import { before: version.state, after: None, preserve: true };
            let name = draw::name(&[name, suffix]);
            let id = output.add_resource(shape, Some(import), Binding::Image(version.image.key), name);
            output.graph.set_options(options);
            *version.resource.insert(id)
        };
        let current = import(current, "");
        let previous = (previous.state.layout != Layout::Undefined).then(|| import(previous, " (previous)"));
        Ok(History {
            current: self.register(current, usage),
            previous: previous.map(|id| self.register(id, usage)),
        })
    }

    #[inline(always)]
    pub(super) fn check_resource(
        &self,
        name: &str,
        desc: &ResourceDesc,
        options: ResourceOptions,
    ) -> Result<()> {
        self.check_no_tree()?;
        let count = self.engine.output.graph.resources.len() + 1;
        ensure!(count <= MAX_ITEMS, Limit, "`{name}` is resource number {count}; the limit is {MAX_ITEMS}");
        check_desc(desc, options, || name.into())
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
}
