// Written by `cargo run -p ppgraph-tools -- header` from ffi/. Do not edit.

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

// ==== Versions =======================================================================================================

// It changes only when a program that was built against an earlier header would break. It is in the SONAME.
#define PP_ABI_VERSION 1

// The release that this header is of: major * 1000000 + minor * 1000 + patch.
#define PP_VERSION 1000

// What a build of the library can do. The calls of what it lacks fail with PP_ERROR_UNSUPPORTED.
typedef uint32_t pp_features;
// Contexts on Vulkan.
#define PP_FEATURE_VULKAN 1
// Contexts on OpenGL.
#define PP_FEATURE_GL 2
// Effects from GLSL source.
#define PP_FEATURE_GLSL 4
// Plans as JSON.
#define PP_FEATURE_JSON 8

// The library's PP_ABI_VERSION, which must be the header's. Any thread.
uint32_t pp_abi_version(void);

// The library's PP_VERSION. Any thread.
uint32_t pp_version(void);

// What the library was built with. Any thread.
pp_features pp_build_features(void);

// ==== Results and the log ============================================================================================

// PP_OK, or what kind of thing went wrong.
typedef int32_t pp_result;
// Success.
#define PP_OK 0
// A value is out of range, or contradicts another.
#define PP_ERROR_INVALID_ARGUMENT (-1)
// A handle is null, was destroyed, or belongs to another context.
#define PP_ERROR_INVALID_HANDLE (-2)
// The call came out of order, or during another.
#define PP_ERROR_INVALID_STATE (-3)
// A shader does not compile, is damaged, or uses what an effect cannot.
#define PP_ERROR_SHADER (-4)
// A graph is wrong, or its plan failed verification.
#define PP_ERROR_GRAPH (-5)
// A documented limit was passed.
#define PP_ERROR_LIMIT (-6)
// The device, or this build of the library, cannot do it.
#define PP_ERROR_UNSUPPORTED (-7)
// The frame forbids compiling, and needs a pipeline that was not warmed up.
#define PP_ERROR_NOT_WARM (-8)
// The graphics API ran out of host or device memory.
#define PP_ERROR_OUT_OF_MEMORY (-9)
// The device, or the OpenGL context, was lost.
#define PP_ERROR_DEVICE_LOST (-10)
// The graphics API failed in some other way.
#define PP_ERROR_BACKEND (-11)
// A bug in the library. Do not submit the frame's commands, and make the context again if it recurs.
#define PP_ERROR_INTERNAL (-12)

// How much a message matters.
typedef uint32_t pp_log_level;
// A call is about to fail, or something could not be freed.
#define PP_LOG_ERROR 1
// Something is probably not as the host meant it.
#define PP_LOG_WARNING 2
// Detail for finding a fault.
#define PP_LOG_DEBUG 3

// Hears a context's messages, on the thread of the call that caused them, just before it returns. So it may be
// called on several threads at once. `message` lasts only as long as the callback.
typedef void (*pp_log_fn)(pp_log_level level, const char *message, void *user);

// A result's name, such as "PP_ERROR_LIMIT". It is never null, and lasts for ever. Any thread.
const char *pp_result_name(pp_result result);

// Why this thread's latest failed call failed: the call's name, and then the cause. It is never null, and lasts
// until another call fails on this thread. Any thread.
const char *pp_last_error(void);

// ==== Geometry =======================================================================================================

// A rectangle in a chain's local units, from the top left.
typedef struct pp_rect {
    float x;
    float y;
    float width;
    float height;
} pp_rect;

// A 2D transform, as CSS's matrix(): (u, v) goes to (a u + c v + x, b u + d v + y).
typedef struct pp_transform {
    float a;
    float b;
    float c;
    float d;
    float x;
    float y;
} pp_transform;

// A distance beyond each side of a rectangle, in local units.
typedef struct pp_sides {
    float left;
    float top;
    float right;
    float bottom;
} pp_sides;

// Whole pixels, as the graphics API counts them: from the top in Vulkan, and from the bottom in OpenGL.
typedef struct pp_pixel_rect {
    int32_t x;
    int32_t y;
    uint32_t width;
    uint32_t height;
} pp_pixel_rect;

// A viewport, as the graphics API takes it. In Vulkan a negative height flips it.
typedef struct pp_viewport {
    float x;
    float y;
    float width;
    float height;
} pp_viewport;

// ==== Formats and image states =======================================================================================

// How an image stores its texels. The values are VkFormat's, so a Vulkan host passes its own: any that has
// one plane. OpenGL has those that are named here.
typedef uint32_t pp_format;
#define PP_FORMAT_NONE 0
#define PP_FORMAT_RGBA8_UNORM 37
#define PP_FORMAT_RGBA8_SRGB 43
#define PP_FORMAT_BGRA8_UNORM 44
#define PP_FORMAT_BGRA8_SRGB 50
#define PP_FORMAT_RGBA16_FLOAT 97
#define PP_FORMAT_RGB10A2_UNORM 64
#define PP_FORMAT_RG11B10_FLOAT 122
#define PP_FORMAT_RGB8_UNORM 23
#define PP_FORMAT_RGB565_UNORM 4
#define PP_FORMAT_R8_UNORM 9
#define PP_FORMAT_RG16_FLOAT 83
#define PP_FORMAT_R32_FLOAT 100
#define PP_FORMAT_DEPTH16 124
#define PP_FORMAT_DEPTH24 125
#define PP_FORMAT_DEPTH32_FLOAT 126
#define PP_FORMAT_DEPTH24_STENCIL8 129
#define PP_FORMAT_DEPTH32_FLOAT_STENCIL8 130
#define PP_FORMAT_STENCIL8 127

// The attachments of a layer: all that a pipeline has to know about where it draws.
typedef struct pp_layer_format {
    pp_format color;
    // Depth, stencil or both; by default none.
    pp_format depth;
    // By default 1.
    uint32_t samples;
} pp_layer_format;

// How an image is laid out. The values are VkImageLayout's, and those of Vulkan 1.1 to 1.3 that have no name here may be
// given too. With a layout of depth or of stencil alone, the other aspect is taken to be in its match. OpenGL heeds only whether it is undefined.
typedef uint32_t pp_layout;
#define PP_LAYOUT_UNDEFINED 0
#define PP_LAYOUT_GENERAL 1
#define PP_LAYOUT_COLOR 2
#define PP_LAYOUT_DEPTH 3
#define PP_LAYOUT_DEPTH_READ 4
#define PP_LAYOUT_SHADER_READ 5
#define PP_LAYOUT_TRANSFER_SOURCE 6
#define PP_LAYOUT_TRANSFER_DESTINATION 7
#define PP_LAYOUT_PRESENT 1000001002
// Not Vulkan's. As an `after` it says that nobody wants the contents, which a state that is left zero never does.
#define PP_LAYOUT_DISCARDED 2147483647

// What the host does with an image just before a frame, or just after it. The library makes the barriers between.
typedef struct pp_state {
    pp_layout layout;
    // VkPipelineStageFlags. By default all that the layout is for. For one that shaders read, or that is undefined
    // or presented, that is every stage, which chains with any semaphore; naming fewer lets more work overlap.
    uint32_t stages;
    // VkAccessFlags. They need `stages`. By default all that the layout allows.
    uint32_t accesses;
} pp_state;

// ==== Layers =========================================================================================================

// Where a Vulkan context records. An OpenGL host leaves it zero.
typedef struct pp_vulkan_commands {
    // A primary command buffer that is recording.
    pp_vk_command_buffer command_buffer;
} pp_vulkan_commands;

// Where the host's draws go: the target itself, or a chain's part of some image. All of it is in the graphics
// API's own pixels, after any pre-rotation. There are three ways to use it:
//
// - Keep `viewport` and `scissor`, which are already set, and draw with the usual projection. What is off screen
//   is lost.
// - Set `wide_viewport`, and pass positions through `clip_transform`. What is off screen is then captured too, so
//   that its blur or shadow can reach the screen.
// - A host that sets its own viewport and scissors passes them through `pixel_transform`, and keeps within `scissor`.
//   Unless a chain has a resolution or is snapped, that moves them by `offset - origin`.
typedef struct pp_layer {
    uint32_t struct_size;
    // The attachments that the host's pipelines must match.
    pp_layer_format format;
    pp_vulkan_commands vulkan;
    // The frame's viewport, moved so that the host's unchanged projection lands in this layer.
    pp_viewport viewport;
    // Where the host may draw. Empty if nothing that it draws can matter.
    pp_pixel_rect scissor;
    // A viewport that covers the whole layer, flipped if the frame's is.
    pp_viewport wide_viewport;
    // {sx, sy, tx, ty}, for `wide_viewport`: position.xy = position.xy * s + position.w * t.
    float clip_transform[4];
    // The pixel of the target, at the layer's resolution, at which the layer starts; it may be off screen.
    int32_t origin[2];
    // The pixel of the image at which it starts.
    int32_t offset[2];
    // The size of that image.
    uint32_t image_size[2];
    // The library's own, for pp_layer_vulkan_resource(). Null outside a graph.
    const void *graph;
    // {sx, sy, tx, ty}, from the target's pixels to the image's: pixel * s + t.
    float pixel_transform[4];
    // With PP_FRAME_BATCHES_DRAWS: not 0 if the next thing in this pass is another draw of the host's, into the same
    // image.
    uint32_t more_draws;
} pp_layer;

// Records the host's draws into a layer, inside its render pass, which it must not end. The layer's viewport and
// scissor are set; it binds all else that it needs. `layer` lasts only as long as the callback.
typedef void (*pp_draw_fn)(const pp_layer *layer, void *user);

// ==== Contexts =======================================================================================================

