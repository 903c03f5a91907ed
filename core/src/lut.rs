//! Colour tables from `.cube` files.

use crate::error::{Error, Result, ensure, error};

/// A 3D colour table, laid out as the strip that the built-in `lut` effect takes as its texture `table`.
///
/// The strip is `side * side` texels wide and `side` high. Blue picks one of its squares; within that, red
/// grows to the right and green downward.
///
/// ```
/// let negative = ppgraph::Lut::from_cube("negative.cube", b"LUT_1D_SIZE 2\n1 1 1\n0 0 0")?;
/// assert_eq!(negative.size(), [4, 2]);
/// assert_eq!(negative.to_rgba8()[..8], [255, 255, 255, 255, 0, 255, 255, 255]);
/// # Ok::<(), ppgraph::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Lut {
    side: usize,
    domain: [[f32; 3]; 2],
    texels: Vec<[f32; 4]>,
}

/// What the keywords of a file have said so far.
struct Header {
    /// The number of dimensions, and of entries along each.
    shape: Option<(u32, usize)>,
    domain: [[f32; 3]; 2],
}

/// A 1D table becomes a cube with at most this side.
const CURVE_SIDE: usize = 64;
const MAX_CURVE_ENTRIES: usize = 65_536;
/// How much of a word an error quotes.
const QUOTED: usize = 40;

impl Lut {
    /// The largest file that is read.
    pub const MAX_BYTES: usize = 128 << 20;
    /// The most entries along a side of a cube: its strip is then 16,384 texels wide.
    pub const MAX_SIDE: usize = 128;

    /// Reads a `.cube` file. A 1D table is resampled as a cube. Errors start with `name` and the line.
    pub fn from_cube(name: &str, bytes: &[u8]) -> Result<Self> {
        let (size, limit) = (bytes.len(), Self::MAX_BYTES);
        ensure!(size <= limit, Limit, "{name}: the file has {size} bytes; the limit is {limit}");
        let utf16 = matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        ensure!(!utf16, InvalidArgument, "{name}: the file is UTF-16; save it as UTF-8");

        let text = String::from_utf8_lossy(bytes);
        let mut header = Header { shape: None, domain: [[0.0; 3], [1.0; 3]] };
        let (mut entries, mut last) = (Vec::new(), 1);
        let at =
            |line: usize| move |error: Error| Error::new(error.kind(), format!("{name}:{line}: {error}"));
        for (line, number) in
            text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')).zip(1..)
        {
            let line = line.split('#').next().unwrap_or_default().trim();
            if !line.is_empty() {
                last = number;
                header.read(line, &mut entries).map_err(at(number))?;
            }
        }
        header.finish(&entries).map_err(at(last))
    }

    /// The strip's width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.side * self.side, self.side].map(|length| length as u32)
    }

    /// The colours that the first and the last entry stand for: the effect's `domain_min` and `domain_max`.
    pub fn domain(&self) -> [[f32; 3]; 2] {
        self.domain
    }

    /// The strip as RGBA, top row first, for a float texture. Alpha is 1.
    pub fn texels(&self) -> &[[f32; 4]] {
        &self.texels
    }

    /// The same, clamped and rounded for an RGBA8 UNORM texture.
    pub fn to_rgba8(&self) -> Vec<u8> {
        self.texels.as_flattened().iter().map(|value| (value * 255.0).round() as u8).collect()
    }
}

impl Header {
    /// Takes in a line that is not empty.
    fn read(&mut self, line: &str, entries: &mut Vec<[f32; 3]>) -> Result<()> {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match keyword.to_ascii_uppercase().as_str() {
            "TITLE" => {}
            "LUT_1D_SIZE" => self.set_shape(1, MAX_CURVE_ENTRIES, rest)?,
            "LUT_3D_SIZE" => self.set_shape(3, Lut::MAX_SIDE, rest)?,
            "DOMAIN_MIN" => self.domain[0] = numbers(rest)?,
            "DOMAIN_MAX" => self.domain[1] = numbers(rest)?,
            "LUT_1D_INPUT_RANGE" | "LUT_3D_INPUT_RANGE" => self.domain = numbers(rest)?.map(|end| [end; 3]),
            "LUT_IN_VIDEO_RANGE" | "LUT_OUT_VIDEO_RANGE" => {
                return Err(error!(
                    Unsupported,
                    "{keyword} is not supported; export the table for full range"
                ));
            }
            _ if keyword.starts_with(char::is_alphabetic) && keyword.parse::<f32>().is_err() => {
                return Err(error!(InvalidArgument, "`{keyword:.QUOTED$}` is not a keyword of .cube files"));
            }
            _ => {
                let (dimensions, side) = self.shape()?;
                let count = side.pow(dimensions);
                ensure!(
                    entries.len() < count,
                    InvalidArgument,
                    "there are more entries than the {count} of its size"
                );
                entries.push(numbers(line)?);
            }
        }
        Ok(())
    }

