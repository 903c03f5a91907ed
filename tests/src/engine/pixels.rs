//! A picture as it was stored, in any colour format.

use half::f16;
use ppgraph::{Format, ImageDesc};

/// Stored values, scaled so that 1 is 255: in an 8-bit format, the bytes. A missing alpha is 255.
#[derive(Clone, PartialEq)]
pub struct Pixels {
    /// The width and height.
    pub size: [u32; 2],
    /// Row by row, as RGBA.
    pub texels: Vec<[f32; 4]>,
}

impl Pixels {
    pub(super) fn decode(desc: &ImageDesc, bytes: &[u8]) -> Self {
        // A field of the `stride` bytes of a texel.
        let bits = |index: usize, stride: usize, first: u32, count: u32| {
            let texel =
                bytes[index * stride..][..stride].iter().rfold(0, |all, &byte| all << 8 | u64::from(byte));
            (texel >> first & ((1 << count) - 1)) as u16
        };
        let texel = |index| {
            let unorm = |stride, (first, count)| match count {
                0 => 255.0,
                _ => f32::from(bits(index, stride, first, count)) * 255.0 / ((1 << count) - 1) as f32,
            };
            let float = |stride, (first, count)| match count {
                0 => 255.0,
                // The unsigned floats are half floats with no sign and a shorter mantissa.
                _ => {
                    f16::from_bits(bits(index, stride, first, count) << 15u32.saturating_sub(count)).to_f32()
                        * 255.0
                }
            };
            match desc.format {
                Format::Rgba8Unorm | Format::Rgba8Srgb => {
                    [(0, 8), (8, 8), (16, 8), (24, 8)].map(|it| unorm(4, it))
                }
                Format::Bgra8Unorm | Format::Bgra8Srgb => {
                    [(16, 8), (8, 8), (0, 8), (24, 8)].map(|it| unorm(4, it))
                }
                Format::Rgb10A2Unorm => [(0, 10), (10, 10), (20, 10), (30, 2)].map(|it| unorm(4, it)),
                Format::Rgb565Unorm => [(11, 5), (5, 6), (0, 5), (0, 0)].map(|it| unorm(2, it)),
                Format::Rgba16Float => [(0, 16), (16, 16), (32, 16), (48, 16)].map(|it| float(8, it)),
                Format::Rg11B10Float => [(0, 11), (11, 11), (22, 10), (0, 0)].map(|it| float(4, it)),
                other => panic!("the tests cannot read {other:?}"),
            }
        };
        let texels = (0..(desc.width * desc.height) as usize).map(texel).collect();
        Self { size: [desc.width, desc.height], texels }
    }

    /// The texel in column `x` of row `y`.
    pub fn at(&self, x: u32, y: u32) -> [f32; 4] {
        self.texels[(y * self.size[0] + x) as usize]
    }

    /// Panics unless the colour at `x`, `y` is within a level of `want`.
    #[track_caller]
    pub fn assert_at(&self, x: u32, y: u32, want: [u8; 3]) {
        let got = self.at(x, y);
        let close = got.iter().zip(want).all(|(got, want)| (got - f32::from(want)).abs() <= 1.0);
        assert!(close, "at {x}, {y} is {got:?}, and not {want:?}");
    }

    /// Panics unless every texel is within `levels` of what `want` gives for its column and row.
    #[track_caller]
    pub fn assert_each(&self, levels: f32, want: impl Fn(u32, u32) -> [f32; 4]) {
        for (x, y) in (0..self.size[1]).flat_map(|y| (0..self.size[0]).map(move |x| (x, y))) {
            let (got, want) = (self.at(x, y), want(x, y));
            let close = got.iter().zip(want).all(|(got, want)| (got - want).abs() <= levels);
            assert!(close, "at {x}, {y} is {got:?}, and not {want:?}");
        }
    }

    /// Panics unless every texel is within `levels` of that of `want`.
    #[track_caller]
    pub fn assert_close(&self, want: &Self, levels: f32) {
        assert_eq!(self.size, want.size);
        self.assert_each(levels, |x, y| want.at(x, y));
    }
}