// Help with finding faults, and switches for the optimisations. None of those changes the picture, but for the
// rounding that fusion saves.
typedef uint32_t pp_context_flags;
// Name images and label passes, for frame debuggers.
#define PP_CONTEXT_LABELS 1
// Time each pass on the GPU, for pp_context_timings().
#define PP_CONTEXT_TIMINGS 2
// Prove each new plan free of hazards.
#define PP_CONTEXT_VERIFY 4
// Fill with garbage whatever a plan leaves undefined, so that a wrong load or store shows.
#define PP_CONTEXT_GARBAGE 8
// Draw the chains that would be kept, read them back, and log an error that names any whose pixels change while its
// `content_version` does not. It is slow.
#define PP_CONTEXT_CHECK_VERSIONS 16
// Do not make one shader of a run of per-pixel effects.
#define PP_CONTEXT_NO_FUSION 256
// Do not put small layers on shared pages.
#define PP_CONTEXT_NO_ATLAS 512
// Do not let images share memory.
#define PP_CONTEXT_NO_ALIASING 1024
// Draw what cannot be seen, too.
#define PP_CONTEXT_NO_CULLING 2048
// Work out each chain's stages, programs and measures by itself, and share none between chains or frames.
#define PP_CONTEXT_NO_TWINS 4096
// Make a draw call for each quad, even where many differ only in their values.
#define PP_CONTEXT_NO_INSTANCING 8192
// Draw everything in the order that it was described, even where nothing overlaps.
#define PP_CONTEXT_NO_REORDERING 16384
// Keep no results: draw every chain in every frame, whatever its id.
#define PP_CONTEXT_NO_KEEPING 32768

// Ways around the faults of drivers. Each gives the same picture on a sound driver, at some cost in time or memory.
typedef uint32_t pp_workarounds;
// OpenGL: never invalidate a framebuffer.
#define PP_WORKAROUND_NO_INVALIDATE 1
// OpenGL: invalidate an attachment at the end of a pass only if the pass began by invalidating it.
#define PP_WORKAROUND_PAIRED_INVALIDATE 2
// OpenGL: end the driver's render pass after a resolve, if the multisampled framebuffer is drawn to again.
#define PP_WORKAROUND_END_PASS_AFTER_RESOLVE 4
// OpenGL: make the source of a copy the driver's current framebuffer first, so that the copy waits for its draws.
#define PP_WORKAROUND_BIND_BEFORE_COPY 8
// Vulkan: give a dedicated allocation to each image that outlives a frame.
#define PP_WORKAROUND_DEDICATED_IMAGES 16
// Vulkan: give one to each transient image. Only those of one size, format and use then share memory.
#define PP_WORKAROUND_DEDICATED_TRANSIENTS 32
// Draw as is fastest on llvmpipe: with no images of one channel, and with large quads as instances.
#define PP_WORKAROUND_LLVMPIPE_TUNING 64
// Vulkan: begin each range of a graph by setting the line width, so that no barrier is a command buffer's first command.
#define PP_WORKAROUND_NO_BARRIER_FIRST 128

// What frames are planned within.
typedef struct pp_limits {
    // The longest side of an image.
    uint32_t image_size;
    // vec4 uniforms in a fragment shader.
    uint32_t fragment_vectors;
    // Textures in a fragment shader.
    uint32_t textures;
} pp_limits;

// How a context works, on any graphics API.
typedef struct pp_context_desc {
    uint32_t struct_size;
    pp_context_flags flags;
    // The bytes that layers may take at once; by default 64 MiB. Past it their parent's pass is split. It is soft: a
    // chain that needs more by itself gets it.
    uint64_t memory_budget;
    // Hears every error, with warnings and debug detail. The context keeps both pointers.
    pp_log_fn log;
    void *log_user;
    // Keep within these as well as within the device's, to see how a weaker one would fare.
    pp_limits limits;
    // The bytes that the kept results of chains with ids may take; by default 32 MiB.
    uint64_t kept_budget;
    // Use these whatever the driver is.
    pp_workarounds workarounds_on;
    // Do not use these for a driver that is known to need them.
    pp_workarounds workarounds_off;
} pp_context_desc;

// Destroys a context, with all its handles and any open frame. The GPU must be done with its frames, and no other
// thread may be in a call on it. It works after the device is lost, too. Recording.
pp_result pp_context_destroy(pp_context *ctx);

// Lets go of all memory and caches, as soon as the frames so far are retired. Handles stay valid; effects lose their
// history, and chains their kept results. What was warmed up stays: a built-in effect for good, and any other until it
// and its instances are destroyed. Not during a frame. Recording.
pp_result pp_context_trim(pp_context *ctx);

// The lesser of the device's limits and the host's. Recording.
pp_result pp_context_limits(pp_context *ctx, pp_limits *limits);

// What the context does differently on this driver. Recording.
pp_result pp_context_workarounds(pp_context *ctx, pp_workarounds *workarounds);

// ==== Images =========================================================================================================

// An image of the host's that a context has imported, to draw to or to sample.
typedef struct pp_image {
    uint64_t id;
} pp_image;

// How a picture is read. By default it is upright, premultiplied, filtered linearly and clamped.
typedef uint32_t pp_picture_flags;
// Its first row is the bottom one, as in a texture that OpenGL has drawn to.
#define PP_PICTURE_FLIP_Y 1
// It is not filtered.
#define PP_PICTURE_NEAREST 2
// As an effect's texture it tiles. Only a whole image or a side layer can.
#define PP_PICTURE_REPEAT 4
// As a chain's source, or a mask by luminance, its colour is not premultiplied.
#define PP_PICTURE_STRAIGHT_ALPHA 8

// An image, or a part of one, and how to sample it.
typedef struct pp_picture {
    uint32_t struct_size;
    pp_picture_flags flags;
    pp_image image;
    // Such as one cell of a sprite sheet; nothing outside it is ever read. By default all of it.
    pp_pixel_rect part;
    // What it is in before the frame, and is put back into. By default fragment shaders can sample it as it is,
    // which costs no barrier.
    pp_state state;
    // If it is not 0, there is no `image`: the picture is the side layer with this number, of whichever chain has it as
    // its mask or as a texture of an effect. A shader reads it with the same coordinates as its input. It takes no
    // `part`, and no flags but NEAREST and REPEAT.
    uint64_t side_layer;
} pp_picture;

// An image that a frame draws to.
typedef struct pp_attachment {
    pp_image image;
    // What the frame finds it in. By default its contents are of no value.
    pp_state before;
    // What to leave it in. By default it stays an attachment.
    pp_state after;
} pp_attachment;

// The attachments that a frame draws to. All have one size, and only the colour is needed.
typedef struct pp_target {
    pp_attachment color;
    // Depth, stencil or both. If it has no contents it is cleared, as by PP_FRAME_CLEAR_DEPTH.
    pp_attachment depth;
    // Where multisampled colour is resolved to.
    pp_attachment resolve;
} pp_target;

// Ends the life of a handle. An open frame that already uses the image is unharmed. The host may destroy the image
// itself once the frames so far, and an open one, are retired. Recording.
pp_result pp_image_release(pp_context *ctx, pp_image image);

// ==== An engine's own allocator and profiler, on Vulkan ==============================================================

// One of a context's queues.
typedef uint32_t pp_queue;
// The one for graphics.
#define PP_QUEUE_FIRST 0
// The one for compute and transfers that may run beside it.
#define PP_QUEUE_SECOND 1

// Device memory that the library asks for. Images may be placed anywhere in it, or else buffers, but never both.
typedef struct pp_memory_request {
    uint32_t struct_size;
    // With the next two, a VkMemoryRequirements.
    uint32_t memory_type_bits;
    uint64_t size;
    uint64_t alignment;
    // If it is not null, the allocation has to be dedicated to this image.
    pp_vk_image dedicated_to;
    // 1 if it has to stay mapped. All the types are then coherent.
    uint32_t mapped;
    // 1 if it has to be allocated with VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT.
    uint32_t device_address;
} pp_memory_request;

// Part of a VkDeviceMemory that the host's allocator has given.
typedef struct pp_memory {
    pp_vk_device_memory memory;
    uint64_t offset;
    // The address of its first byte, if it was asked to be mapped.
    void *mapped;
    // The allocator's own, such as a VmaAllocation.
    void *allocation;
} pp_memory;

// Fills in `memory`, and returns a VkResult. An error fails the frame that is being recorded, and nothing more.
typedef int32_t (*pp_allocate_fn)(const pp_memory_request *request, pp_memory *memory, void *user);

// Called once the frames that used the memory are retired.
typedef void (*pp_free_fn)(const pp_memory *memory, void *user);

// A step begins, outside any render pass. No other in the frame has its name, which lasts only as long as the callback.
typedef void (*pp_step_begin_fn)(const char *name, pp_vk_command_buffer commands, pp_queue queue, void *user);

// The step that began last in `commands` ends.
typedef void (*pp_step_end_fn)(pp_vk_command_buffer commands, void *user);

// Each pair is optional. They are called on any thread that is in a call on the context, until it is destroyed, and make
// no call on it themselves.
typedef struct pp_vulkan_hooks {
    uint32_t struct_size;
    // The library asks for a few large blocks, and places its images in them itself.
    pp_allocate_fn allocate;
    pp_free_fn free;
    // They may record timestamps and labels. Passes that have become subpasses of one render pass are one step.
    pp_step_begin_fn begin_step;
    pp_step_end_fn end_step;
    void *user;
} pp_vulkan_hooks;

// ==== Vulkan =========================================================================================================

