//! Every format of Vulkan's that has one plane, and what the library has to know of each.

/// What a format's numbers are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Unorm,
    Snorm,
    Srgb,
    /// Or integers that shaders see as floats.
    Float,
    Uint,
    Sint,
    Depth,
    DepthStencil,
    Stencil,
}

pub(super) struct Row {
    pub format: Format,
    /// Its `VkFormat`.
    pub value: u32,
    pub kind: Kind,
    /// Of a texel; 0 if it is compressed.
    pub bytes: u8,
    pub alpha_bits: u8,
}

macro_rules! formats {
    ($($(#[$about:meta])* $name:ident = $value:literal, $kind:ident, $bytes:literal, $alpha_bits:literal;)+) => {
        /// How an image stores its texels. It converts to and from a `VkFormat`. OpenGL has those up to `Stencil8`.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$about])* #[doc = concat!("`VkFormat` ", $value, ".")] $name,)+
        }

        /// In the order of the enum.
        pub(super) const TABLE: &[Row] = &[
            $(Row { format: Format::$name, value: $value, kind: Kind::$kind, bytes: $bytes, alpha_bits: $alpha_bits },)+
        ];
    };
}

/// The formats that a layer may have come first, so that six bits number them.
pub(super) const LAST_LAYER_FORMAT: Format = Format::A8Unorm;

// name = value, kind, bytes, bits of alpha
formats! {
    /// 8-bit RGBA.
    #[default]
    Rgba8Unorm = 37, Unorm, 4, 8;
    /// 8-bit RGBA, sRGB-encoded: shaders see linear values.
    Rgba8Srgb = 43, Srgb, 4, 8;
    /// 8-bit BGRA.
    Bgra8Unorm = 44, Unorm, 4, 8;
    /// 8-bit BGRA, sRGB-encoded: shaders see linear values.
    Bgra8Srgb = 50, Srgb, 4, 8;
    /// Half-float RGBA.
    Rgba16Float = 97, Float, 8, 16;
    /// 10-bit RGB with two bits of alpha.
    Rgb10A2Unorm = 64, Unorm, 4, 2;
    /// Packed unsigned floats with no alpha.
    Rg11B10Float = 122, Float, 4, 0;
    /// 8-bit RGB with no alpha, as many OpenGL windows have.
    Rgb8Unorm = 23, Unorm, 3, 0;
    /// 16-bit RGB with no alpha.
    Rgb565Unorm = 4, Unorm, 2, 0;
    /// One 8-bit channel.
    R8Unorm = 9, Unorm, 1, 0;
    /// Two half-float channels.
    Rg16Float = 83, Float, 4, 0;
    /// One float channel.
    R32Float = 100, Float, 4, 0;
    /// 16-bit depth.
    Depth16 = 124, Depth, 2, 0;
    /// 24-bit depth.
    Depth24 = 125, Depth, 4, 0;
    /// Float depth.
    Depth32Float = 126, Depth, 4, 0;
    /// 24-bit depth with stencil.
    Depth24Stencil8 = 129, DepthStencil, 4, 0;
    /// Float depth with stencil.
    Depth32FloatStencil8 = 130, DepthStencil, 8, 0;
    /// Stencil alone.
    Stencil8 = 127, Stencil, 1, 0;
    /// 16-bit depth with stencil.
    Depth16Stencil8 = 128, DepthStencil, 4, 0;

    // Other formats that a layer may have.
    Rg4Unorm = 1, Unorm, 1, 0;
    Rgba4Unorm = 2, Unorm, 2, 4;
    Bgra4Unorm = 3, Unorm, 2, 4;
    B5G6R5Unorm = 5, Unorm, 2, 0;
    R5G5B5A1Unorm = 6, Unorm, 2, 1;
    B5G5R5A1Unorm = 7, Unorm, 2, 1;
    A1R5G5B5Unorm = 8, Unorm, 2, 1;
    R8Snorm = 10, Snorm, 1, 0;
    R8Srgb = 15, Srgb, 1, 0;
    Rg8Unorm = 16, Unorm, 2, 0;
    Rg8Snorm = 17, Snorm, 2, 0;
    Rg8Srgb = 22, Srgb, 2, 0;
    Rgb8Snorm = 24, Snorm, 3, 0;
    Rgb8Srgb = 29, Srgb, 3, 0;
    Bgr8Unorm = 30, Unorm, 3, 0;
    Bgr8Snorm = 31, Snorm, 3, 0;
    Bgr8Srgb = 36, Srgb, 3, 0;
    Rgba8Snorm = 38, Snorm, 4, 8;
    Bgra8Snorm = 45, Snorm, 4, 8;
    Abgr8Unorm = 51, Unorm, 4, 8;
    Abgr8Snorm = 52, Snorm, 4, 8;
    Abgr8Srgb = 57, Srgb, 4, 8;
    A2R10G10B10Unorm = 58, Unorm, 4, 2;
    A2R10G10B10Snorm = 59, Snorm, 4, 2;
    A2B10G10R10Snorm = 65, Snorm, 4, 2;
    R16Unorm = 70, Unorm, 2, 0;
    R16Snorm = 71, Snorm, 2, 0;
    R16Float = 76, Float, 2, 0;
    Rg16Unorm = 77, Unorm, 4, 0;
    Rg16Snorm = 78, Snorm, 4, 0;
    Rgb16Unorm = 84, Unorm, 6, 0;
    Rgb16Snorm = 85, Snorm, 6, 0;
    Rgb16Float = 90, Float, 6, 0;
    Rgba16Unorm = 91, Unorm, 8, 16;
    Rgba16Snorm = 92, Snorm, 8, 16;
    Rg32Float = 103, Float, 8, 0;
    Rgb32Float = 106, Float, 12, 0;
    Rgba32Float = 109, Float, 16, 32;
    E5B9G9R9Ufloat = 123, Float, 4, 0;
    Argb4Unorm = 1000340000, Unorm, 2, 4;
    Abgr4Unorm = 1000340001, Unorm, 2, 4;
    A1B5G5R5Unorm = 1000470000, Unorm, 2, 1;
    A8Unorm = 1000470001, Unorm, 1, 8;

    // Integer, scaled, 64-bit and compressed formats.
    R8Uscaled = 11, Float, 1, 0;
    R8Sscaled = 12, Float, 1, 0;
    R8Uint = 13, Uint, 1, 0;
    R8Sint = 14, Sint, 1, 0;
    Rg8Uscaled = 18, Float, 2, 0;
    Rg8Sscaled = 19, Float, 2, 0;
    Rg8Uint = 20, Uint, 2, 0;
    Rg8Sint = 21, Sint, 2, 0;
    Rgb8Uscaled = 25, Float, 3, 0;
    Rgb8Sscaled = 26, Float, 3, 0;
    Rgb8Uint = 27, Uint, 3, 0;
    Rgb8Sint = 28, Sint, 3, 0;
    Bgr8Uscaled = 32, Float, 3, 0;
    Bgr8Sscaled = 33, Float, 3, 0;
    Bgr8Uint = 34, Uint, 3, 0;
    Bgr8Sint = 35, Sint, 3, 0;
    Rgba8Uscaled = 39, Float, 4, 8;
    Rgba8Sscaled = 40, Float, 4, 8;
    Rgba8Uint = 41, Uint, 4, 8;
    Rgba8Sint = 42, Sint, 4, 8;
    Bgra8Uscaled = 46, Float, 4, 8;
    Bgra8Sscaled = 47, Float, 4, 8;
    Bgra8Uint = 48, Uint, 4, 8;
    Bgra8Sint = 49, Sint, 4, 8;
    Abgr8Uscaled = 53, Float, 4, 8;
    Abgr8Sscaled = 54, Float, 4, 8;
    Abgr8Uint = 55, Uint, 4, 8;
    Abgr8Sint = 56, Sint, 4, 8;
    A2R10G10B10Uscaled = 60, Float, 4, 2;
    A2R10G10B10Sscaled = 61, Float, 4, 2;
    A2R10G10B10Uint = 62, Uint, 4, 2;
    A2R10G10B10Sint = 63, Sint, 4, 2;
    A2B10G10R10Uscaled = 66, Float, 4, 2;
    A2B10G10R10Sscaled = 67, Float, 4, 2;
    A2B10G10R10Uint = 68, Uint, 4, 2;
    A2B10G10R10Sint = 69, Sint, 4, 2;
    R16Uscaled = 72, Float, 2, 0;
    R16Sscaled = 73, Float, 2, 0;
    R16Uint = 74, Uint, 2, 0;
    R16Sint = 75, Sint, 2, 0;
    Rg16Uscaled = 79, Float, 4, 0;
    Rg16Sscaled = 80, Float, 4, 0;
    Rg16Uint = 81, Uint, 4, 0;
    Rg16Sint = 82, Sint, 4, 0;
    Rgb16Uscaled = 86, Float, 6, 0;
    Rgb16Sscaled = 87, Float, 6, 0;
    Rgb16Uint = 88, Uint, 6, 0;
    Rgb16Sint = 89, Sint, 6, 0;
    Rgba16Uscaled = 93, Float, 8, 16;
    Rgba16Sscaled = 94, Float, 8, 16;
    Rgba16Uint = 95, Uint, 8, 16;
    Rgba16Sint = 96, Sint, 8, 16;
    R32Uint = 98, Uint, 4, 0;
    R32Sint = 99, Sint, 4, 0;
    Rg32Uint = 101, Uint, 8, 0;
    Rg32Sint = 102, Sint, 8, 0;
    Rgb32Uint = 104, Uint, 12, 0;
    Rgb32Sint = 105, Sint, 12, 0;
    Rgba32Uint = 107, Uint, 16, 32;
    Rgba32Sint = 108, Sint, 16, 32;
    R64Uint = 110, Uint, 8, 0;
    R64Sint = 111, Sint, 8, 0;
    R64Float = 112, Float, 8, 0;
    Rg64Uint = 113, Uint, 16, 0;
    Rg64Sint = 114, Sint, 16, 0;
    Rg64Float = 115, Float, 16, 0;
    Rgb64Uint = 116, Uint, 24, 0;
    Rgb64Sint = 117, Sint, 24, 0;
    Rgb64Float = 118, Float, 24, 0;
    Rgba64Uint = 119, Uint, 32, 64;
    Rgba64Sint = 120, Sint, 32, 64;
    Rgba64Float = 121, Float, 32, 64;
    Bc1RgbUnorm = 131, Unorm, 0, 0;
    Bc1RgbSrgb = 132, Srgb, 0, 0;
    Bc1RgbaUnorm = 133, Unorm, 0, 0;
    Bc1RgbaSrgb = 134, Srgb, 0, 0;
    Bc2Unorm = 135, Unorm, 0, 0;
    Bc2Srgb = 136, Srgb, 0, 0;
    Bc3Unorm = 137, Unorm, 0, 0;
    Bc3Srgb = 138, Srgb, 0, 0;
    Bc4Unorm = 139, Unorm, 0, 0;
    Bc4Snorm = 140, Snorm, 0, 0;
    Bc5Unorm = 141, Unorm, 0, 0;
    Bc5Snorm = 142, Snorm, 0, 0;
    Bc6hUfloat = 143, Float, 0, 0;
    Bc6hFloat = 144, Float, 0, 0;
    Bc7Unorm = 145, Unorm, 0, 0;
    Bc7Srgb = 146, Srgb, 0, 0;
    Etc2R8G8B8Unorm = 147, Unorm, 0, 0;
    Etc2R8G8B8Srgb = 148, Srgb, 0, 0;
    Etc2R8G8B8A1Unorm = 149, Unorm, 0, 0;
    Etc2R8G8B8A1Srgb = 150, Srgb, 0, 0;
    Etc2R8G8B8A8Unorm = 151, Unorm, 0, 0;
    Etc2R8G8B8A8Srgb = 152, Srgb, 0, 0;
    EacR11Unorm = 153, Unorm, 0, 0;
    EacR11Snorm = 154, Snorm, 0, 0;
    EacR11G11Unorm = 155, Unorm, 0, 0;
    EacR11G11Snorm = 156, Snorm, 0, 0;
    Astc4x4Unorm = 157, Unorm, 0, 0;
    Astc4x4Srgb = 158, Srgb, 0, 0;
    Astc5x4Unorm = 159, Unorm, 0, 0;
    Astc5x4Srgb = 160, Srgb, 0, 0;
    Astc5x5Unorm = 161, Unorm, 0, 0;
    Astc5x5Srgb = 162, Srgb, 0, 0;
    Astc6x5Unorm = 163, Unorm, 0, 0;
    Astc6x5Srgb = 164, Srgb, 0, 0;
    Astc6x6Unorm = 165, Unorm, 0, 0;
    Astc6x6Srgb = 166, Srgb, 0, 0;
    Astc8x5Unorm = 167, Unorm, 0, 0;
    Astc8x5Srgb = 168, Srgb, 0, 0;
    Astc8x6Unorm = 169, Unorm, 0, 0;
    Astc8x6Srgb = 170, Srgb, 0, 0;
    Astc8x8Unorm = 171, Unorm, 0, 0;
    Astc8x8Srgb = 172, Srgb, 0, 0;
    Astc10x5Unorm = 173, Unorm, 0, 0;
    Astc10x5Srgb = 174, Srgb, 0, 0;
    Astc10x6Unorm = 175, Unorm, 0, 0;
    Astc10x6Srgb = 176, Srgb, 0, 0;
    Astc10x8Unorm = 177, Unorm, 0, 0;
    Astc10x8Srgb = 178, Srgb, 0, 0;
    Astc10x10Unorm = 179, Unorm, 0, 0;
    Astc10x10Srgb = 180, Srgb, 0, 0;
    Astc12x10Unorm = 181, Unorm, 0, 0;
    Astc12x10Srgb = 182, Srgb, 0, 0;
    Astc12x12Unorm = 183, Unorm, 0, 0;
    Astc12x12Srgb = 184, Srgb, 0, 0;
    Pvrtc1Bpp2Unorm = 1000054000, Unorm, 0, 0;
    Pvrtc1Bpp4Unorm = 1000054001, Unorm, 0, 0;
    Pvrtc2Bpp2Unorm = 1000054002, Unorm, 0, 0;
    Pvrtc2Bpp4Unorm = 1000054003, Unorm, 0, 0;
    Pvrtc1Bpp2Srgb = 1000054004, Srgb, 0, 0;
    Pvrtc1Bpp4Srgb = 1000054005, Srgb, 0, 0;
    Pvrtc2Bpp2Srgb = 1000054006, Srgb, 0, 0;
    Pvrtc2Bpp4Srgb = 1000054007, Srgb, 0, 0;
    Astc4x4Float = 1000066000, Float, 0, 0;
    Astc5x4Float = 1000066001, Float, 0, 0;
    Astc5x5Float = 1000066002, Float, 0, 0;
    Astc6x5Float = 1000066003, Float, 0, 0;
    Astc6x6Float = 1000066004, Float, 0, 0;
    Astc8x5Float = 1000066005, Float, 0, 0;
    Astc8x6Float = 1000066006, Float, 0, 0;
    Astc8x8Float = 1000066007, Float, 0, 0;
    Astc10x5Float = 1000066008, Float, 0, 0;
    Astc10x6Float = 1000066009, Float, 0, 0;
    Astc10x8Float = 1000066010, Float, 0, 0;
    Astc10x10Float = 1000066011, Float, 0, 0;
    Astc12x10Float = 1000066012, Float, 0, 0;
    Astc12x12Float = 1000066013, Float, 0, 0;
}
