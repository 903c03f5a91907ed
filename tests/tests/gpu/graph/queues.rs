//! Graphs for two queues, on a device that has one.
//!
//! A shim shows the library a second family that cannot draw. It checks that family's barriers, and takes the halves of each
//! transfer out of the command buffers. The submissions then run on the real queue in every order that their waits allow,
//! and each acquire must find its release.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::mem::transmute;

use ash::vk::{self, Handle};
use ppgraph::{Commands, GraphDesc, Options, Queue, Submission};
use ppgraph_deferred::Gpu;
use ppgraph_host::CommandBuffer;

use super::generator::{BYTES, RESULTS, SIDE, declare};
use super::jobs::{Engine, pipeline_key, results};
use super::{checked_options, validated_gpu};

const SECOND_FAMILY: u32 = 1;

/// An object, with the layouts, the range and the families that its release and its acquire must agree on.
type Transfer = (u64, String);

#[derive(Default)]
struct Shim {
    gpu: Option<(ash::Instance, ash::Device, vk::PFN_vkGetInstanceProcAddr)>,
    /// The family that the library is recording for.
    family: u32,
    /// For each command buffer, its transfers in order, and whether each is a release.
    halves: HashMap<vk::CommandBuffer, Vec<(Transfer, bool)>>,
    faults: Vec<String>,
}

thread_local! {
    static SHIM: RefCell<Shim> = RefCell::default();
}

fn real() -> (ash::Instance, ash::Device, vk::PFN_vkGetInstanceProcAddr) {
    SHIM.with_borrow(|shim| shim.gpu.clone().unwrap())
}

type AnyFunction = unsafe extern "system" fn();

unsafe extern "system" fn instance_function(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the arguments are the caller's, and each function has the type of its name.
    unsafe {
        match CStr::from_ptr(name).to_bytes() {
            b"vkGetDeviceProcAddr" => {
                Some(transmute::<vk::PFN_vkGetDeviceProcAddr, AnyFunction>(device_function))
            }
            b"vkGetPhysicalDeviceQueueFamilyProperties" => {
                Some(transmute::<vk::PFN_vkGetPhysicalDeviceQueueFamilyProperties, AnyFunction>(families))
            }
            _ => real().2(instance, name),
        }
    }
}

unsafe extern "system" fn device_function(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: as above.
    unsafe {
        match CStr::from_ptr(name).to_bytes() {
            b"vkCmdPipelineBarrier" => Some(transmute::<vk::PFN_vkCmdPipelineBarrier, AnyFunction>(barrier)),
            _ => real().0.get_device_proc_addr(device, name),
        }
    }
}

unsafe extern "system" fn families(
    device: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties,
) {
    // SAFETY: the caller asks for the count, and then gives room for it.
    unsafe {
        let first = real().0.get_physical_device_queue_family_properties(device)[0];
        *count = 2;
        if !out.is_null() {
            out.cast::<[_; 2]>()
                .write([first, vk::QueueFamilyProperties { queue_flags: vk::QueueFlags::COMPUTE, ..first }]);
        }
    }
}

