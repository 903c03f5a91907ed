//! Recording on several threads: ranges of steps, and secondary command buffers.

use std::sync::Barrier;

use ash::vk::{self, Handle};
use ppgraph::Access::*;
use ppgraph::{
    ChainDesc, Commands, Effect, ErrorKind, Format, GraphDesc, GraphFrame, Handles, ImageDesc, Instance,
    Load, PassDesc, PassKind, Picture, Resource, State, Subresources, Target, View,
};
use ppgraph_deferred::Gpu;
use ppgraph_host::CommandBuffer;

use super::bench::{Bench, draw};
use super::{checked_options, region, validated_gpu};

const IMAGE: ImageDesc = ImageDesc::new(16, 16, Format::Rgba8Unorm);
const READ_BACK: u64 = 99;

/// Adds the pass that copies `image` to the CPU, and returns what records it.
fn read_back(
    graph: &mut GraphFrame<'_>,
    image: Resource,
    buffer: ppgraph::Buffer,
) -> impl Fn(&ash::Device, vk::CommandBuffer, &Handles) + Sync + use<> {
    let buffer = graph.import_buffer("readback", buffer, State::TRANSFER_DESTINATION, Gpu::READBACK).unwrap();
    let uses = [image.used(TransferRead), buffer.used(TransferWrite)];
    graph.add_pass(&PassDesc::new("read", PassKind::Transfer, READ_BACK, &uses)).unwrap();
    move |device, commands, handles| {
        uses.iter().for_each(|used| handles.check_vulkan_use(used).unwrap());
        let (layout, all) =
            (vk::ImageLayout::TRANSFER_SRC_OPTIMAL, [region(Subresources::FIRST, IMAGE.width, 0)]);
        // SAFETY: it is what the pass declares.
        unsafe {
            device.cmd_copy_image_to_buffer(
                commands,
                handles.vulkan_image(image),
                layout,
                handles.vulkan_buffer(buffer),
                &all,
            )
        };
    }
}

/// Six cleared images, each blurred onto the last.
fn declare(graph: &mut GraphFrame<'_>, blur: &Instance) -> Resource {
    let target = graph.add_image("target", IMAGE).unwrap();
    for number in 0..6 {
        let image = graph.add_image("image", IMAGE).unwrap();
        let clear_colors = &[[number as f32 / 6.0, 0.5, 0.2, 1.0]];
        graph
            .add_pass(&PassDesc { clear_colors, tag: number, ..draw(&[image.used(Color(Load::Clear))]) })
            .unwrap();
        let target = Target { clear_color: (number == 0).then_some([0.0; 4]), ..Target::new(target) };
        let mut tree = graph.begin_tree(&target, &View::default(), &[]).unwrap();
        let bounds = Some(ppgraph::Rect { x: 2.0 * number as f32, y: 3.0, width: 6.0, height: 9.0 });
        tree.begin_chain(
            &ChainDesc {
                effects: &[blur],
                bounds,
                source: Some(Picture::new(image.into())),
                ..Default::default()
            },
            0.7,
        )
        .unwrap();
        tree.end_chain().unwrap();
        graph.end_tree().unwrap();
    }
    target
}

