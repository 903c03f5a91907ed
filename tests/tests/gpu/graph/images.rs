//! Formats and kinds of images beyond the plain 2D one, with render passes and with dynamic rendering.

use ash::vk;
use ppgraph::Access::*;
use ppgraph::{
    Attachment, ChainDesc, Format, ImageDesc, Layout, Load, PassDesc, PassKind, Picture, ResolveMode,
    ResourceOptions, State, Subresources, Target, Usage, Use, View, ViewKind,
};
use ppgraph_host::Texture;

use super::bench::{Bench, COMPUTE, Declaring, FRAGMENT, draw, image_barrier};
use super::checked_options;
use super::older::older_device;

const RGBA: ImageDesc = ImageDesc::new(4, 4, Format::Rgba8Unorm);
const DEPTH: ImageDesc = ImageDesc::new(4, 4, Format::Depth32Float);
const CLEAR: ppgraph::Access = Color(Load::Clear);

fn check(expected: &[u32], declare: impl Fn(&mut Declaring<'_>) -> anyhow::Result<()>) {
    for dynamic in [false, true] {
        let words = Bench::new(dynamic, &checked_options()).run(&declare).unwrap();
        assert_eq!(words[..expected.len()], *expected, "dynamic rendering: {dynamic}");
    }
}

fn refusal(declare: impl FnOnce(&mut Declaring<'_>) -> anyhow::Result<()>) -> String {
    Bench::new(false, &checked_options()).run(declare).unwrap_err().to_string()
}

#[test]
fn integer_attachments_are_cleared_exactly() {
    let read = "uvec4 v = uvec4(texelFetch(s, ivec2(1), 0)); words[0] = v.x; words[1] = v.y;";
    check(&[0xFFFF_FFFE, 7], |it| {
        let ids =
            it.graph.add_image("ids", ImageDesc { format: vk::Format::R32G32_UINT.try_into()?, ..RGBA })?;
        it.pass(PassDesc { clear_integers: &[[0xFFFF_FFFE, 7, 0, 0]], ..draw(&[ids.used(CLEAR)]) }, "")?;
        it.read(ids.used(Sampled(COMPUTE)), "usampler2D", read)
    });
    check(&[-3i32 as u32, 300], |it| {
        let [first, ids] = [RGBA.format, Format::Rg16Sint]
            .map(|format| it.graph.add_image("image", ImageDesc { format, ..RGBA }).unwrap());
        let clear_colors = &[[0.5; 4], [-3.0, 300.0, 0.0, 0.0]];
        it.pass(PassDesc { clear_colors, ..draw(&[first.used(CLEAR), ids.used(CLEAR)]) }, "")?;
        it.read(ids.used(Sampled(COMPUTE)), "isampler2D", read)
    });
}

#[test]
fn every_format_is_drawn_to_or_refused_by_name() {
    let (mut bench, mut drawn) = (Bench::new(false, &checked_options()), 0);
    for format in (1..=184).map(|value| Format::from_vulkan_value(value).unwrap()) {
        let result = bench.run(|it| {
            let image = it.graph.add_image("image", ImageDesc { format, ..RGBA })?;
            let uses = [image.used(if format.is_color() { CLEAR } else { Depth(Load::Clear) })];
            it.pass(PassDesc { keep: true, ..draw(&uses) }, "")
        });
        match result {
            Ok(_) => drawn += 1,
            Err(error) => assert!(
                error.to_string().contains(&format!("the device has no images in {format:?}")),
                "{error}"
            ),
        }
    }
    // Vulkan requires 42 of them.
    assert!(drawn >= 42, "{drawn}");
}

#[test]
fn a_chain_draws_to_any_format_with_alpha_and_refuses_integers() {
    let fade = |source_format, target_format| {
        move |it: &mut Declaring<'_>| {
            let source = it.graph.add_image("source", ImageDesc { format: source_format, ..RGBA })?;
            let target = it.graph.add_image("target", ImageDesc { format: target_format, ..RGBA })?;
            it.pass(
                PassDesc { clear_colors: &[[0.2002, 0.0, 0.0, 1.0]], ..draw(&[source.used(CLEAR)]) },
                "",
            )?;
            let cleared = Target { clear_color: Some([0.0; 4]), ..Target::new(target) };
            let mut tree = it.graph.begin_tree(&cleared, &View::default(), &[])?;
            tree.begin_chain(
                &ChainDesc { source: Some(Picture::new(source.into())), ..Default::default() },
                0.5,
            )?;
            tree.end_chain()?;
            it.graph.end_tree()?;
            it.read(
                target.used(Sampled(COMPUTE)),
                "sampler2D",
                "words[0] = uint(round(texelFetch(s, ivec2(1), 0).x * 10000.0));",
            )
        }
    };
    check(&[1001], fade(Format::Rgba16Unorm, Format::Rgba32Float));
    assert!(refusal(fade(Format::Rgba8Uint, RGBA.format)).contains("has the integer format Rgba8Uint"));
    assert!(refusal(fade(RGBA.format, Format::Rgba8Uint)).contains("cannot be a Rgba8Uint image"));
}

#[test]
fn a_compressed_import_is_sampled_by_its_own_format() {
    let mut bench = Bench::new(false, &checked_options());
    let desc = ImageDesc { format: Format::Bc1RgbaUnorm, ..RGBA };
    // SAFETY: it is dropped after the context.
    let texture =
        unsafe { Texture::new(bench.gpu.host(), desc, Usage::SAMPLED | Usage::TRANSFER_DESTINATION) }
            .unwrap();
    // Pure green as both ends of the block's line.
    let block =
        ppgraph_host::Buffer::upload(bench.gpu.host(), &[0xE0, 0x07, 0xE0, 0x07, 0, 0, 0, 0]).unwrap();
    // SAFETY: the image is whole before it is imported, and outlives the context.
    let image = unsafe {
        let fill = |commands| {
            texture.transition(commands, State::UNDEFINED, State::TRANSFER_DESTINATION);
            let region = [super::region(Subresources::FIRST, 4, 0)];
            bench.gpu.device().cmd_copy_buffer_to_image(
                commands,
                block.info.buffer,
                texture.info.image,
                vk::ImageLayout::TRANSFER_DST_OPTIMAL,
                &region,
            );
            Ok(())
        };
        bench.gpu.run(fill).unwrap();
        bench.context.import_vulkan_image(&texture.info).unwrap()
    };
    let words = bench.run(|it| {
        let image = it.graph.import_image(
            "image",
            Attachment { image, before: State::TRANSFER_DESTINATION, after: State::SAMPLED },
        )?;
        it.read(
            image.used(Sampled(COMPUTE)),
            "sampler2D",
            "words[0] = packUnorm4x8(texelFetch(s, ivec2(1), 0));",
        )
    });
    assert_eq!(words.unwrap()[0], 0xFF00_FF00);
    drop(bench);
}

#[test]
fn imports_come_and_go_in_the_layouts_of_vulkan_1_2_and_1_3() {
    use vk::ImageAspectFlags as Aspects;
    let cases = [
        (Format::Rgba8Unorm, Layout::Attachment, Layout::ReadOnly),
        (Format::Depth32Float, Layout::DepthOnly, Layout::DepthOnlyRead),
        (Format::Depth32FloatStencil8, Layout::DepthOnlyRead, Layout::DepthOnly),
        (Format::Depth32FloatStencil8, Layout::DepthReadStencilAttachment, Layout::ReadOnly),
    ];
    for (format, before, after) in cases {
        let mut bench = Bench::new(false, &checked_options());
        let (usage, access) = if format.is_color() {
            (Usage::COLOR, Color(Load::Keep))
        } else {
            (Usage::DEPTH, Depth(Load::Keep))
        };
        // SAFETY: it is dropped after the context.
        let texture =
            unsafe { Texture::new(bench.gpu.host(), ImageDesc { format, ..RGBA }, usage | Usage::SAMPLED) }
                .unwrap();
        // A host that keeps the aspects apart moves each by itself.
        let each_aspect = |layouts: [Layout; 2]| {
            let stencil = |layout| match layout {
                Layout::DepthOnly => Layout::StencilOnly,
                Layout::DepthOnlyRead => Layout::StencilOnlyRead,
                other => other,
            };
            let barrier = |aspects, layouts: [Layout; 2]| {
                image_barrier(texture.info.image, aspects, layouts.map(Into::into))
            };
            match format.has_stencil() && layouts.map(stencil) != layouts {
                true => {
                    vec![barrier(Aspects::DEPTH, layouts), barrier(Aspects::STENCIL, layouts.map(stencil))]
                }
                false => vec![barrier(format.into(), layouts)],
            }
        };
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let change = |gpu: &ppgraph_deferred::Gpu, layouts| {
            // SAFETY: the image is in the first layout, or the validation layer says that it is not.
            unsafe {
                gpu.run(|commands| {
                    gpu.device().cmd_pipeline_barrier(
                        commands,
                        all,
                        all,
                        Default::default(),
                        &[],
                        &[],
                        &each_aspect(layouts),
                    );
                    Ok(())
                })
            }
            .unwrap()
        };
        change(&bench.gpu, [Layout::Undefined, before]);
        // SAFETY: it is as described.
        let image = unsafe { bench.context.import_vulkan_image(&texture.info) }.unwrap();
        let [from, to] = [before, after].map(|layout| State { layout, ..State::UNDEFINED });
        let drawn = bench.run(|it| {
            let image = it.graph.import_image("image", Attachment { image, before: from, after: to })?;
            it.pass(draw(&[image.used(access)]), "")
        });
        drawn.unwrap_or_else(|error| panic!("{before:?} to {after:?}: {error}"));
        change(&bench.gpu, [after, Layout::General]);
        drop(bench);
    }
}

#[test]
fn a_3d_image_is_written_drawn_to_and_sampled() {
    let options = ResourceOptions { depth: 8, ..Default::default() };
    check(&[5, 51], |it| {
        let fog = it.graph.add_image_with("fog", ImageDesc { mips: 4, ..RGBA }, options)?;
        it.pass(PassDesc { clear_colors: &[[0.2; 4]], ..draw(&[fog.level(1, 0, CLEAR)]) }, "")?;
        let code = "layout(binding = 0, rgba8) uniform image3D s; void main() { imageStore(s, ivec3(1, 1, 2), vec4(5.0 / 255.0)); }";
        it.pass(
            PassDesc::new("write", PassKind::Compute, 0, &[fog.level(1, 0, StorageWrite(COMPUTE))]),
            code,
        )?;
        it.read(fog.level(1, 0, Sampled(COMPUTE)), "sampler3D", "for (int z = 2; z < 4; z++) words[z - 2] = packUnorm4x8(texelFetch(s, ivec3(1, 1, z), 0)) & 255u;")
    });
}

#[test]
fn a_cube_is_cleared_as_an_array_and_drawn_to_by_faces() {
    check(&[51, 255, 51], |it| {
        let cube = it.graph.add_image("cube", ImageDesc { layers: 6, ..RGBA })?;
        it.pass(PassDesc { clear_colors: &[[0.2; 4]], ..draw(&[cube.used(CLEAR)]) }, "")?;
        it.pass(PassDesc { clear_colors: &[[1.0; 4]], ..draw(&[cube.level(0, 2, CLEAR)]) }, "")?;
        let read =
            "for (int i = 0; i < 3; i++) words[i] = packUnorm4x8(textureLod(s, mat3(1.0)[i], 0.0)) & 255u;";
        it.read(Use { kind: ViewKind::Cube, ..cube.used(Sampled(COMPUTE)) }, "samplerCube", read)
    });
    let error = refusal(|it| {
        let image = it.graph.add_image("five", ImageDesc { layers: 5, ..RGBA })?;
        it.pass(draw(&[image.used(CLEAR)]), "")?;
        it.read(Use { kind: ViewKind::Cube, ..image.used(Sampled(COMPUTE)) }, "samplerCube", "")
    });
    assert!(error.contains("5 layers of this 4x4 image cannot be seen as Cube"), "{error}");
}

#[test]
fn multiview_draws_each_layer() {
    let eyes = |code: &'static str| {
        move |it: &mut Declaring<'_>| {
            let eyes = it.graph.add_image("eyes", ImageDesc { layers: 3, ..RGBA })?;
            let uses = [Use {
                range: Some(Subresources { layer: 1, layers: 2, ..Subresources::FIRST }),
                ..eyes.used(CLEAR)
            }];
            it.pass(PassDesc { multiview: true, clear_colors: &[[0.2; 4]], ..draw(&uses) }, code)?;
            let read = "for (int i = 0; i < 2; i++) words[i] = packUnorm4x8(texelFetch(s, ivec3(1, 1, i), 0)) & 255u;";
            it.read(Use { access: Sampled(COMPUTE), ..uses[0] }, "sampler2DArray", read)
        }
    };
    check(&[51, 51], eyes(""));
    let code = "#extension GL_EXT_multiview : require\nlayout(location = 0) out vec4 c; void main() { c = vec4(float(10 + gl_ViewIndex) / 255.0); }";
    assert_eq!(Bench::new(false, &checked_options()).run(eyes(code)).unwrap()[..2], [10, 11]);
}

