//! A graph's resources

use std::ffi::c_char;

use ppgraph::{Attachment, GraphFrame, Resource, ResourceOptions, Result};

use crate::formats::pp_state;
use crate::geometry::unless_zero;
use crate::image::pp_image;
use crate::raw;
use crate::resource_descs::{pp_graph_image_desc, pp_resource};
use crate::state::{graph, pp_context, quickly, recording};
use crate::status::{PP_OK, pp_result};

/// Declares a transient image. It starts with no contents, and shares memory with what is not alive with it.
/// Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_add_image(
    ctx: *mut pp_context,
    desc: *const pp_graph_image_desc,
    resource: *mut pp_resource,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let repeated = quickly(ctx, |recorder| {
            let resource = std::ptr::NonNull::new(resource)?;
            resource.write(pp_resource {
                id: recorder.repeats.image(&mut recorder.context.graph().ok()?, desc)?.to_bits(),
            });
            Some(())
        });
        repeated.map_or_else(|| add_image(ctx, desc, resource), |()| PP_OK)
    }
}

/// The usual way of `pp_graph_add_image`, with its rules.
#[inline(never)]
unsafe fn add_image(
    ctx: *mut pp_context,
    given: *const pp_graph_image_desc,
    resource: *mut pp_resource,
) -> pp_result {
    // SAFETY: the caller's promise.
    unsafe {
        declare_noting(ctx, "pp_graph_add_image", (resource, given), |_, graph| {
            let desc = raw::read(given)?;
            graph.add_image_with(
                &raw::optional_text(desc.name).unwrap_or_default(),
                desc.read(graph)?,
                desc.options(),
            )
        })
    }
}

/// Declares a transient buffer of `size` bytes. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_add_buffer(
    ctx: *mut pp_context,
    name: *const c_char,
    size: u64,
    resource: *mut pp_resource,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        declare(ctx, "pp_graph_add_buffer", resource, |_, graph| {
            graph.add_buffer(&raw::optional_text(name).unwrap_or_default(), size)
        })
    }
}

/// The same with VkBufferUsageFlags beyond those that follow from its uses, such as that for a device address. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_add_buffer_with(
    ctx: *mut pp_context,
    name: *const c_char,
    size: u64,
    extra_usage: u32,
    resource: *mut pp_resource,
) -> pp_result {
    let options = ResourceOptions { vulkan_usage: extra_usage, ..Default::default() };
    // SAFETY: the header's rules.
    unsafe {
        declare(ctx, "pp_graph_add_buffer_with", resource, |_, graph| {
            graph.add_buffer_with(&raw::optional_text(name).unwrap_or_default(), size, options)
        })
    }
}

/// Brings an image of the host's into the graph, which finds it as `before` says and leaves it as `after` does.
/// Passes that write it are never culled, unless `after` is PP_LAYOUT_DISCARDED.
///
/// If `after` is left zero, the image is put back as `before` says. If that is undefined, it is left as an attachment
/// if it can be one, and else in PP_LAYOUT_GENERAL. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_import_image(
    ctx: *mut pp_context,
    name: *const c_char,
    image: pp_image,
    before: pp_state,
    after: pp_state,
    resource: *mut pp_resource,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        declare(ctx, "pp_graph_import_image", resource, |ctx, graph| {
            let put_back = unless_zero(after).is_none() && before.has_contents();
            let attachment = Attachment {
                image: *ctx.objects().images.get(image.id)?,
                before: before.read_before()?,
                after: if put_back { before.read() } else { after.read_or_default() }?,
            };
            graph.import_image(&raw::optional_text(name).unwrap_or_default(), attachment)
        })
    }
}

/// A handle to one of the graph's images, for a chain's source or mask, or an effect's texture. It lasts as long as
/// the graph, and needs no releasing. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_resource_as_image(
    ctx: *mut pp_context,
    resource: pp_resource,
    image: *mut pp_image,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let image = raw::output("image", image, pp_image::default());
        recording(ctx, "pp_resource_as_image", |ctx, recorder| {
            let (image, resource) = (image?, Resource::from(resource));
            graph(&mut recorder.context)?.image_desc(resource)?;
            image.id = ctx.objects().images.insert(resource.into());
            recorder.graph_images.push(image.id);
            Ok(())
        })
    }
}

/// Runs the body of the C call `name`, which adds a resource to the open graph.
///
/// # Safety
///
/// The header's rules.
pub(crate) unsafe fn declare(
    ctx: *mut pp_context,
    name: &str,
    resource: *mut pp_resource,
    body: impl FnOnce(&pp_context, &mut GraphFrame<'_>) -> Result<Resource>,
) -> pp_result {
    // SAFETY: the caller's promise.
    unsafe { declare_noting(ctx, name, (resource, std::ptr::null()), body) }
}

/// The same, with the description of a transient image that the next graph may repeat, or null.
unsafe fn declare_noting(
    ctx: *mut pp_context,
    name: &str,
    (resource, desc): (*mut pp_resource, *const pp_graph_image_desc),
    body: impl FnOnce(&pp_context, &mut GraphFrame<'_>) -> Result<Resource>,
) -> pp_result {
    // SAFETY: the caller's promise.
    unsafe {
        let resource = raw::output("resource", resource, pp_resource::default());
        recording(ctx, name, |ctx, recorder| {
            let (resource, mut graph) = (resource?, graph(&mut recorder.context)?);
            let added = body(ctx, &mut graph)?;
            if graph.is_opening() {
                recorder.repeats.note_resource(added, desc);
            }
            resource.id = added.to_bits();
            Ok(())
        })
    }
}