// What the host has enabled.
typedef uint32_t pp_vulkan_flags;
// The host's pipelines are made for dynamic rendering, from Vulkan 1.3 or VK_KHR_dynamic_rendering, so layers are
// drawn that way. A format with both depth and stencil is attached as both.
#define PP_VULKAN_DYNAMIC_RENDERING 1
// The instance has VK_EXT_debug_utils, which PP_CONTEXT_LABELS needs.
#define PP_VULKAN_DEBUG_UTILS 2

// What the host's device has for graphs.
typedef uint64_t pp_vulkan_features;
// A second queue, of `second_queue_family`, for PP_PASS_SECOND_QUEUE. The host's resources are then exclusive, and the
// first queue's between graphs.
#define PP_VULKAN_SECOND_QUEUE 1
// The feature `bufferDeviceAddress`, which transient buffers with that usage need.
#define PP_VULKAN_BUFFER_DEVICE_ADDRESS 2

// A device of the host's, with Vulkan 1.1 or later. No extension or feature is needed. Its objects outlive the
// context.
typedef struct pp_vulkan_desc {
    uint32_t struct_size;
    pp_vulkan_flags flags;
    // Optional. Pipelines are made through it, on any thread. The host loads, saves and destroys it.
    pp_vk_pipeline_cache pipeline_cache;
    // Optional: the pass that PP_MODE_HOSTED frames end in, if it is not like the one that `dependencies` describes.
    pp_vk_render_pass root_pass;
    // The subpass of `root_pass` that the library composites in, which has one colour attachment.
    uint32_t root_subpass;
    // That subpass's attachments.
    pp_layer_format root_format;
    // The family of the graphics queue that frames are submitted to.
    uint32_t queue_family;
    uint32_t dependency_count;
    // Those of the render pass that the host's pipelines were made for, in its order. It has one subpass and one
    // colour attachment. Compatibility includes dependencies, so the library's passes carry them too.
    const pp_vk_subpass_dependency *dependencies;
    // vkGetInstanceProcAddr. Every Vulkan function is loaded through it.
    pp_vk_get_instance_proc_addr get_instance_proc_addr;
    pp_vk_instance instance;
    pp_vk_physical_device physical_device;
    pp_vk_device device;
    pp_vulkan_features features;
    // Optional, like the next; both are copied.
    const pp_vulkan_hooks *hooks;
    // For every Vulkan object that the library makes. Device memory is allocated without them, unless `hooks` see to that.
    const pp_vk_allocation_callbacks *allocation_callbacks;
    // One that can compute. It may be `queue_family`.
    uint32_t second_queue_family;
} pp_vulkan_desc;

// An image of the host's, with optimal tiling.
typedef struct pp_vulkan_image_desc {
    uint32_t struct_size;
    // PP_FORMAT_RGBA8_UNORM will do for any colour image that can be filtered, such as one of several planes, if it has
    // a `view` and `usage` is only sampled.
    pp_format format;
    pp_vk_image image;
    // A view of all of it. By default the library makes its own.
    pp_vk_image_view view;
    uint32_t width;
    uint32_t height;
    // The VkImageUsageFlags that it was created with, or those of them that the library may use.
    uint32_t usage;
    // Each is 1 by default.
    uint32_t samples;
    uint32_t mips;
    uint32_t layers;
    // The slices of a 3D image. By default it is 2D.
    uint32_t depth;
    // The VkImageCreateFlags that it was created with. Views as a cube or in another format need them.
    uint32_t flags;
} pp_vulkan_image_desc;

// Makes a context on the host's device. `desc` may be null.
//
// The library never submits, waits or presents. The host submits its frames to one queue, in the order that they
// were recorded, and calls pp_frame_retire() as the GPU finishes them. Any thread.
pp_result pp_context_create_vulkan(const pp_vulkan_desc *vulkan, const pp_context_desc *desc, pp_context **ctx);

// Imports an image: once, and not every frame. It and its view live until the context is destroyed, or as
// pp_image_release() says. Recording.
pp_result pp_image_import_vulkan(pp_context *ctx, const pp_vulkan_image_desc *desc, pp_image *image);

// A render pass that all layers of a format are compatible with, and the target's pass too, for making pipelines.
// It is the context's, and lives as long. Under dynamic rendering, make pipelines from the format alone. Recording.
pp_result pp_context_vulkan_render_pass(pp_context *ctx, const pp_layer_format *format, pp_vk_render_pass *render_pass);

// ==== OpenGL =========================================================================================================

// Any OpenGL function.
typedef void (*pp_gl_function)(void);

// Finds a function of the current OpenGL context, or gives null. It has to find core functions too, which
// wglGetProcAddress, and eglGetProcAddress before EGL 1.5, do not.
typedef pp_gl_function (*pp_gl_get_proc_address)(const char *name, void *user);

// The current OpenGL context: ES 2.0 or later, or desktop 2.1 or later.
typedef struct pp_gl_desc {
    uint32_t struct_size;
    pp_gl_get_proc_address get_proc_address;
    void *user;
} pp_gl_desc;

// A GL_TEXTURE_2D of the host's. Only level 0 is used.
typedef struct pp_gl_texture_desc {
    uint32_t struct_size;
    uint32_t name;
    uint32_t width;
    uint32_t height;
    // By default PP_FORMAT_RGBA8_UNORM, which will do for any colour texture that is only sampled.
    pp_format format;
} pp_gl_texture_desc;

// A complete framebuffer of the host's, with whatever depth and stencil it has.
typedef struct pp_gl_framebuffer_desc {
    uint32_t struct_size;
    // Its size, which OpenGL cannot tell.
    uint32_t width;
    uint32_t height;
    // By default OpenGL is asked, which takes up to a dozen glGet calls.
    pp_layer_format format;
    // Its name, which may be 0. By default it is whichever is bound for drawing as each frame begins.
    const uint32_t *name;
} pp_gl_framebuffer_desc;

// Makes a context that draws in the current OpenGL context. `desc` may be null.
//
// That GL context is current in every recording call. If none is current in pp_context_destroy(), the library's objects
// are left to go with their GL context. A frame leaves GL state as it found it. Within one, the host sees its own state
// but for the framebuffer, viewport, scissor and stencil test, which are its layer's. An inline chain's composite obeys
// the scissor and stencil test that GL held at pp_chain_begin(), and pp_chain_end() puts them back. Any thread.
pp_result pp_context_create_gl(const pp_gl_desc *gl, const pp_context_desc *desc, pp_context **ctx);

// Carries on in the current OpenGL context, after the old one was lost, and compiles all that was warm.
//
// Every handle stays valid. An imported texture needs pp_image_replace_gl() before it is used, and a framebuffer that
// was imported by a name other than 0 has to be imported again. An open frame is dropped, and effects lose their
// history. Nothing of the old GL context is deleted. Recording.
pp_result pp_context_rebuild_gl(pp_context *ctx, const pp_gl_desc *gl);

// Imports a texture, to sample or to draw to. It lives until the image is released or replaced. Its parameters are
// left as they are, and are not used. Recording.
pp_result pp_image_import_gl(pp_context *ctx, const pp_gl_texture_desc *desc, pp_image *image);

// Makes an imported texture's handle stand for another texture. Not during a frame. Recording.
pp_result pp_image_replace_gl(pp_context *ctx, pp_image image, const pp_gl_texture_desc *desc);

// Imports a framebuffer with all its attachments, as a target that is drawn over as it is. This makes no GL object,
// so it is cheap enough for every frame. Recording.
pp_result pp_target_import_gl(pp_context *ctx, const pp_gl_framebuffer_desc *desc, pp_target *target);

// pp_image_release() for each image of a target. Recording.
pp_result pp_target_release(pp_context *ctx, const pp_target *target);

// pp_warm_chain() can only translate shaders for OpenGL. This has the driver compile at most `most` of them, and only
// then are they warm. `left`, which may be null, gets the number that still wait. Recording.
pp_result pp_warm_finish_gl(pp_context *ctx, uint32_t most, uint32_t *left);

// ==== Effects ========================================================================================================

// What can be done to a layer. It never changes; its instances hold the values.
typedef struct pp_effect {
    uint64_t id;
} pp_effect;

// A parameter of one effect, found by name once. It is good for as long as any instance of that effect lives.
typedef struct pp_parameter {
    uint64_t id;
} pp_parameter;

// A shader file's bytes: GLSL, which may be as it was written for Cocos2d-x, Axmol 2, Shadertoy or GL Transitions;
// SPIR-V; or what `ppgraph compile` wrote.
typedef struct pp_shader_source {
    // What errors call it, and the path that its #includes start from; optional.
    const char *name;
    const void *code;
    // In bytes. Text needs no NUL at its end.
    size_t size;
} pp_shader_source;

// Reads a file that a shader includes, and returns whether there is one. `path` is the name in the #include, after the
// folder of the file that has it, with `/` between its parts; if that gives false, the shader's folder is tried. It is
// called on the thread that makes the effect. The bytes last until the next call, or until the effect is made.
typedef bool (*pp_include_fn)(const char *path, const void **code, size_t *size, void *user);

// How a shader works.
typedef uint32_t pp_shader_flags;
// It reads and writes straight colour, not premultiplied. Without this, a Shadertoy shader's result is opaque.
#define PP_SHADER_STRAIGHT_ALPHA 1
// It samples all but textures with no filter.
#define PP_SHADER_NEAREST 2
// Its texture coordinates start at the top left, as on a sprite. That is the default, but for GLSL before 4.50 on a
// camera chain that captures, and for Shadertoy and GL Transitions.
#define PP_SHADER_ORIGIN_TOP_LEFT 4
// They start at the bottom left, as on a render texture.
#define PP_SHADER_ORIGIN_BOTTOM_LEFT 8

