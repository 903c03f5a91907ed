// Seeded random sequences of calls, good and bad, held against a model of what must work and what must fail.
//
//   random [SEQUENCES [FIRST_SEED]]

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(...) ((const float[]){__VA_ARGS__})[below(COUNT(((const float[]){__VA_ARGS__})))]

// What a call's arguments, and the model, say of its result. An extreme one may pass a limit, or not.
typedef enum { GOOD, EXTREME, BAD } quality;
typedef enum { IDLE, OPEN, AWAITING_ROOT } phase;

static rig test;
static uint64_t state, seed, calls, failures;
static quality call;

static struct {
    phase phase;
    int depth;
    // The frame holds something extreme, so any of its calls may fail.
    bool extreme;
    // The depth of the outermost chain that was refused or is from an image, or 0.
    int sealed_depth;
} frame;

static const char *const EFFECTS[][2] = {{"invert", "amount"}, {"blur", "sigma"}, {"drop_shadow", "sigma"}};
static struct { pp_instance handle; bool alive, extreme; } instances[COUNT(EFFECTS)];
static struct { pp_image handle; bool alive; } image;

static uint32_t below(size_t count) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((state >> 33) % count);
}

static bool one_in(uint32_t count) {
    return below(count) == 0;
}

static void worsen(quality to) {
    call = to > call ? to : call;
}

// True now and then, which makes the call this bad.
static bool rarely(quality how) {
    if (!one_in(40)) return false;
    worsen(how);
    return true;
}

static void require(bool condition) {
    if (!condition) worsen(BAD);
}

static bool judge(const char *name, pp_result result) {
    bool blameless = result >= PP_ERROR_INVALID_STATE || result == PP_ERROR_LIMIT || result == PP_ERROR_UNSUPPORTED;
    bool named = result == PP_OK || strncmp(pp_last_error(), name, strcspn(name, "(")) == 0;
    bool expected = call == EXTREME || (call == GOOD) == (result == PP_OK);
    calls++, failures += result != PP_OK;
    if (!blameless || !named || !expected || (uint64_t)test.errors != failures) {
        fprintf(stderr, "seed %llu, mode %u: quality %d gave %s\n", (unsigned long long)seed, test.mode, call,
                pp_result_name(result));
        rig_fail(__FILE__, __LINE__, name);
    }
    return result == PP_OK;
}

#define JUDGE(made) judge(#made, made)

static float coordinate(float least, uint32_t range) {
    if (one_in(4) && rarely(BAD)) return PICK(NAN, INFINITY, -INFINITY, 1e30f);
    if (rarely(EXTREME)) return PICK(0, 1e-30f, 1e-3f, 20000, 3e9f, 1e12f, -3e9f, -1e12f);
    return least + (float)below(range * 4) / 4;
}

static pp_rect rect(void) {
    pp_rect made;
    made.x = coordinate(-20, 80), made.y = coordinate(-20, 80);
    made.width = coordinate(0, 60), made.height = coordinate(0, 60);
    return made;
}

static pp_instance instance(uint32_t slot) {
    require(instances[slot].alive);
    return rarely(BAD) ? (pp_instance){one_in(2) ? 0 : state} : instances[slot].handle;
}

static pp_picture picture(void) {
    require(image.alive);
    pp_picture made = PP_DESC(pp_picture, .image = image.handle, .flags = one_in(4) ? PP_PICTURE_FLIP_Y : 0);
    if (one_in(3)) made.part = (pp_pixel_rect){16, 16, rarely(BAD) ? ~0u : 32, 8};
    if (rarely(BAD)) made.flags = 0x100;
    return made;
}

static void begin_frame(void) {
    bool blocked = frame.phase == OPEN && test.mode == PP_MODE_INLINE;
    if (!blocked) test.mode = below(3);
    require(!blocked);
    pp_frame_desc desc = rig_frame_desc(&test);
    desc.rotation = rarely(BAD) ? 45 : 90 * below(4);
    if (one_in(4)) desc.viewport = (pp_viewport){4, 60, 56, -56};
    if (one_in(4)) desc.scale[0] = desc.scale[1] = rarely(EXTREME) ? PICK(1e-20f, 1e-4f, 1e6f, 1e20f) : 1.5f;
    if (rarely(EXTREME)) desc.viewport = (pp_viewport){PICK(0, -9000, 1e9f), 0, PICK(0.25f, 1, 9000, -64), PICK(1, 64)};
    if (rarely(BAD)) desc.time = NAN;
    if (rarely(BAD)) desc.struct_size = below(3);
    if (rarely(BAD)) desc.vulkan.command_buffer = NULL;
    bool begun = JUDGE(pp_frame_begin(test.ctx, &desc));
    if (blocked) return;
    memset(&frame, 0, sizeof frame);
    frame.phase = begun ? OPEN : IDLE, frame.extreme = call == EXTREME;
}

