//! No cache drops what the last frames used, or what a warm-up compiled; and each comes back to its bound.

use std::rc::Rc;

use ash::vk;
use ppgraph::{
    Access, Attachment, ChainDesc, Commands, Context, Effect, ErrorKind, Format, GraphDesc, Image, ImageDesc,
    Instance, Load, Options, PassDesc, PassKind, Picture, Result, State, Target, Usage, View, WarmDesc,
};
use ppgraph_tests::effects::distinct_effects;
use ppgraph_tests::engine::scenes::{chain, rect};
use ppgraph_tests::engine::{Gpu, Surface};
use ppgraph_tests::spy::{spy, watch};

/// More programs than their cache holds.
const CROWD: usize = 1040;

/// A host that records and never submits, since a CPU driver is slow to draw with a new pipeline.
struct Recorder {
    context: Context,
    target: Target,
    /// What chains take as their source.
    texture: Surface,
    source: Image,
    commands: vk::CommandBuffer,
    _screen: Surface,
    gpu: Rc<Gpu>,
}

impl Recorder {
    fn new() -> Self {
        let gpu = Gpu::new(Default::default());
        let mut info = gpu.info();
        watch(&mut info);
        let desc = ImageDesc::new(8, 8, Format::Rgba8Unorm);
        let [screen, texture] = [Usage::COLOR, Usage::SAMPLED].map(|usage| Surface::new(&gpu, desc, usage));
        let pool = vk::CommandPoolCreateInfo::default()
            .queue_family_index(gpu.queue_family())
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        // SAFETY: the images are as described, and the fields are dropped in their order.
        unsafe {
            let mut context = Context::vulkan(&info, &Options::default()).unwrap();
            let [image, source] =
                [&screen, &texture].map(|it| context.import_vulkan_image(&it.info).unwrap());
            let target = Target::new(Attachment { image, before: State::COLOR, after: State::COLOR });
            let pool =
                gpu.keep(gpu.device().create_command_pool(&pool, None), ash::Device::destroy_command_pool);
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = gpu.device().allocate_command_buffers(&info).unwrap()[0];
            Self { context, target, texture, source, commands, _screen: screen, gpu }
        }
    }

    /// Records and retires the frames of one picture, and tells how many Vulkan objects they made.
    fn picture(&mut self, frames: impl FnOnce(&mut Self)) -> u64 {
        let before = spy(|spy| spy.made);
        // SAFETY: the buffer is never submitted.
        unsafe { self.gpu.device().begin_command_buffer(self.commands, &Default::default()) }.unwrap();
        frames(self);
        // SAFETY: it is recording.
        unsafe { self.gpu.device().end_command_buffer(self.commands) }.unwrap();
        self.context.retire(self.context.frame_number());
        spy(|spy| spy.made) - before
    }

    fn frame<'a>(&mut self, view: &View, chains: impl Iterator<Item = ChainDesc<'a>>) -> Result<()> {
        let mut frame = self.context.begin_frame(&self.target, view)?;
        for desc in chains {
            frame.begin_chain(&desc, 0.5)?;
            frame.end_chain()?;
        }
        // SAFETY: the commands are recording.
        unsafe { frame.record(Commands::Vulkan(self.commands), |_, _| {}) }
    }

    /// A frame with a chain for each effect.
    fn draw(&mut self, view: &View, effects: &[Instance]) -> Result<()> {
        let (lists, source) = (Vec::from_iter(effects.iter().map(|effect| [effect])), self.source);
        self.frame(view, lists.iter().map(|effects| sprite(source, effects)))
    }

    /// A graph that clears an image of each size, and tells whether it had to be compiled.
    fn clear(&mut self, sizes: impl Iterator<Item = [u32; 2]>) -> u32 {
        let mut graph = self.context.begin_graph(&GraphDesc::new([1, 1])).unwrap();
        for [width, height] in sizes {
            let image = graph.add_image("image", ImageDesc::new(width, height, Format::R8Unorm)).unwrap();
            let uses = [image.used(Access::Color(Load::Clear))];
            let pass = PassDesc::new("clear", PassKind::Graphics, 0, &uses);
            graph.add_pass(&PassDesc { keep: true, ..pass }).unwrap();
        }
        // SAFETY: the commands are recording, and no pass adds to them.
        unsafe { graph.record(Commands::Vulkan(self.commands), |_, _, _| {}) }.unwrap();
        self.context.stats().compiled_graphs
    }

    fn warm(&self, effect: &Instance) {
        self.context.warmer().warm_chain(&sprite(self.source, &[effect]), &WarmDesc::default()).unwrap();
    }

    fn is_warm(&mut self, effect: &Instance) -> bool {
        let (view, mut result) = (View { forbid_compiling: true, ..View::default() }, Ok(()));
        self.picture(|it| result = it.draw(&view, std::slice::from_ref(effect)));
        result.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::NotWarm)).is_ok()
    }

    /// So many pictures, each at a time of its own, with nothing in them.
    fn idle(&mut self, pictures: u32) {
        for picture in 0..pictures {
            self.picture(|it| it.draw(&at(1000 + picture), &[]).unwrap());
        }
    }
}

