// The smallest host: white, in a blurred chain at 0.5, in a chain at 0.5, reads back as 64.
//
//   fade [planned | inline | hosted] [PICTURE.ppm]

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ppgraph.h>

#include "host.h"

static host engine;

static void on_log(pp_log_level level, const char *message, void *user) {
    (void)user;
    fprintf(stderr, "ppgraph: %s\n", message);
    if (level == PP_LOG_ERROR) exit(EXIT_FAILURE); // a game would carry on
}

static pp_context *create_context(void) {
    pp_vulkan_desc vulkan = PP_DESC(pp_vulkan_desc,
        .get_instance_proc_addr = vkGetInstanceProcAddr,
        .instance = engine.instance,
        .physical_device = engine.physical_device,
        .device = engine.device,
        .queue_family = engine.queue_family,
        .dependencies = engine.dependencies, // of the render pass that the engine's pipelines were made for
        .dependency_count = 2);
    pp_context *ctx;
    pp_context_create_vulkan(&vulkan, &PP_DESC(pp_context_desc, .log = on_log), &ctx);
    return ctx;
}

static pp_image import_target(pp_context *ctx) {
    pp_vulkan_image_desc desc = PP_DESC(pp_vulkan_image_desc,
        .image = engine.target.image,
        .format = VK_FORMAT_R8G8B8A8_UNORM,
        .width = engine.width,
        .height = engine.height,
        .usage = engine.target.usage);
    pp_image image;
    pp_image_import_vulkan(ctx, &desc, &image);
    return image;
}

static pp_instance create_blur(pp_context *ctx) {
    pp_effect effect;
    pp_instance blur;
    pp_effect_create_builtin(ctx, "blur", &effect);
    pp_instance_create(ctx, effect, &blur);
    pp_instance_set(ctx, blur, "sigma", &(float){4}, 1);
    return blur;
}

static void draw_faded(pp_context *ctx, pp_instance blur, pp_rect bounds, pp_draw_fn draw, void *sprite) {
    pp_chain_desc group = PP_DESC(pp_chain_desc, .bounds = &bounds);
    pp_chain_desc blurred = PP_DESC(pp_chain_desc, .bounds = &bounds, .effects = &blur, .effect_count = 1);

    pp_chain_begin(ctx, &group, 0.5f);
        pp_chain_begin(ctx, &blurred, 0.5f);
            pp_draw(ctx, draw, sprite);
        pp_chain_end(ctx);
    pp_chain_end(ctx);
}

static void warm_up(pp_context *ctx, pp_instance blur) {
    pp_warm_desc place = PP_DESC(pp_warm_desc, .parent = {.color = VK_FORMAT_R8G8B8A8_UNORM});
    pp_rect any = {0, 0, 1, 1};
    pp_warm_chain(ctx, &PP_DESC(pp_chain_desc, .bounds = &any, .effects = &blur, .effect_count = 1), &place);
}

static void draw_rect(const pp_layer *layer, void *rect) {
    host_draw_rect(layer->vulkan.command_buffer, rect);
}

static host_rect monster = {&engine, 32, 32, 64, 64, {1, 1, 1, 1}};

static void draw_scene(pp_context *ctx, pp_instance blur) {
    pp_rect bounds = {monster.x, monster.y, monster.width, monster.height};
    draw_faded(ctx, blur, bounds, draw_rect, &monster);
}

static void record_frame(pp_context *ctx, pp_mode mode, pp_image target, pp_instance blur) {
    pp_frame_desc frame = PP_DESC(pp_frame_desc,
        .mode = mode,
        .vulkan.command_buffer = engine.commands,
        .target.color = {.image = target, .after.layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL},
        .flags = PP_FRAME_CLEAR_COLOR,
        .clear_color = {0, 0, 0, 1});
    pp_frame_begin(ctx, &frame);
    draw_scene(ctx, blur);
    pp_frame_end(ctx);
}

static void record_hosted_frame(pp_context *ctx, pp_instance blur) {
    pp_frame_desc frame = PP_DESC(pp_frame_desc,
        .mode = PP_MODE_HOSTED,
        .vulkan.command_buffer = engine.commands,
        .root_format = {.color = VK_FORMAT_R8G8B8A8_UNORM},
        .root_size = {engine.width, engine.height});
    pp_frame_begin(ctx, &frame);
    draw_scene(ctx, blur);
    pp_frame_end(ctx); // records the layers

    host_begin_pass(&engine);
    pp_frame_record_root(ctx, NULL);
    vkCmdEndRenderPass(engine.commands);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "planned";
    if (strcmp(mode, "planned") != 0 && strcmp(mode, "inline") != 0 && strcmp(mode, "hosted") != 0) {
        fprintf(stderr, "usage: fade [planned | inline | hosted] [PICTURE.ppm]\n");
        return EXIT_FAILURE;
    }
    host_create(&engine, 128, 128);
    pp_context *ctx = create_context();
    pp_image target = import_target(ctx);
    pp_instance blur = create_blur(ctx);
    warm_up(ctx, blur);

    host_begin(&engine);
    if (strcmp(mode, "hosted") == 0) record_hosted_frame(ctx, blur);
    else record_frame(ctx, strcmp(mode, "inline") == 0 ? PP_MODE_INLINE : PP_MODE_PLANNED, target, blur);
    host_read_back(&engine);

    uint64_t number = pp_frame_number(ctx);
    host_submit(&engine); // it waits; a game would keep the number with its fence
    pp_frame_retire(ctx, number);

    int middle = host_pixel(&engine, 64, 64)[0], outside = host_pixel(&engine, 29, 64)[0];
    printf("%s: %d in the middle, %d just outside the bounds\n", mode, middle, outside);
    if (argc > 2) host_save_ppm(&engine, argv[2]);
    pp_context_destroy(ctx);
    host_destroy(&engine);
    return middle == 64 && outside > 0 && outside < 32 ? EXIT_SUCCESS : EXIT_FAILURE;
}
