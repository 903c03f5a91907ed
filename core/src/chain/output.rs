//! The graph and the draws of a frame, kept in step with each other.

use foldhash::HashMap;
use slotmap::SecondaryMap;

use crate::draw::{
    Binding, Clear, Copy, Draws, ImageKey, Item, Name, PassDraws, Pipeline, ReadBack, Run, Subject, name,
};
use crate::format::LayerFormat;
use crate::graph::{
    Access, Graph, ImageDesc, Import, Layout, Load, PassId, PassKind, Plan, ResourceDesc, ResourceId, State,
    Subresources, Use,
};
use crate::space::{Area, Page};

/// So many are found sooner by looking than by hashing.
const FEW_PIPELINES: usize = 8;

/// The attachments of a page, of a layer, or of the target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Surface {
    /// None if the pass is the host's own.
    pub color: Option<ResourceId>,
    pub depth: Option<ResourceId>,
    pub resolve: Option<ResourceId>,
    pub size: [u32; 2],
    pub format: LayerFormat,
}

impl Surface {
    /// A surface with no image yet.
    pub fn bare(size: [u32; 2], format: LayerFormat) -> Self {
        Self { color: None, depth: None, resolve: None, size, format }
    }

    /// The colour, depth and resolve images that a surface is made of.
    pub fn images([width, height]: [u32; 2], format: LayerFormat) -> [Option<ImageDesc>; 3] {
        let color = ImageDesc::new(width, height, format.color);
        let samples = format.samples;
        let depth = format.depth.map(|format| ImageDesc { format, samples, ..color });
        [Some(ImageDesc { samples, ..color }), depth, (samples > 1).then_some(color)]
    }

    /// Its colour, with one sample.
    pub(super) fn readable(&self) -> ResourceId {
        self.resolve.or(self.color).expect("a pass that the host keeps is never read")
    }
}

/// What a pass finds in its attachments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Start {
    pub color: Load,
    pub depth: Load,
    pub clear: Clear,
}

impl Start {
    const NOTHING: Clear = Clear { color: [0.0; 4], depth: 1.0, stencil: 0 };
    pub const CLEARED: Self = Self { color: Load::Clear, depth: Load::Clear, clear: Self::NOTHING };
    pub const RESUMED: Self = Self { color: Load::Keep, depth: Load::Keep, clear: Self::NOTHING };

    /// How the layers that the host draws into start.
    pub(super) fn of_layers(far_depth: f32) -> Self {
        Self { clear: Clear { depth: far_depth, ..Self::NOTHING }, ..Self::CLEARED }
    }
}

/// An image that outlives a graph, with the states that the frame finds it in and is to leave it in. An `after` that is
/// `Undefined` says that nobody wants its contents after the frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outside {
    pub key: ImageKey,
    pub desc: ImageDesc,
    pub before: State,
    pub after: State,
}

/// Such an image, from one of the frame's graphs to the next.
#[derive(Clone, Copy, Debug)]
struct Carried {
    desc: ImageDesc,
    /// As the graphs so far have left it.
    state: State,
    after: Option<State>,
    /// Its place in the present graph, if it has one.
    resource: Option<ResourceId>,
}

