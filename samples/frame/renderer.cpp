#include "renderer.hpp"

#include <cmath>
#include <cstdio>
#include <cstdlib>

using pp::ImageDesc;
using pp::PassDesc;
using pp::Use;

namespace {

const uint32_t CASCADES = 2, SHADOW_SIDE = 1024, SKY_SIDE = 128, BOXES = 31;
const pp_state UNDEFINED = {}, COPIED = {PP_LAYOUT_TRANSFER_SOURCE, 0, 0};
const pp_state ON_CPU = {0, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT};

void check(pp_result result) {
    if (result == PP_OK) return;
    std::fprintf(stderr, "%s\n", pp_last_error());
    std::exit(EXIT_FAILURE);
}

pp::Context create_context(const host &engine) {
    pp_vulkan_desc desc = PP_INIT(pp_vulkan_desc);
    desc.get_instance_proc_addr = vkGetInstanceProcAddr;
    desc.instance = engine.instance;
    desc.physical_device = engine.physical_device;
    desc.device = engine.device;
    desc.queue_family = engine.queue_family;
    desc.features = engine.second_queue ? PP_VULKAN_SECOND_QUEUE : 0;
    desc.second_queue_family = engine.second_queue_family;
    pp_context *ctx;
    check(pp_context_create_vulkan(&desc, nullptr, &ctx));
    return pp::Context(ctx);
}

pp::Instance create_effect(pp_context *ctx, const char *name, const char *parameter, float value) {
    pp::Instance made = pp::Effect::builtin(ctx, name).instance();
    check(made.set(parameter, value));
    return made;
}

} // namespace

Renderer::Renderer(host &engine)
    : engine_(engine), picked_memory_(host_create_buffer(&engine, sizeof(uint32_t))), ctx_(create_context(engine)),
      bloom_(create_effect(ctx_, "bloom", "threshold", 2)), tone_map_(create_effect(ctx_, "tone_map_aces", "exposure", 0)),
      frost_(create_effect(ctx_, "blur", "sigma", 8)), lighten_(create_effect(ctx_, "brightness", "amount", 1.25f)),
      graph_(ctx_), queues_(engine), near_pool_(engine.device, engine.queue_family),
      far_pool_(engine.device, engine.queue_family) {
    pp_vulkan_image_desc target = PP_INIT(pp_vulkan_image_desc);
    target.image = engine.target.image;
    target.format = PP_FORMAT_RGBA8_UNORM;
    target.width = engine.width;
    target.height = engine.height;
    target.usage = engine.target.usage;
    check(pp_image_import_vulkan(ctx_, &target, target_.put(ctx_)));
    pp_vulkan_buffer_desc picked = {sizeof picked, VK_BUFFER_USAGE_TRANSFER_DST_BIT, picked_memory_.buffer, sizeof(uint32_t)};
    check(pp_buffer_import_vulkan(ctx_, &picked, picked_.put(ctx_)));

    // A graph that is only declared tells its render passes, and a worker makes the pipelines while the game loads.
    const Passes passes = declare({1, 0, 0});
    const Pipelines::Subpass shadow = graph_.subpass(passes.shadow), scene = graph_.subpass(passes.scene);
    check(graph_.discard());
    VkDevice device = engine.device;
    pipelines_ = std::async(std::launch::async, [=] { return std::make_shared<Pipelines>(device, shadow, scene); });
}

Renderer::~Renderer() {
    picked_.reset();
    host_destroy_buffer(&engine_, picked_memory_);
}

