//! Warming up

use ppgraph::{ChainDesc, Instance, WarmDesc};

use crate::chain::{pp_chain_desc, with_chain};
use crate::formats::pp_layer_format;
use crate::raw::{self, tagged};
use crate::state::{any_thread, pp_context};
use crate::status::pp_result;

/// Where a chain will be drawn.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_warm_desc {
    struct_size: u32,
    /// The attachments of its parent: the target's, or an enclosing layer's.
    parent: pp_layer_format,
    /// The frame's `layer_format`, if it has one and the chain is outermost.
    layer_format: pp_layer_format,
}

tagged!(pp_warm_desc);

/// Compiles all that a chain needs, for any values of its parameters, any bounds and any transform. For a frame that
/// forbids compiling it also covers any order or selection of its enabled effects. It holds up no frame meanwhile.
/// Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_warm_chain(
    ctx: *mut pp_context,
    chain: *const pp_chain_desc,
    place: *const pp_warm_desc,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        any_thread(ctx, "pp_warm_chain", |ctx| {
            let place = raw::read(place)?;
            let place = WarmDesc {
                parent: place.parent.read()?,
                layer_format: place.layer_format.read_optional()?,
                ..WarmDesc::default()
            };
            // The instances are copied, so that the lock is let go before anything is compiled.
            let (chain, lists, name) = with_chain(chain, &ctx.objects(), |chain| {
                let copy = |list: &[&Instance]| list.iter().copied().cloned().collect::<Vec<_>>();
                let rest = ChainDesc { effects: &[], backdrop: &[], name: "", ..*chain };
                (rest, [chain.effects, chain.backdrop].map(copy), chain.name.to_owned())
            })?;
            let [effects, backdrop] = lists.each_ref().map(|list| list.iter().collect::<Vec<_>>());
            ctx.warmer.warm_chain(
                &ChainDesc { effects: &effects, backdrop: &backdrop, name: &name, ..chain },
                &place,
            )
        })
    }
}

/// Compiles the fused programs that frames have had to do without. `count`, which may be null, gets the number of
/// pipelines. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_warm_missed(ctx: *mut pp_context, count: *mut u32) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        any_thread(ctx, "pp_warm_missed", |ctx| {
            let compiled = ctx.warmer.warm_missed()? as u32;
            if !count.is_null() {
                count.write(compiled);
            }
            Ok(())
        })
    }
}
