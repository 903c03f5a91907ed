#include "host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rect.frag.h"
#include "rect.vert.h"

#define VK(call) host_check(call, #call)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

void host_check(VkResult result, const char *what) {
    if (result >= 0) return;
    fprintf(stderr, "%s failed with VkResult %d\n", what, result);
    exit(EXIT_FAILURE);
}

static VKAPI_ATTR VkBool32 VKAPI_CALL on_finding(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                 VkDebugUtilsMessageTypeFlagsEXT types,
                                                 const VkDebugUtilsMessengerCallbackDataEXT *data, void *user) {
    (void)severity, (void)types, (void)user;
    fprintf(stderr, "%s\n", data->pMessage);
    abort();
}

// Whether the device offers an extension, or with no device, the loader.
static bool offers(VkPhysicalDevice device, const char *name) {
    VkExtensionProperties extensions[512];
    uint32_t count = sizeof extensions / sizeof *extensions;
    if (device) VK(vkEnumerateDeviceExtensionProperties(device, NULL, &count, extensions));
    else VK(vkEnumerateInstanceExtensionProperties(NULL, &count, extensions));
    while (count > 0 && strcmp(extensions[count - 1].extensionName, name) != 0) count--;
    return count > 0;
}

static void create_instance(host *self) {
    // The loader shows a driver that is not wholly conformant, such as MoltenVK, only to those who ask.
    const char *extensions[] = {"VK_KHR_portability_enumeration", "VK_EXT_debug_utils", "VK_EXT_validation_features"};
    bool portability = offers(VK_NULL_HANDLE, extensions[0]);
    bool validate = getenv("HOST_VALIDATE") != NULL;
    VkValidationFeaturesEXT features = {
        TYPE(VALIDATION_FEATURES_EXT),
        .enabledValidationFeatureCount = 1,
        .pEnabledValidationFeatures =
            &(VkValidationFeatureEnableEXT){VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT},
    };
    uint32_t version = self->dynamic_rendering ? VK_API_VERSION_1_3 : VK_API_VERSION_1_1;
    VkInstanceCreateInfo info = {
        TYPE(INSTANCE_CREATE_INFO),
        .pNext = validate ? &features : NULL,
        .flags = portability ? VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR : 0,
        .pApplicationInfo = &(VkApplicationInfo){TYPE(APPLICATION_INFO), .apiVersion = version},
        .enabledLayerCount = validate ? 1 : 0,
        .ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"},
        .enabledExtensionCount = (portability ? 1 : 0) + (validate ? 2 : 0),
        .ppEnabledExtensionNames = portability ? extensions : extensions + 1,
    };
    VK(vkCreateInstance(&info, NULL, &self->instance));
    if (!validate) return;

    VkDebugUtilsMessengerCreateInfoEXT messenger = {
        TYPE(DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT),
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = on_finding,
    };
    PFN_vkVoidFunction create = vkGetInstanceProcAddr(self->instance, "vkCreateDebugUtilsMessengerEXT");
    VK(((PFN_vkCreateDebugUtilsMessengerEXT)create)(self->instance, &messenger, NULL, &self->messenger));
}

