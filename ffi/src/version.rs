//! Versions

/// It changes only when a program that was built against an earlier header would break. It is in the SONAME.
pub const PP_ABI_VERSION: u32 = 1;

/// The release that this header is of: major * 1000000 + minor * 1000 + patch.
pub const PP_VERSION: u32 = 1000;

/// What a build of the library can do. The calls of what it lacks fail with PP_ERROR_UNSUPPORTED.
pub type pp_features = u32;
/// Contexts on Vulkan.
pub const PP_FEATURE_VULKAN: pp_features = 0x1;
/// Contexts on OpenGL.
pub const PP_FEATURE_GL: pp_features = 0x2;
/// Effects from GLSL source.
pub const PP_FEATURE_GLSL: pp_features = 0x4;
/// Plans as JSON.
pub const PP_FEATURE_JSON: pp_features = 0x8;

/// The library's PP_ABI_VERSION, which must be the header's. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn pp_abi_version() -> u32 {
    PP_ABI_VERSION
}

/// The library's PP_VERSION. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn pp_version() -> u32 {
    PP_VERSION
}

/// What the library was built with. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn pp_build_features() -> pp_features {
    (u32::from(cfg!(feature = "vulkan")) * PP_FEATURE_VULKAN)
        | (u32::from(cfg!(feature = "gl")) * PP_FEATURE_GL)
        | (u32::from(cfg!(feature = "glsl")) * PP_FEATURE_GLSL)
        | (u32::from(cfg!(feature = "json")) * PP_FEATURE_JSON)
}

#[test]
fn the_version_is_the_crate_s() {
    let [major, minor, patch] = [PP_VERSION / 1_000_000, PP_VERSION / 1000 % 1000, PP_VERSION % 1000];
    assert_eq!(format!("{major}.{minor}.{patch}"), env!("CARGO_PKG_VERSION"));
}
