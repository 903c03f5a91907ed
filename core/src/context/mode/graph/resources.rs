//! Adds the host's resources to a graph. A call that fails adds nothing.

use super::desc::{History, Resource};
use super::frame::GraphFrame;
use super::opening::KnownResource;
use super::uses::about;
use crate::chain::{Images, Outside};
use crate::context::engine::Engine;
use crate::context::images::Version;
use crate::context::mode::lists::put;
use crate::context::target::Attachment;
use crate::draw::{self, Binding, Name};
use crate::error::{Result, ensure};
use crate::format::Format;
use crate::graph::{
    self, ImageDesc, Import, Layout, MAX_ITEMS, ResourceDesc, ResourceId, ResourceOptions, State, Usage,
    check_desc,
};

/// A resource to be added, but for its name.
pub(super) struct NewResource {
    pub desc: ResourceDesc,
    pub options: ResourceOptions,
    /// What passes may do with it.
    pub usage: Usage,
    pub import: Option<(Import, Binding)>,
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
        let repeated = self.repeat_resource_if(|id, known, draws| {
            known.desc == desc
                && options == ResourceOptions::default()
                && *draws.resources[id.index()].1 == *name
        });
        repeated.map_or_else(|| self.new_transient(name, desc, options), Ok)
    }

    fn new_transient(
        &mut self,
        name: &str,
        desc: ResourceDesc,
        options: ResourceOptions,
    ) -> Result<Resource> {
        self.check_resource(name, &desc, options)?;
        Ok(self.add_resource(
            NewResource { desc, options, usage: Usage::all(), import: None },
            draw::name(&[name]),
        ))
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
        let id = self.next_resource();
        let import = self.engine.output.carry(&Outside { key: image.key, desc, before, after }, id);
        let import = Some((import, Binding::Image(image.key)));
        let new = NewResource { desc: ResourceDesc::Image(desc), options, usage, import };
        Ok(self.add_resource(new, draw::name(&[name])))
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
        let first = self.next_resource();
        let [current, previous] =
            self.engine.store.named_history(name, desc, usage, options).map_err(about("history", name))?;
        let import = |version: &mut Version, id| {
            version.resource = Some(id);
            let import = Import { before: version.state, after: None, preserve: true };
            NewResource {
                desc: shape,
                options,
                usage,
                import: Some((import, Binding::Image(version.image.key))),
            }
        };
        let current = import(current, first);
        let previous =
            (previous.state.layout != Layout::Undefined).then(|| import(previous, ResourceId(first.0 + 1)));
        Ok(History {
            current: self.add_resource(current, draw::name(&[name])),
            previous: previous.map(|new| self.add_resource(new, draw::name(&[name, " (previous)"]))),
        })
    }

    #[inline]
    fn next_resource(&self) -> ResourceId {
        ResourceId(self.state.opening.next(&self.engine.output).resource as u32)
    }

    #[inline(always)]
    pub(super) fn check_resource(
        &self,
        name: &str,
        desc: &ResourceDesc,
        options: ResourceOptions,
    ) -> Result<()> {
        self.check_no_tree()?;
        let count = self.next_resource().index() + 1;
        ensure!(count <= MAX_ITEMS, Limit, "`{name}` is resource number {count}; the limit is {MAX_ITEMS}");
        check_desc(desc, options, || name.into())
    }

    /// Writes a resource that has been checked at the next place, and gives the host its handle.
    pub(super) fn add_resource(&mut self, new: NewResource, name: Name) -> Resource {
        let (id, NewResource { desc, options, usage, import }) = (self.next_resource(), new);
        let Engine { output, store, .. } = self.engine;
        let (import, binding) =
            import.map_or((None, Binding::Transient), |(it, binding)| (Some(it), binding));
        let (resource, has_options) =
            (graph::Resource { desc, import }, options != ResourceOptions::default());
        let is_equal = !has_options && output.graph.resources.get(id.index()) == Some(&resource);
        let is_repeatable = !has_options && import.is_none();
        self.state.opening.add_resource(KnownResource { desc, usage, is_repeatable }, is_equal);
        put(&mut output.graph.resources, id.index(), resource);
        put(&mut output.draws.resources, id.index(), (binding, name));
        output.graph.set_options(id, options);

        // Those between are the library's own.
        store.declared.resources.resize(id.index(), None);
        store.declared.resources.push(Some((desc, usage)));
        Resource { id, graph: store.declared.graph }
    }
}
