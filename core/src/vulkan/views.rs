//! The views of one image, each made when it is first asked for.

use std::sync::Arc;

use ash::vk::{self, Handle};

use super::device::Device;
use super::lifetime::Owned;
use crate::error::{Result, ensure};
use crate::format::Format;
use crate::graph::{ImageDesc, ResourceDesc, ResourceOptions, Subresources, Usage, ViewDesc, ViewKind};

/// What each usage needs of a view's format.
const FEATURES: [(Usage, vk::FormatFeatureFlags); 4] = [
    (Usage::COLOR, vk::FormatFeatureFlags::COLOR_ATTACHMENT),
    (Usage::INPUT, vk::FormatFeatureFlags::COLOR_ATTACHMENT),
    (Usage::SAMPLED, vk::FormatFeatureFlags::SAMPLED_IMAGE),
    (Usage::STORAGE, vk::FormatFeatureFlags::STORAGE_IMAGE),
];

/// What a view is made for. A shader can see only one aspect of an image, and an attachment is never 3D.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Viewer {
    Attachment,
    Shader,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ViewKey {
    pub range: Subresources,
    pub desc: ViewDesc,
    pub viewer: Viewer,
}

/// The image that views are of.
pub(super) struct Viewed<'a> {
    pub raw: vk::Image,
    pub desc: &'a ImageDesc,
    pub usage: Usage,
    pub options: &'a ResourceOptions,
}

pub(super) struct Views {
    /// The host's view of all of it, or null.
    of_host: vk::ImageView,
    made: Vec<(ViewKey, Owned<vk::ImageView>)>,
}

impl Views {
    pub fn new(of_host: vk::ImageView) -> Self {
        Self { of_host, made: Vec::new() }
    }

    /// It is refused unless it can be used for `usage`.
    #[inline]
    pub fn get(
        &mut self,
        device: &Arc<Device>,
        image: Viewed<'_>,
        mut key: ViewKey,
        usage: Usage,
    ) -> Result<vk::ImageView> {
        let format = image.desc.format;
        if image.options.vulkan_flags & ResourceOptions::MUTABLE_FORMAT != 0 && !usage.is_empty() {
            check_format(device, key.desc.format.unwrap_or(format), usage)?;
        }
        let is_3d = image.options.depth > 0;
        // Elsewhere one view serves both.
        if !(is_3d || (!format.is_color() && format.has_depth() && format.has_stencil())) {
            key.viewer = Viewer::Attachment;
        }
        let whole = ViewKey {
            range: ResourceDesc::Image(*image.desc).whole(),
            desc: ViewDesc::default(),
            viewer: if is_3d { Viewer::Shader } else { Viewer::Attachment },
        };
        if !self.of_host.is_null() && key == whole {
            return Ok(self.of_host);
        }
        if let Some((_, view)) = self.made.iter().find(|(known, _)| *known == key) {
            return Ok(view.raw());
        }
        let view = create(device, &image, key)?;
        let raw = view.raw();
        self.made.push((key, view));
        Ok(raw)
    }
}

/// An image whose views may have other formats may have usages that some of those do not allow.
#[cold]
fn check_format(device: &Device, format: Format, usage: Usage) -> Result<()> {
    let is_allowed = !format.is_color() || usages_of(device, format).contains(usage);
    ensure!(is_allowed, Unsupported, "the device has no views in {format:?} for {usage:?}");
    Ok(())
}

#[cold]
fn create(device: &Arc<Device>, image: &Viewed<'_>, key: ViewKey) -> Result<Owned<vk::ImageView>> {
    let format = key.desc.format.unwrap_or(image.desc.format);
    let mut range = subresource_range(format, key.range);
    if key.viewer == Viewer::Shader && format.has_depth() {
        range.aspect_mask = vk::ImageAspectFlags::DEPTH;
    }
    let slices = image.options.depth_at(key.range.mip);
    let kind = match key.desc.kind {
        _ if slices > 0 && key.viewer == Viewer::Shader => vk::ImageViewType::TYPE_3D,
        _ if slices > 0 => {
            range.layer_count = slices;
            vk::ImageViewType::TYPE_2D_ARRAY
        }
        ViewKind::Usual if range.layer_count == 1 => vk::ImageViewType::TYPE_2D,
        ViewKind::Usual | ViewKind::Array => vk::ImageViewType::TYPE_2D_ARRAY,
        ViewKind::Cube => vk::ImageViewType::CUBE,
        ViewKind::CubeArray => vk::ImageViewType::CUBE_ARRAY,
    };
    let mut info = vk::ImageViewCreateInfo::default()
        .image(image.raw)
        .view_type(kind)
        .format(format.into())
        .subresource_range(range);
    let mut usage = vk::ImageViewUsageCreateInfo::default();
    // Such an image may have usages that only the formats of its other views allow.
    if image.options.vulkan_flags & ResourceOptions::MUTABLE_FORMAT != 0 && format.is_color() {
        usage.usage = (image.usage & usages_of(device, format)).into();
        ensure!(!usage.usage.is_empty(), Unsupported, "the device has no such view in {format:?}");
        info = info.push_next(&mut usage);
    }
    // SAFETY: the image is alive and bound, the range lies within it, and it has the flags that the plan asks for.
    Owned::new(device, "vkCreateImageView", unsafe {
        device.raw.create_image_view(&info, device.callbacks())
    })
}

/// What a view in a colour format can be used for.
fn usages_of(device: &Device, format: Format) -> Usage {
    FEATURES
        .iter()
        .filter(|(_, feature)| device.format_can(format, *feature))
        .map(|(usage, _)| *usage)
        .collect()
}

pub(super) fn subresource_range(format: Format, range: Subresources) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange {
        aspect_mask: format.into(),
        base_mip_level: range.mip.into(),
        level_count: range.mips.into(),
        base_array_layer: range.layer.into(),
        layer_count: range.layers.into(),
    }
}