Renderer::Passes Renderer::declare(const Input &input) {
    // The images keep their size, and only this much of them is drawn to. So no resolution makes an image anew.
    const uint32_t width = static_cast<uint32_t>(std::ceil(input.resolution * static_cast<float>(engine_.width)));
    const uint32_t height = static_cast<uint32_t>(std::ceil(input.resolution * static_cast<float>(engine_.height)));
    const pp_pixel_rect drawn = {0, 0, width, height};
    Passes passes = {};
    graph_.begin(engine_.width, engine_.height);

    const pp_resource sky = graph_.image(ImageDesc("sky", PP_FORMAT_RGBA8_UNORM).size(SKY_SIDE, SKY_SIDE));
    graph_.pass(PassDesc::compute("sky").second_queue(), {Use::storage_write(sky)},
                [=](const pp::Recording &pass) { pipelines_.get()->paint_sky(pass.commands(), pass[sky], SKY_SIDE); });

    const pp_resource shadows = graph_.image(ImageDesc("shadows", PP_FORMAT_DEPTH16).size(SHADOW_SIDE, SHADOW_SIDE).layers(CASCADES));
    for (uint32_t cascade = 0; cascade < CASCADES; cascade++)
        passes.shadow = graph_.pass(PassDesc::graphics("cascade"), {Use::depth(shadows, PP_LOAD_CLEAR).level(0, cascade)},
                                    [=](const pp::Recording &pass) {
            pipelines_.get()->draw_shadows(pass.commands(), static_cast<int32_t>(cascade), BOXES);
        });

    const pp_resource lit = graph_.image(ImageDesc("lit", PP_FORMAT_RGBA16_FLOAT));
    const pp_resource ids = graph_.image(ImageDesc("ids", VK_FORMAT_R32_UINT));
    const pp_resource depth = graph_.image(ImageDesc("depth", PP_FORMAT_DEPTH16));
    passes.scene = graph_.pass(PassDesc::graphics("scene").area(width, height).secondaries(),
                               {Use::color(lit, PP_LOAD_CLEAR), Use::color(ids, PP_LOAD_CLEAR), Use::depth(depth, PP_LOAD_CLEAR),
                                Use::sampled(shadows).in_stages(VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT)},
                               [=](const pp::Recording &pass) {
        pipelines_.get()->set_shadows(pass[shadows]);
        record_scene(pass);
    });

    const pp_resource picked = graph_.import_buffer("picked", picked_, ON_CPU, ON_CPU);
    const VkOffset3D pointer = {static_cast<int32_t>(input.pointer_x * width / engine_.width),
                                static_cast<int32_t>(input.pointer_y * height / engine_.height), 0};
    graph_.pass(PassDesc::transfer("pick"), {Use::transfer_read(ids), Use::transfer_write(picked)}, [=](const pp::Recording &pass) {
        const VkBufferImageCopy texel = {0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, pointer, {1, 1, 1}};
        vkCmdCopyImageToBuffer(pass.commands(), pass[ids].image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, pass[picked].buffer, 1, &texel);
    });

    // The scale keeps the bloom's radius the same on the screen.
    const pp_resource graded = graph_.image(ImageDesc("graded", PP_FORMAT_RGBA8_UNORM));
    graph_.tree(pp::TreeDesc(graded).clear().render_size(width, height).scale(input.resolution), [&] {
        check(pp::Chain(ctx_, pp::ChainDesc().source(graph_.picture(sky))).end());
        check(pp::Chain(ctx_, pp::ChainDesc().source(graph_.picture(lit, drawn)).effects(bloom_, tone_map_)).end());
    });

    // The interface is at the full resolution.
    const pp_rect panel = {16, static_cast<float>(engine_.height) - 76, 200, 60};
    graph_.tree(pp::TreeDesc(graph_.import_image("target", target_, UNDEFINED, COPIED)).clear(), [&] {
        check(pp::Chain(ctx_, pp::ChainDesc().source(graph_.picture(graded, drawn))).end());
        check(pp::Chain(ctx_, pp::ChainDesc().bounds(panel).backdrop(frost_, lighten_)).end());
    });
    return passes;
}

// Each thread records half of the boxes.
void Renderer::record_scene(const pp::Recording &pass) {
    const pp_vulkan_inheritance given = pass.inheritance();
    auto inherited = tagged<VkCommandBufferInheritanceInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO);
    inherited.renderPass = given.render_pass;
    inherited.subpass = given.subpass;
    const VkRect2D scissor = {{0, 0}, {pass.layer.scissor.width, pass.layer.scissor.height}};
    const VkViewport viewport = {0, 0, pass.layer.viewport.width, pass.layer.viewport.height, 0, 1};
    const Pipelines &pipelines = *pipelines_.get();

    const auto record = [&](CommandPool *pool, uint32_t first, uint32_t count) {
        pool->reset();
        VkCommandBuffer commands = pool->begin(&inherited);
        vkCmdSetViewport(commands, 0, 1, &viewport);
        vkCmdSetScissor(commands, 0, 1, &scissor);
        pipelines.draw_scene(commands, first, count);
        VK(vkEndCommandBuffer(commands));
        return commands;
    };
    std::future<VkCommandBuffer> far_half = std::async(std::launch::async, record, &far_pool_, BOXES / 2, BOXES - BOXES / 2);
    const VkCommandBuffer halves[] = {record(&near_pool_, 0, BOXES / 2), far_half.get()};
    vkCmdExecuteCommands(pass.commands(), 2, halves);
}

Renderer::Output Renderer::draw(const Input &input) {
    declare(input);
    check(graph_.end_in_ranges([&](const pp::Steps &steps) { queues_.record(steps); }));
    queues_.submit_and_wait();
    check(pp_frame_retire(ctx_, pp_frame_number(ctx_)));

    host_begin(&engine_);
    host_read_back(&engine_);
    host_submit(&engine_);
    Output output = {*static_cast<const uint32_t *>(picked_memory_.mapped), queues_.submission_count(), PP_INIT(pp_stats)};
    check(pp_context_stats(ctx_, &output.stats));
    return output;
}
