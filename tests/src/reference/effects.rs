//! The effects of W3C Filter Effects, and what each shader in the scenes' assets computes.

use std::array::from_fn;

use kurbo::{Affine, Point, Rect, Vec2};
use serde_json::Value;

use super::blend::{on_straight, over, premultiplied};
use super::surface::{Color, Edge, Surface, touched, union};
use super::{number, numbers};

/// Where a chain's effects work.
pub struct Space<'a> {
    pub to_frame: Affine,
    /// From the unit square to the bounds in the frame.
    pub square: Affine,
    pub edge: Edge,
    /// What blurs read outside the layer.
    pub blur_edge: Edge,
    /// It is a camera chain's.
    pub camera: bool,
    /// Effects draw only where the layer is: its edge stands for all beyond it.
    pub fixed: bool,
    /// Draws the nodes of a texture.
    pub side_layer: &'a dyn Fn(&Value) -> Surface,
}

impl Space<'_> {
    /// A local length along each axis of the frame.
    fn pixels(&self, length: f64) -> Vec2 {
        self.to_frame.transform_rect_bbox(Rect::new(0.0, 0.0, length, length)).size().to_vec2()
    }

    pub fn apply_all(&self, effects: &Value, layer: Surface) -> Surface {
        let enabled = effects.as_array().into_iter().flatten().filter(|effect| effect["enabled"] != false);
        enabled.fold(layer, |layer, effect| match layer.area {
            area if area.is_zero_area() => layer,
            area if self.fixed => self.apply(effect, layer).with_area(area),
            _ => self.apply(effect, layer),
        })
    }

    fn apply(&self, effect: &Value, mut layer: Surface) -> Surface {
        let params = &effect["params"];
        match effect["effect"].as_str() {
            None => self.shader(effect, &layer),
            Some("blur") => self.blur(&layer, number(&params["sigma"])),
            Some("drop_shadow") => {
                let [x, y] = numbers(&params["offset"]);
                let offset = self.to_frame * Point::new(x, y) - self.to_frame * Point::ZERO;
                let color = premultiplied(numbers(&params["color"]));
                let blurred = self.blur(&layer, number(&params["sigma"]));
                // Blurred, a mirror image or a copy is still one of the layer.
                let is_periodic = matches!(self.blur_edge, Edge::Mirror | Edge::Repeat);
                let shape = blurred.with_area(if is_periodic { layer.area } else { blurred.area });
                Surface::from_fn(union([layer.area, touched(blurred.area + offset)]), |at| {
                    let shade = shape.sample(at - offset, self.blur_edge)[3];
                    over(layer.pixel(at, self.edge), color.map(|value| value * shade))
                })
            }
            Some(name) => {
                let matrix = color_matrix(name, params);
                layer.update(layer.area, |_, color| {
                    on_straight(color, |[red, green, blue, alpha]| {
                        matrix.map(|row| {
                            row[0] * red + row[1] * green + row[2] * blue + row[3] * alpha + row[4]
                        })
                    })
                });
                layer
            }
        }
    }

    fn blur(&self, layer: &Surface, sigma: f64) -> Surface {
        let weights = |sigma: f64| {
            let radius = (3.0 * sigma).ceil() as i32;
            let bell = |x: i32| if x == 0 { 1.0 } else { (-0.5 * (f64::from(x) / sigma).powi(2)).exp() };
            let total: f64 = (-radius..=radius).map(bell).sum();
            (-radius..=radius).map(|x| bell(x) / total).collect::<Vec<_>>()
        };
        let Vec2 { x, y } = self.pixels(sigma);
        layer
            .convolve_and_transpose(&weights(x), self.blur_edge)
            .convolve_and_transpose(&weights(y), self.blur_edge)
    }

    fn shader(&self, effect: &Value, layer: &Surface) -> Surface {
        let reach = self.pixels(effect["reach"].as_f64().unwrap_or(0.0));
        // All these shaders are Cocos2d-x's, which has v = 0 at the bottom of a render texture.
        let bottom_up = effect["origin"].as_str().map_or(self.camera, |origin| origin == "bottom_left");
        let flip = Affine::new([1.0, 0.0, 0.0, -1.0, 0.0, 1.0]);
        let from_uv = if bottom_up { self.square * flip } else { self.square };
        let (to_uv, wants_straight) = (from_uv.inverse(), effect["alpha"] == "straight");
        let texture = |uv: Point| layer.sample(from_uv * uv, self.edge);
        let other = effect["textures"].get("u_other").map(|other| {
            ((self.side_layer)(other), if other["wrap"] == "repeat" { Edge::Repeat } else { Edge::Clamp })
        });
        let main = shader(effect["shader"].as_str().expect("an effect or a shader"), &effect["params"]);
        Surface::from_fn(touched(layer.area.inflate(reach.x, reach.y)), |at| {
            let uv = to_uv * at;
            // Only overlay.frag has a texture.
            if let Some((other, edge)) = &other {
                let [x, y] = numbers(&effect["params"]["u_shift"]);
                let color = other.sample(from_uv * (uv + Vec2::new(x, y)), *edge);
                return over(color.map(|value| 0.75 * value), texture(uv));
            }
            match wants_straight {
                // The scenes ask for straight colour only in shaders that read their own pixel.
                true => on_straight(texture(uv), |color| main(uv, &|_| color)),
                false => main(uv, &texture).map(|value| value.clamp(0.0, 1.0)),
            }
        })
    }
}

