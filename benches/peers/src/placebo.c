/* The floor's run of passes, color-stack and blur-64, on libplacebo.
 *
 * It is given all that makes it faster: one queue, no compute shaders, the colour effects fused by hand, and a
 * blur at a sixteenth of the size. Like every contender it clears the layer and the frame, and blends the one
 * into the other. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libplacebo/dispatch.h>
#include <libplacebo/shaders/custom.h>
#include <libplacebo/shaders/sampling.h>
#include <libplacebo/vulkan.h>

enum { WIDTH = 1280, HEIGHT = 720, HALVINGS = 4, SIGMA = 64 };

struct contender {
    pl_gpu gpu;
    pl_dispatch dispatch;
    bool (*draw)(struct contender *);
    int passes;
    const char *effects;
    pl_tex card, target, spare;
    /* The layer, and then each half of the one before. */
    pl_tex levels[HALVINGS + 1];
    pl_shader_obj weights[PL_SEP_PASSES];
};

static const struct pl_blend_params source_over = {
    .src_rgb = PL_BLEND_ONE,
    .dst_rgb = PL_BLEND_ONE_MINUS_SRC_ALPHA,
    .src_alpha = PL_BLEND_ONE,
    .dst_alpha = PL_BLEND_ONE_MINUS_SRC_ALPHA,
};

static pl_tex texture(pl_gpu gpu, int width, int height, const void *pixels) {
    return pl_tex_create(gpu, pl_tex_params(.w = width, .h = height, .format = pl_find_named_fmt(gpu, "rgba8"),
                                            .sampleable = true, .renderable = true, .blit_dst = true,
                                            .host_readable = true, .initial_data = pixels));
}

/* A shader that starts by stretching `source` over `target`. */
static pl_shader stretch(struct contender *c, pl_tex source, pl_tex target) {
    pl_shader shader = pl_dispatch_begin(c->dispatch);
    pl_shader_sample_bilinear(shader, pl_sample_src(.tex = source, .new_w = target->params.w, .new_h = target->params.h));
    return shader;
}

static bool finish(struct contender *c, pl_shader shader, pl_tex target, const struct pl_blend_params *blend) {
    return pl_dispatch_finish(c->dispatch, pl_dispatch_params(.shader = &shader, .target = target, .blend_params = blend));
}

static bool draw_passes(struct contender *c) {
    const struct pl_custom_shader turn = {
        .body = "color = vec4(color.g, color.b, 1.0 - color.r, 1.0);",
        .input = PL_SHADER_SIG_COLOR,
        .output = PL_SHADER_SIG_COLOR,
    };
    pl_tex source = c->card;
    for (int pass = 1; pass <= c->passes; pass++) {
        pl_tex target = pass == c->passes ? c->target : c->levels[pass % 2];
        pl_shader shader = stretch(c, source, target);
        if (!pl_shader_custom(shader, &turn) || !finish(c, shader, target, NULL))
            return false;
        source = target;
    }
    return true;
}

/* Draws the card and the red square into the layer. */
static bool capture(struct contender *c) {
    pl_tex layer = c->levels[0];
    pl_tex_clear(c->gpu, layer, (float[4]){0});
    if (!finish(c, stretch(c, c->card, layer), layer, &source_over))
        return false;
    pl_shader square = pl_dispatch_begin(c->dispatch);
    const struct pl_custom_shader red = {.body = "color = vec4(1.0, 0.0, 0.0, 1.0);", .output = PL_SHADER_SIG_COLOR};
    return pl_shader_custom(square, &red) &&
           pl_dispatch_finish(c->dispatch, pl_dispatch_params(.shader = &square, .target = layer,
                                                              .rect = {600, 300, 680, 380}, .blend_params = &source_over));
}

static bool composite(struct contender *c, pl_shader shader) {
    pl_tex_clear(c->gpu, c->target, (float[4]){0, 0, 0, 1});
    return finish(c, shader, c->target, &source_over);
}

