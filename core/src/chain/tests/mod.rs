//! What chains are planned into, with no GPU.

mod moving;

use super::settings::MAX_DEPTH;
use super::*;
use crate::draw::{ImageKey, Item, Limits, name};
use crate::effect::{Effect, EffectDesc, Identity, Instance, StageDesc, builtin_shader};
use crate::error::{ErrorKind, Result, error};
use crate::format::{Format, LayerFormat};
use crate::geometry::{PixelRect, Rect};
use crate::graph::{ImageDesc, Usage};
use crate::picture::Image;
use crate::space::Area;

const SIZE: [u32; 2] = [1280, 720];

struct NoImages;

impl Images for NoImages {
    fn describe(&self, _: Image) -> Result<(ImageDesc, Usage)> {
        Err(error!(InvalidHandle, "there are no images"))
    }

    fn create_kept_page(&mut self, _: &ImageDesc) -> Result<ImageKey> {
        Err(error!(OutOfMemory, "there are no images"))
    }

    fn release_kept_page(&mut self, _: ImageKey) {}

    fn is_target(&self, _: Image) -> bool {
        false
    }

    fn history(&self, _: &Identity, _: u8) -> Option<HistoryImage> {
        None
    }

    fn next_history(&mut self, _: &Identity, _: u8, _: ImageDesc, _: HistoryPlace) -> Result<HistoryImage> {
        Err(error!(OutOfMemory, "there are no images"))
    }
}

struct Bench {
    planner: Planner,
    tree: Tree,
    output: Output,
    programs: Programs,
    view: View,
}

impl Bench {
    fn new() -> Self {
        Self::with(|_| {})
    }

    fn with(change: impl FnOnce(&mut Settings)) -> Self {
        let limits = Limits { image_size: 8192, fragment_vectors: 1024, ..Limits::GLES2 };
        let mut settings = Settings {
            optimizations: Optimizations::all(),
            limits,
            budget: 64 << 20,
            kept_budget: 0,
            checks_versions: false,
            has_half_floats: true,
            has_one_channel: true,
            names_inline_passes: false,
        };
        change(&mut settings);
        let (tree, output, programs) = Default::default();
        let view = View { draws_off_screen: true, ..View::default() };
        Self { planner: Planner::new(settings), tree, output, programs, view }
    }

    /// For a host that keeps its own projection, so that a chain across the screen's edge has to be continued.
    fn cut_at_the_screen() -> Self {
        Self { view: View::default(), ..Self::new() }
    }

    fn frame(&mut self, describe: impl FnOnce(&mut Self)) -> &mut Self {
        let format = LayerFormat::default();
        self.tree.reset(Screen::new(SIZE, format, &self.view, false).unwrap(), &self.planner.settings);
        self.output.begin_frame(false);
        self.planner.begin_frame(SIZE, true);
        describe(self);
        let Self { planner, tree, output, programs, .. } = self;
        let target = output.transient_surface(SIZE, format, name(&["target"]));
        let mut services =
            Services { images: &mut NoImages, programs, compiling: Compiling::Allowed, output };
        planner.plan(tree, target, Start::CLEARED, &mut services).unwrap();
        planner.end_frame(true, 0, 0, &mut NoImages);
        self
    }

    fn open(&mut self, desc: &ChainDesc<'_>, opacity: f32) -> Result<()> {
        self.tree.open(desc, opacity, &NoImages)
    }

    fn close(&mut self) -> Result<()> {
        let Self { planner, tree, output, programs, .. } = self;
        planner.close_chain(
            tree,
            &Services { images: &mut NoImages, programs, compiling: Compiling::Allowed, output },
        )
    }

    fn passes(&self) -> usize {
        self.output.graph.passes.len()
    }

    /// What each of the host's draws may cover, in the target's pixels.
    fn drawn(&self) -> Vec<PixelRect> {
        let draws = &self.output.draws;
        let layers = draws.items.iter().filter_map(|item| match item {
            Item::Host { layer, .. } => Some(draws.layers[*layer as usize]),
            _ => None,
        });
        let in_target = |layer: crate::Layer| {
            Area::from(layer.scissor).shift([0, 1].map(|axis| layer.origin[axis] - layer.offset[axis])).into()
        };
        layers.map(in_target).collect()
    }

    fn unfused(&self) -> Vec<Option<Unfused>> {
        self.tree.fusions().map(|fusion| fusion.unfused).collect()
    }
}

fn effect(name: &str, values: &[(&str, &[f32])]) -> Instance {
    let mut instance = Effect::builtin(name).unwrap().instance();
    values.iter().for_each(|(name, values)| instance.set(name, values).unwrap());
    instance
}

