// A steady frame makes no heap allocation in the library. The driver's and the validation layer's do not count, so
// each is told apart by its caller. It needs glibc.

#define _GNU_SOURCE

#include <link.h>
#include <stdio.h>
#include <string.h>

#include "rig.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static uintptr_t code_start, code_size;
static int allocations;

static int find_library(struct dl_phdr_info *info, size_t size, void *user) {
    (void)size, (void)user;
    for (int index = 0; strstr(info->dlpi_name, "libppgraph") && index < info->dlpi_phnum; index++) {
        const ElfW(Phdr) *part = &info->dlpi_phdr[index];
        if (part->p_flags & PF_X) code_start = info->dlpi_addr + part->p_vaddr, code_size = part->p_memsz;
    }
    return 0;
}

static void count(void *caller) {
    if ((uintptr_t)caller - code_start < code_size) allocations++;
}

void *malloc(size_t size) {
    count(__builtin_return_address(0));
    return __libc_malloc(size);
}

void *calloc(size_t items, size_t size) {
    count(__builtin_return_address(0));
    return __libc_calloc(items, size);
}

void *realloc(void *old, size_t size) {
    count(__builtin_return_address(0));
    return __libc_realloc(old, size);
}

static void play(rig *test, const pp_instance effects[2], int frame) {
    rig_begin(test);
    OK(pp_chain_begin(test->ctx, &PP_INIT(pp_chain_desc), 0.9f));
    for (int sprite = 0; sprite < 8; sprite++) {
        pp_rect bounds = {(float)(8 + 4 * sprite), (float)(8 + frame % 32), 8, 8};
        OK(pp_instance_set(test->ctx, effects[0], "amount", &(float){(float)(frame % 7 + 1) / 8}, 1));
        pp_chain_desc chain = PP_DESC(pp_chain_desc, .bounds = &bounds, .effects = effects, .effect_count = 2, .name = "sprite");
        OK(pp_chain_begin(test->ctx, &chain, 0.5f));
        OK(pp_draw(test->ctx, rig_draw_rect, &test->white));
        OK(pp_chain_end(test->ctx));
    }
    OK(pp_chain_end(test->ctx));
    rig_end(test);
}

static void record_all(const pp_steps *steps, void *commands) {
    pp_submission all = PP_INIT(pp_submission);
    OK(pp_steps_submission(steps, 0, &all));
    OK(pp_steps_record(steps, all.first_step, all.step_count, (pp_vulkan_commands){commands}));
}

// A pass and a tree at a render size that changes, recorded whole and in ranges by turns.
static void play_graph(rig *test, pp_instance blur, int frame) {
    const uint32_t side = RIG_SIDE - (uint32_t)frame;
    host_begin(&test->host);
    OK(pp_graph_begin(test->ctx, &PP_DESC(pp_graph_desc, .width = RIG_SIDE, .height = RIG_SIDE, .vulkan = {test->host.commands})));
    pp_use scene = PP_DESC(pp_use, .access = PP_ACCESS_COLOR, .load = PP_LOAD_CLEAR);
    OK(pp_graph_add_image(test->ctx, &PP_DESC(pp_graph_image_desc, .name = "scene", .format = PP_FORMAT_RGBA8_UNORM), &scene.resource));
    OK(pp_graph_add_pass(test->ctx, &PP_DESC(pp_pass_desc, .name = "scene", .uses = &scene, .use_count = 1, .area = {side, side}), NULL));

    pp_tree_desc tree = PP_DESC(pp_tree_desc, .frame = &PP_DESC(pp_frame_desc, .flags = PP_FRAME_CLEAR_COLOR), .render_size = {side, side});
    pp_picture source = PP_DESC(pp_picture, .part = {0, 0, side, side});
    OK(pp_graph_import_image(test->ctx, "target", test->target, (pp_state){0}, (pp_state){0}, &tree.color));
    OK(pp_resource_as_image(test->ctx, scene.resource, &source.image));
    OK(pp_tree_begin(test->ctx, &tree));
    OK(pp_chain_begin(test->ctx, &PP_DESC(pp_chain_desc, .source = &source, .effects = &blur, .effect_count = 1), 1));
    OK(pp_chain_end(test->ctx));
    OK(pp_tree_end(test->ctx));
    OK(frame % 2 ? pp_graph_end(test->ctx) : pp_graph_end_in_ranges(test->ctx, record_all, test->host.commands));
    rig_submit(test);
}

int main(void) {
    rig test;
    dl_iterate_phdr(find_library, NULL);
    rig_create(&test, 0);
    pp_instance effects[] = {rig_instance(&test, "sepia", NULL, 0), rig_instance(&test, "blur", "sigma", 1)};
    CHECK(allocations > 0 && "the count works");
    for (test.mode = PP_MODE_PLANNED; test.mode <= PP_MODE_HOSTED; test.mode++) {
        for (int frame = 0; frame < 24; frame++) {
            if (frame == 8) allocations = 0;
            play(&test, effects, frame);
        }
        printf("mode %u: %d allocations\n", test.mode, allocations), fflush(stdout);
        CHECK(allocations == 0);
    }
    for (int frame = 0; frame < 24; frame++) {
        if (frame == 8) allocations = 0;
        play_graph(&test, effects[1], frame);
    }
    CHECK(allocations == 0);
    rig_destroy(&test);
    return 0;
}
