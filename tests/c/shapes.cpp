// Round clips, side layers and a repeating edge arrive through the C ABI and its C++ wrappers, in each mode.

#include "ppgraph.hpp"
#include "rig.h"

static rig test;

static void draw_masked(pp_context *ctx, pp_draw_fn draw, void *content, void *mask, bool invert) {
    pp::ChainDesc desc;
    desc.bounds({8, 8, 48, 48}).clip_radius(12, 12, 0, 0);
    desc.mask(pp::side_layer(1)).luminance_mask().invert_mask(invert);
    pp::Chain chain(ctx, desc);
    pp_draw(ctx, draw, content);
    {
        pp::SideLayer side(ctx, 1);
        pp_draw(ctx, draw, mask);
    }
}

static void masks_and_rounds(bool invert) {
    host_rect all = {&test.host, 0, 0, 64, 64, {1, 1, 1, 1}}, left = {&test.host, 0, 0, 32, 64, {0, 1, 0, 1}};
    rig_begin(&test);
    draw_masked(test.ctx, rig_draw_rect, &all, &left, invert);
    rig_end(&test);
    int green = invert ? 73 : 182, none = invert ? 255 : 0;
    PIXEL(&test, 8, 55, green, green, green);
    PIXEL(&test, 55, 55, none, none, none);
    PIXEL(&test, 9, 9, 0, 0, 0);
    PIXEL(&test, 54, 9, 0, 0, 0);
}

static void repeats(pp_instance blur) {
    host_rect left = {&test.host, 0, 0, 32, 64, {1, 1, 1, 1}};
    pp::ChainDesc desc;
    desc.effects(blur).desc.edge = PP_EDGE_REPEAT;
    rig_begin(&test);
    OK(pp_chain_begin(test.ctx, &desc.desc, 1));
    OK(pp_draw(test.ctx, rig_draw_rect, &left));
    OK(pp_chain_end(test.ctx));
    rig_end(&test);
    // Half a pixel from an edge, a Gaussian of sigma 1 has 0.3 of what is across it.
    PIXEL(&test, 63, 30, 77, 77, 77);
}

static void refuses_what_makes_no_sense() {
    pp_picture both = pp::side_layer(1);
    both.image = test.target;
    test.mode = PP_MODE_INLINE;
    rig_begin(&test);
    FAILS(pp::Chain(test.ctx, pp::ChainDesc().mask(both)).end(), INVALID_ARGUMENT, "both");
    FAILS(pp::Chain(test.ctx, pp::ChainDesc().clip_radius(-1)).end(), INVALID_ARGUMENT, "radii");
    pp::Chain chain(test.ctx, pp::ChainDesc());
    FAILS(pp::SideLayer(test.ctx, 257).end(), INVALID_ARGUMENT, "257");
    OK(chain.end());
    rig_end(&test);
}

int main() {
    rig_create(&test, PP_CONTEXT_VERIFY | PP_CONTEXT_GARBAGE);
    pp_instance blur = rig_instance(&test, "blur", "sigma", 1);
    for (test.mode = PP_MODE_PLANNED; test.mode <= PP_MODE_HOSTED; test.mode++) {
        masks_and_rounds(false);
        masks_and_rounds(true);
        repeats(blur);
    }
    CHECK(test.errors == 0 && test.warnings == 0);
    refuses_what_makes_no_sense();
    rig_destroy(&test);
    return 0;
}
