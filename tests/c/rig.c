#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
// What a driver keeps in its globals would look like a leak once it was unloaded.
int dlclose(void *library) {
    (void)library;
    return 0;
}

// The layer leaks a few objects of its own. A Vulkan object that the library leaked, it would report.
const char *__lsan_default_suppressions(void) {
    return "leak:libVkLayer_khronos_validation";
}
#endif

void rig_fail(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, what, pp_last_error());
    abort();
}

void rig_expect(const char *file, int line, const char *call, pp_result result, pp_result wanted, const char *words) {
    size_t name = strncmp(call, "pp_", 3) == 0 ? strcspn(call, "(") : 0;
    const char *error = pp_last_error();
    if (result == wanted && (result == PP_OK || (strncmp(error, call, name) == 0 && strstr(error, words)))) return;
    fprintf(stderr, "%s, where %s with \"%s\" was wanted\n", pp_result_name(result), pp_result_name(wanted), words);
    rig_fail(file, line, call);
}

void rig_expect_pixel(const char *file, int line, const rig *self, uint32_t x, uint32_t y, int r, int g, int b) {
    const uint8_t *pixel = host_pixel(&self->host, x, y);
    if (abs(pixel[0] - r) <= 1 && abs(pixel[1] - g) <= 1 && abs(pixel[2] - b) <= 1) return;
    fprintf(stderr, "in mode %u, (%u, %u) is %d %d %d, not %d %d %d\n", self->mode, x, y, pixel[0], pixel[1], pixel[2],
            r, g, b);
    rig_fail(file, line, "a pixel");
}

static void count_message(pp_log_level level, const char *message, void *user) {
    rig *self = user;
    CHECK(level != PP_LOG_ERROR || strcmp(message, pp_last_error()) == 0);
    if (level != PP_LOG_DEBUG) __atomic_add_fetch(level == PP_LOG_ERROR ? &self->errors : &self->warnings, 1, __ATOMIC_RELAXED);
}

pp_vulkan_desc rig_vulkan_desc(const rig *self) {
    const host *host = &self->host;
    return PP_DESC(pp_vulkan_desc, .flags = PP_VULKAN_DEBUG_UTILS, .get_instance_proc_addr = vkGetInstanceProcAddr,
                   .instance = host->instance, .physical_device = host->physical_device, .device = host->device,
                   .queue_family = host->queue_family, .dependencies = host->dependencies, .dependency_count = 2);
}

pp_vulkan_image_desc rig_image_desc(const rig *self, host_image image) {
    return PP_DESC(pp_vulkan_image_desc, .image = image.image, .view = image.view, .format = PP_FORMAT_RGBA8_UNORM,
                   .width = self->host.width, .height = self->host.height, .usage = image.usage);
}

static void create_texture(rig *self) {
    self->texture_memory = host_create_image(&self->host, VK_FORMAT_R8G8B8A8_UNORM, VK_SAMPLE_COUNT_1_BIT,
                                             VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT);
    pp_vulkan_image_desc desc = rig_image_desc(self, self->texture_memory);
    OK(pp_image_import_vulkan(self->ctx, &desc, &self->texture));
    pp_frame_desc frame = rig_frame_desc(self);
    frame.target.color = (pp_attachment){.image = self->texture, .after.layout = PP_LAYOUT_SHADER_READ};
    frame.clear_color[3] = 0;
    host_rect red = {&self->host, 0, 0, RIG_SIDE / 2, RIG_SIDE, {1, 0, 0, 1}};
    host_begin(&self->host);
    OK(pp_frame_begin(self->ctx, &frame));
    OK(pp_draw(self->ctx, rig_draw_rect, &red));
    OK(pp_frame_end(self->ctx));
    rig_submit(self);
}

void rig_create(rig *self, pp_context_flags flags) {
    *self = (rig){.white = {&self->host, 0, 0, RIG_SIDE, RIG_SIDE, {1, 1, 1, 1}}};
    host_create(&self->host, RIG_SIDE, RIG_SIDE);
#ifndef _WIN32 // Wine has no layers
    CHECK(self->host.messenger && "HOST_VALIDATE is set");
#endif
    pp_vulkan_desc vulkan = rig_vulkan_desc(self);
    pp_context_desc desc = PP_DESC(pp_context_desc, .flags = flags, .log = count_message, .log_user = self);
    OK(pp_context_create_vulkan(&vulkan, &desc, &self->ctx));
    pp_vulkan_image_desc target = rig_image_desc(self, self->host.target);
    OK(pp_image_import_vulkan(self->ctx, &target, &self->target));
    create_texture(self);
}

