//! No option changes what any built-in draws, wherever its chain is put.

use fastrand::Rng;
use ppgraph::{Effect, Optimizations, Options, Rotation};
use ppgraph_player::{Backend, HostOptions, Mode};
use ppgraph_tests::{MODES, ROTATIONS, Rig, Tolerance, assert_no_faults, compare, random};
use serde_json::{Value, json};

use super::walk::active;
use super::{Studio, scene_of};

/// What a sampler's few bits of weight lose, through a few stages.
const RESAMPLED: Tolerance = Tolerance { max: 5, mean: 0.3 };

/// The subject through one effect: scaled, turned or sheared, clipped, partly off screen, and with any edge. The effect
/// reads the capture itself, since some have thresholds that would tip on the rounding of an earlier stage.
fn placed(name: &str, kind: u64, rng: &mut Rng) -> Value {
    let (sin, cos) = (rng.f64() * 6.3).sin_cos();
    let (scale, shear) = (0.7 + rng.f64(), rng.f64() - 0.5);
    let [a, b, c, d] = match kind % 4 {
        0 => [0.125, 0.0, 0.0, 0.125],
        1 => [1.0, 0.0, shear + 0.5f64.copysign(shear), 1.0],
        2 => [scale * cos, scale * sin, -sin, cos],
        _ => [scale, 0.0, 0.0, -scale],
    };
    let side = if kind.is_multiple_of(4) { 320.0 } else { 40.0 };
    let transform = [a, b, c, d, 10.0 + 40.0 * rng.f64(), 8.0 + 30.0 * rng.f64()];
    let sprite =
        json!({"type": "sprite", "rect": [-0.5 * side, -0.4 * side, side, 0.8 * side], "image": "soft.png"});
    let edge = ["transparent", "transparent", "clamp", "mirror"][rng.usize(..4)];
    let mut chain = json!({"type": "chain", "transform": transform, "edge": edge, "effects": [active(name)], "nodes": [sprite]});
    if rng.bool() {
        chain["clip"] = json!([-0.2 * side, -side, 0.4 * side, 2.0 * side]);
    }
    scene_of([61, 47], chain)
}

#[test]
fn each_is_the_same_unoptimized_inline_and_at_every_rotation() {
    let context = Options { optimizations: Optimizations::empty(), ..Options::default() };
    let plain = Rig::new(Backend::Vulkan, HostOptions { context, ..HostOptions::default() });
    let (mut studios, mut faults) = ([Studio::vulkan(), Studio::on(plain)], Vec::new());
    // Which pixels a slanted edge covers can hang on the last bit of a vertex, so the subject gets a clear border.
    let mut soft = image::RgbaImage::new(44, 36);
    image::imageops::replace(&mut soft, &super::subject(), 2, 2);
    studios.iter().for_each(|studio| soft.save(studio.folder.path().join("soft.png")).unwrap());

    for (name, number) in Effect::builtin_names().zip(0..) {
        for seed in random::seeds(4) {
            let scene = placed(name, seed, &mut Rng::with_seed(1000 * seed + number));
            let expected = studios[1].render(&scene);
            let turned = ROTATIONS[1 + (seed + number) as usize % 3];
            for (mode, rotation) in [(Mode::Planned, Rotation::None), (MODES[seed as usize % 2], turned)] {
                let got = studios[0].play(&scene, mode, rotation);
                let name = format!("{name} seed {seed} {mode:?} {rotation:?}");
                faults.extend(
                    compare(&name, &got, &expected, RESAMPLED)
                        .err()
                        .map(|fault| format!("{fault}\n    {scene}")),
                );
            }
        }
    }
    assert_no_faults(&faults);
}

/// A shadow is blurred from the input of an effect that says it keeps alpha, and that effect is fused across the
/// shadow's reach.
#[test]
fn each_is_the_same_unoptimized_before_a_shadow() {
    let context = Options { optimizations: Optimizations::empty(), ..Options::default() };
    let plain = Rig::new(Backend::Vulkan, HostOptions { context, ..HostOptions::default() });
    let (mut studios, mut faults) = ([Studio::vulkan(), Studio::on(plain)], Vec::new());
    studios.iter().for_each(|studio| super::subject().save(studio.folder.path().join("soft.png")).unwrap());
    let shadow =
        json!({"effect": "drop_shadow", "params": {"sigma": 1.5, "offset": [9, 5], "color": [0, 1, 0, 1]}});
    let sprite = json!({"type": "sprite", "rect": [-4, 4, 40, 32], "image": "soft.png"});
    for (name, number) in Effect::builtin_names().zip(0..) {
        let mut chain = json!({"type": "chain", "effects": [active(name), shadow], "nodes": [sprite]});
        if number % 2 == 1 {
            (chain["image"], chain["bounds"], chain["nodes"]) =
                ("soft.png".into(), sprite["rect"].clone(), json!([]));
        }
        let [got, expected] =
            studios.each_mut().map(|studio| studio.render(&scene_of([61, 47], chain.clone())));
        faults.extend(compare(name, &got, &expected, RESAMPLED).err());
    }
    assert_no_faults(&faults);
}