impl Carried {
    /// Gives an image a place in the present graph, which in a frame that is `piecewise` is not the last. `known` is what
    /// the frame has of it so far.
    #[inline(always)]
    fn enter(known: &mut Option<Self>, image: &Outside, resource: ResourceId, piecewise: bool) -> Import {
        let own = known.get_or_insert_with(|| {
            let after = (image.after.layout != Layout::Undefined).then_some(image.after);
            Self { desc: image.desc, state: image.before, after, resource: None }
        });
        own.resource = Some(resource);
        let (after, preserve) = if piecewise { (None, true) } else { (own.after, own.after.is_some()) };
        Import { before: own.state, after, preserve }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Output {
    pub graph: Graph,
    pub draws: Draws,
    /// Those two are still as the host's latest graph has left them.
    pub is_hosts_graph: bool,
    /// The frame is several graphs, so imports stay as each leaves them until [`Output::return_imports`].
    piecewise: bool,
    /// An inline frame forgets the same few images for every chain, and they keep their places.
    carried: SecondaryMap<ImageKey, Option<Carried>>,
    /// By resource, as far as chains have read them: one more than the last pass that declared a read of it.
    last_reader: Vec<u32>,
    /// What the host's draws read, in a tree of its own graph.
    host_reads: Vec<Use>,
    /// One more than the last pass that declared them.
    host_reader: usize,
    /// Those of [`Draws::pipelines`] past the first [`FEW_PIPELINES`].
    pipelines: HashMap<Pipeline, usize>,
}

impl Output {
    pub fn begin_frame(&mut self, piecewise: bool) {
        self.piecewise = piecewise;
        self.empty_graph();
        self.carried.clear();
        self.set_host_reads(&[]);
    }

    /// Empties the graph. `recorded` is its plan, unless it never ran.
    pub fn next_graph(&mut self, recorded: Option<&Plan>) {
        for (index, (binding, _)) in self.draws.resources.iter().enumerate() {
            if let Binding::Image(key) = binding
                && let Some(Some(carried)) = self.carried.get_mut(*key)
            {
                carried.resource = None;
                if let Some(plan) = recorded {
                    carried.state = plan.resources[index].exit;
                }
            }
        }
        self.empty_graph();
    }

    #[inline(always)]
    fn empty_graph(&mut self) {
        self.is_hosts_graph = false;
        self.graph.clear();
        self.draws.clear();
        self.last_reader.clear();
        self.pipelines.clear();
    }

    #[inline(always)]
    pub fn add_resource(
        &mut self,
        desc: ResourceDesc,
        import: Option<Import>,
        binding: Binding,
        name: Name,
    ) -> ResourceId {
        self.draws.resources.push((binding, name));
        self.graph.add_resource(desc, import)
    }

    /// Brings an image into the graph, once. Only the frame's first call for it gives its states.
    #[inline(never)]
    pub fn import(&mut self, image: &Outside, label: &Name) -> ResourceId {
        let next = ResourceId(self.graph.resources.len() as u32);
        let import = match self.carried.get_mut(image.key) {
            Some(Some(Carried { resource: Some(resource), .. })) => return *resource,
            Some(known) => Carried::enter(known, image, next, self.piecewise),
            None => self.carry(image, next),
        };
        self.add_resource(ResourceDesc::Image(image.desc), Some(import), Binding::Image(image.key), *label)
    }

    /// All of [`Output::import`] but adding the resource, which the caller does at that place.
    #[inline(never)]
    pub fn carry(&mut self, image: &Outside, resource: ResourceId) -> Import {
        let mut known = self.carried.get(image.key).copied().flatten();
        let import = Carried::enter(&mut known, image, resource, self.piecewise);
        self.carried.insert(image.key, known);
        import
    }

    /// The image's place in the present graph, if it has one.
    #[inline]
    pub fn imported(&self, key: ImageKey) -> Option<ResourceId> {
        self.carried.get(key)?.as_ref()?.resource
    }

    /// The image's next import starts afresh.
    pub fn forget(&mut self, key: ImageKey) {
        self.carried.get_mut(key).and_then(Option::take);
    }

    /// Makes the present graph, which is empty, leave all that the frame imported as its owner wants it.
    pub fn return_imports(&mut self) {
        let carried = self.carried.drain().filter_map(|(key, image)| Some((key, image?)));
        for (key, image) in carried.filter(|(_, image)| image.after.is_some()) {
            let import = Import { before: image.state, after: image.after, preserve: true };
            self.draws.resources.push((Binding::Image(key), name(&["image"])));
            self.graph.add_resource(ResourceDesc::Image(image.desc), Some(import));
        }
    }

    /// A surface of transient images.
    pub fn transient_surface(&mut self, size: [u32; 2], format: LayerFormat, name: Name) -> Surface {
        let mut add = |desc| self.add_resource(ResourceDesc::Image(desc), None, Binding::Transient, name);
        let [color, depth, resolve] = Surface::images(size, format).map(|desc| desc.map(&mut add));
        Surface { color, depth, resolve, size, format }
    }

    #[inline(always)]
    fn add_pass(
        &mut self,
        kind: PassKind,
        name: &Name,
        area: Area<Page>,
        size: [u32; 2],
        clear: Clear,
    ) -> PassId {
        let start = self.draws.items.len() as u32;
        self.draws.passes.push(PassDraws {
            name: *name,
            area: area.into(),
            size,
            clear,
            items: start..start,
        });
        self.graph.add_pass(kind, false)
    }

    /// Begins a pass that draws to a surface.
    pub fn begin_pass(&mut self, surface: &Surface, area: Area<Page>, start: &Start, name: &Name) {
        let Surface { color, depth, resolve, size, .. } = *surface;
        let kind = if color.is_some() { PassKind::Graphics } else { PassKind::External };
        self.add_pass(kind, name, area.intersect(Area::of_size(size)), size, start.clear);
        let uses = [
            (color, Access::Color(start.color)),
            (depth, Access::Depth(start.depth)),
            (resolve, Access::Resolve(0)),
        ];
        for (resource, access) in uses {
            if let Some(resource) = resource {
                self.graph.add_use(resource, Subresources::FIRST, access);
            }
        }
    }

    /// Begins a pass of copies into `area` of a surface.
    pub fn begin_copies(&mut self, to: &Surface, area: Area<Page>, name: &Name) {
        self.add_pass(PassKind::Transfer, name, area, to.size, Clear::default());
        self.graph.add_use(to.readable(), Subresources::FIRST, Access::TransferWrite);
    }

    /// Copies `area` of one surface to `offset` in the one that the pass is for, as far as both images go.
    pub fn add_copy(&mut self, from: &Surface, area: Area<Page>, to: &Surface, offset: [i32; 2]) {
        let back = [0, 1].map(|axis| area.min[axis] - offset[axis]);
        let area = area.intersect(Area::of_size(from.size)).intersect(Area::of_size(to.size).shift(back));
        let (from, to, offset) =
            (from.readable(), to.readable(), [0, 1].map(|axis| area.min[axis] - back[axis]));
        if !area.is_empty() {
            self.read(from, Access::TransferRead);
            self.add_item(Item::Copy(Copy { from, area: area.into(), to, offset }));
        }
    }

    /// Begins a pass that brings parts of a surface to the CPU. Nothing in the graph reads what it makes.
    pub(super) fn begin_read_backs(&mut self, from: &Surface, area: Area<Page>, name: &Name) {
        let pass = self.add_pass(PassKind::Transfer, name, area, from.size, Clear::default());
        self.graph.passes[pass.index()].keep = true;
        self.read(from.readable(), Access::TransferRead);
    }

    pub(super) fn add_read_back(&mut self, from: &Surface, area: Area<Page>, subject: Subject) {
        self.add_item(Item::ReadBack(self.draws.read_backs.len() as u32));
        self.draws.read_backs.push(ReadBack { from: from.readable(), area: area.into(), subject });
    }

    /// Declares a read by the last pass, unless it has done so.
    #[inline]
    pub(super) fn read(&mut self, resource: ResourceId, access: Access) {
        if self.last_reader.get(resource.index()) != Some(&(self.graph.passes.len() as u32)) {
            self.declare_read(resource, access);
        }
    }

    #[inline(always)]
    fn declare_read(&mut self, resource: ResourceId, access: Access) {
        while self.last_reader.len() <= resource.index() {
            self.last_reader.push(0);
        }
        self.last_reader[resource.index()] = self.graph.passes.len() as u32;
        // A sampler's view has every mip level.
        let whole = self.graph.resources[resource.index()].desc.whole();
        let range = if access == Access::TransferRead { Subresources::FIRST } else { whole };
        self.graph.add_use(resource, range, access);
    }

    /// Sorts the last pass's uses from this one on, so that the order of its draws does not change the graph.
    #[inline]
    pub(super) fn sort_uses(&mut self, first: usize) {
        self.graph.uses[first..].sort_unstable_by_key(|used| used.resource.index());
    }

    pub fn set_host_reads(&mut self, reads: &[Use]) {
        reads.clone_into(&mut self.host_reads);
        self.host_reader = 0;
    }

    /// The host draws in the last pass.
    pub(super) fn declare_host_reads(&mut self) {
        let pass = self.graph.passes.len();
        if std::mem::replace(&mut self.host_reader, pass) != pass {
            self.host_reads
                .iter()
                .for_each(|read| self.graph.add_use(read.resource, read.range, read.access));
        }
    }

    pub(super) fn pass(&mut self) -> &mut PassDraws {
        self.draws.passes.last_mut().expect("a pass was begun")
    }

    /// Adds an item to the last pass.
    pub fn add_item(&mut self, item: Item) {
        self.draws.items.push(item);
        self.pass().items.end += 1;
    }

    /// Adds quads whose uniforms and textures are the last in the draws. They join the last run if they are like it.
    #[inline(always)]
    pub(super) fn add_run(&mut self, run: Run) {
        let has_items = !self.pass().items.is_empty();
        let Draws { runs, items, textures, .. } = &mut self.draws;
        let index = runs.len() as u32;
        let (Some(Item::Quads(item)), Some(last), true) = (items.last_mut(), runs.last_mut(), has_items)
        else {
            runs.push(run);
            return self.add_item(Item::Quads(index..index + 1));
        };
        let state = |run: &Run| (run.pipeline, run.scissor, run.stencil, run.depth.to_bits());
        let (earlier, own) = textures.split_at(run.textures as usize);
        if state(last) == state(&run) && earlier[last.textures as usize..] == *own {
            last.quads += run.quads;
            textures.truncate(run.textures as usize);
        } else {
            item.end += 1;
            runs.push(run);
        }
    }

    /// Adds to the last run a quad whose uniforms are the last in the draws.
    #[inline(always)]
    pub(super) fn repeat_quad(&mut self) {
        self.draws.runs.last_mut().expect("a quad repeats an earlier one").quads += 1;
    }

    /// The pipeline's index in the draws.
    #[inline(always)]
    pub(super) fn add_pipeline(&mut self, pipeline: &Pipeline) -> u32 {
        let known = &mut self.draws.pipelines;
        let few = &known[..known.len().min(FEW_PIPELINES)];
        match few.iter().position(|known| known == pipeline) {
            Some(index) => index as u32,
            None if known.len() >= FEW_PIPELINES => self.add_hashed_pipeline(pipeline),
            None => {
                known.push(pipeline.clone());
                known.len() as u32 - 1
            }
        }
    }

    #[inline(never)]
    fn add_hashed_pipeline(&mut self, pipeline: &Pipeline) -> u32 {
        let known = &mut self.draws.pipelines;
        *self.pipelines.entry(pipeline.clone()).or_insert_with(|| {
            known.push(pipeline.clone());
            known.len() - 1
        }) as u32
    }
}
