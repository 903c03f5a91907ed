// A graph of the host's: a compute pass paints an image, a chain inverts it onto the target, and a transfer pass
// reads that back.

#include <stdlib.h>
#include <string.h>

#include "rig.h"

#include "graph.comp.h"

#define VK(call) host_check(call, #call)
#define USE(...) PP_DESC(pp_use, __VA_ARGS__)

static rig test;
static const pp_state UNDEFINED, COPIED = {.layout = PP_LAYOUT_TRANSFER_SOURCE};
static const pp_state ON_CPU = {.stages = VK_PIPELINE_STAGE_HOST_BIT, .accesses = VK_ACCESS_HOST_READ_BIT};

static struct {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkDescriptorPool pool;
    VkDescriptorSet set;
} painter;

static void create_painter(VkDevice device) {
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo bindings = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 1, &binding};
    VK(vkCreateDescriptorSetLayout(device, &bindings, NULL, &painter.set_layout));
    VkPipelineLayoutCreateInfo sets = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &painter.set_layout, 0, NULL};
    VK(vkCreatePipelineLayout(device, &sets, NULL, &painter.layout));
    VkDescriptorPoolSize size = {binding.descriptorType, 1};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 1, &size};
    VK(vkCreateDescriptorPool(device, &pool, NULL, &painter.pool));
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, painter.pool, 1, &painter.set_layout};
    VK(vkAllocateDescriptorSets(device, &set, &painter.set));

    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, sizeof graph_comp, graph_comp};
    VkComputePipelineCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
        .layout = painter.layout};
    VK(vkCreateShaderModule(device, &code, NULL, &pipeline.stage.module));
    VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline, NULL, &painter.pipeline));
    vkDestroyShaderModule(device, pipeline.stage.module, NULL);
}

static void destroy_painter(VkDevice device) {
    vkDestroyPipeline(device, painter.pipeline, NULL);
    vkDestroyDescriptorPool(device, painter.pool, NULL);
    vkDestroyPipelineLayout(device, painter.layout, NULL);
    vkDestroyDescriptorSetLayout(device, painter.set_layout, NULL);
}

static pp_vulkan_resource look_up(const pp_layer *layer, const pp_use *use) {
    pp_vulkan_resource found = PP_INIT(pp_vulkan_resource);
    OK(pp_layer_vulkan_resource(layer, use, &found));
    return found;
}

static void paint(const pp_layer *layer, void *use) {
    VkCommandBuffer commands = layer->vulkan.command_buffer;
    pp_vulkan_resource halves = look_up(layer, use);
    VkDescriptorImageInfo image = {VK_NULL_HANDLE, halves.view, (VkImageLayout)halves.layout};
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = painter.set, .descriptorCount = 1,
                                  .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .pImageInfo = &image};
    vkUpdateDescriptorSets(test.host.device, 1, &write, 0, NULL);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, painter.pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, painter.layout, 0, 1, &painter.set, 0, NULL);
    vkCmdDispatch(commands, RIG_SIDE / 2 / 8, RIG_SIDE / 2 / 8, 1);
}

static void copy(const pp_layer *layer, void *user) {
    const pp_use *uses = user;
    VkBufferImageCopy all = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = {RIG_SIDE, RIG_SIDE, 1}};
    vkCmdCopyImageToBuffer(layer->vulkan.command_buffer, look_up(layer, &uses[0]).image,
                           VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, look_up(layer, &uses[1]).buffer, 1, &all);
    CHECK(look_up(layer, &uses[0]).serial != look_up(layer, &uses[1]).serial);
    FAILS(pp_layer_vulkan_resource(layer, &USE(.access = PP_ACCESS_SAMPLED), &PP_INIT(pp_vulkan_resource)),
          INVALID_HANDLE, "another graph");
}

static void begin(void) {
    OK(pp_graph_begin(test.ctx, &PP_DESC(pp_graph_desc, .width = RIG_SIDE, .height = RIG_SIDE,
                                         .vulkan.command_buffer = test.host.commands)));
}

static pp_resource image(const char *name, float scale) {
    pp_resource made;
    OK(pp_graph_add_image(test.ctx, &PP_DESC(pp_graph_image_desc, .name = name, .format = PP_FORMAT_RGBA8_UNORM, .scale = scale), &made));
    return made;
}