// An effect of one shader. Its uniforms are the parameters, and its samplers read the effect's input unless they
// are given a texture.
typedef struct pp_shader_desc {
    uint32_t struct_size;
    pp_shader_flags flags;
    pp_shader_source fragment;
    // Optional.
    pp_shader_source vertex;
    // How far it draws beyond its input, in local units.
    float reach;
    // How far from its own pixel it reads. By default a shader that is not proven to read only its own pixel is
    // given its whole input, seen or not.
    float read_radius;
    // Optional. Without it, only the library's own files can be included.
    pp_include_fn include;
    void *include_user;
} pp_shader_desc;

// What there is to know about an effect. Its pointers last until the effect is destroyed.
typedef struct pp_effect_info {
    uint32_t struct_size;
    uint32_t parameter_count;
    // The samplers that an instance can give a texture.
    uint32_t texture_count;
    const char *name;
    // What it does, in a line. It may be empty.
    const char *summary;
} pp_effect_info;

// The type of a parameter's components. All are passed as floats.
typedef uint32_t pp_scalar;
// Any number.
#define PP_SCALAR_FLOAT 0
// A whole number.
#define PP_SCALAR_INT 1
// 0 or 1.
#define PP_SCALAR_BOOL 2

// What there is to know about a parameter. Its pointers last until the effect is destroyed.
typedef struct pp_parameter_info {
    uint32_t struct_size;
    pp_scalar scalar;
    pp_parameter parameter;
    const char *name;
    // One for each component: matrices by columns, arrays element after element.
    const float *defaults;
    uint32_t count;
    // The range of each component.
    float min;
    float max;
} pp_parameter_info;

// The name of a built-in effect, which lasts for ever; null past the last. Any thread.
const char *pp_effect_builtin_name(uint32_t index);

// Makes a built-in effect, such as "blur". Any thread.
pp_result pp_effect_create_builtin(pp_context *ctx, const char *name, pp_effect *effect);

// Makes an effect of one shader. An error in GLSL gives `name:line`. It takes milliseconds, and holds up no frame
// meanwhile. Any thread.
pp_result pp_effect_create_shader(pp_context *ctx, const pp_shader_desc *desc, pp_effect *effect);

// Ends the life of a handle. The effect's instances, and frames that use them, are unharmed. Any thread.
pp_result pp_effect_destroy(pp_context *ctx, pp_effect effect);

// Describes an effect. Set `info`'s size first. Any thread.
pp_result pp_effect_describe(pp_context *ctx, pp_effect effect, pp_effect_info *info);

// Describes one of an effect's parameters. Set `info`'s size first. Any thread.
pp_result pp_effect_describe_parameter(pp_context *ctx,
                                       pp_effect effect,
                                       uint32_t index,
                                       pp_parameter_info *info);

// The name of a sampler that an instance can give a texture. It lasts until the effect is destroyed. Any thread.
pp_result pp_effect_texture_name(pp_context *ctx, pp_effect effect, uint32_t index, const char **name);

// Finds a parameter by its name. The error lists those that there are. Any thread.
pp_result pp_effect_find_parameter(pp_context *ctx,
                                   pp_effect effect,
                                   const char *name,
                                   pp_parameter *parameter);

// ==== Effects of several stages ======================================================================================

// A factor times the magnitude of a parameter.
typedef struct pp_length_term {
    const char *parameter;
    float factor;
} pp_length_term;

// A length in local units that follows an effect's parameters: a constant plus any terms.
typedef struct pp_length {
    float constant;
    uint32_t term_count;
    const pp_length_term *terms;
} pp_length;

// What a stage reads.
typedef uint32_t pp_input_kind;
// The result of the stage before; for the first stage, the effect's input.
#define PP_INPUT_PREVIOUS 0
// The effect's input.
#define PP_INPUT_SOURCE 1
// The result of the earlier stage `stage`.
#define PP_INPUT_STAGE 2
// The chain's layer, before any effect.
#define PP_INPUT_ORIGINAL 3
// The depth of the chain's layer, in red.
#define PP_INPUT_DEPTH 4
// What the stage `stage` wrote the last time that this instance was drawn. It is transparent at first.
#define PP_INPUT_HISTORY 5
// A texture that each instance must be given, under the sampler's name.
#define PP_INPUT_TEXTURE 6

// What one sampler reads.
typedef struct pp_input {
    // The sampler's name. A blur's one input needs none.
    const char *sampler;
    pp_input_kind kind;
    uint32_t stage;
} pp_input;

// What a stage does.
typedef uint32_t pp_stage_kind;
// It runs a shader at every pixel of the effect's region.
#define PP_STAGE_SHADER 0
// A Gaussian blur, in as many passes and at as low a resolution as its size calls for.
#define PP_STAGE_BLUR 1

// One image that an effect makes.
typedef struct pp_stage_desc {
    uint32_t struct_size;
    pp_stage_kind kind;
    // A shader's.
    pp_shader_flags flags;
    // How many times its resolution is halved.
    uint32_t downscale;
    // By default one that holds all that the layer or the chain's source does. In an effect that has a history, half
    // floats.
    pp_format format;
    uint32_t input_count;
    // Whatever is not listed reads PP_INPUT_PREVIOUS, unless it is given a texture.
    const pp_input *inputs;
    // A shader's, as in pp_shader_desc.
    pp_shader_source fragment;
    pp_shader_source vertex;
    pp_length read_radius;
    // A blur's standard deviation.
    pp_length sigma;
    // Optional: a parameter of two components by which a blur's result is moved.
    const char *offset;
} pp_stage_desc;

// A parameter's default and range.
typedef struct pp_parameter_desc {
    uint32_t struct_size;
    // The number of components.
    uint32_t count;
    const char *name;
    const float *defaults;
    // The range of each component. If both are 0 there is none.
    float min;
    float max;
} pp_parameter_desc;

// What an effect promises.
typedef uint32_t pp_effect_flags;
// It draws nothing further than its reach from what is not transparent. Without this, a chain that is turned or
// skewed spends a few instructions a pixel on cutting the result to its region.
#define PP_EFFECT_KEEPS_TRANSPARENCY 1
// It adds light: colour with no alpha, as a bloom does. On a float layer, later effects on straight colour would
// otherwise take light over a soft edge for a very bright colour with little alpha.
#define PP_EFFECT_ADDS_LIGHT 2

// An effect: stages, of which the last is the result. The built-in effects are described no differently.
typedef struct pp_effect_desc {
    uint32_t struct_size;
    pp_effect_flags flags;
    // For errors and debuggers; optional.
    const char *name;
    const pp_stage_desc *stages;
    uint32_t stage_count;
    uint32_t parameter_count;
    // The shaders' other uniforms are parameters too, that start as they are initialised.
    const pp_parameter_desc *parameters;
    // How far it draws beyond its input.
    pp_length reach;
    // Optional: a parameter of two components that moves the reach, as a shadow's offset does.
    const char *reach_offset;
    // Optional: what it does, in a line, for lists of effects.
    const char *summary;
    // Optional: it reads the files that the stages' shaders include.
    pp_include_fn include;
    void *include_user;
} pp_effect_desc;

// Makes an effect of one or more stages. Any thread.
pp_result pp_effect_create(pp_context *ctx, const pp_effect_desc *desc, pp_effect *effect);

// ==== Instances ======================================================================================================

// One use of an effect: its parameters and textures, whether it is on, and its history if the effect has one. A
// change counts from the next pp_chain_begin().
typedef struct pp_instance {
    uint64_t id;
} pp_instance;

// Makes an instance, enabled, with the parameters at their defaults. Any thread.
pp_result pp_instance_create(pp_context *ctx, pp_effect effect, pp_instance *instance);

// Makes an instance like another, but with no history. Any thread.
pp_result pp_instance_clone(pp_context *ctx, pp_instance instance, pp_instance *copy);

// Destroys an instance. Chains that have begun with it are unharmed. Any thread.
pp_result pp_instance_destroy(pp_context *ctx, pp_instance instance);

// Sets all `count` components of the parameter with a name. Each must be within its range. Any thread.
pp_result pp_instance_set(pp_context *ctx,
                          pp_instance instance,
                          const char *name,
                          const float *values,
                          uint32_t count);

// The same as pp_instance_set(), with no search for the name. Any thread.
pp_result pp_instance_set_parameter(pp_context *ctx,
                                    pp_instance instance,
                                    pp_parameter parameter,
                                    const float *values,
                                    uint32_t count);

// Reads all `count` components of the parameter with a name into `values`. Any thread.
pp_result pp_instance_get(pp_context *ctx,
                          pp_instance instance,
                          const char *name,
                          float *values,
                          uint32_t count);

// Makes the sampler with a name read a picture, with coordinates that run 0..1 over it. Once its image is released,
// chains fail until the instance has another or is disabled. Any thread.
pp_result pp_instance_set_texture(pp_context *ctx,
                                  pp_instance instance,
                                  const char *name,
                                  const pp_picture *picture);

// Switches an instance on or off. When it is off it costs nothing. Any thread.
pp_result pp_instance_set_enabled(pp_context *ctx, pp_instance instance, bool enabled);

// How far an instance draws beyond its input, with its parameters as they are; nothing if it is off. A chain's
// reach is the sum of its effects'. Any thread.
pp_result pp_instance_reach(pp_context *ctx, pp_instance instance, pp_sides *reach);

// ==== Colour tables ==================================================================================================

// How a colour table lies in its texture. The built-in effect "lut" tells them apart by itself.
typedef uint32_t pp_lut_form;
// A strip if that loses nothing in RGBA8, and packed otherwise.
#define PP_LUT_FORM_DEFAULT 0
// N squares of N by N texels in a row. Blue picks one; within it, red grows to the right and green downward. Any
// shader can read it, but curves are sampled at 64 points, and RGBA8 clamps its entries.
#define PP_LUT_FORM_STRIP 1
// Every entry of the file in 16 bits, in a layout that only "lut" reads. It is 1,021 texels wide, and so fits a
// device that the strip of a large cube is too wide for.
#define PP_LUT_FORM_PACKED 2