#[test]
fn ranges_that_are_recorded_at_once_give_the_same_frame() {
    const THREADS: u32 = 3;
    let (gpu, blur) = (validated_gpu(1024), Effect::builtin("blur").unwrap().instance());
    // SAFETY: it is dropped before the device, and each frame is waited for.
    let (mut context, buffer) = unsafe { gpu.context(&checked_options()) }.unwrap();
    let frames = [false, true].map(|in_ranges| {
        let mut graph = context.begin_graph(&GraphDesc::new([16; 2])).unwrap();
        let target = declare(&mut graph, &blur);
        let (copy, device) = (read_back(&mut graph, target, buffer), gpu.device());
        let callback = |commands, tag, handles: &Handles| {
            if tag == READ_BACK {
                copy(device, commands, handles)
            }
        };
        let buffers = Vec::from_iter((0..THREADS).map(|_| CommandBuffer::new(gpu.host()).unwrap()));
        let raw = Vec::from_iter(buffers.iter().map(|buffer| buffer.begin().unwrap()));
        // SAFETY: each command buffer has a pool and a thread to itself, and they are submitted in order.
        unsafe {
            if in_ranges {
                let all_inside = Barrier::new(THREADS as usize);
                let record = |steps: &ppgraph::Steps<'_>| {
                    let [only] = steps.submissions() else { panic!("{steps:?}") };
                    let at = |thread: u32| only.steps.end * thread / THREADS;
                    std::thread::scope(|scope| {
                        for (thread, &commands) in (0..).zip(&raw) {
                            let (mut meeting, callback) = (Some(&all_inside), &callback);
                            // It ends only if the three can be in their callbacks at once.
                            let record = move |tag, _: &_, handles: &Handles| {
                                meeting.take().map(Barrier::wait);
                                callback(commands, tag, handles)
                            };
                            scope.spawn(move || {
                                steps.record(at(thread)..at(thread + 1), commands, record).unwrap()
                            });
                        }
                    })
                };
                graph.record_in_ranges(record).unwrap();
            } else {
                graph
                    .record(Commands::Vulkan(raw[0]), |tag, _, handles| callback(raw[0], tag, handles))
                    .unwrap();
            }
            buffers.iter().for_each(|buffer| buffer.end().and_then(|()| buffer.submit()).unwrap());
        }
        drop(buffers);
        gpu.host().check().unwrap();
        let stats = context.stats();
        (gpu.read().unwrap(), [stats.render_passes, stats.draws, stats.barrier_calls])
    });
    assert!(frames[0] == frames[1] && frames[0].0.iter().any(|&byte| byte > 100));
}

#[test]
fn each_step_is_recorded_once_or_the_frame_fails() {
    let (mut bench, blur) =
        (Bench::new(false, &checked_options()), Effect::builtin("blur").unwrap().instance());
    let mut graph = bench.context.begin_graph(&GraphDesc::new([16; 2])).unwrap();
    let target = declare(&mut graph, &blur);
    let last = graph.add_pass(&PassDesc { keep: true, ..draw(&[target.used(Color(Load::Keep))]) }).unwrap();
    let buffer = CommandBuffer::new(bench.gpu.host()).unwrap();
    let commands = buffer.begin().unwrap();
    let ended = graph.record_in_ranges(|steps| {
        let record = |range, commands| {
            // SAFETY: the command buffer is recording, and is never submitted.
            unsafe { steps.record(range, commands, |_, _, _| {}) }.map_err(|error| error.kind())
        };
        let end = steps.submissions()[0].steps.end;
        assert_eq!(steps.step_of(last).unwrap(), end - 2);
        assert_eq!(record(0..2, vk::CommandBuffer::null()), Err(ErrorKind::InvalidHandle));
        assert_eq!(record(0..end + 1, commands), Err(ErrorKind::InvalidArgument));
        assert_eq!(record(0..2, commands), Ok(()));
        assert_eq!(record(1..3, commands), Err(ErrorKind::InvalidState));
    });
    assert_eq!(ended.unwrap_err().to_string(), "step 2 of the graph was not recorded");
    drop(buffer);
    bench.run(|it| it.pass(PassDesc { keep: true, ..draw(&[]) }, "")).unwrap();
}

