//! Random graphs of every kind of pass, resource and access.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;

use super::*;

/// One mip level of one layer.
type Cell = (ResourceId, u8, u16);

struct Generator {
    rng: Rng,
    sketch: Sketch,
    written: HashSet<Cell>,
    /// What the pass being made uses.
    taken: HashSet<Cell>,
    has_two_queues: bool,
}

fn cells(resource: ResourceId, range: Subresources) -> impl Iterator<Item = Cell> {
    (range.mip..range.mip + range.mips).flat_map(move |mip| {
        (range.layer..range.layer + range.layers).map(move |layer| (resource, mip, layer))
    })
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn state(&mut self) -> State {
        let both = Stages::FRAGMENT_SHADER | Stages::COMPUTE_SHADER;
        self.pick(&[
            State::UNDEFINED,
            State::COLOR,
            State::DEPTH,
            State::SAMPLED,
            State::TRANSFER_SOURCE,
            State::TRANSFER_DESTINATION,
            State::PRESENT,
            State::new(Layout::ShaderRead, both, Accesses::SHADER_READ),
            State::new(Layout::ShaderRead, Stages::ALL_COMMANDS, Accesses::MEMORY_READ),
            State::new(Layout::ShaderRead, Stages::empty(), Accesses::empty()),
            State::new(Layout::General, Stages::COMPUTE_SHADER, Accesses::SHADER_WRITE),
            State::new(Layout::ReadOnly, both, Accesses::SHADER_READ),
            State { layout: Layout::Attachment, ..State::COLOR },
            State { layout: Layout::DepthOnly, ..State::DEPTH },
            State::new(Layout::DepthOnlyRead, both, Accesses::SHADER_READ),
            State::new(Layout::General, Stages::HOST, Accesses::HOST_READ),
        ])
    }

    fn add_resource(&mut self) {
        let side = self.pick(&[64, 128, 128]);
        let format = self.pick(&[
            Format::Rgba8Unorm,
            Format::Rgba8Unorm,
            Format::Rgba16Float,
            Format::R32Uint,
            Format::Rgb10A2Unorm,
            Format::Depth24Stencil8,
            Format::Depth24Stencil8,
        ]);
        let image = ImageDesc::new(side, side, format);
        let desc = match self.rng.u32(..9) {
            0 | 1 => ResourceDesc::Buffer { size: self.rng.u64(1..100_000) },
            2 => ResourceDesc::Image(ImageDesc { samples: 4, ..image }),
            3 => ResourceDesc::Image(ImageDesc {
                mips: self.rng.u8(1..4),
                layers: self.pick(&[1, 2, 3, 6]),
                ..image
            }),
            _ => ResourceDesc::Image(image),
        };
        let import = (self.rng.u32(..4) == 0).then(|| Import {
            before: self.state(),
            after: self.rng.bool().then(|| self.state()),
            preserve: self.rng.u32(..4) > 0,
        });
        let is_compressed = import.is_some() && self.rng.u32(..8) == 0;
        let desc = if is_compressed {
            ResourceDesc::Image(ImageDesc { format: Format::Bc1RgbaUnorm, ..image })
        } else {
            desc
        };
        let id = self.sketch.add_resource(&format!("r{}", self.sketch.resources.len()), desc, import);
        if self.rng.u32(..8) == 0 {
            let may_be_3d = matches!(desc, ResourceDesc::Image(ImageDesc { samples: 1, layers: 1, .. }));
            let options =
                ResourceOptions { depth: 2 * u32::from(may_be_3d), vulkan_usage: 1, ..Default::default() };
            self.sketch.graph.set_options(id, options);
        }
        if import.is_some_and(|import| import.before.layout != Layout::Undefined) {
            self.written.extend(cells(id, desc.whole()));
        }
    }

    /// Adds a use of some resource that `fits`, at the size of the mip level in use and with the layers in use, if one is found.
    fn try_use(&mut self, access: Access, fits: impl Fn(Option<ImageDesc>) -> bool) -> Option<Use> {
        let reads = !access.writes()
            || matches!(access, KEEP | Access::Depth(Load::Keep) | Access::StorageReadWrite(_));
        for attempt in 0..12 {
            // What was used lately comes first, so that passes depend on each other and merge.
            let graph = &self.sketch.graph;
            let recent = graph.uses.iter().rev().nth(self.rng.usize(..8)).filter(|_| reads && attempt < 6);
            let resource =
                recent.map_or(ResourceId(self.rng.u32(..graph.resources.len() as u32)), |used| used.resource);
            let desc = graph.resources[resource.index()].desc;
            let whole = desc.whole();
            let (mip, layer) = (self.rng.u8(..whole.mips), self.rng.u16(..whole.layers));
            let mut range = Subresources { mip, mips: 1, layer, layers: 1 };
            if access.load().is_none() {
                (range.mips, range.layers) =
                    (self.rng.u8(1..=whole.mips - mip), self.rng.u16(1..=whole.layers - layer));
            }
            if self.rng.u32(..3) == 0 {
                (range.layer, range.layers) = (0, whole.layers);
            }
            let mut used = Use { resource, range, access, view: ViewDesc::default() };
            let level = match desc {
                ResourceDesc::Image(image) => {
                    if image.format == Format::Rgba8Unorm && self.rng.u32(..8) == 0 {
                        used.view.format = Some(Format::R32Uint);
                    }
                    if image.format.is_compressed()
                        && !matches!(
                            access,
                            Access::Sampled(_) | Access::TransferRead | Access::TransferWrite
                        )
                    {
                        continue;
                    }
                    if access.load().is_none() && whole.layers > 1 {
                        let kinds = [ViewKind::Usual, ViewKind::Array, ViewKind::Cube, ViewKind::CubeArray];
                        used.view.kind = kinds[self.rng.usize(if range.layers == 6 { 2..4 } else { 0..2 })];
                    }
                    let (format, layers) =
                        (used.view.format.unwrap_or(image.format), graph.layers_of(&used) as u16);
                    Some(ImageDesc { width: image.width >> mip, format, layers, ..image })
                }
                ResourceDesc::Buffer { .. } => None,
            };
            let usable = |cell| !self.taken.contains(&cell) && (!reads || self.written.contains(&cell));
            if fits(level) && cells(resource, range).all(usable) {
                self.taken.extend(cells(resource, range));
                self.sketch.graph.add_use(resource, range, access);
                *self.sketch.graph.uses.last_mut().unwrap() = used;
                return Some(used);
            }
        }
        None
    }

    /// The image that a use attaches, with a twin of one sample to resolve it to.
    fn add_resolve(&mut self, of: Use, access: Access) {
        let ResourceDesc::Image(image) = self.sketch.graph.resources[of.resource.index()].desc else {
            return;
        };
        let format = of.view.format.unwrap_or(image.format);
        let fits = |other: Option<ImageDesc>| {
            other.is_some_and(|i| (i.width, i.samples, i.format, i.layers) == (image.width, 1, format, 1))
        };
        if image.samples > 1 && self.try_use(access, fits).is_none() && self.rng.bool() {
            let twin = self.sketch.image("resolved", ImageDesc { samples: 1, format, ..image });
            self.sketch.graph.add_use(twin, Subresources::FIRST, access);
            self.taken.insert((twin, 0, 0));
        }
    }

    fn add_attachments(&mut self) {
        let (side, samples, layers) =
            self.pick(&[(64, 1, 1), (128, 1, 1), (128, 1, 1), (128, 1, 1), (128, 4, 1), (128, 1, 2)]);
        let has_size = move |image: ImageDesc| (image.width, image.layers) == (side, layers);
        let fits = |color: bool| {
            move |image: Option<ImageDesc>| {
                image.is_some_and(|i| has_size(i) && (i.samples, i.format.is_color()) == (samples, color))
            }
        };
        let loads = [Load::Clear, Load::Keep, Load::Discard];
        for _ in 0..self.rng.u32(..3) {
            self.try_use(Access::Input, |image| image.is_some_and(has_size));
        }
        let mut number = 0;
        for _ in 0..self.rng.u32(..4) {
            let access = Access::Color(self.pick(&loads));
            let Some(color) = self.try_use(access, fits(true)) else { continue };
            self.add_resolve(color, Access::Resolve(number));
            number += 1;
        }
        let (load, sampled) = (self.pick(&loads), Access::DepthSampled(Stages::FRAGMENT_SHADER));
        let depth = self.pick(&[Access::Depth(load), Access::Depth(load), Access::DepthRead, sampled]);
        let Some(used) = self.try_use(depth, fits(false)) else { return };
        if depth == Access::DepthRead && side == 64 {
            self.sketch.graph.add_use(used.resource, used.range, Access::Input);
        }
        let mode = self.pick(&[ResolveMode::SampleZero, ResolveMode::Min]);
        self.add_resolve(used, Access::DepthResolve(mode));
    }

    fn add_pass(&mut self, kind: PassKind) {
        use Access::*;
        let pass = self.sketch.add_pass(&format!("p{}", self.sketch.passes.len()), kind, &[]);
        self.sketch.graph.passes[pass.index()].keep = self.rng.u32(..6) == 0;
        if self.has_two_queues
            && matches!(kind, PassKind::Compute | PassKind::Transfer)
            && self.rng.u32(..3) > 0
        {
            self.sketch.graph.passes[pass.index()].flags = PassFlags::SECOND_QUEUE;
        }
        self.taken.clear();
        if kind == PassKind::Graphics {
            self.add_attachments();
            let flags = &mut self.sketch.graph.passes[pass.index()].flags;
            flags.set(PassFlags::MULTIVIEW, self.rng.u32(..8) == 0);
            flags.set(PassFlags::HAS_AREA, self.rng.u32(..8) == 0);
            flags.set(PassFlags::SECONDARIES, self.rng.u32(..8) == 0);
            if self.taken.is_empty() && self.rng.u32(..4) == 0 {
                self.sketch.graph.bare_sizes.push((pass, [64; 2]));
            } else if self.taken.is_empty() {
                let image = self.sketch.image("spare", RGBA);
                self.sketch.graph.add_use(image, Subresources::FIRST, CLEAR);
                self.taken.insert((image, 0, 0));
            }
        }
        for _ in 0..self.rng.u32(..4) {
            let (vertex, fragment) = (Stages::VERTEX_SHADER, Stages::FRAGMENT_SHADER);
            let s = if kind == PassKind::Compute {
                Stages::COMPUTE_SHADER
            } else {
                self.pick(&[vertex, fragment, vertex | fragment])
            };
            let access = match kind {
                PassKind::Transfer => self.pick(&[TransferRead, TransferWrite]),
                PassKind::Compute => self.pick(&[
                    Sampled(s),
                    StorageRead(s),
                    StorageWrite(s),
                    StorageReadWrite(s),
                    Uniform(s),
                    Indirect,
                ]),
                PassKind::Graphics => self.pick(&[
                    Sampled(s),
                    Sampled(s),
                    StorageRead(s),
                    StorageWrite(s),
                    Uniform(s),
                    Vertex,
                    Index,
                    Indirect,
                ]),
                PassKind::External => self.pick(&[Sampled(s), Sampled(s), Uniform(s), Vertex]),
            };
            let used = self.try_use(access, |image| match access {
                Sampled(_) => image.is_some(),
                TransferRead | TransferWrite => true,
                Uniform(_) | Vertex | Index | Indirect => image.is_none(),
                _ => image.is_none_or(|image| image.format.is_color() && image.samples == 1),
            });
            if let (Some(used), PassKind::External) = (used, kind) {
                let after = self.rng.bool().then_some(State::SAMPLED);
                self.sketch.graph.resources[used.resource.index()]
                    .import
                    .iter_mut()
                    .for_each(|import| import.after = after);
            }
        }
        self.written.extend(self.taken.drain());
    }
}