static void create_device(host *self) {
    uint32_t count = 1;
    VK(vkEnumeratePhysicalDevices(self->instance, &count, &self->physical_device));
    host_check(count ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER, "finding a device");
    VkQueueFamilyProperties families[16];
    count = 16;
    vkGetPhysicalDeviceQueueFamilyProperties(self->physical_device, &count, families);
    while (self->queue_family + 1 < count && !(families[self->queue_family].queueFlags & VK_QUEUE_GRAPHICS_BIT))
        self->queue_family++;

    const VkQueueFlags kinds = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    uint32_t second = 0;
    while (second < count && (families[second].queueFlags & kinds) != VK_QUEUE_COMPUTE_BIT) second++;

    VkDeviceQueueCreateInfo queues[2] = {{TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = self->queue_family,
                                          .queueCount = 1, .pQueuePriorities = &(float){1}}};
    queues[1] = queues[0];
    queues[1].queueFamilyIndex = second;
    VkDeviceCreateInfo device = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = second < count ? 2 : 1,
                                 .pQueueCreateInfos = queues};
    VkPhysicalDeviceVulkan12Features timelines = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .timelineSemaphore = VK_TRUE};
    VkPhysicalDeviceVulkan13Features features = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .pNext = &timelines,
                                                 .dynamicRendering = VK_TRUE};
    if (self->dynamic_rendering) device.pNext = &features;
    const char *subset = "VK_KHR_portability_subset";
    device.enabledExtensionCount = offers(self->physical_device, subset) ? 1 : 0;
    device.ppEnabledExtensionNames = &subset;
    VK(vkCreateDevice(self->physical_device, &device, NULL, &self->device));
    vkGetDeviceQueue(self->device, self->queue_family, 0, &self->queue);
    if (second < count) vkGetDeviceQueue(self->device, self->second_queue_family = second, 0, &self->second_queue);

    VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = self->queue_family};
    VK(vkCreateCommandPool(self->device, &pool, NULL, &self->pool));
    VkCommandBufferAllocateInfo commands = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = self->pool,
                                            .commandBufferCount = 1};
    VK(vkAllocateCommandBuffers(self->device, &commands, &self->commands));
}

static VkDeviceMemory allocate(const host *self, VkMemoryRequirements needs, VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties has;
    vkGetPhysicalDeviceMemoryProperties(self->physical_device, &has);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) || (has.memoryTypes[type].propertyFlags & wanted) != wanted) type++;
    VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size, .memoryTypeIndex = type};
    VkDeviceMemory memory;
    VK(vkAllocateMemory(self->device, &info, NULL, &memory));
    return memory;
}