static void require_frame(void) {
    require(frame.phase == OPEN);
    if (frame.extreme) worsen(EXTREME);
}

static void begin_chain(void) {
    pp_rect bounds, clip;
    pp_transform transform = {0.8f, 0.6f, -0.6f, 0.8f, 0, 0};
    pp_picture mask, source;
    pp_pixel_rect scissor = {8, 8, 40, 40};
    pp_depth_test depth_test = {PP_COMPARE_LESS, 0.5f};
    pp_instance effects[3];
    pp_chain_desc desc = PP_DESC(pp_chain_desc, .effects = effects, .effect_count = below(3), .name = "random");
    for (uint32_t index = 0; index < desc.effect_count; index++) {
        uint32_t slot = below(COUNT(instances));
        effects[index] = instance(slot);
        if (instances[slot].extreme) worsen(EXTREME);
    }
    if (!one_in(4)) bounds = rect(), desc.bounds = &bounds;
    if (one_in(8)) clip = rect(), desc.clip = &clip;
    if (one_in(6)) transform.a = coordinate(0.25f, 1), transform.x = coordinate(0, 30), desc.transform = &transform;
    if (one_in(12)) mask = picture(), desc.mask = &mask;
    if (one_in(10)) source = picture(), desc.source = &source;
    if (one_in(8)) desc.scissor = &scissor;
    if (rarely(EXTREME)) scissor = (pp_pixel_rect){one_in(2) ? INT32_MIN : INT32_MAX, -5, ~0u, ~0u}, desc.scissor = &scissor;
    if (one_in(6)) desc.spill.left = desc.spill.bottom = coordinate(0, 10);
    if (one_in(8)) desc.blend = rarely(BAD) ? 200 : below(PP_BLEND_MULTIPLY + 1);
    if (one_in(8)) desc.edge = rarely(BAD) ? 200 : below(PP_EDGE_REPEAT + 1);
    if (one_in(8)) desc.clip_radius[below(4)] = rarely(BAD) ? PICK(NAN, -1, INFINITY) : PICK(0.001f, 5, 1e12f);
    if (one_in(10)) desc.flags = PP_CHAIN_OWN_IMAGE;
    // Where these are allowed depends on the mode, the parent and the device.
    if (rarely(EXTREME) && desc.blend != 200) desc.blend = PP_BLEND_OVERLAY;
    if (rarely(EXTREME)) desc.backdrop = effects, desc.backdrop_count = desc.effect_count;
    if (rarely(EXTREME)) desc.format = (pp_layer_format){PP_FORMAT_RGBA8_UNORM, PP_FORMAT_DEPTH16, (uint32_t)PICK(1, 3, 4, 64)};
    if (rarely(EXTREME)) desc.depth_test = &depth_test;
    if (rarely(BAD)) desc.struct_size = 0;
    float opacity = rarely(BAD) ? PICK(NAN, 255, -INFINITY) : PICK(0, 0.3f, 0.5f, 1, 1, 1.1f);

    frame.extreme |= call == EXTREME;
    require_frame();
    // A chain inside one that was refused is not even checked.
    if (frame.sealed_depth) call = EXTREME;
    bool begun = JUDGE(pp_chain_begin(test.ctx, &desc, opacity));
    if (frame.phase != OPEN) return;
    frame.depth++;
    if ((desc.source || !begun) && !frame.sealed_depth) frame.sealed_depth = frame.depth;
}

static void end_chain(void) {
    require_frame();
    require(frame.depth > 0);
    JUDGE(pp_chain_end(test.ctx));
    if (frame.depth == frame.sealed_depth) frame.sealed_depth = 0;
    frame.depth -= frame.depth > 0;
}

static void draw_and_reenter(const pp_layer *layer, void *rect) {
    quality outer = call;
    call = BAD;
    JUDGE(pp_chain_end(test.ctx));
    JUDGE(pp_frame_end(test.ctx));
    call = outer;
    rig_draw_rect(layer, rect);
}

static void draw(void) {
    require_frame();
    if (frame.sealed_depth) worsen(EXTREME);
    if (test.mode == PP_MODE_INLINE && one_in(2)) {
        pp_layer layer = PP_INIT(pp_layer);
        if (JUDGE(pp_frame_layer(test.ctx, &layer))) rig_draw_rect(&layer, &test.white);
        return;
    }
    pp_draw_fn callback = rarely(BAD) ? NULL : one_in(8) ? draw_and_reenter : rig_draw_rect;
    JUDGE(pp_draw(test.ctx, callback, &test.white));
}

static void end_frame(void) {
    for (bool tidy = !one_in(6); tidy && frame.depth > 0; call = GOOD) end_chain();
    require_frame();
    require(frame.depth == 0);
    bool ended = JUDGE(pp_frame_end(test.ctx));
    if (frame.phase == OPEN) frame.phase = ended && test.mode == PP_MODE_HOSTED ? AWAITING_ROOT : IDLE;
    frame.depth = frame.sealed_depth = 0;
}