pub fn random_graph(seed: u64) -> Sketch {
    random_graph_for(seed, false)
}

pub fn random_graph_for(seed: u64, has_two_queues: bool) -> Sketch {
    let (written, taken) = Default::default();
    let mut generator =
        Generator { rng: Rng::with_seed(seed), sketch: Sketch::default(), written, taken, has_two_queues };
    for _ in 0..generator.rng.u32(1..20) {
        generator.add_resource();
    }
    for _ in 0..generator.rng.u32(..24) {
        let kind =
            generator.pick(&[PassKind::Graphics, PassKind::Graphics, PassKind::Compute, PassKind::Transfer]);
        generator.add_pass(kind);
    }
    if generator.rng.u32(..5) == 0 && !has_two_queues {
        generator.add_pass(PassKind::External);
    }
    generator.sketch
}

pub const DEVICES: [Device; 4] = [Device::Software, Device::Desktop, Device::Tiler, Device::Gl];

/// Counts what the passes that run make use of, beyond plain images on one queue.
fn count_rarities(graph: &Graph, plan: &Plan, counts: &mut BTreeMap<&'static str, u32>) {
    let mut note = |what, is_there: bool| *counts.entry(what).or_default() += u32::from(is_there);
    for step in &plan.steps {
        let comes_from = |layout| step.transitions.iter().any(|it| it.from.layout == layout);
        note("a layout of Vulkan 1.2", comes_from(Layout::DepthOnly));
        note("a layout of Vulkan 1.3", comes_from(Layout::ReadOnly));
        note("the second queue", step.queue == Queue::Second);
        note("a transfer between queues", !step.releases.is_empty());
        let Work::Render(pass) = &step.work else { continue };
        note("layered attachments", pass.layers > 1 && !pass.multiview);
        note("multiview", pass.view_mask() > 1);
        note("no attachment", pass.attachments.is_empty());
        note("a render area", !pass.is_whole && !pass.attachments.is_empty());
        note("secondary command buffers", pass.subpasses.iter().any(|it| it.has_secondaries));
    }
    for used in plan.passes.iter().flat_map(|&pass| graph.uses_of(pass)) {
        let (desc, options) = (graph.resources[used.resource.index()].desc, graph.options_of(used.resource));
        let ResourceDesc::Image(ImageDesc { format, .. }) = desc else {
            note("a buffer with more usage", options.vulkan_usage != 0);
            continue;
        };
        note("an image with more usage", options.vulkan_usage != 0);
        note("integers", format.is_integer());
        note("a packed format", format == Format::Rgb10A2Unorm);
        note("a compressed import", format.is_compressed());
        note("a 3D attachment", options.depth > 0 && used.access.load().is_some());
        note("another format", used.view.format.is_some());
        note("an array", used.view.kind == ViewKind::Array);
        note("a cube", used.view.kind == ViewKind::Cube);
        note("an array of cubes", used.view.kind == ViewKind::CubeArray);
        note("a depth resolve", matches!(used.access, Access::DepthResolve(_)));
        note("sampled depth", matches!(used.access, Access::DepthSampled(_)));
    }
}

