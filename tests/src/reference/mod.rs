//! What a scene means, computed on the CPU in floating point.
//!
//! It reads the scene's JSON itself and shares no logic with the library or the player. Each layer is whole,
//! seen or not. Transforms must keep rectangles upright, and parameters must all be given.

mod blend;
mod effects;
mod shape;
mod surface;

use kurbo::{Affine, Rect};
use ppgraph_player::Bitmap;
use serde_json::Value;

use blend::{blend, over, premultiplied};
use effects::Space;
use shape::{mask_coverage, round_coverage};
use surface::{Edge, Surface, covered, touched, union};

const UNIT: Rect = Rect::new(0.0, 0.0, 1.0, 1.0);

/// The first frame of a scene whose paths are relative to [`scenes_folder`](crate::scenes_folder).
pub fn render(scene: &Value) -> Bitmap {
    let [width, height] = numbers(&scene["size"]);
    let frame = Rect::new(0.0, 0.0, width, height);
    let background = scene.get("background").map_or([0.0, 0.0, 0.0, 1.0], numbers);
    let mut target = Surface::from_fn(frame, |_| premultiplied(background));
    draw_children(
        scene,
        Around { frame, to_frame: Affine::IDENTITY, scissor: None, opacity: 1.0 },
        &mut target,
    );
    target.to_bitmap()
}

/// What a node takes from those around it.
#[derive(Clone, Copy)]
struct Around {
    frame: Rect,
    to_frame: Affine,
    /// None outside all chains.
    scissor: Option<Rect>,
    opacity: f64,
}

impl Around {
    fn cut(&self, area: Rect) -> Rect {
        self.scissor.map_or(area, |scissor| scissor.intersect(area))
    }
}

fn draw_children(parent: &Value, around: Around, layer: &mut Surface) {
    for node in children(parent) {
        let around = Around { opacity: around.opacity * node["opacity"].as_f64().unwrap_or(1.0), ..around };
        match node["type"].as_str() {
            Some("sprite") => draw_sprite(node, around, layer),
            Some("group") => draw_children(node, around, layer),
            _ => draw_chain(node, around, layer),
        }
    }
}

fn draw_sprite(sprite: &Value, around: Around, layer: &mut Surface) {
    let (rect, image, to_local) =
        (rect(&sprite["rect"]), sprite.get("image").map(image), around.to_frame.inverse());
    let color = premultiplied(sprite.get("color").map_or([1.0; 4], numbers));
    layer.update(around.cut(covered(around.to_frame.transform_rect_bbox(rect))), |at, below| {
        let texel = image.as_ref().map_or([1.0; 4], |image| image.sample_over(rect, to_local * at));
        over(std::array::from_fn(|channel| texel[channel] * color[channel] * around.opacity), below)
    });
}

fn draw_chain(chain: &Value, around: Around, parent: &mut Surface) {
    let to_frame = around.to_frame * transform(chain);
    let bounds = bounds(chain, to_frame, around.frame);
    // A camera chain's bounds are the frame itself, however its units are turned.
    let camera = chain["bounds"] == "frame";
    let onto = |rect: Rect| Affine::new([rect.width(), 0.0, 0.0, rect.height(), rect.x0, rect.y0]);
    let square = if camera { onto(around.frame) } else { to_frame * onto(bounds) };
    let area = touched(square.transform_rect_bbox(UNIT));
    if area.is_zero_area() {
        return;
    }

    let inside = Around { to_frame, scissor: Some(around.cut(area)), opacity: 1.0, ..around };
    let side_layer = &|input: &Value| {
        let mut layer = Surface::from_fn(area, |_| [0.0; 4]);
        draw_children(input, inside, &mut layer);
        layer.with_area(area)
    };

    let mut layer = Surface::from_fn(area, |_| [0.0; 4]);
    if chain["backdrop"].as_array().into_iter().flatten().any(|effect| effect["enabled"] != false) {
        let space = Space {
            to_frame,
            square,
            edge: Edge::Mirror,
            blur_edge: Edge::Mirror,
            camera,
            fixed: true,
            side_layer,
        };
        layer = space
            .apply_all(&chain["backdrop"], parent.with_area(area.intersect(around.frame)))
            .with_area(area);
    }
    draw_children(chain, inside, &mut layer);

    let edge = match chain["edge"].as_str() {
        Some("mirror") => Edge::Mirror,
        Some("repeat") => Edge::Repeat,
        Some("clamp") => Edge::Clamp,
        None if camera => Edge::Clamp,
        _ => Edge::Transparent,
    };
    let blur_edge = if camera && chain["edge"].is_null() { Edge::Mirror } else { edge };
    let fixed = camera && edge != Edge::Transparent;
    let layer = if fixed { layer.with_area(area) } else { layer };
    let layer = Space { to_frame, square, edge, blur_edge, camera, fixed, side_layer }
        .apply_all(&chain["effects"], layer);

    let radii = chain.get("clip_radius");
    let outline = chain.get("clip").map(rect).or(radii.map(|_| bounds));
    let round = if radii.is_some() { touched } else { covered };
    let region =
        outline.map_or(layer.area, |clip| round(to_frame.transform_rect_bbox(clip)).intersect(layer.area));
    if around.scissor.is_some() {
        *parent = parent.with_area(union([parent.area, region]));
    }
    let (mask, to_unit) = (&chain["mask"], square.inverse());
    let mask_image = mask.get("image").or(mask.is_string().then_some(mask)).map(image);
    let mask_layer = mask.get("nodes").map(|_| side_layer(mask));
    let mode = chain["blend"].as_str().unwrap_or("normal");
    parent.update(region, |at, below| {
        let mut coverage = match (&mask_image, &mask_layer) {
            (Some(image), _) if UNIT.contains(to_unit * at) => {
                mask_coverage(mask, image.sample_over(UNIT, to_unit * at))
            }
            (Some(_), _) => mask_coverage(mask, [0.0; 4]),
            (_, Some(drawn)) => mask_coverage(mask, drawn.pixel(at, Edge::Transparent)),
            _ => 1.0,
        };
        if let Some((clip, radii)) = outline.zip(radii) {
            coverage *= round_coverage(clip, radii, to_frame, at);
        }
        blend(mode, layer.pixel(at, Edge::Transparent).map(|value| value * coverage * around.opacity), below)
    });
}

/// A node's bounds, in its own units.
fn bounds(node: &Value, to_frame: Affine, frame: Rect) -> Rect {
    match node.get("rect").or(node.get("bounds")) {
        Some(Value::String(_)) => to_frame.inverse().transform_rect_bbox(frame),
        Some(given) => rect(given),
        None => union(children(node).map(|child| {
            transform(child).transform_rect_bbox(bounds(child, to_frame * transform(child), frame))
        })),
    }
}

fn children(node: &Value) -> impl Iterator<Item = &Value> {
    node["nodes"].as_array().into_iter().flatten()
}

fn transform(node: &Value) -> Affine {
    node.get("transform").map_or(Affine::IDENTITY, |given| Affine::new(numbers(given)))
}

fn image(path: &Value) -> Surface {
    let path = crate::scenes_folder().join(path.as_str().expect("a path"));
    Surface::from_bitmap(&Bitmap::open(&path).expect("an image"))
}

fn rect(value: &Value) -> Rect {
    let [x, y, width, height] = numbers(value);
    Rect::new(x, y, x + width, y + height)
}

fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

fn numbers<const N: usize>(value: &Value) -> [f64; N] {
    std::array::from_fn(|index| number(&value[index]))
}
