// ppgraph: nested post-effect chains, on Vulkan and OpenGL. C99 or C++11.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
//     pp_frame_begin(ctx, &frame);
//         pp_draw(ctx, draw_background, scene);
//         pp_chain_begin(ctx, &PP_DESC(pp_chain_desc, .effects = &blur, .effect_count = 1, .bounds = &box), 0.5f);
//             pp_draw(ctx, draw_monster, scene);   // or more chains
//         pp_chain_end(ctx);
//     pp_frame_end(ctx);
//
// These rules hold for every call.
//
// Results.   A call that fails returns a negative pp_result, which pp_last_error() and the log explain. It has no
//            other effect unless it says so, and leaves a null in any handle that it was to make.
// Pointers.  Each is null or valid for what it is said to point to, and none is kept after the call unless it says
//            so. A null that is not allowed is an error. Strings end in a NUL and are UTF-8.
// Handles.   A zeroed handle is null. One that is null, was destroyed, or is another context's gives
//            PP_ERROR_INVALID_HANDLE. Only the context itself is a plain pointer, which cannot be checked.
// Structs.   Zero is the default of every field. A struct that starts with `struct_size` may grow, so make it with
//            PP_INIT or PP_DESC. A newer library takes an older struct; an older library takes a newer one if the
//            fields that it does not know are zero. An array of them has the stride of its first `struct_size`.
//            The other structs never change.
// Threads.   "Any thread" calls may be made at any time, also during a frame. The others are "recording" calls: a
//            context takes one at a time, from any thread, and refuses one that comes during another or from a
//            draw callback. In OpenGL they need the GL context to be current. Contexts share nothing.
// Callbacks. They return normally: no exception or longjmp leaves one.

#ifndef PPGRAPH_H
#define PPGRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// PP_INIT(type) is a struct with its size set and all else zero:   pp_stats stats = PP_INIT(pp_stats);
// In C, PP_DESC(type, .field = value, ...) sets some fields too, and its address may be taken.
#ifdef __cplusplus
extern "C++" {
template <typename T> inline T pp_init() {
    T value = T();
    value.struct_size = sizeof(T);
    return value;
}
}
#define PP_INIT(type) pp_init<type>()
#else
#define PP_INIT(type) ((type){.struct_size = sizeof(type)})
#define PP_DESC(type, ...) ((type){.struct_size = sizeof(type), __VA_ARGS__})
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Vulkan's own types, so that they need no cast and this header needs no other.
typedef struct VkInstance_T *pp_vk_instance;
typedef struct VkPhysicalDevice_T *pp_vk_physical_device;
typedef struct VkDevice_T *pp_vk_device;
typedef struct VkCommandBuffer_T *pp_vk_command_buffer;
typedef struct VkSubpassDependency pp_vk_subpass_dependency;
typedef struct VkAllocationCallbacks pp_vk_allocation_callbacks;
#if UINTPTR_MAX > UINT32_MAX
typedef struct VkDeviceMemory_T *pp_vk_device_memory;
typedef struct VkBuffer_T *pp_vk_buffer;
typedef struct VkImage_T *pp_vk_image;
typedef struct VkImageView_T *pp_vk_image_view;
typedef struct VkRenderPass_T *pp_vk_render_pass;
typedef struct VkPipelineCache_T *pp_vk_pipeline_cache;
#else
typedef uint64_t pp_vk_device_memory;
typedef uint64_t pp_vk_buffer;
typedef uint64_t pp_vk_image;
typedef uint64_t pp_vk_image_view;
typedef uint64_t pp_vk_render_pass;
typedef uint64_t pp_vk_pipeline_cache;
#endif
#if defined(_WIN32)
#define PP_VK_CALL __stdcall
#elif defined(__ANDROID__) && defined(__ARM_32BIT_STATE)
#define PP_VK_CALL __attribute__((pcs("aapcs-vfp")))
#else
#define PP_VK_CALL
#endif
typedef void(PP_VK_CALL *pp_vk_function)(void);
typedef pp_vk_function(PP_VK_CALL *pp_vk_get_instance_proc_addr)(pp_vk_instance instance, const char *name);

// The library's state for one device, or for one OpenGL context.
typedef struct pp_context pp_context;
