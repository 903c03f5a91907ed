//! Chains that have only moved since the last frame, against the same chains measured afresh.

use fastrand::Rng;

use super::*;
use crate::draw::Compare;
use crate::format::Format;

const EFFECTS: [&str; 7] = ["sepia", "hue_rotate", "blur", "drop_shadow", "glow", "outline", "bloom"];

/// A sprite, or one with sprites inside.
#[derive(Clone)]
struct Member {
    effects: Vec<Instance>,
    backdrop: Vec<Instance>,
    is_camera: bool,
    desc: ChainDesc<'static>,
    inside: Vec<Member>,
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Member {
    fn new(rng: &mut Rng, builtins: &[Effect], depth: u32) -> Self {
        let mut member = Self {
            effects: Vec::from_iter(
                (0..rng.usize(..4)).map(|_| builtins[rng.usize(..builtins.len())].instance()),
            ),
            backdrop: Vec::new(),
            is_camera: false,
            desc: ChainDesc {
                transform: Some([1.0, 0.0, 0.0, 1.0, 0.0, 0.0]),
                format: Some(LayerFormat { depth: Some(Format::Depth24Stencil8), ..LayerFormat::default() }),
                ..ChainDesc::default()
            },
            inside: Vec::from_iter(
                (0..if depth == 0 && rng.u8(..4) == 0 { 2 } else { 0 }).map(|_| Self::new(rng, builtins, 1)),
            ),
        };
        (0..4).for_each(|_| member.set_length(rng));
        member.travel(rng, depth);
        member
    }

    /// To any place and size, on screen or across its edge.
    fn travel(&mut self, rng: &mut Rng, depth: u32) {
        let reach = if depth == 0 { [1400.0, 800.0] } else { [40.0; 2] };
        let [x, y] = reach.map(|side| rng.f32() * side - 60.0);
        self.desc.bounds =
            Some(Rect::new(rng.f32(), rng.f32(), 5.0 + rng.f32() * 80.0, 5.0 + rng.f32() * 80.0));
        self.desc.transform = self.desc.transform.map(|[a, b, c, d, ..]| [a, b, c, d, x, y]);
        self.inside.iter_mut().for_each(|inner| inner.travel(rng, 1));
    }

    fn set_length(&mut self, rng: &mut Rng) {
        let index = rng.usize(..self.effects.len().max(1));
        let Some(instance) = self.effects.get_mut(index) else { return };
        let length = pick(rng, &[0.0, 0.9, 1.7, 2.0, 3.1, 7.3]);
        let name = pick(rng, &["sigma", "width", "offset"]);
        // Not every effect has each.
        _ = instance.set(name, &[length, 1.0][..1 + usize::from(name == "offset")]);
    }

    /// Changes one thing that is not its place. Most changes are undone by a later one of their kind.
    fn change(&mut self, rng: &mut Rng, builtins: &[Effect], depth: u32) {
        if !self.inside.is_empty() && rng.bool() {
            return self.inside[rng.usize(..2)].change(rng, builtins, 1);
        }
        let (desc, often) = (&mut self.desc, rng.u8(..3) == 0);
        match rng.u8(..17) {
            0 | 1 => self.set_length(rng),
            2 => {
                let (scale, (sin, cos)) =
                    (pick(rng, &[1.0, 1.0, 1.5]), pick(rng, &[0.0, 0.0, 0.5f32, 1.1]).sin_cos());
                desc.transform = desc.transform.map(|[.., x, y]| [cos * scale, sin * scale, -sin, cos, x, y]);
            }
            3 => desc.edge = often.then(|| pick(rng, &[Edge::Clamp, Edge::Mirror, Edge::Repeat])),
            4 => desc.blend = pick(rng, &[Blend::Normal, Blend::Multiply, Blend::Overlay]),
            5 => desc.clip = often.then(|| Rect::new(3.0, 3.0, 20.0, 30.0)),
            6 => desc.clip_radius = [if often { 6.0 } else { 0.0 }; 4],
            7 => desc.resolution = often.then_some(0.5).filter(|_| !desc.own_image),
            8 => desc
                .format
                .iter_mut()
                .for_each(|format| format.color = pick(rng, &[Format::Rgba8Unorm, Format::Rgba16Float])),
            9 if depth > 0 => {
                desc.parent.stencil =
                    often.then_some(StencilTest { compare: Compare::Equal, reference: 0, mask: 1 })
            }
            10 if depth > 0 => {
                desc.parent.depth = often.then_some(DepthTest { compare: Compare::Less, depth: 0.5 })
            }
            11 => self.effects.iter_mut().for_each(|instance| instance.set_enabled(rng.u8(..4) > 0)),
            12 => self.effects.reverse(),
            13 => self.backdrop = Vec::from_iter(often.then(|| builtins[rng.usize(..3)].instance())),
            14 => self.is_camera = often && rng.bool(),
            15 if depth == 0 => desc.own_image = often && desc.resolution.is_none(),
            _ => self
                .effects
                .iter_mut()
                .take(1)
                .for_each(|first| *first = builtins[rng.usize(..builtins.len())].instance()),
        }
    }

    fn play(&self, bench: &mut Bench) {
        let (effects, backdrop) = (&Vec::from_iter(&self.effects), &Vec::from_iter(&self.backdrop));
        let desc = ChainDesc {
            effects,
            backdrop,
            bounds: self.desc.bounds.filter(|_| !self.is_camera),
            ..self.desc
        };
        chain(bench, &desc, 0.5, |bench| self.inside.iter().for_each(|inner| inner.play(bench)));
    }
}

fn builtins() -> Vec<Effect> {
    EFFECTS.map(|name| Effect::builtin(name).unwrap()).into()
}

#[test]
fn a_crowd_that_moves_and_changes_is_planned_as_it_would_be_afresh() {
    let builtins = builtins();
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let mut crowd = Vec::from_iter((0..30).map(|_| Member::new(&mut rng, &builtins, 0)));
        let mut benches = [Bench::new(), Bench::new()];
        benches.iter_mut().for_each(|bench| bench.view.draws_off_screen = seed % 2 == 0);
        for frame in 0..40 {
            for member in &mut crowd {
                member.travel(&mut rng, 0);
                if rng.u8(..3) == 0 {
                    member.change(&mut rng, &builtins, 0);
                }
            }
            crowd.swap(rng.usize(..30), rng.usize(..30));
            // A new tree has no earlier frame.
            benches[1].tree = Tree::default();
            let [moved, fresh] = benches
                .each_mut()
                .map(|bench| &bench.frame(|it| crowd.iter().for_each(|member| member.play(it))).output);
            let at = format!("seed {seed}, frame {frame}");
            assert_eq!(moved.graph, fresh.graph, "{at}");
            let (moved, fresh) = (&moved.draws, &fresh.draws);
            assert_eq!(
                (&moved.runs, &moved.textures, &moved.layers),
                (&fresh.runs, &fresh.textures, &fresh.layers),
                "{at}"
            );
            let states = [moved, fresh]
                .map(|draws| Vec::from_iter(draws.pipelines.iter().map(|it| (&it.program.name, it.state))));
            assert_eq!(states[0], states[1], "{at}");
            // Neighbours whose blurs differ by a rounding share one kernel.
            let mut floats = moved.uniforms.iter().zip(&fresh.uniforms);
            assert!(floats.all(|(one, other)| (one - other).abs() <= 1e-5 * other.abs()), "{at}");
        }
    }
}

#[test]
fn a_sprite_that_only_moves_and_is_recoloured_is_not_measured_again() {
    let (mut bench, mut rng) = (Bench::new(), Rng::with_seed(1));
    let mut member = Member::new(&mut rng, &builtins(), 1);
    member.effects = vec![effect("hue_rotate", &[]), effect("drop_shadow", &[("sigma", &[5.0])])];
    // With no template in the cache, only a chain that is measured brings one back.
    let mut templates_made = |member: &Member| {
        bench.planner.restart(bench.planner.settings, &mut NoImages);
        bench.frame(|it| member.play(it)).planner.template_count()
    };
    assert_eq!(templates_made(&member), 1);
    member.travel(&mut rng, 0);
    member.effects[0].set("degrees", &[40.0]).unwrap();
    member.effects[1].set("color", &[1.0, 0.0, 0.0, 0.5]).unwrap();
    assert_eq!(templates_made(&member), 0);
    member.effects[1].set("sigma", &[5.1]).unwrap();
    assert_eq!(templates_made(&member), 1);
}