host_image host_create_image(const host *self, VkFormat format, VkSampleCountFlagBits samples, VkImageUsageFlags usage) {
    host_image made = {.usage = usage};
    VkImageCreateInfo image = {TYPE(IMAGE_CREATE_INFO), .imageType = VK_IMAGE_TYPE_2D, .format = format,
                               .extent = {self->width, self->height, 1}, .mipLevels = 1, .arrayLayers = 1,
                               .samples = samples, .usage = usage};
    VK(vkCreateImage(self->device, &image, NULL, &made.image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(self->device, made.image, &needs);
    made.memory = allocate(self, needs, 0);
    VK(vkBindImageMemory(self->device, made.image, made.memory, 0));
    if (!(usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)) return made;

    VkImageViewCreateInfo view = {TYPE(IMAGE_VIEW_CREATE_INFO), .image = made.image, .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = format, .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VK(vkCreateImageView(self->device, &view, NULL, &made.view));
    return made;
}

void host_destroy_image(const host *self, host_image image) {
    vkDestroyImageView(self->device, image.view, NULL);
    vkDestroyImage(self->device, image.image, NULL);
    vkFreeMemory(self->device, image.memory, NULL);
}

static void create_pass(host *self) {
    const VkPipelineStageFlags draw = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    const VkPipelineStageFlags copy = VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkAccessFlags write = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT;
    self->dependencies[0] = (VkSubpassDependency){VK_SUBPASS_EXTERNAL, 0, copy, draw, 0, write, 0};
    self->dependencies[1] =
        (VkSubpassDependency){0, VK_SUBPASS_EXTERNAL, draw, copy, write, VK_ACCESS_TRANSFER_READ_BIT, 0};
    VkAttachmentDescription color = {.format = VK_FORMAT_R8G8B8A8_UNORM, .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                     .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                     .finalLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
    VkAttachmentReference reference = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &reference};
    VkRenderPassCreateInfo pass = {TYPE(RENDER_PASS_CREATE_INFO), .attachmentCount = 1, .pAttachments = &color,
                                   .subpassCount = 1, .pSubpasses = &subpass,
                                   .dependencyCount = 2, .pDependencies = self->dependencies};
    VK(vkCreateRenderPass(self->device, &pass, NULL, &self->render_pass));

    self->target = host_create_image(self, color.format, color.samples,
                                     VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    VkFramebufferCreateInfo framebuffer = {TYPE(FRAMEBUFFER_CREATE_INFO), .renderPass = self->render_pass,
                                           .attachmentCount = 1, .pAttachments = &self->target.view,
                                           .width = self->width, .height = self->height, .layers = 1};
    VK(vkCreateFramebuffer(self->device, &framebuffer, NULL, &self->framebuffer));
}

static VkPipelineShaderStageCreateInfo create_stage(const host *self, VkShaderStageFlagBits stage,
                                                    const uint32_t *code, size_t size) {
    VkPipelineShaderStageCreateInfo info = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = stage, .pName = "main"};
    VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = code};
    VK(vkCreateShaderModule(self->device, &module, NULL, &info.module));
    return info;
}

static void create_pipeline(host *self) {
    VkPushConstantRange constants = {VK_SHADER_STAGE_VERTEX_BIT, 0, 8 * sizeof(float)};
    VkPipelineLayoutCreateInfo layout = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &constants};
    VK(vkCreatePipelineLayout(self->device, &layout, NULL, &self->layout));

    VkPipelineShaderStageCreateInfo stages[] = {
        create_stage(self, VK_SHADER_STAGE_VERTEX_BIT, rect_vert, sizeof rect_vert),
        create_stage(self, VK_SHADER_STAGE_FRAGMENT_BIT, rect_frag, sizeof rect_frag),
    };
    const VkBlendFactor one = VK_BLEND_FACTOR_ONE, rest = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA;
    VkPipelineColorBlendAttachmentState over = {VK_TRUE, one, rest, VK_BLEND_OP_ADD, one, rest, VK_BLEND_OP_ADD, 0xf};
    VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    VkGraphicsPipelineCreateInfo info = {
        TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
        .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){
            TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){
            TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1, .scissorCount = 1},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){
            TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){
            TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
            TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1, .pAttachments = &over},
        .pDynamicState = &(VkPipelineDynamicStateCreateInfo){
            TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO), .dynamicStateCount = 2, .pDynamicStates = dynamic},
        .layout = self->layout,
        .renderPass = self->render_pass,
    };
    VkPipelineRenderingCreateInfo formats = {TYPE(PIPELINE_RENDERING_CREATE_INFO), .colorAttachmentCount = 1,
                                             .pColorAttachmentFormats = &(VkFormat){VK_FORMAT_R8G8B8A8_UNORM}};
    if (self->dynamic_rendering) info.pNext = &formats, info.renderPass = VK_NULL_HANDLE;
    VK(vkCreateGraphicsPipelines(self->device, VK_NULL_HANDLE, 1, &info, NULL, &self->pipeline));
    for (int index = 0; index < 2; index++) vkDestroyShaderModule(self->device, stages[index].module, NULL);
}