#[test]
fn an_image_is_drawn_to_and_read_in_other_formats() {
    check(&[0x80BC_BCBC], |it| {
        let image = it.graph.add_image("image", RGBA)?;
        let uses = [Use { format: Some(Format::Rgba8Srgb), ..image.used(CLEAR) }];
        it.pass(draw(&uses), "layout(location = 0) out vec4 c; void main() { c = vec4(0.502); }")?;
        it.read(
            Use { format: Some(Format::R32Uint), ..image.used(Sampled(COMPUTE)) },
            "usampler2D",
            "words[0] = texelFetch(s, ivec2(1), 0).x;",
        )
    });
    let error = refusal(|it| {
        let image = it.graph.add_image("image", RGBA)?;
        it.pass(draw(&[Use { format: Some(Format::Rgba16Float), ..image.used(CLEAR) }]), "")
    });
    assert!(error.contains("it is Rgba8Unorm, which cannot be seen as Rgba16Float"), "{error}");
}

#[test]
fn depth_is_resolved() {
    for format in [Format::Depth32Float, Format::Depth32FloatStencil8] {
        check(&[25], |it| {
            let samples = it.graph.add_image("samples", ImageDesc { samples: 4, format, ..DEPTH })?;
            let resolved = it.graph.add_image("resolved", ImageDesc { format, ..DEPTH })?;
            let uses =
                [samples.used(Depth(Load::Clear)), resolved.used(DepthResolve(ResolveMode::SampleZero))];
            it.pass(PassDesc { clear_depth: (0.25, 0), ..draw(&uses) }, "")?;
            it.read(
                resolved.used(Sampled(COMPUTE)),
                "sampler2D",
                "words[0] = uint(texelFetch(s, ivec2(1), 0).x * 100.0);",
            )
        });
    }
}