fn chain(bench: &mut Bench, desc: &ChainDesc<'_>, opacity: f32, inside: impl FnOnce(&mut Bench)) {
    bench.open(desc, opacity).unwrap();
    bench.tree.draw(0, None).unwrap();
    inside(bench);
    bench.close().unwrap();
}

fn sprite(bench: &mut Bench, effects: &[&Instance], [x, y, width, height]: [f32; 4]) {
    chain(
        bench,
        &ChainDesc { effects, bounds: Some(Rect::new(x, y, width, height)), ..ChainDesc::default() },
        0.5,
        |_| {},
    );
}

fn crowd(bench: &mut Bench, effects: &[&Instance], count: u16, moved: f32) {
    for index in (0..count).map(f32::from) {
        sprite(
            bench,
            effects,
            [(index * 37.0 + moved) % 1300.0 - 20.0, (index * 23.0 + moved) % 740.0 - 20.0, 48.0, 48.0],
        );
    }
}

#[test]
fn passes_grow_with_depth_and_not_with_siblings() {
    let (sepia, blur) = (effect("sepia", &[]), effect("blur", &[("sigma", &[2.0])]));
    for count in [1, 500] {
        assert_eq!(Bench::new().frame(|bench| crowd(bench, &[&sepia], count, 0.0)).passes(), 2);
        assert_eq!(Bench::new().frame(|bench| crowd(bench, &[&blur, &sepia], count, 0.0)).passes(), 3);
        let mut cut = Bench::cut_at_the_screen();
        assert_eq!(cut.frame(|bench| crowd(bench, &[&sepia], count, 0.0)).passes(), 2);
        assert_eq!(cut.frame(|bench| crowd(bench, &[&blur, &sepia], count, 0.0)).passes(), 4);
    }
    let nested = |bench: &mut Bench| {
        chain(bench, &ChainDesc::default(), 0.5, |bench| crowd(bench, &[&sepia], 500, 0.0))
    };
    assert_eq!(Bench::new().frame(nested).passes(), 3);
}

#[test]
fn the_graph_stays_as_sprites_move() {
    let shadow = effect("drop_shadow", &[("sigma", &[2.0]), ("offset", &[3.0, 3.0])]);
    for count in [1, 7, 300] {
        let mut bench = Bench::new();
        let first = bench.frame(|bench| crowd(bench, &[&shadow], count, 0.0)).output.graph.clone();
        for frame in 1..200 {
            bench.frame(|bench| crowd(bench, &[&shadow], count, frame as f32 * 0.7));
            assert_eq!(bench.output.graph, first, "{count} sprites, frame {frame}");
        }
    }
}

#[test]
fn what_cannot_be_seen_costs_nothing() {
    let blur = effect("blur", &[("sigma", &[4.0])]);
    let mut bench = Bench::new();
    bench.frame(|bench| {
        sprite(bench, &[&blur], [-40.0, 0.0, 28.0, 28.0]);
        sprite(bench, &[&blur], [10.0, 10.0, 0.0, 28.0]);
        chain(bench, &ChainDesc::default(), 0.0, |bench| sprite(bench, &[&blur], [0.0, 0.0, 9.0, 9.0]));
        chain(bench, &ChainDesc { transform: Some([0.0; 6]), ..ChainDesc::default() }, 1.0, |_| {});
        chain(
            bench,
            &ChainDesc { clip: Some(Rect::new(-9.0, 0.0, 9.0, 9.0)), ..ChainDesc::default() },
            1.0,
            |_| {},
        );
    });
    assert_eq!((bench.passes(), bench.output.draws.items.len()), (1, 0));
}

#[test]
fn a_layer_is_what_is_seen_grown_by_what_is_read() {
    let (sepia, blur) = (effect("sepia", &[]), effect("blur", &[("sigma", &[2.0])]));
    let huge = [-5e8, -5e8, 1e9, 1e9];
    assert_eq!(
        Bench::new().frame(|bench| sprite(bench, &[&sepia], huge)).drawn(),
        [PixelRect::new(0, 0, 1280, 720)]
    );
    assert_eq!(
        Bench::new().frame(|bench| sprite(bench, &[&blur], huge)).drawn(),
        [PixelRect::new(-5, -5, 1290, 730)]
    );
}

#[test]
fn a_shader_that_may_read_anywhere_gets_its_bounds_up_to_the_cap() {
    let stages = vec![StageDesc::shader(builtin_shader("downsample").unwrap())];
    let anywhere = Effect::new(&EffectDesc { stages, ..EffectDesc::default() }).unwrap().instance();
    let drawn = |bounds| Bench::new().frame(|bench| sprite(bench, &[&anywhere], bounds)).drawn();
    assert_eq!(drawn([-6000.0, 0.0, 6010.0, 10.0]), [PixelRect::new(-6000, 0, 6010, 10)]);
    assert_eq!(drawn([-5e8, -5e8, 1e9, 1e9]), [PixelRect::new(-1024, -1024, 3328, 2768)]);
}