// A colour table, as the texture "table" of the built-in effect "lut".
typedef struct pp_lut_info {
    uint32_t struct_size;
    // In texels.
    uint32_t width;
    uint32_t height;
    // The effect's parameters of these names.
    float domain_min[3];
    float domain_max[3];
} pp_lut_info;

// Reads the bytes of a .cube file, for the host to upload to an RGBA8 UNORM or a float texture. `name`, which
// may be null, starts its errors.
//
// Set `info`'s size first. Call it with both arrays null to learn the texture's size, and again with one or both,
// each with room for `capacity` texels of four components. Any thread.
pp_result pp_lut_read_cube(const char *name,
                           const void *bytes,
                           size_t size,
                           pp_lut_info *info,
                           uint8_t *rgba8,
                           float *floats,
                           size_t capacity);

// The same in a given form, such as a strip for a shader of the host's own.
pp_result pp_lut_read_cube_as(const char *name,
                              const void *bytes,
                              size_t size,
                              pp_lut_form form,
                              pp_lut_info *info,
                              uint8_t *rgba8,
                              float *floats,
                              size_t capacity);

// ==== Frames =========================================================================================================

// How a frame is recorded. The same calls give the same picture in each.
typedef uint32_t pp_mode;
// The fastest. Calls only describe, and pp_frame_end() records everything and calls the draws, layers before their
// parents. The library begins and ends every pass, the target's too.
#define PP_MODE_PLANNED 0
// The host records as it always has, between the calls. After each, a render pass is open with the viewport and
// scissor of pp_frame_layer() set, and in Vulkan the host binds all else again. Each chain breaks its parent's pass,
// which tile-based GPUs pay for.
#define PP_MODE_INLINE 1
// Planned, for a host that begins and ends the target's pass itself. pp_frame_end() records the layers, before that
// pass, and pp_frame_record_root() or pp_frame_record_part() the rest, inside it. No outermost chain can read what is
// behind it.
#define PP_MODE_HOSTED 2

// How far the picture is turned in the target, clockwise: a surface's pre-rotation.
typedef uint32_t pp_rotation;
// It is upright.
#define PP_ROTATION_NONE 0
// Its top is at the target's right.
#define PP_ROTATION_90 90
// It is upside down.
#define PP_ROTATION_180 180
// Its top is at the target's left.
#define PP_ROTATION_270 270

// What a frame does at its start and its end.
typedef uint32_t pp_frame_flags;
// Clear all of the colour first, to `clear_color`.
#define PP_FRAME_CLEAR_COLOR 1
// Clear all of the depth and stencil first, to `clear_depth` and `clear_stencil`.
#define PP_FRAME_CLEAR_DEPTH 2
// Do not store the colour, as when it is resolved. It is left undefined.
#define PP_FRAME_DISCARD_COLOR 4
// Do not store the depth and stencil. They are left undefined.
#define PP_FRAME_DISCARD_DEPTH 8
// Compile nothing. A chain whose fused programs are not warm is drawn unfused; if that needs one that is not warm
// either, the result is PP_ERROR_NOT_WARM.
#define PP_FRAME_FORBID_COMPILING 16
// Near is 1 and far is 0, so layers start with depth 0, and not 1, and a `clear_depth` of 0 is 0.
#define PP_FRAME_REVERSED_DEPTH 32
// The host draws what is off screen too, through each layer's `wide_viewport`. Otherwise effects take what the
// screen's edge cuts to go on as far as its bounds.
#define PP_FRAME_DRAWS_OFF_SCREEN 64
// For a planned or hosted frame: the host may hold a draw back while pp_layer's `more_draws` says that another of its
// own comes next, and so make one draw call for many layers of a page. Between the two the library records nothing,
// not even the next layer's viewport and scissor.
#define PP_FRAME_BATCHES_DRAWS 128
// For a planned or hosted frame on OpenGL: composites obey the scissor and the stencil test that the host's latest draw
// in their pass has left on. The layers of a page share a pass, so a chain in which the host clips like this needs
// PP_CHAIN_OWN_IMAGE, and other draws leave both tests off.
#define PP_FRAME_INHERITS_GL_TESTS 256

// A frame: one camera's drawing to one target. Chains are described upright, from the viewport's top left corner.
typedef struct pp_frame_desc {
    uint32_t struct_size;
    pp_mode mode;
    // Seconds, for effects that move.
    double time;
    // What is drawn to, in all modes but PP_MODE_HOSTED.
    pp_target target;
    pp_frame_flags flags;
    // Premultiplied.
    float clear_color[4];
    // By default the far plane, as for layers: 1, or 0 with PP_FRAME_REVERSED_DEPTH.
    float clear_depth;
    uint32_t clear_stencil;
    // Just as the host gives it to its graphics API. By default the whole target.
    pp_viewport viewport;
    pp_rotation rotation;
    // Pixels in one of the frame's units, across and down the upright picture. Each is 1 by default.
    float scale[2];
    // The attachments of the outermost chains' layers. By default the target's; a Vulkan host whose target has
    // no alpha has to give them.
    pp_layer_format layer_format;
    // PP_MODE_HOSTED: the attachments and the size of the host's pass.
    pp_layer_format root_format;
    uint32_t root_size[2];
    // Outside any render pass, by the time that anything is recorded. It is kept until the frame ends.
    pp_vulkan_commands vulkan;
} pp_frame_desc;

// Begins a frame. In inline mode it begins the target's pass too. If it fails, no new frame is open.
//
// It drops, with a warning, a planned or hosted frame that was never finished. An inline frame has to be ended.
// Recording.
pp_result pp_frame_begin(pp_context *ctx, const pp_frame_desc *desc);

// Adds a draw of the host's to the innermost open chain, or to the target. `draw` is called once, or not at all if
// nothing that it draws can be seen: in inline mode at once, and otherwise as the frame is recorded, until when
// `user` is kept. The draws of one layer keep their order. Recording.
pp_result pp_draw(pp_context *ctx, pp_draw_fn draw, void *user);

// The same for a draw that touches nothing outside `bounds`, which are in that chain's local units, or the frame's.
//
// In a planned or hosted frame the library may then move it past whatever it does not overlap. So the backdrops and
// blends on either side of it can share one split of the pass, and the chains on either side one draw. The bounds are a
// promise, and do not clip. Recording.
pp_result pp_draw_within(pp_context *ctx, const pp_rect *bounds, pp_draw_fn draw, void *user);

// Inline mode: where the host's draws go now. Set `layer`'s size first. Recording.
pp_result pp_frame_layer(pp_context *ctx, pp_layer *layer);

// Ends the frame, even if it fails. Afterwards no render pass is open, and the target is in the states that were
// asked for.
//
// A planned or hosted frame is recorded here, and if that fails nothing is. Chains that are still open are an
// error; an inline frame then keeps what was drawn outside them. The command buffer stays valid. Recording.
pp_result pp_frame_end(pp_context *ctx);

// Finishes a hosted frame that pp_frame_end() has ended: records, inside the host's own pass, the draws and
// composites that go straight into it. `vulkan` runs after the frame's command buffer, or is null for that same
// one. Recording.
pp_result pp_frame_record_root(pp_context *ctx, const pp_vulkan_commands *vulkan);

// Ends a part of a hosted frame's root: the outermost chains and draws since the last call, which the host wants at one
// place in its own pass. Nothing moves from one part into another, but their layers and effects are planned together.
// What follows the last call is a part too. Recording.
pp_result pp_frame_end_part(pp_context *ctx);

// As pp_frame_record_root(), but for the next part alone. The frame is finished with its last part. Between parts the
// host draws what it likes.
//
// The part obeys `scissor`, which is in the target's pixels and may be null. On OpenGL it also obeys the scissor and the
// stencil test that are on now; on Vulkan a chain describes its stencil test. Recording.
pp_result pp_frame_record_part(pp_context *ctx,
                               const pp_vulkan_commands *vulkan,
                               const pp_pixel_rect *scissor);

// The attachments of a target, as a hosted frame or a warm-up wants to be told them. Recording.
pp_result pp_target_format(pp_context *ctx, const pp_target *target, pp_layer_format *format);

// The number of the latest frame that has recorded anything; the first is 1. Keep it with the submission's fence.
// On an error it is 0. Recording.
uint64_t pp_frame_number(pp_context *ctx);

// Says that the GPU has finished the frame with this number and all before it, or will never run them. Only then is
// their memory used again, or freed, so a Vulkan host that never calls it leaks. An open frame is never retired.
// OpenGL needs no such call. Recording.
pp_result pp_frame_retire(pp_context *ctx, uint64_t number);

// ==== Chains =========================================================================================================

// How a chain's result meets its parent: the W3C's blend modes, and ADD, which is CSS's plus-lighter. All but NORMAL,
// ADD, MULTIPLY and SCREEN copy what is behind the chain, which splits the parent's pass.
typedef uint32_t pp_blend;
#define PP_BLEND_NORMAL 0
#define PP_BLEND_ADD 1
#define PP_BLEND_MULTIPLY 2
#define PP_BLEND_SCREEN 3
#define PP_BLEND_OVERLAY 4
#define PP_BLEND_DARKEN 5
#define PP_BLEND_LIGHTEN 6
#define PP_BLEND_COLOR_DODGE 7
#define PP_BLEND_COLOR_BURN 8
#define PP_BLEND_HARD_LIGHT 9
#define PP_BLEND_SOFT_LIGHT 10
#define PP_BLEND_DIFFERENCE 11
#define PP_BLEND_EXCLUSION 12
#define PP_BLEND_HUE 13
#define PP_BLEND_SATURATION 14
#define PP_BLEND_COLOR 15
#define PP_BLEND_LUMINOSITY 16