host_buffer host_create_buffer(const host *self, VkDeviceSize size) {
    host_buffer made;
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = size, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VK(vkCreateBuffer(self->device, &info, NULL, &made.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(self->device, made.buffer, &needs);
    made.memory = allocate(self, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    VK(vkBindBufferMemory(self->device, made.buffer, made.memory, 0));
    VK(vkMapMemory(self->device, made.memory, 0, VK_WHOLE_SIZE, 0, &made.mapped));
    return made;
}

void host_destroy_buffer(const host *self, host_buffer buffer) {
    vkDestroyBuffer(self->device, buffer.buffer, NULL);
    vkFreeMemory(self->device, buffer.memory, NULL);
}

static void create(host *self) {
    create_instance(self);
    create_device(self);
    create_pass(self);
    create_pipeline(self);
    self->readback = host_create_buffer(self, 4 * (VkDeviceSize)self->width * self->height);
    self->pixels = self->readback.mapped;
}

void host_create(host *self, uint32_t width, uint32_t height) {
    *self = (host){.width = width, .height = height};
    create(self);
}

void host_create_dynamic(host *self, uint32_t width, uint32_t height) {
    *self = (host){.width = width, .height = height, .dynamic_rendering = true};
    create(self);
}

void host_destroy(host *self) {
    host_destroy_buffer(self, self->readback);
    vkDestroyPipeline(self->device, self->pipeline, NULL);
    vkDestroyPipelineLayout(self->device, self->layout, NULL);
    vkDestroyFramebuffer(self->device, self->framebuffer, NULL);
    host_destroy_image(self, self->target);
    vkDestroyRenderPass(self->device, self->render_pass, NULL);
    vkDestroyCommandPool(self->device, self->pool, NULL);
    vkDestroyDevice(self->device, NULL);
    if (self->messenger) {
        PFN_vkVoidFunction destroy = vkGetInstanceProcAddr(self->instance, "vkDestroyDebugUtilsMessengerEXT");
        ((PFN_vkDestroyDebugUtilsMessengerEXT)destroy)(self->instance, self->messenger, NULL);
    }
    vkDestroyInstance(self->instance, NULL);
}

void host_begin(host *self) {
    VK(vkResetCommandPool(self->device, self->pool, 0));
    VK(vkBeginCommandBuffer(self->commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
}

void host_begin_pass(host *self) {
    VkRenderPassBeginInfo info = {TYPE(RENDER_PASS_BEGIN_INFO), .renderPass = self->render_pass,
                                  .framebuffer = self->framebuffer, .renderArea = {{0, 0}, {self->width, self->height}},
                                  .clearValueCount = 1, .pClearValues = &(VkClearValue){.color = {{0, 0, 0, 1}}}};
    vkCmdBeginRenderPass(self->commands, &info, VK_SUBPASS_CONTENTS_INLINE);
}

void host_draw_rect(VkCommandBuffer commands, const host_rect *rect) {
    const host *self = rect->owner;
    float across = 2.0f / (float)self->width, down = 2.0f / (float)self->height;
    float constants[] = {rect->x * across - 1, rect->y * down - 1,
                         (rect->x + rect->width) * across - 1, (rect->y + rect->height) * down - 1,
                         rect->color[0], rect->color[1], rect->color[2], rect->color[3]};
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, self->pipeline);
    vkCmdPushConstants(commands, self->layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof constants, constants);
    vkCmdDraw(commands, 4, 1, 0, 0);
}

void host_read_back(host *self) {
    VkBufferImageCopy all = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                             .imageExtent = {self->width, self->height, 1}};
    vkCmdCopyImageToBuffer(self->commands, self->target.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                           self->readback.buffer, 1, &all);
    VkMemoryBarrier to_host = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(self->commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host,
                         0, NULL, 0, NULL);
}

void host_submit(host *self) {
    VK(vkEndCommandBuffer(self->commands));
    VkSubmitInfo submit = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &self->commands};
    VK(vkQueueSubmit(self->queue, 1, &submit, VK_NULL_HANDLE));
    VK(vkQueueWaitIdle(self->queue));
}

const uint8_t *host_pixel(const host *self, uint32_t x, uint32_t y) {
    return self->pixels + 4 * ((size_t)y * self->width + x);
}

void host_save_ppm(const host *self, const char *path) {
    FILE *file = fopen(path, "wb");
    if (file) {
        fprintf(file, "P6\n%u %u\n255\n", self->width, self->height);
        for (size_t index = 0; index < (size_t)self->width * self->height; index++)
            fwrite(self->pixels + 4 * index, 1, 3, file);
    }
    if (!file || fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
}