static void draw_root(void) {
    bool due = frame.phase == AWAITING_ROOT;
    require(due);
    if (due) host_begin_pass(&test.host);
    JUDGE(pp_frame_record_root(test.ctx, NULL));
    if (due) vkCmdEndRenderPass(test.host.commands), frame.phase = IDLE;
}

static void change_instance(void) {
    uint32_t slot = below(COUNT(instances));
    if (!instances[slot].alive && !one_in(4)) {
        instances[slot].handle = rig_instance(&test, EFFECTS[slot][0], EFFECTS[slot][1], 1);
        instances[slot].alive = true, instances[slot].extreme = false;
        return;
    }
    pp_instance handle = instance(slot);
    if (one_in(8)) {
        instances[slot].alive &= !JUDGE(pp_instance_destroy(test.ctx, handle));
    } else if (one_in(4)) {
        JUDGE(pp_instance_set_enabled(test.ctx, handle, !one_in(3)));
    } else {
        float value = rarely(BAD) ? PICK(NAN, -1, 1e30f) : PICK(0, 1e-30f, 0.5f, 1, 1, 3, 3, 12, 10000);
        const char *name = rarely(BAD) ? "nothing" : EFFECTS[slot][1];
        uint32_t count = rarely(BAD) ? 0 : 1;
        if (JUDGE(pp_instance_set(test.ctx, handle, name, &value, count))) instances[slot].extreme = value > 100;
    }
}

static void change_image(void) {
    pp_vulkan_image_desc desc = rig_image_desc(&test, test.texture_memory);
    if (one_in(2)) desc.view = VK_NULL_HANDLE;
    if (!image.alive && !one_in(8)) {
        if (rarely(BAD)) desc.width = 0;
        image.alive = JUDGE(pp_image_import_vulkan(test.ctx, &desc, &image.handle));
    } else if (one_in(3)) {
        require(image.alive);
        JUDGE(pp_image_release(test.ctx, image.handle));
        image.alive = false;
    }
}

static void ask(void) {
    pp_stats stats = PP_INIT(pp_stats);
    pp_fusion fusion;
    uint32_t count;
    JUDGE(pp_context_stats(test.ctx, &stats));
    require(frame.phase == IDLE);
    // Trimming drops the pipelines, which are slow to make again.
    if (one_in(100)) JUDGE(pp_context_trim(test.ctx));
    else JUDGE(pp_context_fusions(test.ctx, &fusion, 1, &count));
}

static void run(void (*step)(void)) {
    call = GOOD;
    step();
}

static void run_sequence(void) {
    static void (*const steps[])(void) = {
        begin_chain, begin_chain, begin_chain, begin_chain, begin_chain, begin_chain, end_chain, end_chain, end_chain,
        end_chain, end_chain, draw, draw, draw, draw, draw, draw, change_instance, change_instance, change_instance,
        change_image, end_frame, end_frame, begin_frame, draw_root, ask,
    };
    host_begin(&test.host);
    for (uint32_t left = 10 + below(60); left > 0; left--) {
        if (frame.phase != OPEN && !one_in(4)) run(frame.phase == IDLE ? begin_frame : draw_root);
        else run(steps[below(COUNT(steps))]);
    }
    if (frame.phase == OPEN) run(end_frame);
    if (frame.phase == AWAITING_ROOT) run(draw_root);
    rig_submit(&test);
    test.mode = below(3);
    rig_check_next_frame(&test);
}

// Gives the next sequence a start that depends on nothing but its seed.
static void reset(void) {
    state = seed * 0x9e3779b97f4a7c15u;
    test.mode = PP_MODE_PLANNED;
    for (size_t slot = 0; slot < COUNT(instances); slot++) {
        if (instances[slot].alive) OK(pp_instance_destroy(test.ctx, instances[slot].handle));
        instances[slot].handle = rig_instance(&test, EFFECTS[slot][0], EFFECTS[slot][1], 1);
        instances[slot].alive = true, instances[slot].extreme = false;
    }
    pp_vulkan_image_desc desc = rig_image_desc(&test, test.texture_memory);
    if (!image.alive) OK(pp_image_import_vulkan(test.ctx, &desc, &image.handle));
    image.alive = true;
}

int main(int argc, char **argv) {
    uint64_t count = argc > 1 ? strtoull(argv[1], NULL, 10) : SEQUENCES, first = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    rig_create(&test, PP_CONTEXT_VERIFY);
    for (seed = first; seed < first + count; seed++) {
        // Validation ends the program, and the last line then says where.
        printf("seed %llu\n", (unsigned long long)seed), fflush(stdout);
        reset();
        run_sequence();
    }
    printf("%llu sequences, %llu calls, of which %llu were refused\n", (unsigned long long)count,
           (unsigned long long)calls, (unsigned long long)failures);
    CHECK(failures > 0 && failures < calls / 2);
    rig_destroy(&test);
    return 0;
}
