//! Graphs: the host's own passes and its chains, as one plan

use std::ffi::c_char;

use ppgraph::{GraphDesc, Order, PassDesc, PassKind, Queue, Stages, Target, View};

use crate::frame::{depth_and_stencil, pp_frame_desc};
use crate::geometry::unless_zero;
use crate::layer::pp_vulkan_commands;
use crate::pass_descs::{
    KINDS, PP_PASS_KEEP, PP_PASS_MULTIVIEW, PP_PASS_REVERSED_DEPTH, PP_PASS_SECOND_QUEUE,
    PP_PASS_SECONDARIES, pp_pass, pp_pass_desc,
};
use crate::raw::{self, choose, error, flags, require, tagged};
use crate::resource_descs::{pp_resource, pp_use, read_uses};
use crate::state::{Recorder, graph, has_graph, pp_context, quickly, recording};
use crate::status::{PP_OK, pp_result};

/// The order that a graph's passes run in. All give the same results.
pub type pp_order = u32;
/// Short lifetimes and batched barriers.
pub const PP_ORDER_BEST: pp_order = 0;
/// As they were added, but for those that merge into one render pass.
pub const PP_ORDER_DECLARED: pp_order = 1;
/// Any legal order, from `seed`. A picture that changes with it shows a use that a pass has not declared.
pub const PP_ORDER_RANDOM: pp_order = 2;

/// How a graph works.
pub type pp_graph_flags = u32;
/// As PP_FRAME_FORBID_COMPILING, for all its trees.
pub const PP_GRAPH_FORBID_COMPILING: pp_graph_flags = 0x1;

/// A frame that the host declares as a graph.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_graph_desc {
    struct_size: u32,
    flags: pp_graph_flags,
    /// The target's size, which images can be relative to.
    width: u32,
    height: u32,
    order: pp_order,
    seed: u32,
    /// Outside any render pass by pp_graph_end(), until when it is kept. pp_graph_end_in_ranges() needs none.
    vulkan: pp_vulkan_commands,
}

/// A tree of chains and draws over images of a graph.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_tree_desc {
    struct_size: u32,
    read_count: u32,
    /// What is drawn to. All have one size, and only the colour is needed.
    color: pp_resource,
    depth: pp_resource,
    resolve: pp_resource,
    /// What the host's own draws in the tree read.
    reads: *const pp_use,
    /// Optional: its time, clears, viewport, rotation, scale and layer format count, and nothing else of it.
    frame: *const pp_frame_desc,
    /// For dynamic resolution: only this much of the images, from their first pixel, is drawn to, and it stands for the
    /// whole in all else. Layers are sized for the whole, so a change of it makes no plan or image anew.
    render_size: [u32; 2],
}

tagged!(pp_graph_desc, pp_tree_desc);

/// Begins a graph, in place of pp_frame_begin(). A graph is declared anew in every frame, which allocates nothing;
/// only a change to its structure or its sizes compiles it again. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_begin(ctx: *mut pp_context, desc: *const pp_graph_desc) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_graph_begin", |ctx, recorder| {
            recorder.drop_unfinished()?;
            let desc = raw::read(desc)?;
            let [forbid_compiling] = flags("pp_graph_flags", desc.flags, [PP_GRAPH_FORBID_COMPILING])?;
            let random = (PP_ORDER_RANDOM, Order::Random(desc.seed.into()));
            let order = choose(
                "pp_order",
                desc.order,
                &[(PP_ORDER_BEST, Order::Best), (PP_ORDER_DECLARED, Order::Declared), random],
            )?;
            recorder.context.begin_graph(&GraphDesc {
                order,
                forbid_compiling,
                ..GraphDesc::new([desc.width, desc.height])
            })?;
            let mut objects = ctx.objects();
            // The host may have released some.
            recorder.graph_images.drain(..).for_each(|image| drop(objects.images.remove(image)));
            recorder.draws.clear();
            recorder.vulkan = desc.vulkan;
            Ok(())
        })
    }
}

/// Adds a pass. `pass` may be null.
///
/// A graphics pass that takes input attachments becomes a subpass of the render pass that wrote them, unless that is
/// a tree's or has eight subpasses, the pass clears one of its attachments, or something between the two needs a
/// barrier. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_add_pass(
    ctx: *mut pp_context,
    desc: *const pp_pass_desc,
    pass: *mut pp_pass,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let repeated = quickly(ctx, |Recorder { context, draws, repeats, .. }| {
            let desc = raw::current(desc)?;
            let added = repeats.pass(&mut context.graph().ok()?, desc, draws.len() as u64)?;
            draws.push(desc.draw());
            raw::optional_output(pass, pp_pass { id: added.to_bits() });
            Some(())
        });
        repeated.map_or_else(|| add_pass(ctx, desc, pass), |()| PP_OK)
    }
}

