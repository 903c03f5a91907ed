// What a Vulkan host may bring: a pipeline cache, textures of any format, a root pass that is unlike its others, and
// dynamic rendering.

#include <string.h>

#include "rig.h"

#define VK(call) host_check(call, #call)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

static rig test;

// What the library has asked of Vulkan.
static struct {
    int pipelines, cached_pipelines, render_passes;
    VkPipelineCache cache;
} seen;

static VKAPI_ATTR VkResult VKAPI_CALL create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                                       const VkGraphicsPipelineCreateInfo *infos,
                                                       const VkAllocationCallbacks *allocator, VkPipeline *made) {
    seen.pipelines++;
    seen.cached_pipelines += cache && cache == seen.cache;
    return vkCreateGraphicsPipelines(device, cache, count, infos, allocator, made);
}

static VKAPI_ATTR void VKAPI_CALL begin_render_pass(VkCommandBuffer commands, const VkRenderPassBeginInfo *info,
                                                    VkSubpassContents contents) {
    seen.render_passes++;
    vkCmdBeginRenderPass(commands, info, contents);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char *name) {
    if (strcmp(name, "vkCreateGraphicsPipelines") == 0) return (PFN_vkVoidFunction)create_pipelines;
    if (strcmp(name, "vkCmdBeginRenderPass") == 0) return (PFN_vkVoidFunction)begin_render_pass;
    return vkGetDeviceProcAddr(device, name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)device_function;
    return vkGetInstanceProcAddr(instance, name);
}

// Gives the rig another context, whose calls are counted.
static void adopt(pp_vulkan_desc vulkan) {
    vulkan.get_instance_proc_addr = instance_function;
    seen.pipelines = seen.cached_pipelines = seen.render_passes = 0;
    OK(pp_context_destroy(test.ctx));
    OK(pp_context_create_vulkan(&vulkan, &PP_DESC(pp_context_desc, .flags = PP_CONTEXT_VERIFY), &test.ctx));
    pp_vulkan_image_desc target = rig_image_desc(&test, test.host.target);
    OK(pp_image_import_vulkan(test.ctx, &target, &test.target));
}

static void makes_pipelines_through_the_cache(void) {
    VK(vkCreatePipelineCache(test.host.device, &(VkPipelineCacheCreateInfo){TYPE(PIPELINE_CACHE_CREATE_INFO)}, NULL,
                             &seen.cache));
    pp_vulkan_desc vulkan = rig_vulkan_desc(&test);
    vulkan.pipeline_cache = seen.cache;
    adopt(vulkan);
    rig_check_next_frame(&test);
    CHECK(seen.pipelines > 0 && seen.cached_pipelines == seen.pipelines && seen.render_passes == 3);
    adopt(rig_vulkan_desc(&test));
    vkDestroyPipelineCache(test.host.device, seen.cache, NULL);
}