#[test]
fn fusion_stops_at_neighbours_and_at_the_device_limits() {
    let (matrix, blur) = (effect("color_matrix", &[]), effect("blur", &[("sigma", &[2.0])]));
    let mut bench = Bench::new();
    bench.frame(|bench| sprite(bench, &[&matrix, &blur, &matrix], [0.0, 0.0, 9.0, 9.0]));
    assert_eq!(bench.unfused(), [Some(Unfused::ReadsNeighbours), Some(Unfused::ReadsNeighbours), None, None]);

    assert_eq!(bench.frame(|bench| sprite(bench, &[&matrix; 8], [0.0, 0.0, 9.0, 9.0])).passes(), 2);
    let mut bench = Bench::with(|settings| settings.limits.fragment_vectors = 16);
    bench.frame(|bench| sprite(bench, &[&matrix; 8], [0.0, 0.0, 9.0, 9.0]));
    assert!(bench.unfused().contains(&Some(Unfused::DeviceLimits)));
    assert!(bench.output.draws.pipelines.iter().all(|pipeline| pipeline.program.fragment_vectors <= 16));
}

#[test]
fn the_budget_splits_the_parent_at_any_depth() {
    let cameras = |bench: &mut Bench| (0..6).for_each(|_| chain(bench, &ChainDesc::default(), 0.5, |_| {}));
    let mut bench = Bench::new();
    assert_eq!(bench.frame(cameras).passes(), 6 + 1);
    let mut bench = Bench::with(|settings| settings.budget = 12 << 20);
    assert_eq!(bench.frame(cameras).passes(), 6 + 2);
    assert_eq!(bench.frame(|bench| chain(bench, &ChainDesc::default(), 0.5, cameras)).passes(), 6 + 3 + 1);
}

