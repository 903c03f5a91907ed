//! Comparing pictures.

use std::path::Path;

use ppgraph_player::Bitmap;

/// How far two pictures may differ, in 8-bit levels of premultiplied RGBA.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// In any one channel of any pixel.
    pub max: u8,
    /// On average.
    pub mean: f64,
}

impl Tolerance {
    /// Not at all.
    pub const EXACT: Self = Self { max: 0, mean: 0.0 };
}

/// Says how `got` differs from `want`, if by more than `tolerance`. Both are then saved under `name`.
pub fn compare(name: &str, got: &Bitmap, want: &Bitmap, tolerance: Tolerance) -> Result<(), String> {
    if got.size() != want.size() {
        return Err(format!("{name}: size {:?}, expected {:?}", got.size(), want.size()));
    }
    let (mut sum, mut max, mut worst) = (0, 0, 0);
    for (index, (got, want)) in got.0.iter().zip(want.0.iter()).enumerate() {
        let error = got.abs_diff(*want);
        sum += u64::from(error);
        if error > max {
            (max, worst) = (error, index as u32 / 4);
        }
    }
    let mean = sum as f64 / got.0.len() as f64;
    if max <= tolerance.max && mean <= tolerance.mean {
        return Ok(());
    }

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target").join("failed");
    let stem = name.replace(|letter: char| !letter.is_alphanumeric(), "-");
    std::fs::create_dir_all(&folder).expect("a folder for failed pictures");
    for (picture, kind) in [(got, "got"), (want, "expected")] {
        picture
            .clone()
            .into_straight()
            .save(folder.join(format!("{stem}.{kind}.png")))
            .expect("a saved picture");
    }
    let (x, y) = (worst % got.0.width(), worst / got.0.width());
    Err(format!(
        "{name}: max {max}, mean {mean:.2}, against {tolerance:?}; at ({x}, {y}) got {:?}, expected {:?}; \
         see target/failed/{stem}.*",
        got.0[(x, y)].0,
        want.0[(x, y)].0,
    ))
}

/// Panics unless [`compare`] passes.
#[track_caller]
pub fn assert_close(name: &str, got: &Bitmap, want: &Bitmap, tolerance: Tolerance) {
    if let Err(fault) = compare(name, got, want, tolerance) {
        panic!("{fault}");
    }
}

/// Panics with the list, unless it is empty. A test of many pictures thus shows more than the first that fails.
#[track_caller]
pub fn assert_no_faults(faults: &[String]) {
    assert!(faults.is_empty(), "{} failed:\n{}", faults.len(), faults[..faults.len().min(40)].join("\n"));
}