// What an effect reads outside its input's region.
typedef uint32_t pp_edge;
// Transparent. For a chain with no bounds it is mirrored under blurs, and clamped under other shaders.
#define PP_EDGE_DEFAULT 0
// Nothing.
#define PP_EDGE_TRANSPARENT 1
// The nearest pixel inside.
#define PP_EDGE_CLAMP 2
// The region's mirror image.
#define PP_EDGE_MIRROR 3
// The region again, as tiles.
#define PP_EDGE_REPEAT 4

// Compares a new value, on the left, with the stored one. The values are VkCompareOp's.
typedef uint32_t pp_compare;
#define PP_COMPARE_NEVER 0
#define PP_COMPARE_LESS 1
#define PP_COMPARE_EQUAL 2
#define PP_COMPARE_LESS_OR_EQUAL 3
#define PP_COMPARE_GREATER 4
#define PP_COMPARE_NOT_EQUAL 5
#define PP_COMPARE_GREATER_OR_EQUAL 6
#define PP_COMPARE_ALWAYS 7

// Compares `reference & mask` with the parent's `stencil & mask`. Only the low 8 bits count. Nothing is written.
typedef struct pp_stencil_test {
    pp_compare compare;
    uint32_t reference;
    // By default all bits. To compare none, use PP_COMPARE_ALWAYS.
    uint32_t mask;
} pp_stencil_test;

// Compares one window depth, 0 to 1, with the parent's. Nothing is written.
typedef struct pp_depth_test {
    pp_compare compare;
    float depth;
} pp_depth_test;

// What a chain asks for.
typedef uint32_t pp_chain_flags;
// The layer gets an image of its own, in which every pixel is where it is in the target, so that the host's own
// viewports and scissors hold unchanged. What is off screen is lost.
#define PP_CHAIN_OWN_IMAGE 1
// Move the chain, with all that is drawn in it, by up to half a pixel of its layer, so that its local origin is on a
// whole one. A kept result then serves wherever it slides.
#define PP_CHAIN_SNAP 2
// What counts of the mask is not its alpha, but the luminance of its colour times its alpha, as in CSS.
#define PP_CHAIN_LUMINANCE_MASK 4
// Keep what the mask would take away, and no more.
#define PP_CHAIN_INVERT_MASK 8

// A chain. By default it is a plain group over the whole frame. Each pointer may be null.
typedef struct pp_chain_desc {
    uint32_t struct_size;
    pp_chain_flags flags;
    // What is done to the layer, in order; at most 64. Those that are not enabled are passed over.
    const pp_instance *effects;
    uint32_t effect_count;
    uint32_t backdrop_count;
    // If any is enabled, the layer starts as what lies behind its bounds, passed through these.
    const pp_instance *backdrop;
    // Where the host draws, in local units: the tighter, the cheaper. By default the whole frame.
    const pp_rect *bounds;
    // From local units to the enclosing chain's, or the frame's. It places the bounds, clip, mask and effects; the
    // host still draws with its own transforms.
    const pp_transform *transform;
    // Cuts the result, in local units.
    const pp_rect *clip;
    // Its alpha scales the result. An image is stretched over the bounds, and outside those a mask is 0.
    const pp_picture *mask;
    // Stretched over the bounds, it stands for the layer: nothing is captured, and nothing may be drawn inside.
    const pp_picture *source;
    // The host's state around the chain, which capture ignores and the composite obeys. The scissor is in the
    // target's pixels, even if the parent is a chain.
    const pp_pixel_rect *scissor;
    const pp_stencil_test *stencil_test;
    const pp_depth_test *depth_test;
    // For errors and debuggers.
    const char *name;
    pp_blend blend;
    pp_edge edge;
    // A hint for inline mode: how far the chains inside, grown by their effects' reach, stick out of the bounds. It
    // saves drawing that into a second image. See pp_instance_reach().
    pp_sides spill;
    // The layer's attachments; by default the parent's.
    pp_layer_format format;
    // Names the chain from frame to frame, so that its result is kept while it stands still, and its draws are not
    // called. No two chains of a frame may share one. With 0 it is never kept.
    uint64_t id;
    // Change it whenever the host's own draws in this chain change, in local units, or the contents of its pictures
    // do; in inline mode also when a chain is put inside. The library notices every other change.
    uint64_t content_version;
    // Capture and filter with this many pixels along each axis for one of the parent's, from 1/16 to 1, and stretch the
    // result. The chains inside follow. Clip, mask and blend have the parent's resolution. 0 means 1.
    float resolution;
    // Rounds the corners of `clip`, or of the bounds if there is none, with a smooth edge: from the top left, clockwise.
    // Radii that do not fit shrink together.
    float clip_radius[4];
} pp_chain_desc;

// Opens a chain: what is drawn until pp_chain_end() is captured, passed through the effects, and composited into
// whatever is around it. `opacity`, 0 to 1, applies once, after the last effect. Chains nest up to 256 deep.
//
// The instances' values are copied, so they may be changed or destroyed at once. In an open frame, a chain that
// fails is open all the same and draws nothing: end it as any other. Recording.
pp_result pp_chain_begin(pp_context *ctx, const pp_chain_desc *desc, float opacity);

// A side layer: a second layer of the innermost chain, with its bounds and its local units. What is drawn there, chains
// and all, is not shown. The chain reads it where its mask, or a texture of one of its effects, is a pp_picture with
// this `side_layer`. One that is named and never opened is transparent.
typedef struct pp_side_layer_desc {
    uint32_t struct_size;
    // From 1 to 8. 0 means 1.
    uint32_t number;
    // As a chain's: it is kept like any chain.
    uint64_t id;
    uint64_t content_version;
    // For errors and debuggers.
    const char *name;
    // PP_CHAIN_OWN_IMAGE, or nothing.
    pp_chain_flags flags;
    // Its attachments, which have alpha; by default those of its chain's layer.
    pp_layer_format format;
} pp_side_layer_desc;

// Opens a side layer, directly inside the chain that reads it. One that the chain's backdrop reads comes before the
// chain's own draws and chains. End it with pp_chain_end(), even if it fails in an open frame. Recording.
pp_result pp_side_layer_begin(pp_context *ctx, const pp_side_layer_desc *desc);

// Closes the innermost chain or side layer, even if it fails. In inline mode it runs the effects, resumes the parent's pass and
// composites. Recording.
pp_result pp_chain_end(pp_context *ctx);

// Inline mode: whether the innermost open chain is drawn from a kept result, so that the host may skip its draws. The
// layer's scissor is empty then, so drawing anyway does no harm; its side layers are opened all the same. With no inline frame open it is false, and that is no
// error. Recording.
bool pp_chain_is_kept(pp_context *ctx);

// ==== Descriptions of a graph's resources, and of their uses =========================================================

// An image or a buffer in one graph, from pp_graph_begin() to its end.
typedef struct pp_resource {
    uint64_t id;
} pp_resource;

// An image that the library makes.
typedef struct pp_graph_image_desc {
    uint32_t struct_size;
    pp_format format;
    // By default the graph's size times `scale`, rounded up.
    uint32_t width;
    uint32_t height;
    // Each is 1 by default.
    float scale;
    uint32_t samples;
    uint32_t mips;
    uint32_t layers;
    // For errors, debuggers and the plan.
    const char *name;
    // The slices of a 3D image, which has one layer. By default it is 2D.
    uint32_t depth;
    // VkImageUsageFlags and VkImageCreateFlags beyond those that follow from its uses and their views.
    uint32_t extra_usage;
    uint32_t extra_flags;
} pp_graph_image_desc;

// How a pass touches a resource.
typedef uint32_t pp_access;
// A colour attachment. They are numbered in the order of the uses.
#define PP_ACCESS_COLOR 1
// Receives the resolved samples of the colour attachment numbered `resolves`.
#define PP_ACCESS_RESOLVE 2
// The depth and stencil attachment.
#define PP_ACCESS_DEPTH 3
// The same, tested and not written.
#define PP_ACCESS_DEPTH_READ 4
// An input attachment. They are numbered in the order of the uses.
#define PP_ACCESS_INPUT 5
// Sampled.
#define PP_ACCESS_SAMPLED 6
// A storage image or buffer that is read.
#define PP_ACCESS_STORAGE_READ 7
// One that is written; what the pass leaves alone stays.
#define PP_ACCESS_STORAGE_WRITE 8
// One that is read and written.
#define PP_ACCESS_STORAGE_READ_WRITE 9
// The source of a transfer.
#define PP_ACCESS_TRANSFER_READ 10
// The destination of a transfer; what it leaves alone stays.
#define PP_ACCESS_TRANSFER_WRITE 11
// A uniform buffer.
#define PP_ACCESS_UNIFORM 12
// A vertex buffer.
#define PP_ACCESS_VERTEX 13
// An index buffer.
#define PP_ACCESS_INDEX 14
// Indirect arguments.
#define PP_ACCESS_INDIRECT 15
// The depth and stencil attachment, tested and not written, and sampled too.
#define PP_ACCESS_DEPTH_SAMPLED 16
// Receives the resolved samples of the depth and stencil attachment. `resolves` is a VkResolveModeFlagBits, by default
// that for the first sample. It needs Vulkan 1.2, or VK_KHR_depth_stencil_resolve.
#define PP_ACCESS_DEPTH_RESOLVE 17