static void samples_a_format_that_has_no_name(void) {
    const VkFormat format = VK_FORMAT_B4G4R4A4_UNORM_PACK16;
    const VkImageSubresourceRange all = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    host_image image = host_create_image(&test.host, format, VK_SAMPLE_COUNT_1_BIT,
                                         VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    VkImageViewCreateInfo view = {TYPE(IMAGE_VIEW_CREATE_INFO), .image = image.image, .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = format, .subresourceRange = all};
    VK(vkCreateImageView(test.host.device, &view, NULL, &image.view));
    VkImageMemoryBarrier writable = {TYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .newLayout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, .image = image.image,
                                     .subresourceRange = all};
    host_begin(&test.host);
    vkCmdPipelineBarrier(test.host.commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL,
                         0, NULL, 1, &writable);
    vkCmdClearColorImage(test.host.commands, image.image, writable.newLayout, &(VkClearColorValue){{1, 0.2f, 0, 1}}, 1, &all);
    host_submit(&test.host);

    pp_vulkan_image_desc desc = rig_image_desc(&test, image);
    desc.usage = VK_IMAGE_USAGE_SAMPLED_BIT;
    pp_picture picture = PP_DESC(pp_picture, .state.layout = PP_LAYOUT_TRANSFER_DESTINATION);
    OK(pp_image_import_vulkan(test.ctx, &desc, &picture.image));
    rig_show_chain(&test, &PP_DESC(pp_chain_desc, .source = &picture), 1);
    PIXEL(&test, 32, 32, 255, 51, 0);
    OK(pp_image_release(test.ctx, picture.image));
    host_destroy_image(&test.host, image);
}

// The library composites in the second of two subpasses. Validation holds its pipelines against that one.
static void composites_in_a_later_subpass(void) {
    host root = test.host;
    const VkPipelineStageFlags draw = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    const VkAccessFlags write = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT;
    VkSubpassDependency dependencies[] = {
        root.dependencies[0], {0, 1, draw, draw, write, write | VK_ACCESS_COLOR_ATTACHMENT_READ_BIT, 0}, root.dependencies[1]};
    dependencies[2].srcSubpass = 1;
    VkAttachmentDescription color = {.format = VK_FORMAT_R8G8B8A8_UNORM, .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR, .finalLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                    .pColorAttachments = &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL}};
    VkRenderPassCreateInfo pass = {TYPE(RENDER_PASS_CREATE_INFO), .attachmentCount = 1, .pAttachments = &color,
                                   .subpassCount = 2, .pSubpasses = (VkSubpassDescription[]){subpass, subpass},
                                   .dependencyCount = 3, .pDependencies = dependencies};
    VK(vkCreateRenderPass(root.device, &pass, NULL, &root.render_pass));
    VkFramebufferCreateInfo framebuffer = {TYPE(FRAMEBUFFER_CREATE_INFO), .renderPass = root.render_pass, .attachmentCount = 1,
                                           .pAttachments = &root.target.view, .width = RIG_SIDE, .height = RIG_SIDE, .layers = 1};
    VK(vkCreateFramebuffer(root.device, &framebuffer, NULL, &root.framebuffer));

    pp_vulkan_desc vulkan = rig_vulkan_desc(&test);
    vulkan.root_pass = root.render_pass, vulkan.root_subpass = 1, vulkan.root_format.color = PP_FORMAT_RGBA8_UNORM;
    adopt(vulkan);
    test.mode = PP_MODE_HOSTED;
    rig_begin(&test);
    OK(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .bounds = &(pp_rect){8, 8, 16, 16}), 0.5f));
    OK(pp_draw(test.ctx, rig_draw_rect, &test.white));
    OK(pp_chain_end(test.ctx));
    OK(pp_frame_end(test.ctx));
    host_begin_pass(&root);
    vkCmdNextSubpass(root.commands, VK_SUBPASS_CONTENTS_INLINE);
    OK(pp_frame_record_root(test.ctx, &(pp_vulkan_commands){root.commands}));
    vkCmdEndRenderPass(root.commands);
    host_read_back(&test.host);
    rig_submit(&test);
    PIXEL(&test, 8, 8, 128, 128, 128), PIXEL(&test, 24, 8, 0, 0, 0);

    adopt(rig_vulkan_desc(&test));
    vkDestroyFramebuffer(root.device, root.framebuffer, NULL);
    vkDestroyRenderPass(root.device, root.render_pass, NULL);
}

static void renders_dynamically(void) {
    test = (rig){.white = test.white};
    host_create_dynamic(&test.host, RIG_SIDE, RIG_SIDE);
    pp_vulkan_desc vulkan = rig_vulkan_desc(&test);
    OK(pp_context_create_vulkan(&vulkan, NULL, &test.ctx));
    vulkan.flags |= PP_VULKAN_DYNAMIC_RENDERING;
    FAILS(pp_context_create_vulkan(&vulkan, NULL, &(pp_context *){NULL}), INVALID_ARGUMENT, "dependencies");
    vulkan.dependency_count = 0;
    adopt(vulkan);
    for (test.mode = PP_MODE_PLANNED; test.mode <= PP_MODE_INLINE; test.mode++) rig_check_next_frame(&test);
    CHECK(seen.pipelines > 0 && seen.render_passes == 0);
    rig_destroy(&test);
}

static void overrides_workarounds(void) {
    pp_vulkan_desc vulkan = rig_vulkan_desc(&test);
    pp_workarounds usual, chosen;
    pp_context *ctx;
    OK(pp_context_workarounds(test.ctx, &usual));
    pp_context_desc desc = PP_DESC(pp_context_desc, .workarounds_on = PP_WORKAROUND_DEDICATED_TRANSIENTS, .workarounds_off = usual);
    OK(pp_context_create_vulkan(&vulkan, &desc, &ctx));
    OK(pp_context_workarounds(ctx, &chosen));
    CHECK(chosen == PP_WORKAROUND_DEDICATED_TRANSIENTS);
    OK(pp_context_destroy(ctx));
    desc.workarounds_on = 1u << 30;
    FAILS(pp_context_create_vulkan(&vulkan, &desc, &ctx), INVALID_ARGUMENT, "pp_workarounds");
}

int main(void) {
    rig_create(&test, 0);
    overrides_workarounds();
    makes_pipelines_through_the_cache();
    samples_a_format_that_has_no_name();
    composites_in_a_later_subpass();
    rig_destroy(&test);
    renders_dynamically();
    return 0;
}