#[test]
fn random_graphs_pass_the_verifier() {
    let (mut usages, mut merged, mut saved) = (Usage::empty(), 0, 0);
    let mut rarities = BTreeMap::new();
    for seed in 0..5000 {
        let (mut sketch, mut device) = (random_graph_for(seed, seed >= 3000), DEVICES[seed as usize % 4]);
        let mut rng = Rng::with_seed(!seed);
        sketch.graph.order = [Order::Declared, Order::Best, Order::Random(seed)][seed as usize % 3];
        let mut mostly = || rng.u32(..4) > 0;
        let options = CompileOptions { cull: mostly(), alias: mostly(), merge: mostly() };
        let fail = |error| -> ! { panic!("seed {seed}, {device:?}, {options:?}: {error}") };
        let mut plan =
            compile(&sketch.graph, &sketch, options, &mut { device }).unwrap_or_else(|error| fail(error));
        verify(&sketch.graph, &sketch, &plan).unwrap_or_else(|error| fail(error));

        for resource in &plan.resources {
            usages |= resource.usage;
            let Some(placement) = resource.placement else { continue };
            let (need, heap) = (
                device.requirements(&resource.desc, resource.usage, resource.options).unwrap(),
                plan.heaps[placement.heap as usize],
            );
            assert_eq!(
                need,
                Requirements {
                    size: placement.size,
                    alignment: placement.alignment,
                    class: heap.class,
                    lazy: heap.lazy
                }
            );
            assert!(!matches!(device, Device::Gl) || placement.offset % placement.size == 0, "seed {seed}");
        }
        assert!(
            (plan.peak_live_bytes..=plan.unaliased_bytes).contains(&plan.transient_bytes()),
            "seed {seed}"
        );
        assert!(options.alias || plan.transient_bytes() == plan.unaliased_bytes, "seed {seed}");
        count_rarities(&sketch.graph, &plan, &mut rarities);
        saved += u32::from(plan.transient_bytes() < plan.unaliased_bytes);
        merged += render_passes(&mut plan).filter(|render_pass| render_pass.subpasses.len() > 1).count();
    }
    assert_eq!(usages, Usage::all());
    assert!(rarities.values().all(|&count| count > 20), "{rarities:#?}");
    assert!(merged > 500 && saved > 500, "{merged} merged render passes, {saved} plans that share memory");
}

#[test]
fn the_best_order_keeps_no_more_alive_and_has_fewer_barriers() {
    let mut barriers = [0; 2];
    for seed in 0..500 {
        let mut sketch = random_graph(seed);
        let [mut best, mut declared] =
            [Order::Best, Order::Declared].map(|order| sketch.plan_in(order, Device::Software));
        assert!(best.peak_live_bytes <= declared.peak_live_bytes, "seed {seed}");
        barriers = [barriers[0] + calls(&mut best).count(), barriers[1] + calls(&mut declared).count()];
    }
    assert!(barriers[0] < barriers[1], "{barriers:?}");
}

#[test]
fn render_passes_are_compatible_in_every_order() {
    for seed in 0..300 {
        let mut sketch = random_graph(seed);
        let [declared, shuffled] = [Order::Declared, Order::Random(seed)].map(|order| {
            let mut plan = sketch.plan_in(order, Device::Tiler);
            let mut shapes: Vec<_> = render_passes(&mut plan)
                .map(|pass| (pass.subpasses.clone(), pass.dependencies.clone()))
                .collect();
            shapes.sort_by_key(|(subpasses, _)| subpasses[0].pass.0);
            shapes
        });
        assert_eq!(declared, shuffled, "seed {seed}");
    }
}
