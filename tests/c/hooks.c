// An engine's own allocator, allocation callbacks and profiler.

#include <stdlib.h>
#include <string.h>

#include "rig.h"

#define VK(call) host_check(call, #call)
// The blocks start here in their memory, so that an offset which the library forgot would show.
#define MARGIN 65536

static rig test;

typedef struct engine {
    bool is_full;
    int blocks, allocations, live_allocations, open_steps, steps;
    char names[32][64];
} engine;

static int32_t allocate(const pp_memory_request *request, pp_memory *memory, void *user) {
    engine *self = user;
    if (self->is_full) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    CHECK(request->size > 0 && MARGIN % request->alignment == 0 && !request->dedicated_to && !request->device_address);
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, MARGIN + request->size,
                                 (uint32_t)__builtin_ctz(request->memory_type_bits)};
    VK(vkAllocateMemory(test.host.device, &info, NULL, &memory->memory));
    if (request->mapped) VK(vkMapMemory(test.host.device, memory->memory, MARGIN, request->size, 0, &memory->mapped));
    memory->offset = MARGIN;
    memory->allocation = self;
    self->blocks++;
    return VK_SUCCESS;
}

static void release(const pp_memory *memory, void *user) {
    CHECK(memory->allocation == user && memory->offset == MARGIN);
    vkFreeMemory(test.host.device, memory->memory, NULL);
    ((engine *)user)->blocks--;
}

static void begin_step(const char *name, VkCommandBuffer commands, pp_queue queue, void *user) {
    engine *self = user;
    CHECK(commands == test.host.commands && queue == PP_QUEUE_FIRST && self->open_steps++ == 0 && self->steps < 32);
    for (int earlier = 0; earlier < self->steps; earlier++) CHECK(strcmp(self->names[earlier], name) != 0);
    strncpy(self->names[self->steps++], name, sizeof *self->names - 1);
}

static void end_step(VkCommandBuffer commands, void *user) {
    CHECK(commands == test.host.commands && ((engine *)user)->open_steps-- == 1);
}

// Each allocation is preceded by the address that malloc gave, and its own size.
typedef struct header {
    void *whole;
    size_t size;
} header;

static VKAPI_ATTR void VKAPI_CALL host_free(void *user, void *memory) {
    if (!memory) return;
    free(((header *)memory)[-1].whole);
    __atomic_sub_fetch(&((engine *)user)->live_allocations, 1, __ATOMIC_RELAXED);
}

static VKAPI_ATTR void *VKAPI_CALL host_realloc(void *user, void *old, size_t size, size_t alignment, VkSystemAllocationScope scope) {
    (void)scope;
    alignment = alignment < sizeof(header) ? sizeof(header) : alignment;
    char *whole = malloc(size + 2 * alignment);
    header *memory = (header *)(whole + 2 * alignment - (uintptr_t)whole % alignment);
    memory[-1] = (header){whole, size};
    if (old) memcpy(memory, old, size < ((header *)old)[-1].size ? size : ((header *)old)[-1].size);
    host_free(user, old);
    __atomic_add_fetch(&((engine *)user)->allocations, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&((engine *)user)->live_allocations, 1, __ATOMIC_RELAXED);
    return memory;
}

static VKAPI_ATTR void *VKAPI_CALL host_alloc(void *user, size_t size, size_t alignment, VkSystemAllocationScope scope) {
    return host_realloc(user, NULL, size, alignment, scope);
}

// A faded bloom over white, whose passes all have one name.
static pp_result play(rig *hooked, engine *self, pp_instance bloom) {
    self->steps = 0;
    rig_begin(hooked);
    OK(pp_chain_begin(hooked->ctx, &PP_DESC(pp_chain_desc, .name = "post", .effects = &bloom, .effect_count = 1), 0.5f));
    OK(pp_draw(hooked->ctx, rig_draw_rect, &test.white));
    OK(pp_chain_end(hooked->ctx));
    pp_result result = pp_frame_end(hooked->ctx);
    if (result == PP_OK) rig_show(hooked);
    return result;
}

static void check_spans(rig *hooked, const engine *self) {
    pp_pass_span spans[32];
    uint32_t count;
    OK(pp_context_spans(hooked->ctx, spans, 32, &count));
    CHECK(count == (uint32_t)self->steps && spans[0].start == 0 && spans[count - 1].start > 0);
    for (uint32_t index = 0; index < count; index++) {
        CHECK(strcmp(spans[index].name, self->names[index]) == 0 && spans[index].queue == PP_QUEUE_FIRST);
        CHECK(index == 0 || spans[index].start >= spans[index - 1].start);
    }
}

int main(void) {
    static engine self;
    rig_create(&test, 0);
    VkAllocationCallbacks callbacks = {&self, host_alloc, host_realloc, host_free, NULL, NULL};
    pp_vulkan_hooks hooks = PP_DESC(pp_vulkan_hooks, .allocate = allocate, .begin_step = begin_step, .end_step = end_step, .user = &self);
    pp_vulkan_desc vulkan = rig_vulkan_desc(&test);
    vulkan.hooks = &hooks;
    vulkan.allocation_callbacks = &callbacks;
    rig hooked = test;
    FAILS(pp_context_create_vulkan(&vulkan, NULL, &hooked.ctx), INVALID_ARGUMENT, "pair");
    hooks.free = release;
    OK(pp_context_create_vulkan(&vulkan, &PP_DESC(pp_context_desc, .flags = PP_CONTEXT_TIMINGS), &hooked.ctx));
    memset(&hooks, 0, sizeof hooks);
    memset(&callbacks, 0, sizeof callbacks);
    pp_vulkan_image_desc target = rig_image_desc(&test, test.host.target);
    OK(pp_image_import_vulkan(hooked.ctx, &target, &hooked.target));
    pp_instance bloom = rig_instance(&hooked, "bloom", "radius", 16);

    self.is_full = true;
    CHECK(play(&hooked, &self, bloom) == PP_ERROR_OUT_OF_MEMORY);
    self.is_full = false;
    for (int frame = 0; frame < 2; frame++) OK(play(&hooked, &self, bloom));
    PIXEL(&hooked, 32, 32, 128, 128, 128);
    CHECK(self.blocks > 0 && self.steps > 4 && self.open_steps == 0);
    check_spans(&hooked, &self);

    OK(pp_context_destroy(hooked.ctx));
    CHECK(self.blocks == 0 && self.live_allocations == 0);
#ifndef _WIN32 // Wine passes no callbacks on to the driver
    CHECK(self.allocations > 0);
#endif
    rig_destroy(&test);
    return 0;
}
