//! Pixel formats, apart from any graphics API.

/// How an image stores its texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// 8-bit RGBA.
    #[default]
    Rgba8Unorm,
    /// 8-bit RGBA, sRGB-encoded: shaders see linear values.
    Rgba8Srgb,
    /// 8-bit BGRA.
    Bgra8Unorm,
    /// 8-bit BGRA, sRGB-encoded: shaders see linear values.
    Bgra8Srgb,
    /// Half-float RGBA.
    Rgba16Float,
    /// 10-bit RGB with two bits of alpha.
    Rgb10A2Unorm,
    /// Packed unsigned floats with no alpha.
    Rg11B10Float,
    /// 8-bit RGB with no alpha, as many OpenGL windows have.
    Rgb8Unorm,
    /// 16-bit RGB with no alpha.
    Rgb565Unorm,
    /// One 8-bit channel.
    R8Unorm,
    /// Two half-float channels.
    Rg16Float,
    /// One float channel.
    R32Float,
    /// 16-bit depth.
    Depth16,
    /// 24-bit depth.
    Depth24,
    /// Float depth.
    Depth32Float,
    /// 24-bit depth with stencil.
    Depth24Stencil8,
    /// Float depth with stencil.
    Depth32FloatStencil8,
    /// Stencil alone.
    Stencil8,
}

impl Format {
    /// Whether it has a depth aspect.
    pub fn has_depth(self) -> bool {
        use Format::*;
        matches!(self, Depth16 | Depth24 | Depth32Float | Depth24Stencil8 | Depth32FloatStencil8)
    }

    /// Whether it has a stencil aspect.
    pub fn has_stencil(self) -> bool {
        matches!(self, Self::Depth24Stencil8 | Self::Depth32FloatStencil8 | Self::Stencil8)
    }

    /// Whether it holds colour, and not depth or stencil.
    pub fn is_color(self) -> bool {
        !self.has_depth() && !self.has_stencil()
    }

    /// Whether it keeps colours outside 0..1.
    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Rgba16Float | Self::Rg11B10Float | Self::Rg16Float | Self::R32Float)
    }

    pub(crate) fn is_srgb(self) -> bool {
        matches!(self, Self::Rgba8Srgb | Self::Bgra8Srgb)
    }

    /// Whether shaders see its colours as a display takes them, and not as linear light.
    pub(crate) fn reads_encoded(self) -> bool {
        !self.is_float() && !self.is_srgb()
    }

    /// Whether its alpha has bits enough for soft edges.
    pub(crate) fn has_alpha(self) -> bool {
        use Format::*;
        matches!(self, Rgba8Unorm | Rgba8Srgb | Bgra8Unorm | Bgra8Srgb | Rgba16Float)
    }

    /// The nominal size of a texel: good for estimates, never for placement.
    pub(crate) fn texel_bytes(self) -> u32 {
        match self {
            Self::R8Unorm | Self::Stencil8 => 1,
            Self::Rgb565Unorm | Self::Depth16 => 2,
            Self::Rgba16Float | Self::Depth32FloatStencil8 => 8,
            _ => 4,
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
        let depth = self.depth.map_or(0, |depth| depth as u16);
        (self.color as u16) << 8 | depth << 3 | self.samples.trailing_zeros() as u16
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