type Shader = Box<dyn Fn(Point, &dyn Fn(Point) -> Color) -> Color>;

fn shader(path: &str, params: &Value) -> Shader {
    fn per_pixel(map: impl Fn(Color) -> Color + 'static) -> Shader {
        Box::new(move |uv, texture| map(texture(uv)))
    }
    match path {
        "assets/copy.frag" | "assets/overlay.frag" => per_pixel(|color| color),
        "assets/square.frag" => per_pixel(|[r, g, b, a]| [r * r, g * g, b * b, a]),
        "assets/cutout.frag" => {
            let threshold = number(&params["u_threshold"]);
            per_pixel(move |color| if color[0] > threshold { [0.0; 4] } else { color })
        }
        "assets/lift.frag" => {
            let lift = number(&params["u_lift"]);
            per_pixel(move |[r, g, b, a]| [r + lift, g + lift, b + lift, a])
        }
        "assets/tint_v4.frag" => {
            let [red, green, blue] = numbers(&params["u_tint"]);
            per_pixel(move |[r, g, b, a]| [r * red, g * green, b * blue, a])
        }
        "assets/ramp.frag" => {
            Box::new(|uv, texture| [uv.x, uv.y, 0.0, 1.0].map(|value| value * texture(uv)[3]))
        }
        "assets/mirror.frag" => Box::new(|uv, texture| texture(Point::new(1.0 - uv.x, uv.y))),
        "assets/shift.frag" => {
            let ([x, y], [width, height]) = (numbers(&params["u_shift"]), numbers(&params["u_size"]));
            Box::new(move |uv, texture| texture(uv + Vec2::new(x / width, y / height)))
        }
        _ => panic!("the reference has no shader {path}"),
    }
}

fn color_matrix(name: &str, params: &Value) -> [[f64; 5]; 4] {
    const GREY: [[f64; 3]; 3] = [[0.213, 0.715, 0.072]; 3];
    const SEPIA: [[f64; 3]; 3] = [[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]];
    const QUARTER_TURN: [[f64; 3]; 3] =
        [[-0.213, -0.715, 0.928], [0.143, 0.140, -0.283], [-0.787, 0.715, 0.072]];

    let amount = || number(&params["amount"]);
    let identity = |row: usize, column: usize| f64::from(row == column);
    let on_rgb = |entry: &dyn Fn(usize, usize) -> f64, offset: f64| {
        from_fn(|row| match row {
            3 => [0.0, 0.0, 0.0, 1.0, 0.0],
            _ => [entry(row, 0), entry(row, 1), entry(row, 2), 0.0, offset],
        })
    };
    let toward = |full: [[f64; 3]; 3], amount: f64| {
        on_rgb(&|row, column| identity(row, column) * (1.0 - amount) + full[row][column] * amount, 0.0)
    };
    let linear = |slope: f64, offset: f64| on_rgb(&|row, column| identity(row, column) * slope, offset);
    match name {
        "grayscale" => toward([[0.2126, 0.7152, 0.0722]; 3], amount()),
        "sepia" => toward(SEPIA, amount()),
        "saturate" => toward(GREY, 1.0 - amount()),
        "invert" => linear(1.0 - 2.0 * amount(), amount()),
        "brightness" => linear(amount(), 0.0),
        "contrast" => linear(amount(), 0.5 - 0.5 * amount()),
        "opacity" => {
            from_fn(|row| from_fn(|column| identity(row, column) * if row == 3 { amount() } else { 1.0 }))
        }
        "hue_rotate" => {
            let (sin, cos) = number(&params["degrees"]).to_radians().sin_cos();
            let entry = |row: usize, column: usize| {
                GREY[row][column] * (1.0 - cos)
                    + identity(row, column) * cos
                    + QUARTER_TURN[row][column] * sin
            };
            on_rgb(&entry, 0.0)
        }
        "color_matrix" => from_fn(|row| from_fn(|column| number(&params["matrix"][row * 5 + column]))),
        _ => panic!("the reference has no effect {name}"),
    }
}
