//! Pixel formats, apart from any graphics API.

mod table;

pub use table::Format;
use table::{Kind, LAST_LAYER_FORMAT, Row, TABLE};

impl Format {
    /// How many there are, and so a number that none has.
    pub(crate) const COUNT: u8 = TABLE.len() as u8;

    #[inline]
    fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }

    /// The format with this `VkFormat` value. None for one of several planes, and for what is no format.
    pub fn from_vulkan_value(value: u32) -> Option<Self> {
        TABLE.iter().find(|row| row.value == value).map(|row| row.format)
    }

    /// Its `VkFormat`.
    #[inline]
    pub fn vulkan_value(self) -> u32 {
        self.row().value
    }

    /// Whether it has a depth aspect.
    #[inline]
    pub fn has_depth(self) -> bool {
        matches!(self.row().kind, Kind::Depth | Kind::DepthStencil)
    }

    /// Whether it has a stencil aspect.
    #[inline]
    pub fn has_stencil(self) -> bool {
        matches!(self.row().kind, Kind::DepthStencil | Kind::Stencil)
    }

    /// Whether it holds colour, and not depth or stencil.
    #[inline]
    pub fn is_color(self) -> bool {
        !(Self::Depth16 as u8..=Self::Depth16Stencil8 as u8).contains(&(self as u8))
    }

    /// Whether shaders see it as integers. Chains can neither read nor draw to such an image.
    pub fn is_integer(self) -> bool {
        matches!(self.row().kind, Kind::Uint | Kind::Sint)
    }

    pub(crate) fn is_compressed(self) -> bool {
        self.row().bytes == 0
    }

    /// Whether it is one that only graphs and imports have, as all integer formats are. It needs no look at the table.
    #[inline]
    pub(crate) fn is_rare(self) -> bool {
        self as u8 > LAST_LAYER_FORMAT as u8
    }

    /// Whether it could be the colour of a layer, on a device that draws to it.
    #[inline]
    pub(crate) fn suits_layers(self) -> bool {
        self.is_color() && !self.is_rare()
    }

    /// Whether it keeps colours outside 0..1.
    pub(crate) fn is_float(self) -> bool {
        matches!(self.row().kind, Kind::Float | Kind::Snorm)
    }

    /// Whether it is normalised, and finer than eight bits.
    pub(crate) fn is_deep(self) -> bool {
        use Format::*;
        matches!(self, Rgb10A2Unorm | A2R10G10B10Unorm | R16Unorm | Rg16Unorm | Rgb16Unorm | Rgba16Unorm)
    }

    pub(crate) fn is_srgb(self) -> bool {
        self.row().kind == Kind::Srgb
    }

    /// Whether shaders see its colours as a display takes them, and not as linear light.
    pub(crate) fn reads_encoded(self) -> bool {
        !self.is_float() && !self.is_srgb()
    }

    /// Whether its alpha has bits enough for soft edges.
    #[inline]
    pub(crate) fn has_alpha(self) -> bool {
        self.row().alpha_bits >= 8
    }

    /// The nominal size of a texel: good for estimates, never for placement.
    #[inline]
    pub(crate) fn texel_bytes(self) -> u32 {
        match self.row().bytes {
            0 => 1,
            // GPUs pad it.
            3 => 4,
            bytes => bytes.into(),
        }
    }

    /// Whether an image in this format can have a view in `other`.
    pub(crate) fn can_be_seen_as(self, other: Self) -> bool {
        // Vulkan numbers the two readings of a compressed block next to each other, but for PVRTC.
        let distance = self.vulkan_value().abs_diff(other.vulkan_value());
        let is_alike = !self.is_compressed() || distance == 1 || distance == 4;
        self.is_color() && other.is_color() && self.row().bytes == other.row().bytes && is_alike
    }

    /// A clear value as the bits that Vulkan takes for this format. An integer gets the nearest that it can hold.
    pub(crate) fn clear_bits(self, color: [f32; 4]) -> [u32; 4] {
        match self.row().kind {
            Kind::Uint => color.map(|value| value.round() as u32),
            Kind::Sint => color.map(|value| (value.round() as i32).cast_unsigned()),
            _ => color.map(f32::to_bits),
        }
    }
}

/// The attachments of a layer: all that a pipeline has to know about where it draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerFormat {
    /// The colour attachment's format.
    pub color: Format,
    /// The depth and stencil attachment's format, if there is one.
    pub depth: Option<Format>,
    /// Samples per pixel, 1 or more.
    pub samples: u8,
}

impl LayerFormat {
    pub(crate) const NUMBER_BITS: u32 = 12;

    /// A number that no other valid format has.
    pub(crate) fn number(self) -> u16 {
        const _: () = assert!((LAST_LAYER_FORMAT as u8) < 64);
        let depth = self.depth.map_or(0, |depth| (depth as u16).wrapping_sub(Format::Depth16 as u16 - 1) % 8);
        (self.color as u16) << 6 | depth << 3 | self.samples.trailing_zeros() as u16
    }
}

impl From<Format> for LayerFormat {
    fn from(color: Format) -> Self {
        Self { color, depth: None, samples: 1 }
    }
}

impl std::fmt::Display for LayerFormat {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} colour", self.color)?;
        if let Some(depth) = self.depth {
            write!(formatter, " with {depth:?}")?;
        }
        if self.samples != 1 {
            write!(formatter, " in {} samples", self.samples)?;
        }
        Ok(())
    }
}

impl Default for LayerFormat {
    fn default() -> Self {
        Format::default().into()
    }
}

#[cfg(all(test, feature = "vulkan"))]
#[test]
fn each_row_agrees_with_vulkan_s_name_for_its_value() {
    for &Row { format, value, .. } in TABLE {
        let name = format!("{:?}", ash::vk::Format::from_raw(value as i32));
        assert_eq!(Format::from_vulkan_value(value), Some(format));
        assert_eq!(format.is_color(), !format.has_depth() && !format.has_stencil(), "{name}");
        assert_eq!(format.is_compressed(), name.contains("_BLOCK"), "{name}");
        assert_eq!(format.is_srgb(), name.contains("_SRGB"), "{name}");
        assert_eq!(format.is_integer(), format.is_color() && name.contains("INT"), "{name}");
        assert!(!format.suits_layers() || !(format.is_integer() || format.is_compressed()), "{name}");
    }
    assert!((1..=184).all(|value| Format::from_vulkan_value(value).is_some()));
}