    fn set_shape(&mut self, dimensions: u32, limit: usize, text: &str) -> Result<()> {
        if let Some((earlier, _)) = self.shape {
            ensure!(
                earlier == dimensions,
                Unsupported,
                "a 1D shaper together with a 3D table is not supported"
            );
            return Err(error!(InvalidArgument, "the size is given twice"));
        }
        let text = text.trim();
        let side = text.parse().ok().filter(|&side: &usize| side >= 2);
        let side = side.ok_or_else(|| {
            error!(InvalidArgument, "the size `{text:.QUOTED$}` is not a whole number from 2 up")
        })?;
        ensure!(side <= limit, Limit, "the size is {side}; the limit is {limit}");
        self.shape = Some((dimensions, side));
        Ok(())
    }

    fn shape(&self) -> Result<(u32, usize)> {
        self.shape.ok_or_else(|| error!(InvalidArgument, "there is no LUT_3D_SIZE or LUT_1D_SIZE up to here"))
    }

    fn finish(&self, entries: &[[f32; 3]]) -> Result<Lut> {
        let ((dimensions, side), [min, max]) = (self.shape()?, self.domain);
        let (found, count) = (entries.len(), side.pow(dimensions));
        ensure!(found == count, InvalidArgument, "the file ends after {found} of {count} entries");
        let ordered = min.iter().zip(max).all(|(&min, max)| min < max);
        ensure!(ordered, InvalidArgument, "the domain's minimum {min:?} is not below its maximum {max:?}");

        let side = if dimensions == 1 { side.min(CURVE_SIDE) } else { side };
        let curve = |channel: usize, step: usize| {
            let (position, steps) = (step * (count - 1), side - 1);
            let (below, share) = (position / steps, (position % steps) as f32 / steps as f32);
            entries[below][channel] * (1.0 - share) + entries[(below + 1).min(count - 1)][channel] * share
        };
        let texels = (0..side.pow(3)).map(|index| {
            let (red, blue, green) = (index % side, index / side % side, index / (side * side));
            let [red, green, blue] = match dimensions {
                1 => [curve(0, red), curve(1, green), curve(2, blue)],
                _ => entries[red + side * (green + side * blue)],
            };
            [red, green, blue, 1.0]
        });
        Ok(Lut { side, domain: self.domain, texels: texels.collect() })
    }
}

