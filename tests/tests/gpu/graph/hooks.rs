//! An engine's own allocator, allocation callbacks and profiler.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use ash::prelude::VkResult;
use ash::vk;
use ppgraph::Access::*;
use ppgraph::vulkan::{HostMemory, MemoryAllocator, MemoryRequest, PassHook};
use ppgraph::{ChainDesc, Effect, ErrorKind, Format, Load, Options, PassDesc, Picture, Queue, Target, View};
use ppgraph_tests::spy::{spy, watch};

use super::bench::{Bench, COMPUTE, Declaring, draw};
use super::checked_options;

fn bloom(it: &mut Declaring<'_>) -> anyhow::Result<()> {
    let [scene, post] = ["scene", "post"]
        .map(|name| it.graph.add_image(name, it.graph.relative(1.0, Format::Rgba8Unorm)).unwrap());
    it.pass(
        PassDesc { clear_colors: &[[0.9, 0.5, 0.1, 1.0]], ..draw(&[scene.used(Color(Load::Clear))]) },
        "",
    )?;
    let (bloom, cleared) =
        (Effect::builtin("bloom")?.instance(), Target { clear_color: Some([0.0; 4]), ..Target::new(post) });
    let mut tree = it.graph.begin_tree(&cleared, &View::default(), &[])?;
    tree.begin_chain(
        &ChainDesc {
            name: "post",
            effects: &[&bloom],
            source: Some(Picture::new(scene.into())),
            ..Default::default()
        },
        1.0,
    )?;
    tree.end_chain()?;
    it.graph.end_tree()?;
    it.read(post.used(Sampled(COMPUTE)), "sampler2D", "words[0] = packUnorm4x8(texelFetch(s, ivec2(9), 0));")
}

/// Gives each block at an offset into an allocation of its own.
struct Allocator {
    device: ash::Device,
    /// The bytes that it has given, and whether it refuses to give more.
    state: Mutex<(u64, bool)>,
}

impl std::fmt::Debug for Allocator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.state.fmt(formatter)
    }
}

// SAFETY: each block has memory of its own, of a type that was asked for.
unsafe impl MemoryAllocator for Allocator {
    fn allocate(&self, request: &MemoryRequest) -> VkResult<HostMemory> {
        let (vk::MemoryRequirements { size, alignment, memory_type_bits }, mut state) =
            (request.requirements, self.state.lock().unwrap());
        if state.1 {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        state.0 += size;
        let offset = 3 * alignment;
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(offset + size)
            .memory_type_index(memory_type_bits.trailing_zeros());
        // SAFETY: the type is the device's, and the range is within the memory.
        unsafe {
            let memory = self.device.allocate_memory(&info, None)?;
            let mapped = if request.mapped {
                self.device.map_memory(memory, offset, size, Default::default())?
            } else {
                std::ptr::null_mut()
            };
            Ok(HostMemory { memory, offset, mapped: mapped.cast(), user: size })
        }
    }

    fn free(&self, given: HostMemory) {
        self.state.lock().unwrap().0 -= given.user;
        // SAFETY: the library is done with it.
        unsafe { self.device.free_memory(given.memory, None) };
    }
}

#[test]
fn all_memory_comes_from_the_host_s_allocator_and_goes_back() {
    let expected = Bench::new(false, &checked_options()).run(bloom).unwrap()[0];
    let mut kept = None;
    let mut bench = Bench::with(false, |gpu| {
        let own =
            kept.insert(Arc::new(Allocator { device: gpu.device().clone(), state: Mutex::new((0, true)) }));
        let (allocator, mut info): (Arc<dyn MemoryAllocator>, _) = (own.clone(), gpu.host().info());
        watch(&mut info);
        // SAFETY: the bench drops it before the device.
        unsafe {
            gpu.context_from(
                &ppgraph::vulkan::DeviceInfo { allocator: Some(&allocator), ..info },
                &checked_options(),
            )
        }
    });
    let state = &kept.as_ref().unwrap().state;
    let error = bench.run(bloom).unwrap_err().downcast::<ppgraph::Error>().unwrap();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    state.lock().unwrap().1 = false;
    assert_eq!(bench.run(bloom).unwrap()[0], expected);
    let given = state.lock().unwrap().0;
    assert!(given > 0 && given == bench.context.stats().allocated_bytes && spy(|spy| spy.memory.is_empty()));
    drop(bench);
    assert_eq!(state.lock().unwrap().0, 0);
}

#[derive(Debug, Default)]
struct Profiler(Mutex<Vec<Option<String>>>);

impl PassHook for Profiler {
    fn begin(&self, name: &str, _: vk::CommandBuffer, queue: Queue) {
        assert_eq!(queue, Queue::First);
        self.0.lock().unwrap().push(Some(name.into()));
    }

    fn end(&self, _: vk::CommandBuffer) {
        self.0.lock().unwrap().push(None);
    }
}

#[test]
fn each_step_has_a_name_of_its_own_for_the_hook_and_the_timings() {
    let profiler = Arc::new(Profiler::default());
    let mut bench = Bench::with(false, |gpu| {
        let hook: Arc<dyn PassHook> = profiler.clone();
        let info = ppgraph::vulkan::DeviceInfo { pass_hook: Some(&hook), ..gpu.host().info() };
        // SAFETY: the bench drops it before the device.
        unsafe { gpu.context_from(&info, &Options { timings: true, ..checked_options() }) }
    });
    bench.run(bloom).unwrap();
    let (heard, timings) = (profiler.0.lock().unwrap(), bench.context.timings());
    assert_eq!(
        *heard,
        Vec::from_iter(timings.iter().flat_map(|timing| [Some(timing.name().to_owned()), None]))
    );
    let names: HashSet<_> = timings.iter().map(|timing| timing.name()).collect();
    assert!(names.len() == timings.len() && names.contains("post: bloom (2)"), "{names:?}");
    assert!(
        timings[0].start.is_zero()
            && timings.windows(2).all(|pair| pair[0].start + pair[0].duration <= pair[1].start)
    );
    assert!(!timings.last().unwrap().start.is_zero());
}
