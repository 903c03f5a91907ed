// pp::GraphBuilder: its lambdas, its errors, and that a steady frame allocates nothing.

#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <ppgraph.hpp>

#include "rig.h"

// The builder gets all its memory in this way, while a graph is declared. The driver does too, but only later.
static int allocations;
static bool is_out_of_memory;
void *operator new(size_t size, const std::nothrow_t &) noexcept {
    allocations++;
    return is_out_of_memory ? nullptr : ::operator new(size);
}

static rig test;
static const pp_state COPIED = {PP_LAYOUT_TRANSFER_SOURCE, 0, 0};

static void show(void) {
    host_read_back(&test.host);
    rig_submit(&test);
}

static void draw_scene(VkCommandBuffer commands) {
    const VkClearAttachment red = {VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{1, 0, 0, 1}}}};
    const VkClearRect left = {{{0, 0}, {RIG_SIDE / 2, RIG_SIDE}}, 0, 1};
    vkCmdClearAttachments(commands, 1, &red, 1, &left);
}

// The manual shows its body.
static pp_result listing(pp_context *ctx, pp::GraphBuilder &graph, pp_image image, pp_state presented, pp_instance blur) {
    const uint32_t width = RIG_SIDE, height = RIG_SIDE;
    VkCommandBuffer cmd = test.host.commands;

    graph.begin(width, height, cmd);
    pp_resource target = graph.import_image("swapchain", image, {}, presented);
    pp_resource scene = graph.image(pp::ImageDesc("scene", PP_FORMAT_RGBA16_FLOAT));
    graph.pass(pp::PassDesc::graphics("scene"), {pp::Use::color(scene, PP_LOAD_CLEAR)},
               [&](const pp::Recording &pass) { draw_scene(pass.commands()); });

    graph.tree(pp::TreeDesc(target).clear(), [&] {
        pp::Chain chain(ctx, pp::ChainDesc().effects(blur).source(graph.picture(scene)));
    });

    pp_result result = graph.end();
    return result;
}

static void the_listing_draws(pp::GraphBuilder &graph) {
    host_begin(&test.host);
    OK(listing(test.ctx, graph, test.target, COPIED, rig_instance(&test, "blur", "sigma", 2)));
    show();
    PIXEL(&test, 8, 32, 255, 0, 0);
    PIXEL(&test, 56, 32, 0, 0, 0);
    const uint8_t edge = host_pixel(&test.host, RIG_SIDE / 2, 32)[0];
    CHECK(edge > 80 && edge < 128);
}

struct alignas(128) Large {
    std::array<int, 2000> numbers;
};

// Lambdas of many sizes, which own what they capture. Returns how often the builder allocated.
static int a_long_graph(pp::GraphBuilder &graph) {
    const std::shared_ptr<int> calls = std::make_shared<int>(0);
    host_begin(&test.host);
    allocations = 0;
    graph.begin(RIG_SIDE, RIG_SIDE, test.host.commands);
    pp_resource last = graph.image(pp::ImageDesc("first", PP_FORMAT_RGBA8_UNORM));
    graph.pass(pp::PassDesc::graphics("clear").clear_color(0, 1, 0, 1), {pp::Use::color(last, PP_LOAD_CLEAR)});
    const pp_resource green = last;
    for (int index = 0; index < 100; index++) {
        const pp_resource next = graph.image(pp::ImageDesc("next", PP_FORMAT_RGBA8_UNORM).size(8, 8).mips(2));
        graph.pass(pp::PassDesc::compute("step"), {pp::Use::sampled(last), pp::Use::storage_write(next)},
                   [=](const pp::Recording &pass) {
            CHECK((*calls)++ == index && pass[last].layout == PP_LAYOUT_SHADER_READ && pass[next].layout == PP_LAYOUT_GENERAL);
            CHECK(index == 0 || (!pass[green].image && std::strstr(pp_last_error(), "not declared")));
        });
        last = next;
    }
    const pp_resource unread = graph.buffer("unread", 4);
    graph.pass(pp::PassDesc::compute("culled"), {pp::Use::storage_write(unread)}, [calls](const pp::Recording &) { CHECK(false); });

    graph.tree(pp::TreeDesc(graph.import_image("target", test.target, {}, COPIED)).clear(), {pp::Use::sampled(last)}, [&] {
        OK(pp::Chain(test.ctx, pp::ChainDesc().source(graph.picture(green))).end());
        Large large = {};
        large.numbers.back() = 7;
        graph.draw({0, 0, 8, 8}, [=](const pp::Recording &draw) {
            CHECK(reinterpret_cast<uintptr_t>(&large) % alignof(Large) == 0 && large.numbers.back() == 7 && draw[last].view);
            host_rect corner = {&test.host, 0, 0, 8, 8, {1, 1, 1, 1}};
            rig_draw_rect(&draw.layer, &corner);
            ++*calls;
        });
    });
    CHECK(*calls == 0 && calls.use_count() == 103);
    const int allocated = allocations;
    OK(graph.end());
    CHECK(*calls == 101 && calls.use_count() == 1);
    show();
    PIXEL(&test, 4, 4, 255, 255, 255);
    PIXEL(&test, 40, 40, 0, 255, 0);
    return allocated;
}