unsafe extern "system" fn barrier(
    commands: vk::CommandBuffer,
    from: vk::PipelineStageFlags,
    to: vk::PipelineStageFlags,
    flags: vk::DependencyFlags,
    memory_count: u32,
    memory: *const vk::MemoryBarrier<'_>,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier<'_>,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier<'_>,
) {
    use std::slice::from_raw_parts;
    use vk::PipelineStageFlags as S;
    // SAFETY: the library gives lists of those lengths, and never a null one.
    let (memory, mut buffers, mut images) = unsafe {
        (
            from_raw_parts(memory, memory_count as usize),
            from_raw_parts(buffers, buffer_count as usize).to_vec(),
            from_raw_parts(images, image_count as usize).to_vec(),
        )
    };
    SHIM.with_borrow_mut(|Shim { family, halves, faults, .. }| {
        let possible = S::TOP_OF_PIPE
            | S::DRAW_INDIRECT
            | S::COMPUTE_SHADER
            | S::TRANSFER
            | S::BOTTOM_OF_PIPE
            | S::ALL_COMMANDS;
        if *family == SECOND_FAMILY && !possible.contains(from | to) {
            faults.push(format!("{from:?} to {to:?} on the second queue"));
        }
        // An acquire stays as a plain barrier, and so changes the layout once.
        let mut stays = |object: u64, about: String, source: &mut u32, destination: &mut u32| {
            let families = [source, destination].map(|it| std::mem::replace(it, vk::QUEUE_FAMILY_IGNORED));
            let is_release = families[0] == *family;
            if families[0] != families[1] {
                halves
                    .entry(commands)
                    .or_default()
                    .push(((object, format!("{about} {families:?}")), is_release));
            }
            !is_release
        };
        buffers.retain_mut(|it| {
            stays(
                it.buffer.as_raw(),
                String::new(),
                &mut it.src_queue_family_index,
                &mut it.dst_queue_family_index,
            )
        });
        images.retain_mut(|it| {
            let about = format!("{:?}", (it.old_layout, it.new_layout, it.subresource_range));
            stays(it.image.as_raw(), about, &mut it.src_queue_family_index, &mut it.dst_queue_family_index)
        });
    });
    // SAFETY: it is the caller's barrier, less its transfers.
    unsafe { real().1.cmd_pipeline_barrier(commands, from, to, flags, memory, &buffers, &images) };
}

/// Every order of the submissions that keeps each queue's order and each wait, after those in `start`.
fn legal_orders(submissions: &[Submission], start: Vec<usize>) -> Vec<Vec<usize>> {
    let has_run = |value: u64| value == 0 || start.iter().any(|&index| submissions[index].signal == value);
    let next = [Queue::First, Queue::Second].into_iter().filter_map(|queue| {
        let index = (0..submissions.len())
            .find(|index| submissions[*index].queue == queue && !start.contains(index))?;
        has_run(submissions[index].wait).then_some(index)
    });
    let orders =
        Vec::from_iter(next.flat_map(|index| legal_orders(submissions, [&start[..], &[index]].concat())));
    assert!(!orders.is_empty() || start.len() == submissions.len(), "the queues wait for each other");
    if orders.is_empty() { vec![start] } else { orders }
}

/// Submits in an order, with a semaphore for each wait, and waits.
fn submit(gpu: &Gpu, submissions: &[Submission], commands: &[CommandBuffer], order: &[usize]) {
    let (host, mut released) = (gpu.host(), Vec::new());
    // SAFETY: the command buffers have ended, and the semaphores outlive the wait at the end.
    unsafe {
        let semaphore = || {
            host.own(
                host.device().create_semaphore(&Default::default(), None).unwrap(),
                ash::Device::destroy_semaphore,
            )
        };
        let semaphores: HashMap<_, _> =
            submissions.iter().filter(|it| it.wait > 0).map(|it| (it.wait, semaphore())).collect();
        let of = |value| semaphores.get(&value).map_or(&[][..], |it| std::slice::from_ref(&**it));
        for &index in order {
            let (Submission { wait, signal, .. }, commands) =
                (submissions[index].clone(), [commands[index].raw()]);
            for (transfer, is_release) in
                SHIM.with_borrow_mut(|shim| shim.halves.remove(&commands[0])).unwrap_or_default()
            {
                match is_release {
                    true => released.push(transfer),
                    false => drop(
                        released.remove(released.iter().position(|it| *it == transfer).expect("a release")),
                    ),
                }
            }
            let stages = &[vk::PipelineStageFlags::ALL_COMMANDS][..of(wait).len()];
            let info = vk::SubmitInfo::default()
                .wait_semaphores(of(wait))
                .wait_dst_stage_mask(stages)
                .command_buffers(&commands)
                .signal_semaphores(of(signal));
            host.device().queue_submit(host.queue(), &[info], vk::Fence::null()).unwrap();
        }
        host.device().queue_wait_idle(host.queue()).unwrap();
    }
    assert_eq!(released, []);
}

