//! The deferred sample.

use ppgraph::plan::Work;
use ppgraph::{Optimizations, Options, Usage};
use ppgraph_deferred::Renderer;
use ppgraph_tests::heap::Counting;

use super::{checked_options, validated_gpu};

const SIZE: [u32; 2] = [160, 90];

/// Renders three frames, and returns the last.
fn with_renderer(options: &Options, inspect: impl FnOnce(&mut Renderer<'_>)) -> Vec<u8> {
    let gpu = validated_gpu(u64::from(SIZE[0] * SIZE[1] * 4));
    // SAFETY: the buffer has room for the picture.
    let mut renderer = unsafe { Renderer::new(&gpu, SIZE, options) }.unwrap();
    (0..3).for_each(|_| renderer.render(0.0).unwrap());
    let picture = gpu.read().unwrap();
    inspect(&mut renderer);
    picture
}

#[test]
fn the_g_buffer_and_the_lighting_are_one_render_pass_that_stores_only_light() {
    let merged = with_renderer(&checked_options(), |renderer| {
        let plan = renderer.context().plan().unwrap();
        let passes = Vec::from_iter(
            plan.steps
                .iter()
                .filter_map(|step| if let Work::Render(pass) = &step.work { Some(pass) } else { None }),
        );
        assert_eq!(
            renderer.context().stats().render_passes as usize,
            passes.len(),
            "as counted at the Vulkan calls"
        );
        let names = Vec::from_iter(passes[0].subpasses().iter().map(|subpass| plan.pass_name(subpass.pass)));
        assert_eq!(names, ["geometry", "lighting"]);
        let attachments = passes[0].attachments().iter().map(|it| {
            (
                plan.resource_name(it.resource),
                it.store,
                plan.resources[it.resource.index()].usage.contains(Usage::TILE_ONLY),
            )
        });
        let expected = [
            ("albedo", false, true),
            ("normal", false, true),
            ("depth", false, true),
            ("radiance", true, false),
        ];
        assert_eq!(Vec::from_iter(attachments), expected);
    });
    let plain =
        with_renderer(&Options { optimizations: Optimizations::empty(), ..Options::default() }, |_| ());
    assert!(merged.iter().zip(&plain).all(|(a, b)| a.abs_diff(*b) <= 3), "optimisations change the picture");

    let pixel = |x: u32, y: u32| &merged[((y * SIZE[0] + x) * 4) as usize..][..4];
    assert_eq!(pixel(150, 0), [0, 0, 0, 255], "the sky");
    assert!(
        matches!(pixel(28, 53), [..100, _, 200..=255, 255]),
        "a blue light on the left: {:?}",
        pixel(28, 53)
    );
    assert!(
        matches!(pixel(130, 70), [200..=255, ..100, _, 255]),
        "a red one on the right: {:?}",
        pixel(130, 70)
    );
}

#[test]
fn a_steady_graph_allocates_and_compiles_nothing() {
    with_renderer(&Options::default(), |renderer| {
        (0..2).for_each(|_| renderer.render(0.0).unwrap());
        let (allocations, bytes) = (Counting::allocations(), renderer.context().stats().allocated_bytes);
        for frame in 0..4 {
            renderer.render(frame as f32).unwrap();
            let stats = renderer.context().stats();
            assert_eq!(
                (Counting::allocations(), stats.allocated_bytes, stats.compiled_graphs),
                (allocations, bytes, 0)
            );
        }
    });
}