static void the_first_error_is_the_one_told(pp::GraphBuilder &graph) {
    const std::shared_ptr<int> held = std::make_shared<int>(0);
    graph.begin(RIG_SIDE, RIG_SIDE);
    const pp_resource empty = graph.buffer("empty", 0);
    CHECK(!graph && empty.id == 0);
    graph.pass(pp::PassDesc::compute("reader").keep(), {pp::Use::storage_read(empty)}, [held](const pp::Recording &) { CHECK(false); });
    graph.tree(pp::TreeDesc(empty), [] { CHECK(false); });
    FAILS(graph.end(), GRAPH, "`empty`");
    CHECK(held.use_count() == 1);
    rig_check_next_frame(&test);
}

static void a_builder_that_is_left_or_has_no_memory_ends_its_graph(void) {
    pp::GraphBuilder(test.ctx).begin(RIG_SIDE, RIG_SIDE);
    rig_check_next_frame(&test);

    pp::GraphBuilder graph(test.ctx);
    graph.begin(RIG_SIDE, RIG_SIDE);
    is_out_of_memory = true;
    graph.pass(pp::PassDesc::compute("any").keep(), {}, [](const pp::Recording &) { CHECK(false); });
    is_out_of_memory = false;
    CHECK(graph.end() == PP_ERROR_OUT_OF_MEMORY);
    rig_check_next_frame(&test);
}

static void ranges_are_recorded_once_each(pp::GraphBuilder &graph) {
    for (bool leaves_one_out : {true, false}) {
        host_begin(&test.host);
        graph.begin(RIG_SIDE, RIG_SIDE);
        const pp_resource target = graph.import_image("target", test.target, {}, COPIED);
        const pp_pass clear = graph.pass(pp::PassDesc::graphics("clear").clear_color(0, 0, 1, 1), {pp::Use::color(target, PP_LOAD_CLEAR)});
        const pp_result result = graph.end_in_ranges([&](const pp::Steps &steps) {
            uint32_t step = 9;
            OK(pp_steps_find_pass(steps, clear, &step));
            CHECK(step == 0 && steps.submission_count() == 1 && steps.submission(0).step_count == 2);
            OK(steps.record(0, 1, test.host.commands));
            FAILS(steps.record(0, 2, test.host.commands), INVALID_STATE, "recorded already");
            FAILS(steps.record(1, 2, test.host.commands), INVALID_ARGUMENT, "one submission");
            FAILS(steps.record(1, 1, nullptr), INVALID_HANDLE, "null");
            if (!leaves_one_out) OK(steps.record(1, 1, test.host.commands));
        });
        if (leaves_one_out) FAILS(result, INVALID_STATE, "step 1");
        else OK(result);
    }
    show();
    PIXEL(&test, 4, 4, 0, 0, 255);
}

int main() {
    rig_create(&test, PP_CONTEXT_VERIFY);
    {
        pp::GraphBuilder graph(test.ctx);
        the_listing_draws(graph);
        CHECK(a_long_graph(graph) > 2);
        CHECK(a_long_graph(graph) == 0);
        the_first_error_is_the_one_told(graph);
        ranges_are_recorded_once_each(graph);
    }
    a_builder_that_is_left_or_has_no_memory_ends_its_graph();
    rig_destroy(&test);
}
