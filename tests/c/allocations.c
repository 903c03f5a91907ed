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
    rig_destroy(&test);
    return 0;
}
