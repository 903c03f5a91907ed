//! What an outline does under a shape that is not solid, and when it is wide.

use serde_json::{Value, json};

use super::{Studio, effect, paint, rectangle, scene_of};

fn outlined(width: f32, nodes: &[Value]) -> Value {
    let outline = effect("outline", json!({"width": width, "color": [0, 1, 0, 1]}));
    scene_of([48, 48], json!({"type": "chain", "effects": [outline], "nodes": nodes}))
}

/// A red sprite over the frame, whose alpha follows the distance from the middle.
fn round(studio: &Studio, name: &str, alpha: impl Fn(f32) -> f32) -> Value {
    let image = paint([48, 48], |x, y| [1.0, 0.0, 0.0, alpha((x - 24.0).hypot(y - 24.0)).clamp(0.0, 1.0)]);
    image.save(studio.folder.path().join(name)).unwrap();
    json!({"type": "sprite", "rect": [0, 0, 48, 48], "image": name})
}

#[test]
fn a_translucent_body_stays_clear_of_it_whatever_is_inside() {
    let mut studio = Studio::vulkan();
    let ghost =
        round(&studio, "ghost.png", |away| if away < 3.0 { 1.0 } else { 0.4 * (16.5 - away).min(1.0) });
    let glass = round(&studio, "glass.png", |away| if away < 14.0 { 0.3 } else { 16.5 - away });
    for sprite in [ghost, glass] {
        let picture = studio.render(&outlined(3.0, std::slice::from_ref(&sprite)));
        for (x, y, pixel) in picture.0.enumerate_pixels() {
            let (away, green) = ((x as f32 - 23.5).hypot(y as f32 - 23.5), pixel[1]);
            assert!(away > 15.4 || green <= 2, "{sprite}: {green} inside, at {x}, {y}");
            assert!(
                !(16.6..17.5).contains(&away) || green >= 250,
                "{sprite}: {green} on the line, at {x}, {y}"
            );
        }
    }
}

#[test]
fn it_leaves_no_seam_under_the_smooth_edge_of_a_solid_body_or_a_thin_stroke() {
    let mut studio = Studio::vulkan();
    let mut shapes = vec![round(&studio, "ring.png", |away| 0.7 - 0.7 * (away - 15.0).abs())];
    for soft in [1.0, 4.0] {
        shapes.push(round(&studio, &format!("disc {soft}.png"), |away| (16.5 - away) / soft));
    }
    for sprite in shapes {
        let picture = studio.render(&outlined(3.0, std::slice::from_ref(&sprite)));
        for (x, y, pixel) in picture.0.enumerate_pixels() {
            let on_edge = (13.0..17.0).contains(&(x as f32 - 23.5).hypot(y as f32 - 23.5));
            assert!(!on_edge || pixel[3] >= 250, "{sprite}: alpha {} at {x}, {y}", pixel[3]);
        }
    }
}

#[test]
fn a_wide_one_is_solid_around_a_single_pixel() {
    let mut studio = Studio::vulkan();
    for width in [129.0, 300.0] {
        let picture = studio.render(&outlined(width, &[rectangle([68.0 - width, 7.0, 1.0, 1.0], [1.0; 4])]));
        assert!(picture.0.pixels().all(|pixel| pixel.0 == [0, 255, 0, 255]), "width {width}");
    }
}
