// The engine's own pipelines and descriptors.

#ifndef PIPELINES_HPP
#define PIPELINES_HPP

#include <ppgraph.hpp>

#include "vk.hpp"

class Pipelines {
public:
    using Subpass = pp::GraphBuilder::Subpass;

    // Any thread may make them, since the library's render passes live as long as its context.
    Pipelines(VkDevice device, Subpass shadow, Subpass scene);
    Pipelines(const Pipelines &) = delete;
    ~Pipelines();

    void paint_sky(VkCommandBuffer commands, const pp_vulkan_resource &sky, uint32_t side);
    void draw_shadows(VkCommandBuffer commands, int32_t cascade, uint32_t box_count) const;
    // It comes before draw_scene(), which any threads may then call at once.
    void set_shadows(const pp_vulkan_resource &shadows);
    void draw_scene(VkCommandBuffer commands, uint32_t first_box, uint32_t box_count) const;

private:
    // A descriptor set of one image.
    struct Binding {
        VkDescriptorType type;
        VkDescriptorSetLayout set_layout;
        VkPipelineLayout layout;
        VkDescriptorPool pool;
        VkDescriptorSet set;
        uint64_t serial;
    };

    Binding create_binding(VkDescriptorType type, VkShaderStageFlags stages) const;
    void write(Binding &binding, const pp_vulkan_resource &image) const;
    VkPipeline create_boxes(Subpass subpass, bool has_color) const;

    VkDevice device_;
    VkSampler sampler_;
    Binding sky_, shadows_;
    VkPipeline sky_pipeline_, shadow_pipeline_, scene_pipeline_;
};

#endif