/// The usual way of `pp_graph_add_pass`, with its rules.
#[inline(never)]
unsafe fn add_pass(ctx: *mut pp_context, desc: *const pp_pass_desc, pass: *mut pp_pass) -> pp_result {
    // SAFETY: the caller's promise.
    unsafe {
        let pass = raw::optional_output(pass, pp_pass::default());
        recording(ctx, "pp_graph_add_pass", |_, recorder| {
            let desc = raw::read(desc)?;
            let kind = choose("pp_pass_kind", desc.kind, KINDS)?;
            let known = [
                PP_PASS_KEEP,
                PP_PASS_REVERSED_DEPTH,
                PP_PASS_MULTIVIEW,
                PP_PASS_SECONDARIES,
                PP_PASS_SECOND_QUEUE,
            ];
            let [keep, reversed, multiview, secondaries, second_queue] =
                flags("pp_pass_flags", desc.flags, known)?;
            let usual = if kind == PassKind::Compute { Stages::COMPUTE_SHADER } else { Stages::ALL_COMMANDS };
            read_uses("uses", (desc.uses, desc.use_count), usual, &mut recorder.uses)?;
            let name = raw::optional_text(desc.name).unwrap_or_default();
            let mut graph = graph(&mut recorder.context)?;
            let added = graph.add_pass(&PassDesc {
                clear_colors: raw::slice("clear colours", desc.clear_colors.cast(), desc.clear_color_count)?,
                clear_depth: depth_and_stencil(desc.clear_depth, desc.clear_stencil, reversed),
                clear_integers: raw::slice(
                    "clear integers",
                    desc.clear_integers.cast(),
                    desc.clear_integer_count,
                )?,
                keep,
                area: unless_zero(desc.area),
                multiview,
                secondaries,
                queue: if second_queue { Queue::Second } else { Queue::First },
                ..PassDesc::new(&name, kind, recorder.draws.len() as u64, &recorder.uses)
            })?;
            if graph.is_opening() {
                recorder.repeats.note_pass(added, &desc);
            }
            recorder.draws.push(desc.draw());
            pass.into_iter().for_each(|pass| pass.id = added.to_bits());
            Ok(())
        })
    }
}

/// Begins a tree. Describe it with pp_draw() and the chain calls, as a planned frame; its chains can read the graph's
/// images through pp_resource_as_image(). A graph may have any number of trees, one after another. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_tree_begin(ctx: *mut pp_context, desc: *const pp_tree_desc) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_tree_begin", |_, recorder| {
            let desc = raw::read(desc)?;
            let frame = raw::read_optional(desc.frame)?.unwrap_or_else(raw::Tagged::zeroed);
            read_uses("reads", (desc.reads, desc.read_count), Stages::ALL_COMMANDS, &mut recorder.uses)?;
            let optional = |resource: pp_resource| (resource.id != 0).then(|| resource.into());
            let target = Target {
                depth: optional(desc.depth),
                resolve: optional(desc.resolve),
                ..Target::new(desc.color.into())
            };
            let mut graph = graph(&mut recorder.context)?;
            let view = View { render_size: unless_zero(desc.render_size), ..frame.view()? };
            graph.begin_tree(&frame.with_clears(target)?, &view, &recorder.uses).map(drop)
        })
    }
}

/// Adds the passes of the open tree, whose chains must all be ended. If they cannot be planned, the whole graph is
/// dropped. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_tree_end(ctx: *mut pp_context) -> pp_result {
    // SAFETY: the header's rules.
    unsafe { recording(ctx, "pp_tree_end", |_, recorder| graph(&mut recorder.context)?.end_tree()) }
}

/// Ends the graph, even if it fails: compiles it if it is new, records it, and calls its passes and draws. A read of
/// what nobody wrote, a feedback loop, or attachments that do not match give PP_ERROR_GRAPH, and then nothing is
/// recorded. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_end(ctx: *mut pp_context) -> pp_result {
    // SAFETY: the header's rules, and those that the graph was begun under.
    unsafe {
        recording(ctx, "pp_graph_end", |_, recorder| {
            require!(has_graph(&recorder.context), InvalidState, "no graph is open");
            let commands = recorder.commands(recorder.vulkan);
            let Recorder { context, draws, vulkan, .. } = recorder;
            let recorded = context.graph().and_then(|graph| {
                graph.record(commands?, |tag, layer, handles| {
                    draws[tag as usize].call_in_graph(layer, *vulkan, handles)
                })
            });
            context.discard_frame().and(recorded)
        })
    }
}

/// Ends the graph, and records nothing. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_discard(ctx: *mut pp_context) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_graph_discard", |_, recorder| {
            require!(has_graph(&recorder.context), InvalidState, "no graph is open");
            recorder.context.discard_frame()
        })
    }
}

/// The plan of the latest frame or graph as JSON, for `ppgraph plan`. An inline frame has none. `size` gets the bytes
/// that the text takes, with its NUL, and the text is written if `capacity` is enough. Not during a frame. Recording.
#[unsafe(no_mangle)]
#[cfg_attr(not(feature = "json"), allow(unused, reason = "the call is there in every build"))]
pub unsafe extern "C" fn pp_context_plan_json(
    ctx: *mut pp_context,
    text: *mut c_char,
    capacity: usize,
    size: *mut usize,
) -> pp_result {
    // SAFETY: the header's rules; `text` has that capacity.
    unsafe {
        let size = raw::output("size", size, 0);
        recording(ctx, "pp_context_plan_json", |_, recorder| {
            recorder.require_idle()?;
            require!(
                capacity == 0 || !text.is_null(),
                InvalidArgument,
                "the text is null, and its capacity {capacity}"
            );
            let plan = recorder
                .context
                .plan()
                .ok_or_else(|| error!(InvalidState, "the latest frame has no plan"))?;
            raw::with_feature!("json", {
                let json = plan.to_json() + "\0";
                *size? = json.len();
                if json.len() <= capacity {
                    text.copy_from_nonoverlapping(json.as_ptr().cast(), json.len());
                }
                Ok(())
            })
        })
    }
}
