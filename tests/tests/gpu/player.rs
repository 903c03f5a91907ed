//! The scene player as an engine that runs for many frames.

use ppgraph::Rotation;
use ppgraph_player::Player;
use ppgraph_tests::heap::Counting;
use ppgraph_tests::{MODES, Rig, Tolerance, assert_close};
use serde_json::{Value, json};

fn scene() -> Value {
    let sprite =
        json!({"type": "sprite", "rect": [20, 20, 16, 16], "image": "assets/orb.png", "velocity": [1, -0.7]});
    let shadowed = json!({"type": "chain", "effects": [{"effect": "drop_shadow", "params": {"sigma": 2}}], "nodes": [sprite]});
    json!({"size": [64, 48], "nodes": [{"type": "chain", "effects": [{"effect": "sepia"}], "nodes": [shadowed]}]})
}

#[test]
fn a_warm_frame_allocates_nothing() {
    let mut rig = Rig::vulkan();
    for mode in MODES {
        let mut player = Player::new(rig.scene(&scene()), &mut *rig.host, Rotation::None).unwrap();
        let [_, warm] = [(); 2].map(|()| {
            let before = Counting::allocations();
            player.seek(0);
            for _ in 0..12 {
                player.play(mode).unwrap();
            }
            Counting::allocations() - before
        });
        assert_eq!(warm, 0, "{mode:?}");
    }
}

#[test]
fn a_frame_that_fails_spoils_no_other() {
    let mut rig = Rig::vulkan();
    for mode in MODES {
        let expected = rig.render(&scene(), mode);
        let mut player = Player::new(rig.scene(&scene()), &mut *rig.host, Rotation::None).unwrap();
        player.scene().chains[1].opacity = f32::NAN;
        assert!(format!("{:#}", player.play(mode).unwrap_err()).contains("nodes[0].nodes[0]"));
        player.scene().chains[1].opacity = 1.0;
        player.play(mode).unwrap();
        assert_close("after a failure", &player.picture().unwrap(), &expected, Tolerance::EXACT);
    }
}
