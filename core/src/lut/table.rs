//! What a colour table means, apart from any file or texture.

pub(super) type Rgb = [f32; 3];

/// A curve for each channel and then a cube, both interpolated linearly. It has one of them at least.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Table {
    /// The colours that the ends of its first part stand for.
    pub domain: [Rgb; 2],
    /// No entries, or two and more. Before a cube they are places in it, from 0 to 1.
    pub curves: Vec<Rgb>,
    /// The entries along a side of the cube: 0, or two and more.
    pub side: usize,
    /// Red changes fastest, and blue slowest.
    pub cube: Vec<Rgb>,
}

impl Table {
    /// The colour for a place in the domain, which runs from 0 to 1 in each channel.
    pub fn look_up(&self, place: Rgb) -> Rgb {
        let curved = |channel: usize| {
            let (below, share) = cell(place[channel], self.curves.len());
            mix(self.curves[below], self.curves[below + 1], share)[channel]
        };
        let place = if self.curves.is_empty() { place } else { std::array::from_fn(curved) };
        if self.cube.is_empty() {
            return place;
        }
        let (side, [red, green, blue]) = (self.side, place.map(|place| cell(place, self.side)));
        let row = |first: usize| mix(self.cube[first], self.cube[first + 1], red.1);
        let square = |first: usize| mix(row(first), row(first + side), green.1);
        let first = red.0 + side * (green.0 + side * blue.0);
        mix(square(first), square(first + side * side), blue.1)
    }
}

/// Of `count` entries, the one at or below `place` that has a next, and how far it is toward that next.
fn cell(place: f32, count: usize) -> (usize, f32) {
    let position = place.clamp(0.0, 1.0) * (count - 1) as f32;
    let below = (position as usize).min(count - 2);
    (below, position - below as f32)
}

/// In `f64`, so that no finite entries overflow.
fn mix(a: Rgb, b: Rgb, share: f32) -> Rgb {
    let share = f64::from(share);
    std::array::from_fn(|channel| {
        (f64::from(a[channel]) * (1.0 - share) + f64::from(b[channel]) * share) as f32
    })
}
