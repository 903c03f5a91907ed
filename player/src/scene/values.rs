//! The numbers of a scene file. They are checked as they are read, so that errors have a line.

use serde::Deserialize;
use serde_json::Value;

use crate::image_file::MAX_SIDE;

/// The largest magnitude of a number, far below where products of a few overflow `f32`.
pub(super) const MAX_NUMBER: f64 = 1e12;

/// Declares a number that must lie in a range.
macro_rules! ranged {
    ($name:ident, $range:expr) => {
        #[derive(Clone, Copy, Deserialize)]
        #[serde(try_from = "f64")]
        pub(super) struct $name(pub f64);

        impl TryFrom<f64> for $name {
            type Error = String;

            fn try_from(value: f64) -> Result<Self, String> {
                within(value, $range).map(Self)
            }
        }
    };
}

ranged!(Number, -MAX_NUMBER..=MAX_NUMBER);
ranged!(Length, 0.0..=MAX_NUMBER);
ranged!(Unit, 0.0..=1.0);

fn within(value: f64, range: std::ops::RangeInclusive<f64>) -> Result<f64, String> {
    match range.contains(&value) {
        true => Ok(value),
        false => Err(format!("{value:?} is out of range ({} to {})", range.start(), range.end())),
    }
}

/// A frame's number, counted from 0.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Length")]
pub(super) struct Frame(pub u64);

impl TryFrom<Length> for Frame {
    type Error = String;

    fn try_from(Length(number): Length) -> Result<Self, String> {
        match number.fract() == 0.0 {
            true => Ok(Self(number as u64)),
            false => Err(format!("{number} is not a whole number of frames")),
        }
    }
}

/// An array of exactly `N` values. serde's own arrays call a longer one "trailing characters".
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<T>")]
pub(super) struct Tuple<T: Copy, const N: usize>(pub [T; N]);

impl<T: Copy, const N: usize> TryFrom<Vec<T>> for Tuple<T, N> {
    type Error = String;

    fn try_from(values: Vec<T>) -> Result<Self, String> {
        values[..].try_into().map(Self).map_err(|_| format!("expected {N} numbers, found {}", values.len()))
    }
}

/// Straight RGBA.
pub(super) type Color = Tuple<Unit, 4>;

impl Color {
    pub fn premultiplied(self) -> [f32; 4] {
        let [red, green, blue, alpha] = self.0.map(|unit| unit.0);
        [red * alpha, green * alpha, blue * alpha, alpha].map(|value| value as f32)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Tuple<f64, 2>")]
pub(super) struct Size(pub [u32; 2]);

impl TryFrom<Tuple<f64, 2>> for Size {
    type Error = String;

    fn try_from(Tuple(sides): Tuple<f64, 2>) -> Result<Self, String> {
        for side in sides {
            if within(side, 1.0..=MAX_SIDE.into())?.fract() != 0.0 {
                return Err(format!("{side} is not a whole number of pixels"));
            }
        }
        Ok(Self(sides.map(|side| side as u32)))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Tuple<Number, 4>")]
pub(super) struct Rectangle(pub kurbo::Rect);

impl TryFrom<Tuple<Number, 4>> for Rectangle {
    type Error = String;

    fn try_from(Tuple(numbers): Tuple<Number, 4>) -> Result<Self, String> {
        let [x, y, width, height] = numbers.map(|number| number.0);
        match width >= 0.0 && height >= 0.0 {
            true => Ok(Self(kurbo::Rect::new(x, y, x + width, y + height))),
            false => Err(format!("a rectangle's size cannot be negative, and this is {width} by {height}")),
        }
    }
}

/// A parameter's value: a number, a boolean, or arrays of them, flattened.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Values(pub Vec<f32>);

impl TryFrom<Value> for Values {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let (mut values, mut pending) = (Vec::new(), vec![value]);
        while let Some(value) = pending.pop() {
            match (value.as_f64(), value) {
                (Some(number), _) => values.push(within(number, f32::MIN.into()..=f32::MAX.into())? as f32),
                (_, Value::Bool(flag)) => values.push(f32::from(flag)),
                (_, Value::Array(items)) => pending.extend(items.into_iter().rev()),
                (_, other) => return Err(format!("expected a number, a boolean or an array, found {other}")),
            }
        }
        Ok(Self(values))
    }
}

/// A length: a number, a factor for each of some parameters, or an array of those to add up.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Formula(pub ppgraph::Length);

impl TryFrom<Value> for Formula {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let number = |value: &Value| match value.as_f64() {
            Some(number) => within(number, 0.0..=MAX_NUMBER).map(|number| number as f32),
            None => Err(format!("expected a length, such as 4 or {{\"sigma\": 3}}, found {value}")),
        };
        let mut sum = ppgraph::Length::default();
        for part in value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice) {
            match part.as_object() {
                None => sum.constant += number(part)?,
                Some(factors) => {
                    for (name, factor) in factors {
                        sum.terms.push((number(factor)?, name.clone()));
                    }
                }
            }
        }
        Ok(Self(sum))
    }
}