fn numbers<const N: usize>(text: &str) -> Result<[f32; N]> {
    let found = text.split_whitespace().count();
    ensure!(found == N, InvalidArgument, "expected {N} numbers with spaces between them, found {found}");
    let mut values = [0.0; N];
    for (value, word) in values.iter_mut().zip(text.split_whitespace()) {
        let number = word.parse().ok().filter(|number: &f32| number.is_finite());
        *value = number.ok_or_else(|| {
            error!(InvalidArgument, "`{word:.QUOTED$}` is not a finite number such as 0.25")
        })?;
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CUBE: &str = "TITLE \"Swap #1\"\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 -1\nDOMAIN_MAX 1 2 4\n\n\
                        0 0 0\n0 0 1\n0 1 0\n0 1 1\n1 0 0\n1 0 1\n1 1 0\n1.5 1 0.5\n";

    fn read(bytes: impl AsRef<[u8]>) -> Result<Lut> {
        Lut::from_cube("a.cube", bytes.as_ref())
    }

    #[test]
    fn a_cube_becomes_a_strip_with_a_square_for_each_blue() {
        let lut = read(CUBE).unwrap();
        assert_eq!((lut.size(), lut.domain()), ([4, 2], [[0.0, 0.0, -1.0], [1.0, 2.0, 4.0]]));
        assert_eq!(lut.texels()[1..3], [[0.0, 0.0, 1.0, 1.0], [1.0, 0.0, 0.0, 1.0]]);
        assert_eq!(lut.texels()[4], [0.0, 1.0, 0.0, 1.0]);
        assert_eq!(lut.to_rgba8()[28..], [255, 255, 128, 255]);
    }

    #[test]
    fn a_curve_is_resampled() {
        let entries: String = (0..=1000).map(|step| format!("{0} 0.5 {1}\n", step, 1000 - step)).collect();
        let lut = read(format!("LUT_1D_SIZE 1001\nLUT_1D_INPUT_RANGE 0 2\n{entries}")).unwrap();
        assert_eq!((lut.size(), lut.domain()[1]), ([4096, 64], [2.0; 3]));
        let [red, green, blue, _] = lut.texels()[7 + 64 * 21];
        assert!((red - 111.111).abs() < 0.01 && green == 0.5 && (blue - 666.667).abs() < 0.01);
    }

    #[test]
    fn files_as_people_save_them_give_the_same_table() {
        let files = [
            [b"\xef\xbb\xbf", CUBE.as_bytes()].concat(),
            [b"# \x93\xfa\x96\x7b caf\xe9\n", CUBE.as_bytes()].concat(),
            CUBE.replace('\n', "\r\n").into(),
            CUBE.replace('\n', "\r").into(),
            CUBE.replace('\n', " # Цвет 色\n  ").into(),
            CUBE.replace(' ', "\t").replace("0.5", "+5E-1").trim_end().into(),
        ];
        for file in files {
            assert_eq!(read(file).unwrap(), read(CUBE).unwrap());
        }
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        for (from, to, message) in [
            ("SIZE 2", "SIZE 129", "a.cube:2: the size is 129; the limit is 128"),
            ("3D_SIZE 2", "1D_SIZE 65537", "a.cube:2: the size is 65537; the limit is 65536"),
            ("SIZE 2", "SIZE 1", "a.cube:2: the size `1`"),
            ("SIZE 2", "SIZE 3", "a.cube:13: the file ends after 8 of 27"),
            ("LUT_3D_SIZE 2", "", "a.cube:6: there is no LUT_3D_SIZE"),
            ("DOMAIN_MIN 0 0 -1", "LUT_1D_SIZE 4", "a.cube:3: a 1D shaper"),
            ("DOMAIN_MIN", "DOMAIN", "a.cube:3: `DOMAIN` is not a keyword"),
            ("1 2 4", "1 0 4", "is not below its maximum"),
            ("0 1 0", "nan 1 0", "a.cube:8: `nan` is not a finite number"),
            ("0.5", "0,5", "a.cube:13: `0,5` is not"),
            ("0 1 1", "0 1", "a.cube:9: expected 3 numbers"),
            ("0.5", "0.5\n1 1 1", "a.cube:14: there are more entries"),
        ] {
            let error = read(CUBE.replace(from, to).replace('\n', "\r\n")).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
        assert!(read(b"\xff\xfeL\0").unwrap_err().to_string().contains("UTF-16"));
        let error = read(vec![0; Lut::MAX_BYTES + 1]).unwrap_err();
        assert_eq!(error.to_string(), "a.cube: the file has 134217729 bytes; the limit is 134217728");
    }

    #[test]
    fn damaged_files_give_an_error_or_a_whole_table() {
        let (mut random, mut refused) = (fastrand::Rng::with_seed(6), 0);
        for round in 0..4000 {
            let mut file = CUBE
                .replace("3D_SIZE 2", if round % 2 == 0 { "3D_SIZE 2" } else { "1D_SIZE 8" })
                .into_bytes();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..file.len());
                match random.u8(..4) {
                    0 => file[at] = random.u8(..),
                    1 => file.insert(at, random.choice(*b"0189e-.\n #").unwrap()),
                    2 if file.len() > 1 => drop(file.remove(at)),
                    _ => file.truncate(at + 1),
                }
            }
            match read(&file) {
                Ok(lut) => {
                    assert_eq!(lut.texels().len() as u32, lut.size()[0] * lut.size()[1]);
                    assert!(lut.texels().as_flattened().iter().all(|value| value.is_finite()));
                }
                Err(error) => {
                    assert!(error.to_string().starts_with("a.cube:"), "{error}");
                    refused += 1;
                }
            }
        }
        assert!((2000..4000).contains(&refused), "{refused}");
    }
}
