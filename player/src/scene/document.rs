//! A scene file as it is written.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};

use super::values::{Color, Formula, Frame, Length, Number, Rectangle, Size, Tuple, Unit, Values};
use super::{Bounds, Place};

/// Arrays and objects inside each other. A level of nodes takes two.
const MAX_NESTING: usize = 1024;
const MAX_OBJECTS: usize = 500_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scene: an object with `size` and `nodes`")]
pub(super) struct Document {
    pub size: Size,
    pub nodes: Vec<Node>,
    pub background: Option<Color>,
    pub time: Option<Number>,
}

/// The keys of all kinds of node in one struct: serde's tagged enums lose the place of an error. An entry of
/// `changes` is one too, with a `frame`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a node with a `type`, or a change with a `frame`: an object")]
pub(super) struct Node {
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
    pub frame: Option<Frame>,
    pub changes: Option<Vec<Node>>,
    pub visible: Option<bool>,
    pub opacity: Option<Unit>,
    pub rect: Option<Rectangle>,
    pub color: Option<Color>,
    pub velocity: Option<Tuple<Number, 2>>,
    pub depth: Option<Unit>,
    pub image: Option<PathBuf>,
    pub nodes: Option<Vec<Node>>,
    pub effects: Option<Vec<Effect>>,
    pub backdrop: Option<Vec<Effect>>,
    pub bounds: Option<Bounds>,
    pub transform: Option<Tuple<Number, 6>>,
    pub blend: Option<String>,
    pub edge: Option<Edge>,
    pub clip: Option<Rectangle>,
    pub clip_radius: Option<Values>,
    pub mask: Option<OrPath<Mask>>,
    pub format: Option<Format>,
    pub depth_buffer: Option<bool>,
    pub resolution: Option<Unit>,
    pub snap: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Sprite,
    Group,
    Chain,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Edge {
    Transparent,
    Clamp,
    Mirror,
    Repeat,
}

/// An object, for which a path alone may stand.
#[derive(Clone)]
pub(super) struct OrPath<T>(pub T);

/// The nodes of a side layer. They are shared, so that the changes of an effect copy and build them only once.
#[derive(Clone, Deserialize)]
#[serde(from = "Vec<Node>")]
pub(super) struct SideNodes(pub Rc<[Node]>);

impl From<Vec<Node>> for SideNodes {
    fn from(nodes: Vec<Node>) -> Self {
        Self(nodes.into())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Mask {
    pub image: Option<PathBuf>,
    pub nodes: Option<SideNodes>,
    pub mode: MaskMode,
    pub invert: bool,
}

impl From<PathBuf> for Mask {
    fn from(image: PathBuf) -> Self {
        Self { image: Some(image), ..Self::default() }
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum MaskMode {
    #[default]
    Alpha,
    Luminance,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Texture {
    pub image: Option<PathBuf>,
    pub nodes: Option<SideNodes>,
    pub wrap: Option<Wrap>,
    pub filter: Option<Filter>,
}

impl From<PathBuf> for Texture {
    fn from(image: PathBuf) -> Self {
        Self { image: Some(image), ..Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Wrap {
    Clamp,
    Repeat,
}

/// An effect, or an entry of its `changes`.
#[derive(Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an effect with `effect`, `shader` or `stages`, or a change with a `frame`: an object"
)]
pub(super) struct Effect {
    pub frame: Option<Frame>,
    pub changes: Option<Vec<Effect>>,
    pub effect: Option<String>,
    pub shader: Option<PathBuf>,
    pub vertex: Option<PathBuf>,
    pub stages: Option<Vec<Stage>>,
    pub reach: Option<Formula>,
    pub read_radius: Option<Length>,
    pub alpha: Option<Alpha>,
    pub origin: Option<Origin>,
    pub enabled: Option<bool>,
    pub params: Option<BTreeMap<String, Values>>,
    pub textures: Option<BTreeMap<String, OrPath<Texture>>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a stage: an object with `shader` or `blur`")]
pub(super) struct Stage {
    pub shader: Option<PathBuf>,
    pub vertex: Option<PathBuf>,
    pub inputs: Option<BTreeMap<String, Input>>,
    pub read_radius: Option<Formula>,
    pub alpha: Option<Alpha>,
    pub filter: Option<Filter>,
    pub origin: Option<Origin>,
    pub blur: Option<Formula>,
    pub input: Option<Input>,
    #[serde(default)]
    pub downscale: u8,
    pub format: Option<Format>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Input {
    Previous,
    Source,
    Original,
    Depth,
    Texture,
    Stage(usize),
    History(usize),
}

impl From<Input> for ppgraph::Input {
    fn from(input: Input) -> Self {
        match input {
            Input::Previous => Self::Previous,
            Input::Source => Self::Source,
            Input::Original => Self::Original,
            Input::Depth => Self::Depth,
            Input::Texture => Self::Texture,
            Input::Stage(index) => Self::Stage(index),
            Input::History(index) => Self::History(index),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Filter {
    Linear,
    Nearest,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Alpha {
    Premultiplied,
    Straight,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Origin {
    TopLeft,
    BottomLeft,
}

impl From<Origin> for ppgraph::Origin {
    fn from(origin: Origin) -> Self {
        match origin {
            Origin::TopLeft => Self::TopLeft,
            Origin::BottomLeft => Self::BottomLeft,
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Format {
    Rgba8,
    Rgba8Srgb,
    Rgba16Float,
    R8,
    Rg16Float,
    R32Float,
}

impl From<Format> for ppgraph::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Rgba8 => Self::Rgba8Unorm,
            Format::Rgba8Srgb => Self::Rgba8Srgb,
            Format::Rgba16Float => Self::Rgba16Float,
            Format::R8 => Self::R8Unorm,
            Format::Rg16Float => Self::Rg16Float,
            Format::R32Float => Self::R32Float,
        }
    }
}

/// What has `changes`, and is the type of their entries too.
pub(super) trait Changing: Sized {
    fn frame(&self) -> Option<u64>;
    fn changes(&self) -> Option<&[Self]>;
}

impl Changing for Node {
    fn frame(&self) -> Option<u64> {
        self.frame.map(|frame| frame.0)
    }

    fn changes(&self) -> Option<&[Self]> {
        self.changes.as_deref()
    }
}

impl Changing for Effect {
    fn frame(&self) -> Option<u64> {
        self.frame.map(|frame| frame.0)
    }

    fn changes(&self) -> Option<&[Self]> {
        self.changes.as_deref()
    }
}

impl Node {
    /// A key that it has, though a node of this kind does not take it.
    pub fn stray_key(&self, kind: Kind) -> Option<&'static str> {
        use Kind::*;
        let keys: [(&str, bool, &[Kind]); 19] = [
            ("rect", self.rect.is_some(), &[Sprite]),
            ("color", self.color.is_some(), &[Sprite]),
            ("velocity", self.velocity.is_some(), &[Sprite]),
            ("depth", self.depth.is_some(), &[Sprite]),
            ("image", self.image.is_some(), &[Sprite, Chain]),
            ("nodes", self.nodes.is_some(), &[Group, Chain]),
            ("effects", self.effects.is_some(), &[Chain]),
            ("backdrop", self.backdrop.is_some(), &[Chain]),
            ("bounds", self.bounds.is_some(), &[Chain]),
            ("transform", self.transform.is_some(), &[Chain]),
            ("blend", self.blend.is_some(), &[Chain]),
            ("edge", self.edge.is_some(), &[Chain]),
            ("clip", self.clip.is_some(), &[Chain]),
            ("clip_radius", self.clip_radius.is_some(), &[Chain]),
            ("mask", self.mask.is_some(), &[Chain]),
            ("format", self.format.is_some(), &[Chain]),
            ("depth_buffer", self.depth_buffer.is_some(), &[Chain]),
            ("resolution", self.resolution.is_some(), &[Chain]),
            ("snap", self.snap.is_some(), &[Chain]),
        ];
        keys.into_iter().find(|(_, given, kinds)| *given && !kinds.contains(&kind)).map(|(key, ..)| key)
    }
}

impl Effect {
    /// The entries of its `params`.
    pub fn params(&self) -> impl Iterator<Item = (&String, &Values)> {
        self.params.iter().flatten()
    }

    /// A key that it has, though only a shader takes it.
    pub fn shader_key(&self) -> Option<&'static str> {
        let keys = [
            ("vertex", self.vertex.is_some()),
            ("reach", self.reach.is_some()),
            ("read_radius", self.read_radius.is_some()),
            ("alpha", self.alpha.is_some()),
            ("origin", self.origin.is_some()),
        ];
        keys.into_iter().find_map(|(key, given)| given.then_some(key))
    }
}

impl<'de> Deserialize<'de> for Bounds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct BoundsVisitor;

        impl<'de> Visitor<'de> for BoundsVisitor {
            type Value = Bounds;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("[x, y, width, height] or \"frame\"")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Bounds, E> {
                match text {
                    "frame" => Ok(Bounds::Frame),
                    _ => Err(E::invalid_value(de::Unexpected::Str(text), &self)),
                }
            }

            fn visit_seq<A: SeqAccess<'de>>(self, numbers: A) -> Result<Bounds, A::Error> {
                Rectangle::deserialize(SeqAccessDeserializer::new(numbers)).map(|rect| Bounds::Rect(rect.0))
            }
        }

        deserializer.deserialize_any(BoundsVisitor)
    }
}

impl<'de, T: Deserialize<'de> + From<PathBuf>> Deserialize<'de> for OrPath<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OrPathVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de> + From<PathBuf>> Visitor<'de> for OrPathVisitor<T> {
            type Value = T;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a path, or an object with `image` or `nodes`")
            }

            fn visit_str<E: de::Error>(self, path: &str) -> Result<T, E> {
                Ok(PathBuf::from(path).into())
            }

            fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(keys))
            }
        }

        deserializer.deserialize_any(OrPathVisitor(PhantomData)).map(Self)
    }
}

pub(super) fn parse(json: &[u8]) -> Result<Document> {
    let text = str::from_utf8(json).context("a scene is JSON in UTF-8, and this is not")?;
    let text = text.trim_start_matches('\u{feff}');
    screen(text)?;
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let document = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        // A syntax error has a line, and only part of a path.
        match error.inner().is_data() && error.path().iter().len() > 0 {
            true => anyhow!("{}", error.inner()).context(Place(error.path().to_string())),
            false => {
                let error = error.inner();
                let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
                match line.get(error.column().saturating_sub(1)..).filter(|_| error.is_syntax()) {
                    Some(rest) => anyhow!("{error}, where it says `{rest:.20}`"),
                    None => anyhow!("{error}"),
                }
            }
        }
    })?;
    reader.end()?;
    Ok(document)
}

/// Refuses a file before reading it takes the stack or the memory. It also refuses `null`, which serde would
/// take for a key that is left out, and which is what JavaScript writes for NaN.
fn screen(text: &str) -> Result<()> {
    let (mut depth, mut deepest, mut objects) = (0usize, 0, 0);
    let (mut bytes, mut in_string) = (text.bytes(), false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            b'{' | b'[' if !in_string => {
                depth += 1;
                deepest = deepest.max(depth);
                objects += usize::from(byte == b'{');
            }
            b'n' if !in_string && text[text.len() - bytes.len()..].starts_with("ull") => {
                let before = &text[..text.len() - bytes.len()];
                let (line, column) = (before.lines().count(), before.lines().last().map_or(0, str::len));
                bail!("null at line {line} column {column}; to get a key's default, leave the key out");
            }
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    ensure!(deepest <= MAX_NESTING, "arrays and objects nest {deepest} deep; the limit is {MAX_NESTING}");
    ensure!(objects <= MAX_OBJECTS, "it has {objects} nodes and other objects; the limit is {MAX_OBJECTS}");
    Ok(())
}
