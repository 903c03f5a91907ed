//! How much of a pixel a round clip or a mask keeps.

use kurbo::{Affine, Point, Rect, Vec2};
use serde_json::Value;

use super::surface::Color;
use super::{number, numbers};

/// The share of the pixel at `centre` that is within `clip`, whose corners have the radii `given`.
pub fn round_coverage(clip: Rect, given: &Value, to_frame: Affine, centre: Point) -> f64 {
    let radii: [f64; 4] = if given.is_array() { numbers(given) } else { [number(given); 4] };
    let [top_left, top_right, bottom_right, bottom_left] = radii;
    let across = clip.width() / (top_left + top_right).max(bottom_left + bottom_right);
    let down = clip.height() / (top_left + bottom_left).max(top_right + bottom_right);
    let radii = radii.map(|radius| radius * across.min(down).min(1.0));

    let pixel = Rect::from_center_size(centre, (1.0, 1.0));
    let mut kept = to_frame.transform_rect_bbox(clip).intersect(pixel).area();
    let (to_local, corners) = (to_frame.inverse(), [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]);
    for (radius, (x, y)) in radii.into_iter().zip(corners) {
        let hub =
            clip.center() + Vec2::new(x * (clip.width() / 2.0 - radius), y * (clip.height() / 2.0 - radius));
        let way = to_local * centre - hub;
        if radius > 0.0 && way.x * x > 0.0 && way.y * y > 0.0 {
            // How fast the distance from the hub grows, from one pixel to the next.
            let steps = [Vec2::new(1.0, 0.0), Vec2::new(0.0, 1.0)]
                .map(|step| to_local * (centre + step) - to_local * centre);
            let [right, below] = steps.map(|step| step.dot(way.normalize()));
            kept = kept.min((0.5 + (radius - way.length()) / right.hypot(below)).max(0.0));
        }
    }
    kept
}

/// What a mask with these keys keeps, where it has this colour.
pub fn mask_coverage(mask: &Value, [red, green, blue, alpha]: Color) -> f64 {
    let level =
        if mask["mode"] == "luminance" { 0.2125 * red + 0.7154 * green + 0.0721 * blue } else { alpha };
    if mask["invert"] == true { 1.0 - level } else { level }
}