static void read_back(pp_resource picture, pp_buffer buffer) {
    pp_use uses[] = {USE(.resource = picture, .access = PP_ACCESS_TRANSFER_READ), USE(.access = PP_ACCESS_TRANSFER_WRITE)};
    OK(pp_graph_import_buffer(test.ctx, "readback", buffer, ON_CPU, ON_CPU, &uses[1].resource));
    OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .name = "read back", .kind = PP_PASS_TRANSFER, .uses = uses,
                                        .use_count = 2, .record = copy, .user = uses), NULL));
    OK(pp_graph_end(test.ctx));
    rig_submit(&test);
}

static void compute_then_chain(pp_instance invert, pp_buffer buffer) {
    host_begin(&test.host);
    begin();
    pp_use painted = USE(.resource = image("halves", 0.5f), .access = PP_ACCESS_STORAGE_WRITE);
    OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .name = "paint", .kind = PP_PASS_COMPUTE, .uses = &painted,
                                        .use_count = 1, .record = paint, .user = &painted), NULL));

    pp_frame_desc black = PP_DESC(pp_frame_desc, .flags = PP_FRAME_CLEAR_COLOR, .clear_color = {0, 0, 0, 1});
    pp_tree_desc tree = PP_DESC(pp_tree_desc, .frame = &black);
    pp_picture source = PP_INIT(pp_picture);
    host_rect corner = {&test.host, 0, 0, 4, 4, {1, 1, 1, 1}};
    OK(pp_graph_import_image(test.ctx, "target", test.target, UNDEFINED, COPIED, &tree.color));
    OK(pp_resource_as_image(test.ctx, painted.resource, &source.image));
    OK(pp_tree_begin(test.ctx, &tree));
    OK(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .source = &source, .effects = &invert, .effect_count = 1), 0.5f));
    OK(pp_chain_end(test.ctx));
    OK(pp_draw(test.ctx, rig_draw_rect, &corner));
    OK(pp_tree_end(test.ctx));

    read_back(tree.color, buffer);
    PIXEL(&test, 16, 32, 0, 128, 128);
    PIXEL(&test, 48, 32, 128, 0, 128);
    PIXEL(&test, 1, 1, 255, 255, 255);
}

static void check_dump(void) {
    size_t size;
    CHECK(pp_build_features() & PP_FEATURE_JSON);
    OK(pp_context_plan_json(test.ctx, NULL, 0, &size));
    char *text = calloc(size, 1);
    OK(pp_context_plan_json(test.ctx, text, size - 1, &size));
    CHECK(text[0] == 0);
    OK(pp_context_plan_json(test.ctx, text, size, &size));
    CHECK(strlen(text) + 1 == size && strstr(text, "\"paint\"") && strstr(text, "\"invert\""));
    free(text);
}

// Each frame clears a history to its own shade, and reads back the one before.
static void history(pp_buffer buffer) {
    for (int frame = 0; frame < 3; frame++) {
        pp_use cleared = USE(.access = PP_ACCESS_COLOR, .load = PP_LOAD_CLEAR);
        const float shade[4] = {0.2f * (float)(frame + 1), 0, 0, 1};
        pp_resource previous;
        host_begin(&test.host);
        begin();
        OK(pp_graph_add_history(test.ctx, &PP_DESC(pp_graph_image_desc, .name = "trail", .format = PP_FORMAT_RGBA8_UNORM),
                            VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT, &cleared.resource, &previous));
        OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .uses = &cleared, .use_count = 1, .clear_colors = shade,
                                            .clear_color_count = 1), NULL));
        CHECK((previous.id == 0) == (frame == 0));
        read_back(frame == 0 ? cleared.resource : previous, buffer);
        PIXEL(&test, 0, 0, frame == 2 ? 102 : 51, 0, 0);
    }
}

static void render_passes_come_ahead_of_time(void) {
    begin();
    pp_use written = USE(.resource = image("albedo", 0), .access = PP_ACCESS_COLOR, .load = PP_LOAD_CLEAR);
    pp_use lit[] = {USE(.resource = written.resource, .access = PP_ACCESS_INPUT),
                    USE(.resource = image("light", 0), .access = PP_ACCESS_COLOR, .load = PP_LOAD_DISCARD)};
    pp_pass passes[2];
    OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .uses = &written, .use_count = 1), &passes[0]));
    OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .uses = lit, .use_count = 2, .flags = PP_PASS_KEEP), &passes[1]));
    VkRenderPass render_passes[2];
    for (uint32_t index = 0, subpass; index < 2; index++) {
        OK(pp_graph_vulkan_subpass(test.ctx, passes[index], &render_passes[index], &subpass));
        CHECK(subpass == index && render_passes[index] && render_passes[index] == render_passes[0]);
    }
    OK(pp_graph_discard(test.ctx));
}

