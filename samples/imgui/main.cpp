// Dear ImGui 1.86 to 1.91, drawn by its own unchanged Vulkan backend, with one window faded through a blur.
//
//   imgui_fade [PICTURE.ppm]

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <imgui.h>
#include <imgui_impl_vulkan.h>
#include <ppgraph.hpp>

#include "host.h"

namespace {

const uint32_t width = 480, height = 270;
const pp_rect fading_window = {190, 70, 260, 170};

// Each call of the backend takes the next vertex buffer of a ring, which must outlast the frames in flight.
const uint32_t frames_in_flight = 1, most_lists = 8;

// One window's triangles.
struct ListDraw {
    ImDrawList *list;

    void operator()(const pp_layer &layer) {
        ImDrawData data = *ImGui::GetDrawData();
#if IMGUI_VERSION_NUM < 18980
        data.CmdLists = &list;
#else
        data.CmdLists.resize(0);
        data.CmdLists.push_back(list);
#endif
        data.CmdListsCount = 1;
        data.TotalVtxCount = list->VtxBuffer.Size;
        data.TotalIdxCount = list->IdxBuffer.Size;
        // The backend sets its own viewport and scissors, so it is told that the display is the layer's image.
        data.DisplayPos = ImVec2(float(layer.origin[0] - layer.offset[0]), float(layer.origin[1] - layer.offset[1]));
        data.DisplaySize = ImVec2(float(layer.image_size[0]), float(layer.image_size[1]));
        // That image may hold other layers too.
        ImVec2 least(data.DisplayPos.x + float(layer.scissor.x), data.DisplayPos.y + float(layer.scissor.y));
        ImVec2 most(least.x + float(layer.scissor.width), least.y + float(layer.scissor.height));
        for (ImDrawCmd &command : list->CmdBuffer) {
            ImVec4 &clip = command.ClipRect;
            clip = ImVec4(std::max(clip.x, least.x), std::max(clip.y, least.y), std::min(clip.z, most.x),
                          std::min(clip.w, most.y));
        }
        ImGui_ImplVulkan_RenderDrawData(&data, layer.vulkan.command_buffer);
    }
};

VkDescriptorPool start_imgui(host &engine) {
    VkDescriptorPoolSize font = {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr,
                                       VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT, 1, 1, &font};
    ImGui_ImplVulkan_InitInfo info = {};
    host_check(vkCreateDescriptorPool(engine.device, &pool, nullptr, &info.DescriptorPool), "vkCreateDescriptorPool");
    info.Instance = engine.instance;
    info.PhysicalDevice = engine.physical_device;
    info.Device = engine.device;
    info.QueueFamily = engine.queue_family;
    info.Queue = engine.queue;
    info.MinImageCount = 2;
    info.ImageCount = frames_in_flight * most_lists;

    ImGui::CreateContext();
    ImGui::GetIO().DisplaySize = ImVec2(width, height);
    ImGui::GetIO().IniFilename = nullptr;
#if IMGUI_VERSION_NUM < 19030
    ImGui_ImplVulkan_Init(&info, engine.render_pass);
#else
    info.RenderPass = engine.render_pass;
    ImGui_ImplVulkan_Init(&info);
#endif
#if IMGUI_VERSION_NUM < 19000
    host_begin(&engine);
    ImGui_ImplVulkan_CreateFontsTexture(engine.commands);
    host_submit(&engine);
    ImGui_ImplVulkan_DestroyFontUploadObjects();
#endif
    return info.DescriptorPool;
}

// Returns the list of the window that fades.
ImDrawList *lay_out_windows() {
    ImGui_ImplVulkan_NewFrame();
    ImGui::NewFrame();
    ImGui::SetNextWindowPos(ImVec2(20, 20));
    ImGui::SetNextWindowSize(ImVec2(260, 150));
    ImGui::Begin("Inventory");
    ImGui::TextWrapped("This window is drawn straight into the target, and stays sharp behind the other.");
    ImGui::ProgressBar(0.8f);
    ImGui::End();

    ImGui::SetNextWindowPos(ImVec2(fading_window.x, fading_window.y));
    ImGui::SetNextWindowSize(ImVec2(fading_window.width, fading_window.height));
    ImGui::Begin("Closing");
    ImGui::Text("This one fades as a whole.");
    ImGui::Button("Farewell");
    ImDrawList *fading = ImGui::GetWindowDrawList();
    fading->AddRectFilled(ImVec2(360, 160), ImVec2(430, 220), IM_COL32_WHITE);
    ImGui::End();
    ImGui::Render();
    return fading;
}

pp_result draw_frame(host &engine, pp_context *ctx, pp_image target, const pp::Instance &blur, float opacity) {
    ImDrawList *fading = lay_out_windows();
    // They are called as the frame ends, so they live until then.
    std::vector<ListDraw> draws;
    for (int index = 0; index < ImGui::GetDrawData()->CmdListsCount; index++)
        draws.push_back({ImGui::GetDrawData()->CmdLists[index]});

    host_begin(&engine);
    pp_frame_desc desc = PP_INIT(pp_frame_desc);
    desc.vulkan.command_buffer = engine.commands;
    desc.target.color.image = target;
    desc.target.color.after.layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
    desc.flags = PP_FRAME_CLEAR_COLOR;
    desc.clear_color[1] = desc.clear_color[2] = 0.4f;
    desc.clear_color[3] = 1;

    pp::Frame frame(ctx, desc);
    for (ListDraw &draw : draws) {
        if (draw.list == fading) {
            pp::Chain chain(ctx, pp::ChainDesc().effects(blur).bounds(fading_window), opacity);
            pp::draw(ctx, draw);
        } else {
            pp::draw(ctx, draw);
        }
    }
    if (pp_result failed = frame.end()) return failed;
    host_read_back(&engine);
    host_submit(&engine);
    return pp_frame_retire(ctx, pp_frame_number(ctx));
}

bool run(host &engine) {
    pp_vulkan_desc vulkan = PP_INIT(pp_vulkan_desc);
    vulkan.get_instance_proc_addr = vkGetInstanceProcAddr;
    vulkan.instance = engine.instance;
    vulkan.physical_device = engine.physical_device;
    vulkan.device = engine.device;
    vulkan.queue_family = engine.queue_family;
    vulkan.dependencies = engine.dependencies;
    vulkan.dependency_count = 2;
    pp::Context ctx = pp::Context::vulkan(vulkan);
    if (!ctx) return false;

    pp_vulkan_image_desc image = PP_INIT(pp_vulkan_image_desc);
    image.image = engine.target.image;
    image.format = VK_FORMAT_R8G8B8A8_UNORM;
    image.width = width;
    image.height = height;
    image.usage = engine.target.usage;
    pp::Image target;
    pp::Instance blur = pp::Effect::builtin(ctx, "blur").instance();
    if (!blur || pp_image_import_vulkan(ctx, &image, target.put(ctx)) != PP_OK) return false;

    // Half of the way out.
    for (float gone : {0.0f, 0.25f, 0.5f}) {
        blur.set("sigma", 4 * gone);
        if (draw_frame(engine, ctx, target, blur, 1 - gone) != PP_OK) return false;
    }
    return true;
}

// The white square is at half strength over a ground with no red, its edge is soft, and the other window's is not.
bool looks_right(const host &engine) {
    int square = host_pixel(&engine, 395, 190)[0], edge = host_pixel(&engine, 359, 190)[0];
    int beside = host_pixel(&engine, 19, 100)[1], within = host_pixel(&engine, 22, 100)[1];
    std::printf("square %d, its edge %d; beside the sharp window %d, within it %d\n", square, edge, beside, within);
    return std::abs(square - 128) <= 1 && edge > 40 && edge < 70 && beside == 102 && within < 30;
}

} // namespace

int main(int argc, char **argv) {
    host engine;
    host_create(&engine, width, height);
    VkDescriptorPool pool = start_imgui(engine);
    bool drawn = run(engine);
    if (!drawn) std::fprintf(stderr, "%s\n", pp_last_error());
    if (drawn && argc > 1) host_save_ppm(&engine, argv[1]);
    bool right = drawn && looks_right(engine);

    ImGui_ImplVulkan_Shutdown();
    ImGui::DestroyContext();
    vkDestroyDescriptorPool(engine.device, pool, nullptr);
    host_destroy(&engine);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
