#include "pipelines.hpp"

#include "box.frag.h"
#include "box.vert.h"
#include "sky.comp.h"

namespace {

const uint32_t BOX_VERTICES = 36;

// A shader stage that owns its module.
struct Stage {
    template <size_t Words> Stage(VkDevice owner, VkShaderStageFlagBits stage, const uint32_t (&code)[Words]) : device(owner) {
        auto module = tagged<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        module.codeSize = sizeof code;
        module.pCode = code;
        info.stage = stage;
        info.pName = "main";
        VK(vkCreateShaderModule(device, &module, nullptr, &info.module));
    }
    Stage(const Stage &) = delete;
    ~Stage() { vkDestroyShaderModule(device, info.module, nullptr); }

    VkDevice device;
    VkPipelineShaderStageCreateInfo info =
        tagged<VkPipelineShaderStageCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO);
};

} // namespace

Pipelines::Pipelines(VkDevice device, Subpass shadow, Subpass scene) : device_(device) {
    auto sampler = tagged<VkSamplerCreateInfo>(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
    sampler.magFilter = sampler.minFilter = VK_FILTER_LINEAR;
    sampler.compareEnable = VK_TRUE;
    sampler.compareOp = VK_COMPARE_OP_LESS_OR_EQUAL;
    VK(vkCreateSampler(device, &sampler, nullptr, &sampler_));
    sky_ = create_binding(VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_SHADER_STAGE_COMPUTE_BIT);
    shadows_ = create_binding(VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_SHADER_STAGE_FRAGMENT_BIT);

    Stage compute(device, VK_SHADER_STAGE_COMPUTE_BIT, sky_comp);
    auto sky = tagged<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    sky.stage = compute.info;
    sky.layout = sky_.layout;
    VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &sky, nullptr, &sky_pipeline_));
    shadow_pipeline_ = create_boxes(shadow, false);
    scene_pipeline_ = create_boxes(scene, true);
}

Pipelines::~Pipelines() {
    for (VkPipeline pipeline : {sky_pipeline_, shadow_pipeline_, scene_pipeline_}) vkDestroyPipeline(device_, pipeline, nullptr);
    for (const Binding &binding : {sky_, shadows_}) {
        vkDestroyDescriptorPool(device_, binding.pool, nullptr);
        vkDestroyPipelineLayout(device_, binding.layout, nullptr);
        vkDestroyDescriptorSetLayout(device_, binding.set_layout, nullptr);
    }
    vkDestroySampler(device_, sampler_, nullptr);
}

Pipelines::Binding Pipelines::create_binding(VkDescriptorType type, VkShaderStageFlags stages) const {
    Binding made = {};
    made.type = type;
    VkDescriptorSetLayoutBinding image = {0, type, 1, stages, nullptr};
    VkDescriptorSetLayoutCreateInfo set_layout = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &image};
    VK(vkCreateDescriptorSetLayout(device_, &set_layout, nullptr, &made.set_layout));
    VkPushConstantRange cascade = {VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(int32_t)};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &made.set_layout, 1, &cascade};
    VK(vkCreatePipelineLayout(device_, &layout, nullptr, &made.layout));
    VkDescriptorPoolSize size = {type, 1};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size};
    VK(vkCreateDescriptorPool(device_, &pool, nullptr, &made.pool));
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, made.pool, 1, &made.set_layout};
    VK(vkAllocateDescriptorSets(device_, &set, &made.set));
    return made;
}

// One set is enough because each frame is waited for. An engine would have one for each frame in flight.
void Pipelines::write(Binding &binding, const pp_vulkan_resource &image) const {
    if (binding.serial == image.serial) return;
    binding.serial = image.serial;
    VkDescriptorImageInfo info = {sampler_, image.view, static_cast<VkImageLayout>(image.layout)};
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, binding.set, 0, 0, 1, binding.type, &info, nullptr, nullptr};
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
}

VkPipeline Pipelines::create_boxes(Subpass subpass, bool has_color) const {
    Stage vertex(device_, VK_SHADER_STAGE_VERTEX_BIT, box_vert), fragment(device_, VK_SHADER_STAGE_FRAGMENT_BIT, box_frag);
    const VkPipelineShaderStageCreateInfo stages[] = {vertex.info, fragment.info};
    auto input = tagged<VkPipelineVertexInputStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
    auto assembly = tagged<VkPipelineInputAssemblyStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO);
    assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    auto viewport = tagged<VkPipelineViewportStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO);
    viewport.viewportCount = viewport.scissorCount = 1;
    auto raster = tagged<VkPipelineRasterizationStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO);
    raster.lineWidth = 1;
    auto samples = tagged<VkPipelineMultisampleStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO);
    samples.rasterizationSamples = VK_SAMPLE_COUNT_1_BIT;
    auto depth = tagged<VkPipelineDepthStencilStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO);
    depth.depthTestEnable = depth.depthWriteEnable = VK_TRUE;
    depth.depthCompareOp = VK_COMPARE_OP_LESS;
    VkPipelineColorBlendAttachmentState opaque[2] = {};
    opaque[0].colorWriteMask = opaque[1].colorWriteMask = 0xf;
    auto blend = tagged<VkPipelineColorBlendStateCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO);
    blend.attachmentCount = has_color ? 2 : 0;
    blend.pAttachments = opaque;
    const VkDynamicState states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    VkPipelineDynamicStateCreateInfo dynamic = {VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, 2, states};

    VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, nullptr, 0, has_color ? 2u : 1u, stages,
                                         &input, &assembly, nullptr, &viewport, &raster, &samples, &depth, &blend, &dynamic,
                                         shadows_.layout, subpass.render_pass, subpass.index, VK_NULL_HANDLE, 0};
    VkPipeline made;
    VK(vkCreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &made));
    return made;
}

void Pipelines::paint_sky(VkCommandBuffer commands, const pp_vulkan_resource &sky, uint32_t side) {
    write(sky_, sky);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, sky_pipeline_);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, sky_.layout, 0, 1, &sky_.set, 0, nullptr);
    vkCmdDispatch(commands, side / 8, side / 8, 1);
}

void Pipelines::draw_shadows(VkCommandBuffer commands, int32_t cascade, uint32_t box_count) const {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, shadow_pipeline_);
    vkCmdPushConstants(commands, shadows_.layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof cascade, &cascade);
    vkCmdDraw(commands, BOX_VERTICES, box_count, 0, 0);
}

void Pipelines::set_shadows(const pp_vulkan_resource &shadows) {
    write(shadows_, shadows);
}

void Pipelines::draw_scene(VkCommandBuffer commands, uint32_t first_box, uint32_t box_count) const {
    const int32_t camera = -1;
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, scene_pipeline_);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, shadows_.layout, 0, 1, &shadows_.set, 0, nullptr);
    vkCmdPushConstants(commands, shadows_.layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof camera, &camera);
    vkCmdDraw(commands, BOX_VERTICES, box_count, 0, first_box);
}