// What a shader takes an image for.
typedef uint64_t pp_view_kind;
// 3D if the image is; an array if the use has several layers; otherwise 2D.
#define PP_VIEW_USUAL 0
// An array, even of one layer.
#define PP_VIEW_ARRAY 1
// A cube, of six square layers.
#define PP_VIEW_CUBE 2
// An array of cubes.
#define PP_VIEW_CUBE_ARRAY 3

// What a pass wants to find in a colour or depth attachment.
typedef uint32_t pp_load;
// What was there.
#define PP_LOAD_KEEP 0
// The pass's clear value.
#define PP_LOAD_CLEAR 1
// Anything: it writes all that will be read.
#define PP_LOAD_DISCARD 2

// Mip levels and array layers. All zero is the whole image; otherwise each count is 1 by default.
typedef struct pp_subresources {
    uint32_t mip;
    uint32_t mips;
    uint32_t layer;
    uint32_t layers;
} pp_subresources;

// One thing that a pass does with a resource.
typedef struct pp_use {
    uint32_t struct_size;
    pp_access access;
    pp_resource resource;
    pp_load load;
    // VkPipelineStageFlags: the shaders that see it. By default all of the pass's; naming fewer lets more work
    // overlap. Any bit but those of the vertex, fragment and compute shaders may widen a barrier to all stages.
    uint32_t stages;
    uint32_t resolves;
    // An attachment is one level, and of a 3D image all its slices.
    pp_subresources range;
    pp_view_kind kind;
    // The format to see an image in, with texels of the same size. By default its own.
    pp_format format;
} pp_use;

// ==== A graph's resources ============================================================================================

// Declares a transient image. It starts with no contents, and shares memory with what is not alive with it.
// Recording.
pp_result pp_graph_add_image(pp_context *ctx, const pp_graph_image_desc *desc, pp_resource *resource);

// Declares a transient buffer of `size` bytes. Recording.
pp_result pp_graph_add_buffer(pp_context *ctx, const char *name, uint64_t size, pp_resource *resource);

// The same with VkBufferUsageFlags beyond those that follow from its uses, such as that for a device address. Recording.
pp_result pp_graph_add_buffer_with(pp_context *ctx,
                                   const char *name,
                                   uint64_t size,
                                   uint32_t extra_usage,
                                   pp_resource *resource);

// Brings an image of the host's into the graph, which finds it as `before` says and leaves it as `after` does.
// Passes that write it are never culled, unless `after` is PP_LAYOUT_DISCARDED.
//
// If `after` is left zero, the image is put back as `before` says. If that is undefined, it is left as an attachment
// if it can be one, and else in PP_LAYOUT_GENERAL. Recording.
pp_result pp_graph_import_image(pp_context *ctx,
                                const char *name,
                                pp_image image,
                                pp_state before,
                                pp_state after,
                                pp_resource *resource);

// A handle to one of the graph's images, for a chain's source or mask, or an effect's texture. It lasts as long as
// the graph, and needs no releasing. Recording.
pp_result pp_resource_as_image(pp_context *ctx, pp_resource resource, pp_image *image);

// ==== Descriptions of a graph's passes ===============================================================================

// What a pass records.
typedef uint32_t pp_pass_kind;
// Draws. Its render pass is begun, and a viewport and scissor are set that cover its area.
#define PP_PASS_GRAPHICS 0
// Dispatches.
#define PP_PASS_COMPUTE 1
// Copies, blits and clears.
#define PP_PASS_TRANSFER 2

// How a pass is treated.
typedef uint32_t pp_pass_flags;
// It has an effect that the graph cannot see. Such passes are never culled, and stay in their order.
#define PP_PASS_KEEP 1
// Near is 1 and far is 0, so a `clear_depth` of 0 is 0.
#define PP_PASS_REVERSED_DEPTH 2
// A graphics pass: each layer of its attachments is a view. The host has enabled the feature `multiview`.
#define PP_PASS_MULTIVIEW 4
// A graphics pass: its callback only executes secondary command buffers, which set their own viewports and scissors.
// pp_layer_vulkan_inheritance() tells what they inherit.
#define PP_PASS_SECONDARIES 8
// A compute or transfer pass: it runs on the second queue if the context has one, and the graph ends with
// pp_graph_end_in_ranges().
#define PP_PASS_SECOND_QUEUE 16

// A pass of the host's in one graph.
typedef struct pp_pass {
    uint64_t id;
} pp_pass;

// A pass of the host's. It is culled if nothing reads its results.
typedef struct pp_pass_desc {
    uint32_t struct_size;
    pp_pass_kind kind;
    pp_pass_flags flags;
    uint32_t use_count;
    // All that it reads and writes. A read sees the writes of the passes that were added before.
    const pp_use *uses;
    // For errors, debuggers and the plan.
    const char *name;
    // For PP_LOAD_CLEAR: four floats for each colour attachment, in order. Those past the count clear to zero.
    // An integer attachment gets the nearest integers.
    const float *clear_colors;
    uint32_t clear_color_count;
    // By default the far plane: 1, or 0 with PP_PASS_REVERSED_DEPTH.
    float clear_depth;
    uint32_t clear_stencil;
    // Called by pp_graph_end(), until when `user` is kept. A pass that only clears needs none.
    pp_draw_fn record;
    void *user;
    // Like `clear_colors`, in their place, for integers that a float cannot hold. Other attachments ignore theirs.
    const uint32_t *clear_integers;
    uint32_t clear_integer_count;
    // A graphics pass's render area, from the first pixel. By default all of its attachments, or if it has none, the
    // graph's size. It may change in every frame at no cost. Outside it, an attachment that is cleared or discarded has no
    // contents, unless it is imported.
    uint32_t area[2];
} pp_pass_desc;

// ==== Graphs: the host's own passes and its chains, as one plan ======================================================

// The order that a graph's passes run in. All give the same results.
typedef uint32_t pp_order;
// Short lifetimes and batched barriers.
#define PP_ORDER_BEST 0
// As they were added, but for those that merge into one render pass.
#define PP_ORDER_DECLARED 1
// Any legal order, from `seed`. A picture that changes with it shows a use that a pass has not declared.
#define PP_ORDER_RANDOM 2

// How a graph works.
typedef uint32_t pp_graph_flags;
// As PP_FRAME_FORBID_COMPILING, for all its trees.
#define PP_GRAPH_FORBID_COMPILING 1

// A frame that the host declares as a graph.
typedef struct pp_graph_desc {
    uint32_t struct_size;
    pp_graph_flags flags;
    // The target's size, which images can be relative to.
    uint32_t width;
    uint32_t height;
    pp_order order;
    uint32_t seed;
    // Outside any render pass by pp_graph_end(), until when it is kept. pp_graph_end_in_ranges() needs none.
    pp_vulkan_commands vulkan;
} pp_graph_desc;

// A tree of chains and draws over images of a graph.
typedef struct pp_tree_desc {
    uint32_t struct_size;
    uint32_t read_count;
    // What is drawn to. All have one size, and only the colour is needed.
    pp_resource color;
    pp_resource depth;
    pp_resource resolve;
    // What the host's own draws in the tree read.
    const pp_use *reads;
    // Optional: its time, clears, viewport, rotation, scale and layer format count, and nothing else of it.
    const pp_frame_desc *frame;
    // For dynamic resolution: only this much of the images, from their first pixel, is drawn to, and it stands for the
    // whole in all else. Layers are sized for the whole, so a change of it makes no plan or image anew.
    uint32_t render_size[2];
} pp_tree_desc;

// Begins a graph, in place of pp_frame_begin(). A graph is declared anew in every frame, which allocates nothing;
// only a change to its structure or its sizes compiles it again. Recording.
pp_result pp_graph_begin(pp_context *ctx, const pp_graph_desc *desc);

// Adds a pass. `pass` may be null.
//
// A graphics pass that takes input attachments becomes a subpass of the render pass that wrote them, unless that is
// a tree's or has eight subpasses, the pass clears one of its attachments, or something between the two needs a
// barrier. Recording.
pp_result pp_graph_add_pass(pp_context *ctx, const pp_pass_desc *desc, pp_pass *pass);

// Begins a tree. Describe it with pp_draw() and the chain calls, as a planned frame; its chains can read the graph's
// images through pp_resource_as_image(). A graph may have any number of trees, one after another. Recording.
pp_result pp_tree_begin(pp_context *ctx, const pp_tree_desc *desc);

// Adds the passes of the open tree, whose chains must all be ended. If they cannot be planned, the whole graph is
// dropped. Recording.
pp_result pp_tree_end(pp_context *ctx);

// Ends the graph, even if it fails: compiles it if it is new, records it, and calls its passes and draws. A read of
// what nobody wrote, a feedback loop, or attachments that do not match give PP_ERROR_GRAPH, and then nothing is
// recorded. Recording.
pp_result pp_graph_end(pp_context *ctx);

// Ends the graph, and records nothing. Recording.
pp_result pp_graph_discard(pp_context *ctx);

// The plan of the latest frame or graph as JSON, for `ppgraph plan`. An inline frame has none. `size` gets the bytes
// that the text takes, with its NUL, and the text is written if `capacity` is enough. Not during a frame. Recording.
pp_result pp_context_plan_json(pp_context *ctx, char *text, size_t capacity, size_t *size);

// ==== Graphs in Vulkan ===============================================================================================

// A buffer of the host's that a context has imported.
typedef struct pp_buffer {
    uint64_t id;
} pp_buffer;

// A buffer of the host's.
typedef struct pp_vulkan_buffer_desc {
    uint32_t struct_size;
    // The VkBufferUsageFlags that it was created with.
    uint32_t usage;
    pp_vk_buffer buffer;
    uint64_t size;
} pp_vulkan_buffer_desc;