#[test]
fn a_pass_executes_secondary_command_buffers() {
    for dynamic_rendering in [false, true] {
        let options =
            ppgraph::vulkan::HeadlessOptions { validate: true, dynamic_rendering, ..Default::default() };
        let gpu = Gpu::new(options, 1024).unwrap();
        let (host, device) = (gpu.host(), gpu.device());
        // SAFETY: the context and the pool are dropped after the frame has run, and before the device.
        unsafe {
            let (mut context, buffer) =
                gpu.context(&ppgraph::Options { labels: true, timings: true, ..checked_options() }).unwrap();
            let pool = host.own(
                device.create_command_pool(&Default::default(), None).unwrap(),
                ash::Device::destroy_command_pool,
            );
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(*pool)
                .level(vk::CommandBufferLevel::SECONDARY);
            let secondary = device.allocate_command_buffers(&info.command_buffer_count(1)).unwrap()[0];

            let mut graph = context.begin_graph(&GraphDesc::new([16; 2])).unwrap();
            let image = graph.add_image("image", IMAGE).unwrap();
            let depth = graph.add_image("depth", ImageDesc { format: Format::Depth16, ..IMAGE }).unwrap();
            let uses = [image.used(Color(Load::Clear)), depth.used(Depth(Load::Clear))];
            graph.add_pass(&PassDesc { secondaries: true, ..draw(&uses) }).unwrap();
            let copy = read_back(&mut graph, image, buffer);
            let record = |commands, tag, handles: &Handles| {
                let Some(inherited) = handles.vulkan_inheritance() else {
                    assert_eq!(tag, READ_BACK);
                    return copy(device, commands, handles);
                };
                assert_eq!(inherited.render_pass.is_null(), dynamic_rendering);
                let mut formats = vk::CommandBufferInheritanceRenderingInfo::default()
                    .color_attachment_formats(inherited.color_formats())
                    .depth_attachment_format(inherited.depth_format)
                    .stencil_attachment_format(inherited.stencil_format)
                    .rasterization_samples(inherited.samples);
                let info = vk::CommandBufferInheritanceInfo::default()
                    .render_pass(inherited.render_pass)
                    .subpass(inherited.subpass);
                let info = if dynamic_rendering { info.push_next(&mut formats) } else { info };
                let begin = vk::CommandBufferBeginInfo::default()
                    .flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE)
                    .inheritance_info(&info);
                device.begin_command_buffer(secondary, &begin).unwrap();
                let clear_value = vk::ClearValue { color: vk::ClearColorValue { float32: [1.0; 4] } };
                let white = vk::ClearAttachment {
                    aspect_mask: vk::ImageAspectFlags::COLOR,
                    color_attachment: 0,
                    clear_value,
                };
                let first_pixel = vk::ClearRect {
                    rect: ppgraph::PixelRect::new(0, 0, 1, 1).into(),
                    base_array_layer: 0,
                    layer_count: 1,
                };
                device.cmd_clear_attachments(secondary, &[white], &[first_pixel]);
                device.end_command_buffer(secondary).unwrap();
                device.cmd_execute_commands(commands, &[secondary]);
            };
            gpu.run(|commands| {
                Ok(graph
                    .record(Commands::Vulkan(commands), |tag, _, handles| record(commands, tag, handles))?)
            })
            .unwrap();
        }
        assert_eq!(gpu.read().unwrap()[..8], [255, 255, 255, 255, 0, 0, 0, 0]);
    }
}

#[test]
fn a_render_pass_for_pipelines_outlasts_its_graph_and_a_trim() {
    let mut bench = Bench::new(false, &checked_options());
    let mut ask = || {
        let mut graph = bench.context.begin_graph(&GraphDesc::new([16; 2])).unwrap();
        let image = graph.add_image("image", IMAGE).unwrap();
        let pass =
            graph.add_pass(&PassDesc { keep: true, ..draw(&[image.used(Color(Load::Clear))]) }).unwrap();
        let (render_pass, _) = graph.vulkan_subpass(pass).unwrap();
        bench.context.discard_frame().unwrap();
        bench.context.trim().unwrap();
        render_pass
    };
    let (first, again) = (ask(), ask());
    // SAFETY: the validation layer reports a render pass that is gone.
    assert!(unsafe { bench.gpu.device().get_render_area_granularity(first) }.width > 0);
    bench.gpu.host().check().unwrap();
    assert_eq!(first, again);
}
