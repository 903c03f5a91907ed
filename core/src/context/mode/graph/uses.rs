//! Checks the host's uses of a graph's resources.

use super::desc::{Resource, Use};
use crate::context::images::Declared;
use crate::draw::Draws;
use crate::error::{Error, Result, error};
use crate::graph::{self, ResourceDesc, ViewDesc};

/// Puts what an error is about before its message.
pub(super) fn about<'a>(what: &'a str, name: &'a str) -> impl Fn(Error) -> Error + 'a {
    move |error| Error::new(error.kind(), format!("{what} `{name}`: {error}"))
}

/// Checks a use's handle, and that its resource was made for it. The compiler checks the rest.
#[inline(always)]
pub(super) fn resolve<'a>(
    declared: &'a Declared,
    draws: &Draws,
    number: usize,
    used: &Use,
) -> Result<(graph::Use, &'a ResourceDesc)> {
    let Resource { id, graph } = used.resource;
    match declared.resources.get(id.index()) {
        Some(Some((desc, usage))) if graph == declared.graph && usage.contains(used.access.usage()) => {
            let range = used.range.unwrap_or_else(|| desc.whole());
            Ok((graph::Use { resource: id, range, access: used.access, view: view_of(used, desc) }, desc))
        }
        _ => Err(refusal(declared, draws, number, used)),
    }
}

/// How a use sees a resource. An image's own format is left unsaid, so that it asks for nothing.
#[inline(always)]
pub(super) fn view_of(used: &Use, desc: &ResourceDesc) -> ViewDesc {
    let is_own = |format| matches!(desc, ResourceDesc::Image(image) if image.format == format);
    ViewDesc { format: used.format.filter(|&format| !is_own(format)), kind: used.kind }
}

/// Why [`resolve`] fails.
#[cold]
fn refusal(declared: &Declared, draws: &Draws, number: usize, used: &Use) -> Error {
    let Use { resource: Resource { id, graph }, access, .. } = *used;
    let Some((_, usage)) = declared.get(graph, id) else {
        return error!(
            InvalidHandle,
            "its use {number}, as {access:?}, has a stale handle: the resource is of another graph"
        );
    };
    let name = &draws.resources[id.index()].1;
    error!(Graph, "resource `{name}` has {usage:?}, so it cannot be used as {access:?}")
}