// What a callback may ask for, and what it may not.
typedef struct asking {
    pp_use declared, others[3];
    int calls;
} asking;

static void ask(const pp_layer *layer, void *user) {
    asking *self = user;
    CHECK(look_up(layer, &self->declared).view);
    for (int index = 0; index < 3; index++) {
        pp_vulkan_resource found = look_up(layer, &self->declared);
        FAILS(pp_layer_vulkan_resource(layer, &self->others[index], &found), INVALID_ARGUMENT, "not declared");
        CHECK(!found.image && !found.view && !found.serial);
    }
    self->calls++;
}

static void only_declared_uses_are_answered(void) {
    for (int frame = 0; frame < 2; frame++) {
        host_begin(&test.host);
        begin();
        pp_resource mipped, other = image("other", 0);
        OK(pp_graph_add_image(test.ctx, &PP_DESC(pp_graph_image_desc, .format = PP_FORMAT_RGBA8_UNORM, .mips = 2), &mipped));
        pp_use stored = USE(.resource = mipped, .access = PP_ACCESS_STORAGE_WRITE), level = stored;
        pp_use sampled = USE(.resource = mipped, .access = PP_ACCESS_SAMPLED);
        pp_use others_stored = USE(.resource = other, .access = PP_ACCESS_STORAGE_WRITE);
        pp_use others_sampled = USE(.resource = other, .access = PP_ACCESS_SAMPLED);
        level.range.mip = 1;
        asking pass = {stored, {sampled, level, others_stored}, 0}, draw = {sampled, {stored, level, others_sampled}, 0};
        OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .kind = PP_PASS_COMPUTE, .uses = &others_stored, .use_count = 1), NULL));
        OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .kind = PP_PASS_COMPUTE, .uses = &stored, .use_count = 1,
                                            .record = ask, .user = &pass), NULL));

        // A chain samples the other image in the draw's own render pass, but that is the chain's affair.
        pp_tree_desc tree = PP_DESC(pp_tree_desc, .frame = &PP_DESC(pp_frame_desc, .flags = PP_FRAME_CLEAR_COLOR),
                                    .reads = &sampled, .read_count = 1);
        pp_picture source = PP_INIT(pp_picture);
        OK(pp_graph_import_image(test.ctx, "target", test.target, UNDEFINED, COPIED, &tree.color));
        OK(pp_resource_as_image(test.ctx, other, &source.image));
        OK(pp_tree_begin(test.ctx, &tree));
        OK(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .source = &source), 0.5f));
        OK(pp_chain_end(test.ctx));
        OK(pp_draw(test.ctx, ask, &draw));
        OK(pp_tree_end(test.ctx));
        OK(pp_graph_end(test.ctx));
        rig_submit(&test);
        CHECK(pass.calls == 1 && draw.calls == 1);
    }
}

// The device has none of these stages' features, so validation would object to a barrier that named one.
static void any_shader_stage_is_taken(void) {
    const VkPipelineStageFlags stages[] = {
        VK_PIPELINE_STAGE_GEOMETRY_SHADER_BIT, VK_PIPELINE_STAGE_TESSELLATION_CONTROL_SHADER_BIT,
        VK_PIPELINE_STAGE_TESSELLATION_EVALUATION_SHADER_BIT | VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
        VK_PIPELINE_STAGE_TASK_SHADER_BIT_NV, VK_PIPELINE_STAGE_MESH_SHADER_BIT_NV,
        VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT};
    for (size_t index = 0; index < sizeof stages / sizeof *stages; index++) {
        host_begin(&test.host);
        begin();
        pp_use written = USE(.resource = image("heights", 0), .access = PP_ACCESS_STORAGE_WRITE,
                             .stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
        pp_use drawn[] = {USE(.resource = written.resource, .access = PP_ACCESS_SAMPLED, .stages = stages[index]),
                          USE(.resource = image("terrain", 0), .access = PP_ACCESS_COLOR, .load = PP_LOAD_CLEAR)};
        OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .kind = PP_PASS_COMPUTE, .uses = &written, .use_count = 1), NULL));
        OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .uses = drawn, .use_count = 2, .flags = PP_PASS_KEEP), NULL));
        OK(pp_graph_end(test.ctx));
        rig_submit(&test);
    }
}

