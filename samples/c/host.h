// Stands for an engine that was written before ppgraph, and knows nothing of it: a Vulkan device with no window,
// a render pass, a pipeline that draws rectangles, and one RGBA8 image to draw to. Any failure ends the program.
//
// With HOST_VALIDATE in the environment it runs the validation layer, and a finding is a failure.

#ifndef HOST_H
#define HOST_H

#include <stdbool.h>
#include <stdint.h>
#include <vulkan/vulkan.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct host_image {
    VkImage image;
    VkImageView view;
    VkDeviceMemory memory;
    VkImageUsageFlags usage;
} host_image;

// A buffer that transfers write and the CPU reads.
typedef struct host_buffer {
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *mapped;
} host_buffer;

typedef struct host {
    uint32_t width, height;
    bool dynamic_rendering;
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger; // null unless it is validating
    VkPhysicalDevice physical_device;
    VkDevice device;
    uint32_t queue_family;
    VkQueue queue;
    uint32_t second_queue_family;
    VkQueue second_queue; // of a family for compute alone; null if there is none
    VkCommandPool pool;
    VkCommandBuffer commands;

    // The pass clears the target to black, and leaves it ready to be copied.
    VkSubpassDependency dependencies[2];
    VkRenderPass render_pass;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    host_image target;
    VkFramebuffer framebuffer;

    host_buffer readback;
    const uint8_t *pixels;
} host;

// In the target's pixels, with a premultiplied colour.
typedef struct host_rect {
    const host *owner;
    float x, y, width, height;
    float color[4];
} host_rect;

void host_create(host *self, uint32_t width, uint32_t height);
// The same on Vulkan 1.3, with timeline semaphores, and with `pipeline` made for dynamic rendering and not for `render_pass`.
void host_create_dynamic(host *self, uint32_t width, uint32_t height);
void host_destroy(host *self);
void host_check(VkResult result, const char *what);

// An image as large as the target.
host_image host_create_image(const host *self, VkFormat format, VkSampleCountFlagBits samples, VkImageUsageFlags usage);
void host_destroy_image(const host *self, host_image image);
host_buffer host_create_buffer(const host *self, VkDeviceSize size);
void host_destroy_buffer(const host *self, host_buffer buffer);

// Begins `commands`.
void host_begin(host *self);
// Begins `render_pass` on the target.
void host_begin_pass(host *self);
// Binds the pipeline and draws. The viewport and scissor are dynamic, and are left as they are.
void host_draw_rect(VkCommandBuffer commands, const host_rect *rect);
// Copies the target, which is in the layout for that, to `pixels`.
void host_read_back(host *self);
// Ends `commands`, runs them and waits.
void host_submit(host *self);

const uint8_t *host_pixel(const host *self, uint32_t x, uint32_t y);
void host_save_ppm(const host *self, const char *path);

#ifdef __cplusplus
}
#endif

#endif
