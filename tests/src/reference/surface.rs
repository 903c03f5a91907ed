//! A layer in floating point, placed in the frame's pixels.

use kurbo::{Point, Rect, Vec2};
use ppgraph_player::Bitmap;

/// Premultiplied RGBA.
pub type Color = [f64; 4];

/// What is read outside a surface.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    Transparent,
    Clamp,
    Mirror,
    Repeat,
}

#[derive(Clone)]
pub struct Surface {
    /// Whole pixels.
    pub area: Rect,
    pixels: Vec<Color>,
}

impl Surface {
    /// Calls `color` with the centre of each pixel.
    pub fn from_fn(area: Rect, color: impl FnMut(Point) -> Color) -> Self {
        Self { area, pixels: centres(area).map(color).collect() }
    }

    pub fn from_bitmap(Bitmap(image): &Bitmap) -> Self {
        let area = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        Self {
            area,
            pixels: image.pixels().map(|pixel| pixel.0.map(|level| f64::from(level) / 255.0)).collect(),
        }
    }

    pub fn to_bitmap(&self) -> Bitmap {
        let levels = self.pixels.as_flattened().iter().map(|value| (value * 255.0).round() as u8).collect();
        let image = image::RgbaImage::from_raw(self.area.width() as u32, self.area.height() as u32, levels);
        Bitmap(image.expect("a level for each channel"))
    }

    /// The same, cut or padded with transparent pixels.
    pub fn with_area(&self, area: Rect) -> Self {
        Self::from_fn(area, |at| self.pixel(at, Edge::Transparent))
    }

    /// The pixel that holds `point`.
    pub fn pixel(&self, point: Point, edge: Edge) -> Color {
        let Rect { x0, y0, x1, y1 } = self.area;
        let (width, height) = ((x1 - x0) as i64, (y1 - y0) as i64);
        let (x, y) = ((point.x - x0).floor() as i64, (point.y - y0).floor() as i64);
        match (fold(x, width, edge), fold(y, height, edge)) {
            (Some(x), Some(y)) => self.pixels[y * width as usize + x],
            _ => [0.0; 4],
        }
    }

    /// Filters linearly.
    pub fn sample(&self, point: Point, edge: Edge) -> Color {
        let corner = (point - Vec2::new(0.5, 0.5)).floor();
        let Vec2 { x, y } = point - corner - Vec2::new(0.5, 0.5);
        let taps = [
            (0.0, 0.0, (1.0 - x) * (1.0 - y)),
            (1.0, 0.0, x * (1.0 - y)),
            (0.0, 1.0, (1.0 - x) * y),
            (1.0, 1.0, x * y),
        ];
        let mut sum = [0.0; 4];
        for (right, down, weight) in taps {
            if weight > 0.0 {
                accumulate(&mut sum, &self.pixel(corner + Vec2::new(right, down), edge), weight);
            }
        }
        sum
    }

    /// Samples an image at `point`, as if it were stretched over `rect`.
    pub fn sample_over(&self, rect: Rect, point: Point) -> Color {
        let x = (point.x - rect.x0) / rect.width() * self.area.width();
        let y = (point.y - rect.y0) / rect.height() * self.area.height();
        self.sample(Point::new(x, y), Edge::Clamp)
    }

    /// Replaces each of its pixels in `area`.
    pub fn update(&mut self, area: Rect, mut color: impl FnMut(Point, Color) -> Color) {
        for centre in centres(area.intersect(self.area)) {
            let row = (centre.y - self.area.y0).floor() * self.area.width();
            let pixel = &mut self.pixels[(row + centre.x - self.area.x0) as usize];
            *pixel = color(centre, *pixel);
        }
    }

    /// Convolves its rows with `weights`, which have an odd length, and returns them as columns. It grows
    /// by half of that length.
    pub fn convolve_and_transpose(&self, weights: &[f64], edge: Edge) -> Self {
        let (width, height) = (self.area.width() as usize, self.area.height() as usize);
        let radius = weights.len() / 2;
        let mut pixels = vec![[0.0; 4]; (width + 2 * radius) * height];
        for (y, row) in self.pixels.chunks(width).enumerate() {
            for source in 0..width + 4 * radius {
                let color = fold(source as i64 - 2 * radius as i64, width as i64, edge).map(|x| &row[x]);
                let Some(color) = color.filter(|color| **color != [0.0; 4]) else { continue };
                for x in source.saturating_sub(2 * radius)..(source + 1).min(width + 2 * radius) {
                    accumulate(&mut pixels[x * height + y], color, weights[source - x]);
                }
            }
        }
        let Rect { x0, y0, x1, y1 } = self.area.inflate(radius as f64, 0.0);
        Self { area: Rect::new(y0, x0, y1, x1), pixels }
    }
}

fn accumulate(sum: &mut Color, color: &Color, weight: f64) {
    *sum = [
        sum[0] + color[0] * weight,
        sum[1] + color[1] * weight,
        sum[2] + color[2] * weight,
        sum[3] + color[3] * weight,
    ];
}

fn fold(index: i64, length: i64, edge: Edge) -> Option<usize> {
    match edge {
        _ if 0 <= index && index < length => Some(index as usize),
        _ if length == 0 => None,
        Edge::Transparent => None,
        Edge::Clamp => Some(index.clamp(0, length - 1) as usize),
        Edge::Repeat => Some(index.rem_euclid(length) as usize),
        Edge::Mirror => {
            let phase = index.rem_euclid(2 * length);
            Some(phase.min(2 * length - 1 - phase) as usize)
        }
    }
}

fn centres(area: Rect) -> impl Iterator<Item = Point> {
    let row =
        move |y| (area.x0 as i64..area.x1 as i64).map(move |x| Point::new(x as f64 + 0.5, y as f64 + 0.5));
    (area.y0 as i64..area.y1 as i64).flat_map(row)
}

/// Every pixel that `rect` touches.
pub fn touched(rect: Rect) -> Rect {
    if rect.is_zero_area() { Rect::ZERO } else { rect.inset(-1e-6).expand() }
}

/// The pixels whose centres `rect` holds.
pub fn covered(rect: Rect) -> Rect {
    let edge = |value: f64| (value - 0.5).ceil();
    Rect::new(edge(rect.x0), edge(rect.y0), edge(rect.x1), edge(rect.y1))
}

/// The union of those that have any area.
pub fn union(rects: impl IntoIterator<Item = Rect>) -> Rect {
    rects.into_iter().filter(|rect| !rect.is_zero_area()).reduce(|a, b| a.union(b)).unwrap_or(Rect::ZERO)
}