static void a_graph_that_a_tree_has_dropped_holds_up_no_trim(void) {
    pp_instance sepia = rig_instance(&test, "sepia", NULL, 0);
    host_begin(&test.host);
    OK(pp_graph_begin(test.ctx, &PP_DESC(pp_graph_desc, .width = RIG_SIDE, .height = RIG_SIDE, .flags = PP_GRAPH_FORBID_COMPILING)));
    OK(pp_tree_begin(test.ctx, &PP_DESC(pp_tree_desc, .color = image("target", 0))));
    OK(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .effects = &sepia, .effect_count = 1), 1));
    OK(pp_draw(test.ctx, rig_draw_rect, &test.white));
    OK(pp_chain_end(test.ctx));
    CHECK(pp_tree_end(test.ctx) == PP_ERROR_NOT_WARM);
    OK(pp_context_trim(test.ctx));
    pp_stats stats = PP_INIT(pp_stats);
    OK(pp_context_stats(test.ctx, &stats));
    CHECK(stats.allocated_bytes == 0);
    OK(pp_graph_discard(test.ctx));
    rig_submit(&test);
}

static void mistakes(void) {
    pp_resource unused;
    pp_image stale_image;
    FAILS(pp_graph_add_buffer(test.ctx, "early", 4, &unused), INVALID_STATE, "no graph is open");
    FAILS(pp_graph_begin(test.ctx, NULL), INVALID_ARGUMENT, "null");
    begin();
    pp_resource stale = image("old", 0);
    OK(pp_resource_as_image(test.ctx, stale, &stale_image));
    OK(pp_graph_discard(test.ctx));

    host_begin(&test.host);
    begin();
    pp_use use = USE(.resource = stale, .access = PP_ACCESS_COLOR);
    pp_pass_desc pass = PP_DESC(pp_pass_desc, .name = "reader", .uses = &use, .use_count = 1);
    FAILS(pp_graph_add_pass(test.ctx, &pass, NULL), INVALID_HANDLE, "pass `reader`");
    FAILS(pp_resource_as_image(test.ctx, stale, &(pp_image){0}), INVALID_HANDLE, "stale");
    FAILS(pp_graph_import_image(test.ctx, "old", stale_image, COPIED, COPIED, &unused), INVALID_HANDLE, "image");
    FAILS(pp_graph_import_buffer(test.ctx, "none", (pp_buffer){0}, ON_CPU, ON_CPU, &unused), INVALID_HANDLE, "null");
    FAILS(pp_graph_add_buffer(test.ctx, "void", 0, &unused), GRAPH, "`void`");
    FAILS(pp_draw(test.ctx, rig_draw_rect, &test.white), INVALID_STATE, "no open tree");
    FAILS(pp_tree_end(test.ctx), INVALID_STATE, "none is open");
    FAILS(pp_frame_end(test.ctx), INVALID_STATE, "pp_graph_end");
    use = USE(.resource = image("empty", 0));
    FAILS(pp_graph_add_pass(test.ctx, &pass, NULL), INVALID_ARGUMENT, "pp_access");
    use.access = PP_ACCESS_COLOR;
    OK(pp_graph_add_pass(test.ctx, &pass, NULL));
    FAILS(pp_graph_end(test.ctx), GRAPH, "pass `reader`, resource `empty`");
    rig_submit(&test);
    rig_check_next_frame(&test);
}

int main(void) {
    rig_create(&test, PP_CONTEXT_VERIFY | PP_CONTEXT_GARBAGE);
    create_painter(test.host.device);
    pp_instance invert = rig_instance(&test, "invert", NULL, 0);
    pp_buffer buffer;
    OK(pp_buffer_import_vulkan(test.ctx, &PP_DESC(pp_vulkan_buffer_desc, .buffer = test.host.readback.buffer,
                                                  .size = 4 * RIG_SIDE * RIG_SIDE, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT), &buffer));
    render_passes_come_ahead_of_time();
    for (int frame = 0; frame < 2; frame++) compute_then_chain(invert, buffer);
    check_dump();
    history(buffer);
    only_declared_uses_are_answered();
    any_shader_stage_is_taken();
    a_graph_that_a_tree_has_dropped_holds_up_no_trim();
    mistakes();
    CHECK(test.warnings == 0);
    OK(pp_buffer_release(test.ctx, buffer));
    FAILS(pp_buffer_release(test.ctx, buffer), INVALID_HANDLE, "buffer");
    destroy_painter(test.host.device);
    rig_destroy(&test);
    return 0;
}