fn sprite<'a>(source: Image, effects: &'a [&'a Instance]) -> ChainDesc<'a> {
    ChainDesc { source: Some(Picture::new(source)), ..chain(rect(0, 0, 8, 8), effects) }
}

fn at(time: u32) -> View {
    View { time: time.into(), ..View::default() }
}

fn live_pipelines() -> u64 {
    spy(|spy| spy.calls("CreateGraphicsPipelines") - spy.calls("DestroyPipeline"))
}

#[test]
fn a_frame_of_more_programs_than_the_cache_holds_makes_them_once() {
    let (mut host, effects) = (Recorder::new(), distinct_effects(0..CROWD));
    let made = [1, 2, 3].map(|time| host.picture(|it| it.draw(&at(time), &effects).unwrap()));
    assert!(made[0] > CROWD as u64 && made[1..] == [0, 0], "{made:?}");
    host.idle(200);
    assert_eq!(live_pipelines(), 1024);
}

#[test]
fn so_does_a_picture_of_a_frame_for_each_with_or_without_a_time() {
    let effects = distinct_effects(0..CROWD);
    for times in [[1, 2, 3], [0; 3]] {
        let mut host = Recorder::new();
        let made = times.map(|time| {
            let before = spy(|spy| spy.calls("CreateGraphicsPipelines"));
            host.picture(|it| effects.chunks(1).for_each(|effect| it.draw(&at(time), effect).unwrap()));
            spy(|spy| spy.calls("CreateGraphicsPipelines")) - before
        });
        assert_eq!(made, [CROWD as u64, 0, 0], "{times:?}");
    }
}

#[test]
fn what_was_warmed_outlasts_a_trim_and_a_full_cache() {
    let mut host = Recorder::new();
    let [own, drawn] = distinct_effects(CROWD..CROWD + 2).try_into().unwrap();
    let builtin = || Effect::builtin("blur").unwrap().instance();
    host.warm(&own);
    host.warm(&builtin());
    host.picture(|it| it.draw(&at(1), std::slice::from_ref(&drawn)).unwrap());
    assert!(host.is_warm(&drawn));

    host.context.trim().unwrap();
    assert_eq!([&own, &builtin(), &drawn].map(|effect| host.is_warm(effect)), [true, true, false]);

    let crowd = distinct_effects(0..CROWD);
    host.picture(|it| it.draw(&at(2), &crowd).unwrap());
    host.idle(200);
    assert_eq!([&own, &builtin(), &crowd[0]].map(|effect| host.is_warm(effect)), [true, true, false]);
}

#[test]
fn what_was_warmed_goes_with_the_last_of_its_shaders() {
    let mut hosts = [(); 2].map(|()| Recorder::new());
    let load = || distinct_effects(0..1).remove(0);
    let trim = |hosts: &mut [Recorder]| hosts.iter_mut().for_each(|host| host.context.trim().unwrap());
    // What any chain needs is the library's own, and stays.
    let other = distinct_effects(1..2).remove(0);
    hosts.iter().for_each(|host| host.warm(&other));
    let before = live_pipelines();

    // The two are equal, so they share their programs. Each context holds on to both.
    let (first, second) = (load(), load());
    hosts.iter().for_each(|host| [&first, &second].into_iter().for_each(|effect| host.warm(effect)));
    let warmed = live_pipelines();
    drop(first);
    trim(&mut hosts);
    assert!(warmed > before && live_pipelines() == warmed && hosts[0].is_warm(&second));

    // A context holds the effects of its latest frame, until the next one or a trim.
    drop(second);
    trim(&mut hosts);
    assert_eq!(live_pipelines(), before);
    assert!(!hosts[0].is_warm(&load()));
}

#[test]
fn a_picture_of_more_graphs_than_the_cache_holds_settles() {
    let mut host = Recorder::new();
    let compiled = [(); 4].map(|()| {
        let mut count = 0;
        host.picture(|it| (1..1100).for_each(|width| count += it.clear([[width, 1]].into_iter())));
        count
    });
    assert!(compiled[0] > 1024 && compiled[2..] == [0, 0], "{compiled:?}");
}

#[test]
fn a_picture_of_more_images_and_framebuffers_than_their_caches_hold_makes_them_once() {
    let sizes = |part: u32| (0..4200).map(move |index| [1 + index % 100, 1 + index / 100 + 50 * part]);
    let mut host = Recorder::new();
    let mut picture = || host.picture(|it| (0..3).for_each(|part| _ = it.clear(sizes(2 - part))));
    assert!(picture() > 3 * 8192);
    assert_eq!([(); 20].map(|()| picture()), [0; 20]);
}

#[test]
fn a_frame_of_more_descriptor_sets_than_the_pools_hold_makes_them_once() {
    let mut host = Recorder::new();
    // SAFETY: the image is as described.
    let import = |_| unsafe { host.context.import_vulkan_image(&host.texture.info) }.unwrap();
    let images = Vec::from_iter((0..16_500).map(import));
    let chains = || images.iter().map(|&image| sprite(image, &[]));
    let made = [1, 2].map(|time| host.picture(|it| it.frame(&at(time), chains()).unwrap()));
    assert!(made[0] > 16_500 && made[1] == 0, "{made:?}");
}
