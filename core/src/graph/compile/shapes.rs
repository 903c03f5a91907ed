//! Finds the mistakes in the shape of a resource.

use crate::error::{Result, ensure};
use crate::graph::{ImageDesc, ResourceDesc, ResourceOptions};

/// Bytes of one resource.
pub(super) const MAX_BYTES: u64 = 1 << 40;
const MAX_SIDE: u32 = 1 << 16;
const MAX_LAYERS: u16 = 2048;

/// `name` serves only the errors.
#[inline]
pub(crate) fn check_desc(
    desc: &ResourceDesc,
    options: ResourceOptions,
    name: impl Fn() -> String,
) -> Result<()> {
    let is_plain = matches!(
        desc,
        ResourceDesc::Image(ImageDesc {
            width: 1..=MAX_SIDE,
            height: 1..=MAX_SIDE,
            samples: 1,
            mips: 1,
            layers: 1,
            ..
        })
    );
    if is_plain && options == ResourceOptions::default() {
        Ok(())
    } else {
        check_any_desc(desc, options, &name)
    }
}

fn check_any_desc(desc: &ResourceDesc, options: ResourceOptions, name: &dyn Fn() -> String) -> Result<()> {
    let ResourceOptions { depth, vulkan_flags, .. } = options;
    ensure!(vulkan_flags & ResourceOptions::SPARSE == 0, Unsupported, "`{}` cannot be sparse", name());
    let may_be_3d = matches!(desc, ResourceDesc::Image(ImageDesc { samples: 1, layers: 1, .. }));
    ensure!(
        depth == 0 || may_be_3d,
        Graph,
        "`{}` has a depth, so it must be an image of one layer and one sample",
        name()
    );
    ensure!(depth <= MAX_SIDE, Limit, "image `{}` has {depth} slices, and the limit is {MAX_SIDE}", name());
    match *desc {
        ResourceDesc::Buffer { size } => {
            ensure!(size > 0, Graph, "buffer `{}` has no bytes", name());
            ensure!(
                size <= MAX_BYTES,
                Limit,
                "buffer `{}` has {size} bytes, and the limit is {MAX_BYTES}",
                name()
            );
        }
        ResourceDesc::Image(ImageDesc { width, height, samples, mips, layers, .. }) => {
            ensure!(
                width > 0 && height > 0 && mips > 0 && layers > 0,
                Graph,
                "image `{}` is empty: {width}x{height}, with {mips} mip levels and {layers} layers",
                name()
            );
            let side = width.max(height);
            ensure!(
                side <= MAX_SIDE,
                Limit,
                "image `{}` is {width}x{height}, and the limit is {MAX_SIDE}",
                name()
            );
            ensure!(
                layers <= MAX_LAYERS,
                Limit,
                "image `{}` has {layers} layers, and the limit is {MAX_LAYERS}",
                name()
            );
            ensure!(
                samples.is_power_of_two() && samples <= 64,
                Graph,
                "image `{}` has {samples} samples, which is no power of two from 1 to 64",
                name()
            );
            let most = if samples > 1 { 1 } else { side.max(depth).ilog2() + 1 };
            ensure!(
                u32::from(mips) <= most,
                Graph,
                "image `{}` has {mips} mip levels, but {width}x{height} with {samples} samples allows {most}",
                name()
            );
        }
    }
    Ok(())
}