// What stands behind one use of a resource, for this frame's commands. It may differ in the next frame, and an
// equal handle may then be another object: `serial` tells.
typedef struct pp_vulkan_resource {
    uint32_t struct_size;
    // With `view`, for a descriptor: of an image that is sampled, or is storage or an input attachment. The view
    // shows depth alone if the image has depth, and has the use's format and kind.
    pp_layout layout;
    pp_vk_image_view view;
    // One of the two is null.
    pp_vk_image image;
    pp_vk_buffer buffer;
    // A number that the context gives to no other object, ever. While it stays the same, so do the image and its
    // views, or the buffer: a descriptor that was written for them needs no writing again.
    uint64_t serial;
} pp_vulkan_resource;

// What to begin a pass's secondary command buffers with.
typedef struct pp_vulkan_inheritance {
    uint32_t struct_size;
    // With `render_pass`, for VkCommandBufferInheritanceInfo. If that is null, the pass is dynamic rendering, and the rest
    // is for VkCommandBufferInheritanceRenderingInfo.
    uint32_t subpass;
    pp_vk_render_pass render_pass;
    uint32_t view_mask;
    uint32_t samples;
    pp_format depth_format;
    pp_format stencil_format;
    pp_format color_formats[8];
    uint32_t color_count;
} pp_vulkan_inheritance;

// Imports a buffer: once, and not every frame. It lives until the context is destroyed, or until it is released and
// the frames so far are retired. Recording.
pp_result pp_buffer_import_vulkan(pp_context *ctx, const pp_vulkan_buffer_desc *desc, pp_buffer *buffer);

// Ends the life of a handle. An open graph that has imported the buffer will fail. Recording.
pp_result pp_buffer_release(pp_context *ctx, pp_buffer buffer);

// Brings a buffer of the host's into the graph. Passes that write it are never culled. The states' layouts are
// ignored; by default each is any access in any stage of the GPU. Recording.
pp_result pp_graph_import_buffer(pp_context *ctx,
                                 const char *name,
                                 pp_buffer buffer,
                                 pp_state before,
                                 pp_state after,
                                 pp_resource *resource);

// Declares a pair of images that the context keeps under `desc`'s name, and makes with `usage`, which is
// VkImageUsageFlags. `current` starts with no contents. `previous` is what was last written as `current`: it is null
// at first, and after the description changes.
//
// They swap after each recorded graph that writes `current`, which must then be submitted. They are let go once 256
// graphs in a row have not declared them. Recording.
pp_result pp_graph_add_history(pp_context *ctx,
                               const pp_graph_image_desc *desc,
                               uint32_t usage,
                               pp_resource *current,
                               pp_resource *previous);

// The render pass and the subpass to make a graphics pass's pipelines for. Declare the whole graph first; then it may
// be ended or discarded.
//
// The render pass lives as long as the context, so pipelines can be made from it on any thread. They suit every graph in which the
// same passes merge and have the same formats, whatever their sizes, loads and order. Under dynamic rendering the
// render pass is null, unless it has input attachments. Recording.
pp_result pp_graph_vulkan_subpass(pp_context *ctx,
                                  pp_pass pass,
                                  pp_vk_render_pass *render_pass,
                                  uint32_t *subpass);

// From a graph's callback, with the layer that it was given: the objects behind one of its pass's uses, or of its
// tree's reads and attachments. Any other resource, access or range gives PP_ERROR_INVALID_ARGUMENT, since no barrier
// covers it. Set `resource`'s size first. Any thread, until the callback returns.
pp_result pp_layer_vulkan_resource(const pp_layer *layer, const pp_use *used, pp_vulkan_resource *resource);

// From the callback of a pass with PP_PASS_SECONDARIES, with the layer that it was given. Set `inheritance`'s size first.
// Any thread, until the callback returns.
pp_result pp_layer_vulkan_inheritance(const pp_layer *layer,
                                      pp_vulkan_inheritance *inheritance);

// ==== Recording a graph on several threads, and for two queues =======================================================

// A run of steps that the host submits to one queue.
//
// Give each queue a timeline semaphore that starts at 0, and submit in order. The first and the last submission are on the
// first queue, and take the host's own semaphores and its fence. Each value is waited for at most once, and only after it
// is submitted, so binary semaphores serve as well.
typedef struct pp_submission {
    uint32_t struct_size;
    pp_queue queue;
    // Its steps, in one command buffer or in several.
    uint32_t first_step;
    uint32_t step_count;
    // The value of the other queue's semaphore that it waits for, in all its stages; 0 is no wait.
    uint64_t wait;
    // The value that it gives its own queue's semaphore. A context's values only grow.
    uint64_t signal;
} pp_submission;

// A graph that is ready to be recorded. It lasts as long as the callback that is given it.
typedef struct pp_steps {
    uint32_t struct_size;
    // 1 unless a pass is on the second queue.
    uint32_t submission_count;
    // The library's own.
    const void *graph;
} pp_steps;

// Records each step once, with pp_steps_record(), and returns when all are recorded.
typedef void (*pp_steps_fn)(const pp_steps *steps, void *user);

// In place of pp_graph_end(), on Vulkan: makes the graph ready, and calls `record`. Only so do passes run on the second
// queue.
//
// If a step is left out, that is an error, and none of the command buffers may be submitted. The frame then still has a
// number, to be retired like any other. Recording.
pp_result pp_graph_end_in_ranges(pp_context *ctx, pp_steps_fn record, void *user);

// One of the submissions. Set its size first. Any thread.
pp_result pp_steps_submission(const pp_steps *steps, uint32_t index, pp_submission *submission);

// The step that a pass is in, for a host that knows which are dear to record. One that is culled gives PP_ERROR_GRAPH.
// Any thread.
pp_result pp_steps_find_pass(const pp_steps *steps, pp_pass pass, uint32_t *step);

// Records `count` steps of one submission into a command buffer for its queue, which is outside any render pass, and calls
// their passes and draws on this thread. Ranges may be recorded in any order, and at once. Their command buffers are
// submitted in the order of their steps. Any thread.
pp_result pp_steps_record(const pp_steps *steps,
                          uint32_t first,
                          uint32_t count,
                          pp_vulkan_commands vulkan);

// ==== Warming up =====================================================================================================

// Where a chain will be drawn.
typedef struct pp_warm_desc {
    uint32_t struct_size;
    // The attachments of its parent: the target's, or an enclosing layer's.
    pp_layer_format parent;
    // The frame's `layer_format`, if it has one and the chain is outermost.
    pp_layer_format layer_format;
} pp_warm_desc;

// Compiles all that a chain needs, for any values of its parameters, any bounds and any transform. For a frame that
// forbids compiling it also covers any order or selection of its enabled effects. It holds up no frame meanwhile.
// Any thread.
pp_result pp_warm_chain(pp_context *ctx, const pp_chain_desc *chain, const pp_warm_desc *place);

// Compiles the fused programs that frames have had to do without. `count`, which may be null, gets the number of
// pipelines. Any thread.
pp_result pp_warm_missed(pp_context *ctx, uint32_t *count);

// ==== What a frame cost ==============================================================================================

// Counts of the latest frame.
typedef struct pp_stats {
    uint32_t struct_size;
    // The render passes that the library began.
    uint32_t render_passes;
    // The library's own draw calls, each of one quad or of many instances.
    uint32_t draws;
    uint32_t barrier_calls;
    // The graphs that were new, and had to be compiled.
    uint32_t compiled_graphs;
    // The memory that transient images were placed in.
    uint64_t transient_bytes;
    // What they would have taken, each with memory of its own.
    uint64_t unaliased_bytes;
    // The most that were alive at once.
    uint64_t peak_live_bytes;
    // All device memory that the context holds now.
    uint64_t allocated_bytes;
    // What the library's passes load from their attachments and store to them, with what its copies read and write.
    // Sampling is left out. On a phone these are the main cost.
    uint64_t loaded_bytes;
    uint64_t stored_bytes;
    // The memory that kept results take now.
    uint64_t kept_bytes;
    // The chains that were drawn from kept results.
    uint32_t kept_chains;
} pp_stats;

// How long the GPU took over one pass.
typedef struct pp_pass_timing {
    uint64_t nanoseconds;
    char name[56];
} pp_pass_timing;

// The same, with when and where it ran.
typedef struct pp_pass_span {
    // In nanoseconds after the first pass of its frame began.
    uint64_t start;
    uint64_t nanoseconds;
    pp_queue queue;
    char name[52];
} pp_pass_span;

// Two stages of which the second reads the first, and whether they became one shader. Names are cut to fit.
typedef struct pp_fusion {
    // The chain's number, from 1, in the order that chains were begun.
    uint32_t chain;
    char chain_name[56];
    // Their effects. The second may be "composite".
    char first[56];
    char second[56];
    // Why they are not fused, or "" if they are.
    char unfused[128];
} pp_fusion;

// What the latest frame cost. Set `stats`' size first. Recording.
pp_result pp_context_stats(pp_context *ctx, pp_stats *stats);

// The passes of the latest retired frame, under PP_CONTEXT_TIMINGS. `count` gets how many there are, and at most
// `capacity` are written. Recording.
pp_result pp_context_timings(pp_context *ctx, pp_pass_timing *timings, uint32_t capacity, uint32_t *count);

// The same with their start times. Recording.
pp_result pp_context_spans(pp_context *ctx, pp_pass_span *spans, uint32_t capacity, uint32_t *count);

// Which stages of the latest frame were fused, and why the others were not. `count` gets how many pairs there are,
// and at most `capacity` are written. Not during a frame. Recording.
pp_result pp_context_fusions(pp_context *ctx, pp_fusion *fusions, uint32_t capacity, uint32_t *count);

#ifdef __cplusplus
}
#endif

#endif