#[test]
fn a_pass_tests_against_its_depth_and_samples_it() {
    let particles = |accesses: &'static [ppgraph::Access]| {
        move |it: &mut Declaring<'_>| {
            let (depth, color) = (it.graph.add_image("depth", DEPTH)?, it.graph.add_image("color", RGBA)?);
            it.pass(PassDesc { clear_depth: (0.4, 0), ..draw(&[depth.used(Depth(Load::Clear))]) }, "")?;
            let uses =
                Vec::from_iter(accesses.iter().map(|&access| depth.used(access)).chain([color.used(CLEAR)]));
            let code = "layout(binding = 0) uniform sampler2D s; layout(location = 0) out vec4 c;
                void main() { gl_FragDepth = gl_FragCoord.x / 4.0; c = vec4(texelFetch(s, ivec2(3), 0).x); }";
            it.pass(draw(&uses), code)?;
            it.read(
                color.used(Sampled(COMPUTE)),
                "sampler2D",
                "for (int x = 0; x < 4; x++) words[x] = packUnorm4x8(texelFetch(s, ivec2(x, 0), 0)) & 255u;",
            )
        }
    };
    check(&[102, 102, 0, 0], particles(&[DepthSampled(FRAGMENT)]));
    // SAFETY: the bench drops it before the device.
    let mut older =
        Bench::with(false, |gpu| unsafe { gpu.context_from(&older_device(gpu), &checked_options()) });
    assert_eq!(older.run(particles(&[DepthSampled(FRAGMENT)])).unwrap()[..4], [102, 102, 0, 0]);
    assert!(refusal(particles(&[DepthRead, Sampled(FRAGMENT)])).contains("use it once, as DepthSampled"));
}