static bool draw_color_stack(struct contender *c) {
    const struct pl_shader_var variables[] = {
        {.var = pl_var_vec4("amounts"), .data = (float[4]){1.2f, 0.6f, 0.5f, 1.1f}, .dynamic = true},
        {.var = pl_var_float("opacity"), .data = &(float){0.9f}, .dynamic = true},
    };
    const struct pl_custom_shader stack = {
        .header = c->effects,
        .body = "vec3 c = clamp(brightness(color.rgb / max(color.a, 1e-6), amounts.x), 0.0, 1.0);"
                "c = clamp(grayscale(c, amounts.y), 0.0, 1.0);"
                "c = clamp(sepia(c, amounts.z), 0.0, 1.0);"
                "c = clamp(contrast(c, amounts.w), 0.0, 1.0);"
                "color = vec4(c, 1.0) * (color.a * opacity);",
        .input = PL_SHADER_SIG_COLOR,
        .output = PL_SHADER_SIG_COLOR,
        .variables = variables,
        .num_variables = 2,
    };
    if (!capture(c))
        return false;
    pl_shader shader = stretch(c, c->levels[0], c->target);
    return pl_shader_custom(shader, &stack) && composite(c, shader);
}

static bool blur_along(struct contender *c, int direction, pl_tex source, pl_tex target) {
    const float sigma = SIGMA >> HALVINGS;
    struct pl_filter_function kernel = pl_filter_function_gaussian;
    kernel.radius = 3 * sigma;
    kernel.params[0] = 4 * sigma * sigma;
    struct pl_sample_filter_params params = {.filter.kernel = &kernel, .no_compute = true, .lut = &c->weights[direction]};
    pl_shader shader = pl_dispatch_begin(c->dispatch);
    return pl_shader_sample_ortho(shader, direction, pl_sample_src(.tex = source), &params) && finish(c, shader, target, NULL);
}

static bool draw_blur(struct contender *c) {
    bool drawn = capture(c);
    for (int level = 1; drawn && level <= HALVINGS; level++)
        drawn = finish(c, stretch(c, c->levels[level - 1], c->levels[level]), c->levels[level], NULL);
    pl_tex smallest = c->levels[HALVINGS];
    return drawn && blur_along(c, PL_SEP_VERT, smallest, c->spare) && blur_along(c, PL_SEP_HORIZ, c->spare, smallest) &&
           composite(c, stretch(c, smallest, c->target));
}

struct contender *contender_open(const char *subject, const char *effects, const void *card, int side) {
    pl_log log = pl_log_create(PL_API_VER, pl_log_params(.log_cb = pl_log_simple, .log_priv = stderr, .log_level = PL_LOG_ERR));
    pl_vulkan vulkan = pl_vulkan_create(log, &(struct pl_vulkan_params){.allow_software = true, .queue_count = 1});
    struct contender *c = vulkan ? calloc(1, sizeof *c) : NULL;
    if (!c)
        return NULL;
    *c = (struct contender){.gpu = vulkan->gpu, .passes = atoi(subject), .effects = effects};
    c->draw = c->passes > 0                     ? draw_passes
              : !strcmp(subject, "color-stack") ? draw_color_stack
              : !strcmp(subject, "blur-64")     ? draw_blur
                                                : NULL;
    int width = c->passes > 0 ? side : WIDTH, height = c->passes > 0 ? side : HEIGHT;
    c->dispatch = pl_dispatch_create(log, c->gpu);
    c->card = texture(c->gpu, side, side, card);
    c->target = texture(c->gpu, width, height, NULL);
    c->spare = texture(c->gpu, width >> HALVINGS, height >> HALVINGS, NULL);
    bool made = c->draw && c->card && c->target && c->spare;
    for (int level = 0; level <= HALVINGS; level++) {
        int shift = c->passes > 0 ? 0 : level;
        made = made && (c->levels[level] = texture(c->gpu, width >> shift, height >> shift, NULL));
    }
    return made ? c : NULL;
}

bool contender_frame(struct contender *c) {
    pl_dispatch_reset_frame(c->dispatch);
    bool drawn = c->draw(c);
    pl_gpu_finish(c->gpu);
    return drawn;
}

size_t contender_bytes(struct contender *c) {
    return (size_t)c->target->params.w * c->target->params.h * 4;
}

bool contender_read(struct contender *c, void *pixels) {
    return pl_tex_download(c->gpu, pl_tex_transfer_params(.tex = c->target, .ptr = pixels));
}
