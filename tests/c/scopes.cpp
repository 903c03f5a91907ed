// ppgraph.hpp: owners free their handles once, and scopes end what they began.

#include <cstring>
#include <vector>

#include <ppgraph.hpp>

#include "rig.h"

static rig test;

static void owners_move_and_free() {
    pp_instance first, second;
    {
        pp::Effect blur = pp::Effect::builtin(test.ctx, "blur");
        std::vector<pp::Instance> list;
        for (int index = 0; index < 5; index++) list.push_back(blur.instance());
        first = list[0], second = list[1];
        OK(list[1].set(blur.find_parameter("sigma"), 2));
        list[0] = std::move(list[1]);
        CHECK(list[0] && !list[1] && list[0].clone().reach().left == 6);
        FAILS(pp_instance_set_enabled(test.ctx, first, true), INVALID_HANDLE, "no longer exists");
    }
    FAILS(pp_instance_set_enabled(test.ctx, second, true), INVALID_HANDLE, "no longer exists");
    CHECK(test.errors == 2);

    CHECK(!pp::Effect::builtin(test.ctx, "nothing").instance() && std::strstr(pp_last_error(), "`nothing`"));
    CHECK(!pp::Context::vulkan(PP_INIT(pp_vulkan_desc)));
    pp::Context other = pp::Context::vulkan(rig_vulkan_desc(&test));
    pp::Image image;
    pp_vulkan_image_desc desc = rig_image_desc(&test, test.texture_memory);
    OK(pp_image_import_vulkan(other, &desc, image.put(other)));
}

static void scopes_pair() {
    pp::Instance dim = pp::Effect::builtin(test.ctx, "brightness").instance();
    pp::Instance shadow = pp::Effect::builtin(test.ctx, "drop_shadow").instance();
    OK(dim.set("amount", 0.5f));
    OK(shadow.set("offset", {20, 0}));
    OK(shadow.set("color", {0, 1, 0, 1}));
    const auto white = [](const pp_layer &layer) { rig_draw_rect(&layer, &test.white); };
    pp_frame_desc desc = rig_frame_desc(&test);

    host_begin(&test.host);
    {
        pp::Frame frame(test.ctx, desc);
        CHECK(frame);
        if (test.mode == PP_MODE_INLINE) {
            // It fails, and must not end the first.
            CHECK(!pp::Frame(test.ctx, desc) && pp::layer(test.ctx).scissor.width == RIG_SIDE);
        }
        pp::Chain outer(test.ctx, pp::ChainDesc(), 0.5f);
        {
            pp::Chain bad(test.ctx, pp::ChainDesc().blend(99));
            OK(pp::draw(test.ctx, pp_rect{0, 0, RIG_SIDE, RIG_SIDE}, white));
            CHECK(!bad && bad.end() == PP_ERROR_INVALID_ARGUMENT);
        }
        pp::Chain inner(test.ctx, pp::ChainDesc().effects(dim, shadow).bounds({0, 0, 8, 8}).transform({2, 0, 0, 2, 0, 0}));
        OK(pp::draw(test.ctx, white));
    }
    rig_show(&test);
    PIXEL(&test, 15, 15, 64, 64, 64), PIXEL(&test, 30, 8, 0, 0, 0), PIXEL(&test, 48, 8, 0, 128, 0);
}

static void draw_white(const pp_layer &layer) { rig_draw_rect(&layer, &test.white); }

static void a_still_chain_is_kept() {
    test.mode = PP_MODE_INLINE;
    pp::Instance invert = pp::Effect::builtin(test.ctx, "invert").instance();
    const auto is_kept = [&](uint64_t version) {
        rig_begin(&test);
        pp::Chain chain(test.ctx, pp::ChainDesc().effects(invert).id(1).content_version(version));
        const bool kept = pp::is_kept(test.ctx);
        if (!kept) draw_white(pp::layer(test.ctx));
        OK(chain.end());
        rig_end(&test);
        return kept;
    };
    for (int frame = 0; frame < 8; frame++) is_kept(1);
    CHECK(is_kept(1) && !is_kept(2));
}

static void graphs_and_trees_end() {
    pp_graph_desc desc = PP_INIT(pp_graph_desc);
    desc.width = desc.height = RIG_SIDE;
    desc.vulkan.command_buffer = test.host.commands;
    test.mode = PP_MODE_PLANNED;
    const pp_frame_desc black = rig_frame_desc(&test);
    pp_tree_desc drawn = PP_INIT(pp_tree_desc);
    drawn.frame = &black;

    host_begin(&test.host);
    {
        pp::Graph graph(test.ctx, desc);
        OK(pp_graph_import_image(test.ctx, "target", test.target, pp_state(), black.target.color.after, &drawn.color));
        pp::Tree tree(test.ctx, drawn);
        pp::Chain chain(test.ctx, pp::ChainDesc(), 0.5f);
        OK(pp::draw(test.ctx, draw_white));
    }
    rig_show(&test);
    PIXEL(&test, 48, 8, 128, 128, 128);
}

static void a_lambda_reads_included_files() {
    const char *gain = "uniform float gain;";
    pp_shader_desc desc = PP_INIT(pp_shader_desc);
    desc.fragment = rig_source("fx/a.frag", "#include \"gain.glsl\"\nvoid main() { gl_FragColor = vec4(gain); }");
    pp::Effect effect = pp::Effect::create(test.ctx, desc, [&](const char *path, const void *&code, size_t &size) {
        code = gain;
        size = std::strlen(gain);
        return std::strcmp(path, "fx/gain.glsl") == 0;
    });
    OK(effect.instance().set("gain", 2));
}

int main() {
    rig_create(&test, 0);
    owners_move_and_free();
    a_lambda_reads_included_files();
    for (test.mode = PP_MODE_PLANNED; test.mode <= PP_MODE_HOSTED; test.mode++) scopes_pair();
    a_still_chain_is_kept();
    graphs_and_trees_end();
    rig_destroy(&test);
}
