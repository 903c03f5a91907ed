//! A crowd that is drawn as instances looks as it does with a draw for each quad.

use ppgraph::{Effect, Optimizations, Options};
use ppgraph_player::{Backend, HostOptions};
use ppgraph_tests::{Rig, Tolerance, assert_no_faults, compare};
use serde_json::{Value, json};

use super::Studio;
use super::walk::active;

const MEMBERS: u32 = 4;
/// With no flat varyings, interpolation may change the last bit of a value.
pub const INTERPOLATED: Tolerance = Tolerance { max: 1, mean: 0.01 };

/// Two hosts that differ only in whether they draw instances.
pub struct Pair {
    on: Studio,
    off: Studio,
    /// Whether the host has flat varyings. With none, quads that differ in a parameter are drawn apart.
    flat: bool,
}

impl Pair {
    pub fn new(backend: Backend, options: HostOptions, flat: bool) -> Self {
        let [on, off] =
            [Optimizations::all(), Optimizations::all() - Optimizations::INSTANCE].map(|optimizations| {
                let context = Options { optimizations, ..Options::default() };
                Studio::on(Rig::new(backend, HostOptions { context, ..options }))
            });
        Self { on, off, flat }
    }

    fn write(&self, name: &str, text: &str) {
        [&self.on, &self.off].iter().for_each(|studio| studio.write(name, text));
    }

    /// Compares the pictures of a crowd whose members overlap, and differ in place, size and opacity. Gives the draws
    /// with instancing and without.
    fn draws(&mut self, name: &str, effect_of: impl Fn(u32) -> Value) -> Result<[u32; 2], String> {
        let member = |index: u32| {
            // Some shaders take the size as a parameter.
            let change = index * u32::from(self.flat);
            let rect = [4 + 17 * index, 20 + 5 * index, 40 - 3 * change, 32 + change];
            let sprite = json!({"type": "sprite", "rect": rect, "image": "subject.png"});
            let opacity = 0.9 - 0.1 * f64::from(index);
            json!({"type": "chain", "opacity": opacity, "effects": [effect_of(index)], "nodes": [sprite]})
        };
        let scene =
            json!({"size": [112, 96], "time": 0.25, "nodes": Vec::from_iter((0..MEMBERS).map(member))});
        compare(
            &format!("instanced {name}"),
            &self.on.render(&scene),
            &self.off.render(&scene),
            if self.flat { Tolerance::EXACT } else { INTERPOLATED },
        )?;
        Ok([&mut self.on, &mut self.off].map(|studio| studio.rig.host.context().stats().draws))
    }

    /// Each built-in draws the same, in fewer calls.
    pub fn check_built_ins(&mut self) {
        let faults = Effect::builtin_names().filter_map(|name| match self.draws(name, |_| active(name)) {
            Ok([on, off]) => {
                (on >= off).then(|| format!("{name}: {on} draws with instancing, and {off} without"))
            }
            Err(fault) => Some(fault),
        });
        assert_no_faults(&Vec::from_iter(faults));
    }

    /// Members that differ in their parameters get their own values.
    pub fn check_values(&mut self) {
        let hue = |index| json!({"effect": "hue_rotate", "params": {"degrees": 70 * index}});
        assert_eq!(self.draws("hues", hue), Ok([if self.flat { 1 } else { MEMBERS }, MEMBERS]));
        assert_eq!(self.draws("one hue", |_| hue(1)), Ok([1, MEMBERS]));

        // A large array stays a uniform, and splits a run where it differs.
        let code = "uniform vec4 table[40]; varying vec2 v_texCoord;
            void main() { gl_FragColor = table[int(v_texCoord.x * 39.9)] * texture2D(CC_Texture0, v_texCoord); }";
        self.write("table.frag", code);
        let table = |index: u32| json!({"shader": "table.frag", "params": {"table": ([[1, 0, 1, 1], [0, index / 3, 1, 1]].repeat(20))}});
        assert_eq!(self.draws("tables", table), Ok([2, MEMBERS]));
    }
}

#[test]
fn on_vulkan() {
    let mut pair = Pair::new(Backend::Vulkan, HostOptions::default(), true);
    pair.check_values();
    pair.check_built_ins();
}