#[test]
fn a_failed_chain_pairs_with_its_end_and_draws_nothing() {
    let sepia = effect("sepia", &[]);
    let too_many = [&sepia; MAX_EFFECTS + 1];
    let bounds = Some(Rect::new(0.0, 0.0, f32::NAN, 1.0));
    let mut bench = Bench::new();
    bench.frame(|bench| {
        for (desc, opacity, kind) in [
            (ChainDesc::default(), 255.0, ErrorKind::InvalidArgument),
            (ChainDesc { bounds, ..ChainDesc::default() }, 1.0, ErrorKind::InvalidArgument),
            (ChainDesc { effects: &too_many, ..ChainDesc::default() }, 1.0, ErrorKind::Limit),
        ] {
            assert_eq!(bench.open(&desc, opacity).unwrap_err().kind(), kind);
            sprite(bench, &[], [0.0, 0.0, 9.0, 9.0]);
            bench.close().unwrap();
        }
        assert_eq!(bench.close().unwrap_err().kind(), ErrorKind::InvalidState);
        sprite(bench, &[], [1.0, 2.0, 3.0, 4.0]);
    });
    assert_eq!(bench.drawn(), [PixelRect::new(1, 2, 3, 4)]);
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_past_it() {
    let mut bench = Bench::new();
    bench.frame(|bench| {
        // Each splits its parent, which is what makes the scheduler recurse.
        let desc = ChainDesc { blend: Blend::Darken, ..ChainDesc::default() };
        (0..MAX_DEPTH).for_each(|_| bench.open(&desc, 0.5).unwrap());
        let error = bench.open(&desc, 0.5).unwrap_err();
        assert_eq!(error.to_string(), "chains are nested 257 deep; the limit is 256");
        while bench.tree.open_chains() > 0 {
            bench.close().unwrap();
        }
    });
    assert_eq!(bench.passes(), 3 * MAX_DEPTH + 1);
}

/// Chains of two effects that all differ in size, place, turn and values.
fn motley(bench: &mut Bench, effects: &mut [Instance; 2], seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    for _ in 0..300 {
        effects[0].set("degrees", &[rng.f32() * 360.0]).unwrap();
        effects[1].set("sigma", &[rng.f32() * 3.0 + 0.5]).unwrap();
        effects[1].set("offset", &[rng.f32() * 4.0, rng.u8(..4) as f32]).unwrap();
        let (sin, cos) = if rng.bool() { (rng.f32() * 6.0).sin_cos() } else { (0.0, 1.0) };
        let desc = ChainDesc {
            effects: &effects.each_ref(),
            bounds: Some(Rect::new(0.0, 0.0, 9.0 + rng.f32() * 70.0, 9.0 + rng.f32() * 70.0)),
            transform: Some([cos, sin, -sin, cos, rng.f32() * 1280.0, rng.f32() * 720.0]),
            ..ChainDesc::default()
        };
        chain(bench, &desc, rng.f32(), |_| {});
    }
}

#[test]
fn chains_that_all_differ_share_a_few_templates_and_are_planned_as_they_would_be_alone() {
    let mut effects = [effect("hue_rotate", &[]), effect("drop_shadow", &[])];
    let (mut sharing, mut alone) = (Bench::new(), Bench::with(|it| it.optimizations -= Optimizations::TWINS));
    for seed in 0..3 {
        let [shared, own] =
            [&mut sharing, &mut alone].map(|bench| &bench.frame(|it| motley(it, &mut effects, seed)).output);
        assert_eq!(shared.graph, own.graph);
        let (shared, own) = (&shared.draws, &own.draws);
        assert_eq!(
            (&shared.runs, &shared.textures, &shared.uniforms),
            (&own.runs, &own.textures, &own.uniforms)
        );
    }
    // There is one for each grid and size of kernel.
    assert_eq!((sharing.planner.template_count(), alone.planner.template_count()), (5, 0));
}

#[test]
fn a_template_goes_with_its_effect() {
    let mut bench = Bench::new();
    for _ in 0..10 {
        bench.frame(|bench| sprite(bench, &[&effect("sepia", &[])], [0.0, 0.0, 9.0, 9.0]));
        assert_eq!(bench.planner.template_count(), 1);
    }
}

#[test]
fn a_row_of_blurs_is_the_one_blur_that_it_comes_to() {
    let (narrow, wide) = (effect("blur", &[("sigma", &[2.0])]), effect("blur", &[("sigma", &[10.0])]));
    let [mut row, mut one] = [Bench::new(), Bench::new()];
    row.frame(|bench| sprite(bench, &[&narrow; 25], [100.0, 100.0, 50.0, 50.0]));
    one.frame(|bench| sprite(bench, &[&wide], [100.0, 100.0, 50.0, 50.0]));
    assert_eq!(row.tree.drawn(1), Area::new([70; 2], [180; 2]));
    assert_eq!(row.output.graph, one.output.graph);
}

#[test]
fn a_shadow_is_blurred_in_one_channel_if_the_device_has_such_images() {
    let shadow = effect("drop_shadow", &[("sigma", &[5.0]), ("offset", &[2.0, 2.0])]);
    for (has_one_channel, blurred) in [(true, Format::R8Unorm), (false, Format::Rgba8Unorm)] {
        let mut bench = Bench::with(|settings| settings.has_one_channel = has_one_channel);
        let draws = &bench.frame(|bench| sprite(bench, &[&shadow], [50.0; 4])).output.draws;
        let formats = draws.runs.iter().map(|run| draws.pipelines[run.pipeline as usize].state.format.color);
        assert_eq!(Vec::from_iter(formats), [blurred, blurred, blurred, Format::Rgba8Unorm]);
    }
}

#[test]
fn colour_effects_before_a_shadow_take_no_pass_unless_they_change_alpha() {
    let shadow = effect("drop_shadow", &[("sigma", &[2.0]), ("offset", &[2.0, 2.0])]);
    let passes = |names: &[&str], edge| {
        let effects = Vec::from_iter(names.iter().map(|name| effect(name, &[])));
        let effects = Vec::from_iter(effects.iter().chain([&shadow]));
        let desc = ChainDesc {
            effects: &effects,
            bounds: Some(Rect::new(9.0, 9.0, 9.0, 9.0)),
            edge,
            ..ChainDesc::default()
        };
        Bench::new().frame(|bench| chain(bench, &desc, 1.0, |_| {})).passes()
    };
    assert_eq!([passes(&[], None), passes(&["sepia", "tint"], None)], [3, 3]);
    assert_eq!([passes(&["opacity"], None), passes(&["sepia"], Some(Edge::Clamp))], [4, 4]);
}

#[test]
fn a_very_wide_mirrored_blur_keeps_within_what_an_image_holds() {
    for sigma in [500.0, 2000.0, 10_000.0] {
        let (blur, mut bench) = (effect("blur", &[("sigma", &[sigma])]), Bench::new());
        bench.frame(|bench| {
            chain(bench, &ChainDesc { effects: &[&blur], ..ChainDesc::default() }, 1.0, |_| {})
        });
        assert!(
            bench.tree.needs.stages.iter().all(|need| need.texels.count() <= 4096 * 4096),
            "sigma {sigma}"
        );
    }
}