/// Returns how many graphs had more than one legal order, and how many transfers there were.
fn check_every_order(second_family: u32, options: &Options) -> (u32, usize) {
    let gpu = validated_gpu(RESULTS as u64 * BYTES);
    let mut info = gpu.host().info();
    SHIM.with_borrow_mut(|shim| {
        shim.gpu = Some((gpu.host().instance().clone(), gpu.device().clone(), info.get_instance_proc_addr))
    });
    (info.get_instance_proc_addr, info.second_queue_family) = (instance_function, Some(second_family));
    let mut engine = Engine::new(&gpu);
    // SAFETY: it is dropped before the device, and records within `run`.
    let (mut context, imports) = unsafe { engine.context(&info, options) };
    let (mut runs, mut with_choice, mut transfers) = (0, 0, 0);
    for seed in 0..60 {
        // With no order, the same graph is recorded for the first queue alone.
        let mut run = |order: Option<usize>| {
            runs += 1;
            let mut graph = context.begin_graph(&GraphDesc::new([SIDE; 2])).unwrap();
            let jobs = declare(&mut graph, seed, &format!("history {runs}"), imports);
            let plan = graph.compile().unwrap();
            let keys = Vec::from_iter(jobs.iter().map(|job| pipeline_key(job, &plan)));
            let mut orders = 0;
            let mut callback = |commands, tag: u64, layer: &_, handles: &_| {
                // SAFETY: `commands` is recording, and a tag is its job's index.
                unsafe {
                    engine.record(commands, &jobs[tag as usize], &keys[tag as usize], (tag, layer, handles))
                }
            };
            let frame = |alone| {
                let Some(order) = order else {
                    SHIM.with_borrow_mut(|shim| shim.family = 0);
                    // SAFETY: as above.
                    return Ok(unsafe {
                        graph.record(Commands::Vulkan(alone), |tag, layer, handles| {
                            callback(alone, tag, layer, handles)
                        })
                    }?);
                };
                let (submissions, commands) = graph.record_in_ranges(|steps| {
                    let commands = Vec::from_iter(
                        steps.submissions().iter().map(|_| CommandBuffer::new(gpu.host()).unwrap()),
                    );
                    // Backwards, since no range may count on another's having been recorded.
                    for (submission, commands) in steps.submissions().iter().zip(&commands).rev() {
                        SHIM.with_borrow_mut(|shim| {
                            shim.family = if submission.queue == Queue::Second { second_family } else { 0 }
                        });
                        let raw = commands.begin().unwrap();
                        // SAFETY: as above.
                        unsafe {
                            steps
                                .record(submission.steps.clone(), raw, |tag, layer, handles| {
                                    callback(raw, tag, layer, handles)
                                })
                                .unwrap();
                            commands.end().unwrap();
                        }
                    }
                    (steps.submissions().to_vec(), commands)
                })?;
                transfers += SHIM.with_borrow(|shim| shim.halves.values().map(Vec::len).sum::<usize>());
                let legal = legal_orders(&submissions, Vec::new());
                orders = legal.len();
                submit(&gpu, &submissions, &commands, &legal[order]);
                Ok(())
            };
            // SAFETY: it records valid frames.
            unsafe { gpu.run(frame) }.unwrap_or_else(|error| panic!("seed {seed}, order {order:?}: {error}"));
            context.retire(context.frame_number());
            (results(&gpu, &jobs), orders)
        };
        let ((expected, _), (first, orders)) = (run(None), run(Some(0)));
        assert!(first == expected, "seed {seed}");
        (1..orders).for_each(|order| assert!(run(Some(order)).0 == expected, "seed {seed}, order {order}"));
        with_choice += u32::from(orders > 1);
    }
    assert_eq!(SHIM.with_borrow(|shim| shim.faults.clone()), [""; 0]);
    (with_choice, transfers)
}

#[test]
fn every_legal_order_of_two_families_gives_one_queue_s_bytes() {
    let (with_choice, transfers) =
        check_every_order(SECOND_FAMILY, &Options { timings: true, ..checked_options() });
    assert!(
        with_choice >= 10 && transfers > 200,
        "{with_choice} graphs with a choice, {transfers} transfers"
    );
}

#[test]
fn two_queues_of_one_family_need_no_transfers() {
    let (with_choice, transfers) = check_every_order(0, &Options { garbage: false, ..checked_options() });
    assert!(with_choice >= 10 && transfers == 0, "{with_choice} graphs with a choice, {transfers} transfers");
}