#[test]
fn a_pass_with_no_attachment_covers_its_area() {
    let mut bench = Bench::new(false, &checked_options());
    for (width, compiles) in [(5, 1), (7, 0), (100, 1)] {
        let words = bench.run(|it| {
            let code = format!("layout(binding = 0) buffer W {{ uint words[]; }}; void main() {{ words[int(gl_FragCoord.x)] = {width}u; }}");
            let uses = [it.words(FRAGMENT)?];
            it.pass(PassDesc { area: Some([width, 1]), ..draw(&uses) }, &code)
        });
        assert_eq!(words.unwrap().iter().take_while(|&&word| word == width).count(), width as usize);
        assert_eq!(bench.context.stats().compiled_graphs, compiles);
    }
    check(&[], |it| it.pass(PassDesc { keep: true, ..draw(&[]) }, ""));
}

#[test]
fn transients_take_more_usage_and_flags() {
    let address = ResourceOptions {
        vulkan_usage: vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS.as_raw(),
        ..Default::default()
    };
    let mut bench = Bench::new(false, &checked_options());
    let gpu = &bench.gpu;
    let addresses = ash::khr::buffer_device_address::Device::new(gpu.host().instance(), gpu.device());
    let mut graph = bench.context.begin_graph(&ppgraph::GraphDesc::new([4; 2])).unwrap();
    let [first, second] = ["first", "second"].map(|name| graph.add_buffer_with(name, 256, address).unwrap());
    let (vulkan_usage, vulkan_flags) =
        (vk::ImageUsageFlags::SAMPLED.as_raw(), vk::ImageCreateFlags::MUTABLE_FORMAT.as_raw());
    let image = graph
        .add_image_with("image", RGBA, ResourceOptions { vulkan_usage, vulkan_flags, ..Default::default() })
        .unwrap();
    let uses = [first, second, image].map(|resource| resource.used(TransferWrite));
    graph.add_pass(&PassDesc { keep: true, ..PassDesc::new("pass", PassKind::Transfer, 0, &uses) }).unwrap();
    let mut found = [0; 2];
    // SAFETY: the validation layer refuses the address or the view unless its object was made for that.
    unsafe {
        let record = |_, _: &_, handles: &ppgraph::Handles| {
            found = [first, second].map(|it| {
                addresses.get_buffer_device_address(
                    &vk::BufferDeviceAddressInfo::default().buffer(handles.vulkan_buffer(it)),
                )
            });
            let range = vk::ImageSubresourceRange::default()
                .aspect_mask(vk::ImageAspectFlags::COLOR)
                .level_count(1)
                .layer_count(1);
            let info = vk::ImageViewCreateInfo::default()
                .image(handles.vulkan_image(image))
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(vk::Format::R32_UINT)
                .subresource_range(range);
            gpu.device().destroy_image_view(gpu.device().create_image_view(&info, None).unwrap(), None);
        };
        gpu.run(|commands| Ok(graph.record(ppgraph::Commands::Vulkan(commands), record)?)).unwrap();
    }
    assert!(!found.contains(&0) && found[0].abs_diff(found[1]) >= 256, "{found:?}");
}
