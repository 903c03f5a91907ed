// The benchmark's run of passes, declared through the C API. benches/src/passes/c.rs loads it, and has the same structs.

#include <stdlib.h>

#include <ppgraph.h>

typedef struct setup {
    pp_vk_get_instance_proc_addr get_instance_proc_addr;
    pp_vk_instance instance;
    pp_vk_physical_device physical_device;
    pp_vk_device device;
    pp_vk_image target;
    uint32_t queue_family, width, height, usage, count;
} setup;

// Draws a pass, which samples `view` unless that is null.
typedef void (*draw_fn)(void *user, uint32_t pass, uint64_t serial, pp_vk_image_view view);

typedef struct pass {
    struct run *run;
    uint32_t index;
    // What it draws to, and what it samples.
    pp_use uses[2];
} pass;

typedef struct run {
    setup setup;
    pp_context *ctx;
    pp_image target;
    draw_fn draw;
    void *user;
    pass passes[];
} run;

void passes_destroy(run *self) {
    pp_context_destroy(self->ctx);
    free(self);
}

run *passes_create(const setup *given) {
    run *self = calloc(1, sizeof *self + given->count * sizeof(pass));
    if (!self) return NULL;
    self->setup = *given;
    pp_vulkan_desc vulkan = PP_DESC(pp_vulkan_desc, .get_instance_proc_addr = given->get_instance_proc_addr,
                                    .instance = given->instance, .physical_device = given->physical_device,
                                    .device = given->device, .queue_family = given->queue_family);
    pp_vulkan_image_desc target = PP_DESC(pp_vulkan_image_desc, .image = given->target, .format = PP_FORMAT_RGBA8_UNORM,
                                          .width = given->width, .height = given->height, .usage = given->usage);
    if (!pp_context_create_vulkan(&vulkan, NULL, &self->ctx) && !pp_image_import_vulkan(self->ctx, &target, &self->target))
        return self;
    passes_destroy(self);
    return NULL;
}

static void record(const pp_layer *layer, void *user) {
    const pass *self = user;
    pp_vulkan_resource input = PP_INIT(pp_vulkan_resource);
    if (self->index > 0) pp_layer_vulkan_resource(layer, &self->uses[1], &input);
    self->run->draw(self->run->user, self->index, input.serial, input.view);
}

// Gives the frame's number, or 0 if it failed.
uint64_t passes_record(run *self, pp_vk_command_buffer commands, uint64_t finished, bool fresh, draw_fn draw, void *user) {
    const uint32_t FRAGMENT_SHADER = 0x80, count = self->setup.count;
    const pp_graph_image_desc image = PP_DESC(pp_graph_image_desc, .name = "image", .format = PP_FORMAT_RGBA8_UNORM,
                                              .width = self->setup.width, .height = self->setup.height);
    pp_context *ctx = self->ctx;
    pp_resource target, input = {0};
    self->draw = draw;
    self->user = user;
    pp_frame_retire(ctx, finished);
    pp_graph_begin(ctx, &PP_DESC(pp_graph_desc, .width = image.width, .height = image.height, .vulkan = {commands}));
    if (fresh) pp_graph_add_buffer(ctx, "unused", pp_frame_number(ctx) + 1, &target);
    pp_graph_import_image(ctx, "target", self->target, (pp_state){0}, (pp_state){.layout = PP_LAYOUT_TRANSFER_SOURCE}, &target);
    for (uint32_t index = 0; index < count; index++) {
        pass *it = &self->passes[index];
        pp_resource output = target;
        if (index + 1 < count) pp_graph_add_image(ctx, &image, &output);
        it->run = self;
        it->index = index;
        it->uses[0] = PP_DESC(pp_use, .resource = output, .access = PP_ACCESS_COLOR, .load = PP_LOAD_DISCARD);
        it->uses[1] = PP_DESC(pp_use, .resource = input, .access = PP_ACCESS_SAMPLED, .stages = FRAGMENT_SHADER);
        pp_graph_add_pass(ctx, &PP_DESC(pp_pass_desc, .name = "pass", .uses = it->uses, .use_count = index > 0 ? 2 : 1,
                                        .record = record, .user = it), NULL);
        input = output;
    }
    return pp_graph_end(ctx) == PP_OK ? pp_frame_number(ctx) : 0;
}