void rig_destroy(rig *self) {
    OK(pp_context_destroy(self->ctx));
    host_destroy_image(&self->host, self->texture_memory);
    host_destroy(&self->host);
}

pp_instance rig_instance(rig *self, const char *name, const char *parameter, float value) {
    pp_effect effect;
    pp_instance instance;
    OK(pp_effect_create_builtin(self->ctx, name, &effect));
    OK(pp_instance_create(self->ctx, effect, &instance));
    OK(pp_effect_destroy(self->ctx, effect));
    if (parameter) OK(pp_instance_set(self->ctx, instance, parameter, &value, 1));
    return instance;
}

pp_shader_source rig_source(const char *name, const char *text) {
    return (pp_shader_source){name, text, strlen(text)};
}

pp_frame_desc rig_frame_desc(const rig *self) {
    pp_frame_desc desc = PP_DESC(pp_frame_desc, .mode = self->mode, .vulkan.command_buffer = self->host.commands);
    if (self->mode == PP_MODE_HOSTED) {
        desc.root_format.color = PP_FORMAT_RGBA8_UNORM;
        desc.root_size[0] = desc.root_size[1] = RIG_SIDE;
    } else {
        desc.target.color = (pp_attachment){.image = self->target, .after.layout = PP_LAYOUT_TRANSFER_SOURCE};
        desc.flags = PP_FRAME_CLEAR_COLOR;
        desc.clear_color[3] = 1;
    }
    return desc;
}

void rig_begin(rig *self) {
    pp_frame_desc desc = rig_frame_desc(self);
    host_begin(&self->host);
    OK(pp_frame_begin(self->ctx, &desc));
}

pp_result rig_record_root(rig *self) {
    host_begin_pass(&self->host);
    pp_result result = pp_frame_record_root(self->ctx, NULL);
    vkCmdEndRenderPass(self->host.commands);
    return result;
}

void rig_end(rig *self) {
    OK(pp_frame_end(self->ctx));
    rig_show(self);
}

void rig_show(rig *self) {
    if (self->mode == PP_MODE_HOSTED) OK(rig_record_root(self));
    host_read_back(&self->host);
    rig_submit(self);
}

void rig_submit(rig *self) {
    host_submit(&self->host);
    OK(pp_frame_retire(self->ctx, pp_frame_number(self->ctx)));
}

void rig_draw_rect(const pp_layer *layer, void *rect) {
    CHECK(layer->struct_size >= sizeof *layer);
    CHECK(layer->scissor.x >= 0 && (uint32_t)layer->scissor.x + layer->scissor.width <= layer->image_size[0]);
    CHECK(layer->scissor.y >= 0 && (uint32_t)layer->scissor.y + layer->scissor.height <= layer->image_size[1]);
    if (layer->format.color == PP_FORMAT_RGBA8_UNORM && !layer->format.depth && layer->format.samples == 1)
        host_draw_rect(layer->vulkan.command_buffer, rect);
}

void rig_show_chain(rig *self, const pp_chain_desc *desc, float opacity) {
    rig_begin(self);
    OK(pp_chain_begin(self->ctx, desc, opacity));
    if (!desc->source) OK(pp_draw(self->ctx, rig_draw_rect, &self->white));
    OK(pp_chain_end(self->ctx));
    rig_end(self);
}

void rig_check_next_frame(rig *self) {
    rig_begin(self);
    OK(pp_chain_begin(self->ctx, &PP_INIT(pp_chain_desc), 0.5f));
    OK(pp_chain_begin(self->ctx, &PP_DESC(pp_chain_desc, .bounds = &(pp_rect){8, 16, 32, 24}), 0.5f));
    OK(pp_draw(self->ctx, rig_draw_rect, &self->white));
    OK(pp_chain_end(self->ctx));
    OK(pp_chain_end(self->ctx));
    rig_end(self);
    for (uint32_t y = 0; y < RIG_SIDE; y++) {
        for (uint32_t x = 0; x < RIG_SIDE; x++) {
            uint8_t level = x >= 8 && x < 40 && y >= 16 && y < 40 ? 64 : 0;
            CHECK(memcmp(host_pixel(&self->host, x, y), (uint8_t[]){level, level, level, 255}, 4) == 0);
        }
    }
}
