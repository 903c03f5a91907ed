//! The text of a `.cube` file, in Adobe's dialect or DaVinci Resolve's.

use super::table::{Rgb, Table};
use crate::error::{Error, Result, ensure, error};

pub(super) const MAX_BYTES: usize = 128 << 20;
pub(super) const MAX_SIDE: usize = 128;
const MAX_CURVE_ENTRIES: usize = 65_536;
/// How much of a word an error quotes.
const QUOTED: usize = 40;
const UNIT: [Rgb; 2] = [[0.0; 3], [1.0; 3]];

/// What the lines of a file have said so far.
#[derive(Default)]
struct Reader {
    /// `LUT_1D_SIZE` and `LUT_3D_SIZE`, or 0.
    curve_size: usize,
    side: usize,
    /// `DOMAIN_MIN` and `DOMAIN_MAX`, which are of the whole table.
    domain: Option<[Rgb; 2]>,
    /// `LUT_1D_INPUT_RANGE` and `LUT_3D_INPUT_RANGE`, which are each of its own part.
    curve_range: Option<[Rgb; 2]>,
    cube_range: Option<[Rgb; 2]>,
    /// Those of the curves come first, whichever size did.
    entries: Vec<Rgb>,
}

/// Errors start with `name` and the line.
pub(super) fn parse(name: &str, bytes: &[u8]) -> Result<Table> {
    let size = bytes.len();
    ensure!(size <= MAX_BYTES, Limit, "{name}: the file has {size} bytes; the limit is {MAX_BYTES}");
    let utf16 = matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    ensure!(!utf16, InvalidArgument, "{name}: the file is UTF-16; save it as UTF-8");

    let text = String::from_utf8_lossy(bytes);
    let (mut reader, mut last) = (Reader::default(), 1);
    let at = |line: usize| move |error: Error| Error::new(error.kind(), format!("{name}:{line}: {error}"));
    for (line, number) in
        text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')).zip(1..)
    {
        let line = line.split('#').next().unwrap_or_default().trim();
        if !line.is_empty() {
            last = number;
            reader.read(line).map_err(at(number))?;
        }
    }
    reader.finish().map_err(at(last))
}

impl Reader {
    /// Takes in a line that is not empty.
    fn read(&mut self, line: &str) -> Result<()> {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let range = || numbers(rest).map(|ends| Some(ends.map(|end| [end; 3])));
        match keyword.to_ascii_uppercase().as_str() {
            "TITLE" => {}
            "LUT_1D_SIZE" => set_size(&mut self.curve_size, MAX_CURVE_ENTRIES, rest)?,
            "LUT_3D_SIZE" => set_size(&mut self.side, MAX_SIDE, rest)?,
            "DOMAIN_MIN" => self.domain.get_or_insert(UNIT)[0] = numbers(rest)?,
            "DOMAIN_MAX" => self.domain.get_or_insert(UNIT)[1] = numbers(rest)?,
            "LUT_1D_INPUT_RANGE" => self.curve_range = range()?,
            "LUT_3D_INPUT_RANGE" => self.cube_range = range()?,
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
                let count = self.count()?;
                let has_room = self.entries.len() < count;
                ensure!(has_room, InvalidArgument, "there are more entries than the {count} of its size");
                self.entries.push(numbers(line)?);
            }
        }
        Ok(())
    }

    /// How many entries the sizes call for.
    fn count(&self) -> Result<usize> {
        let count = self.curve_size + self.side.pow(3);
        ensure!(count > 0, InvalidArgument, "there is no LUT_3D_SIZE or LUT_1D_SIZE up to here");
        Ok(count)
    }

    fn finish(self) -> Result<Table> {
        let (found, count) = (self.entries.len(), self.count()?);
        ensure!(found == count, InvalidArgument, "the file ends after {found} of {count} entries");
        let mut curves = self.entries;
        let cube = curves.split_off(self.curve_size);
        let has_shaper = !curves.is_empty() && !cube.is_empty();
        if has_shaper {
            let [min, max] = ordered(self.cube_range.unwrap_or(UNIT))?.map(|end| f64::from(end[0]));
            for value in curves.as_flattened_mut() {
                *value =
                    ((f64::from(*value) - min) / (max - min)).clamp(f32::MIN.into(), f32::MAX.into()) as f32;
            }
        }
        // A table of one part takes either keyword for its range.
        let range = match (has_shaper, curves.is_empty()) {
            (true, _) => self.curve_range,
            (false, true) => self.cube_range.or(self.curve_range),
            (false, false) => self.curve_range.or(self.cube_range),
        };
        // Some tools write both dialects' keywords, and leave one at its default.
        let domain = match [self.domain, range].map(|given| given.filter(|ends| *ends != UNIT)) {
            [Some(domain), Some(range)] if domain != range => {
                return Err(error!(
                    InvalidArgument,
                    "the domain {domain:?} and the input range {range:?} differ"
                ));
            }
            [domain, range] => domain.or(range).unwrap_or(UNIT),
        };
        Ok(Table { domain: ordered(domain)?, curves, side: self.side, cube })
    }
}

fn set_size(size: &mut usize, limit: usize, text: &str) -> Result<()> {
    ensure!(*size == 0, InvalidArgument, "the size is given twice");
    let text = text.trim();
    let given = text.parse().ok().filter(|&given: &usize| given >= 2);
    let given = given.ok_or_else(|| {
        error!(InvalidArgument, "the size `{text:.QUOTED$}` is not a whole number from 2 up")
    })?;
    ensure!(given <= limit, Limit, "the size is {given}; the limit is {limit}");
    *size = given;
    Ok(())
}

fn ordered([min, max]: [Rgb; 2]) -> Result<[Rgb; 2]> {
    let is_ordered = min.iter().zip(max).all(|(&min, max)| min < max);
    ensure!(is_ordered, InvalidArgument, "the domain's minimum {min:?} is not below its maximum {max:?}");
    Ok([min, max])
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
