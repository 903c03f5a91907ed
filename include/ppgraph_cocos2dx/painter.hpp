// The draw callbacks, which have the engine's renderer run commands where the library wants them.

#ifndef PPGRAPH_COCOS2DX_PAINTER_HPP
#define PPGRAPH_COCOS2DX_PAINTER_HPP

#include <deque>

#include "batch.hpp"

namespace pp {
namespace cocos {
namespace detail {

class Painter {
public:
    // Forgets the draws of the frame before.
    void reset() {
        _segments.clear();
        _strays.clear();
        _layers.clear();
    }

    // Has the draws that are still to be called do nothing.
    void mute() {
        for (Strays &strays : _strays) strays.count = 0;
    }

    // What the draws of one span share, since the chains inside it come between them.
    struct Layer {
        const Chain *chain;
        // See alphaBlendFor().
        bool keepsLight;
        bool hasBegun;
        // Those that its latest draw has left on.
        Tests tests;
    };

    Layer &addLayer(const Chain &chain, bool keepsLight) {
        _layers.push_back(Layer{&chain, keepsLight, false, Tests()});
        return _layers.back();
    }

    // Adds a draw of steps, with no chain among them, to the open chain.
    void draw(pp_context *context, Layer &layer, size_t first, size_t end) {
        if (first == end) return;
        _segments.push_back(Segment{this, &layer, &layer.chain->steps[first], end - first});
        pp_draw(context, drawSegment, &_segments.back());
    }

    // Adds a draw of triangles that are in no chain to the frame's root. `scissor`, if any, is the one that is on
    // around them, and outlives the frame.
    void drawStrays(pp_context *context, cocos2d::RenderCommand *const *commands, size_t count, const pp_rect &bounds,
                    const pp_pixel_rect *scissor) {
        _strays.push_back(Strays{commands, count, scissor});
        pp_draw_within(context, &bounds, drawStrays, &_strays.back());
    }

private:
    struct Segment {
        Painter *painter;
        Layer *layer;
        const Step *first;
        size_t count;

        const Step *begin() const { return first; }
        const Step *end() const { return first + count; }
    };

    struct Strays {
        cocos2d::RenderCommand *const *commands;
        size_t count;
        const pp_pixel_rect *scissor;
    };

    static void drawStrays(const pp_layer *layer, void *user) {
        const Strays &strays = *static_cast<const Strays *>(user);
        if (!PPGRAPH_COCOS_4 && strays.scissor) setScissor(true, *strays.scissor);
        for (size_t index = 0; index < strays.count; ++index) run(*strays.commands[index]);
        if (!layer->more_draws) flush();
    }

    static void drawSegment(const pp_layer *layer, void *user) {
        const Segment &segment = *static_cast<const Segment *>(user);
        segment.painter->paint(segment, *layer);
    }

    void paint(const Segment &segment, const pp_layer &layer) {
        const Extent &extent = segment.layer->chain->extent;
        if (!_isRedirected) {
            _redirection.enter();
            setTests(Tests());
        }
        _isRedirected = true;
        if (extent.needsOwnImage || !addToBatch(segment, layer)) {
            _batch.finish();
            runSteps(segment, layer);
        }
        if (layer.more_draws) return;

        _batch.finish();
        // The composites that come next obey the tests that are left on.
        if (!extent.needsOwnImage) setTests(Tests());
        applyTests();
        _redirection.leave(extent.hasGrid);
        _isRedirected = false;
    }

    // False, with nothing added, unless all steps can be.
    bool addToBatch(const Segment &segment, const pp_layer &layer) {
        const cocos2d::Mat4 &projection = projectionWhenDrawn(segment.layer->chain->projection);
        _toClip.clear();
        for (const Step &step : segment) {
            _toClip.push_back(projection * step.modelView);
            if (!isFlatTriangles(*step.command, _toClip.back())) return false;
        }
        for (size_t index = 0; index < segment.count; ++index) {
            const Step &step = segment.first[index];
            _batch.add(step, _toClip[index], alphaBlendFor(step.blend, segment.layer->keepsLight), layer);
        }
        return true;
    }

    static void runSteps(const Segment &segment, const pp_layer &layer) {
        Layer &own = *segment.layer;
        const Extent &extent = own.chain->extent;
        // The ordinary viewport suits any shader. The wide one needs a projection that can be changed.
        const bool isWide = !extent.needsOwnImage && !suitsViewport(layer) &&
                            std::all_of(segment.begin(), segment.end(), [](const Step &step) {
                                return step.isControl || Override::canProject(*step.command);
                            });
        const pp_viewport &view = isWide ? layer.wide_viewport : layer.viewport;
        setViewport(pp_pixel_rect{static_cast<int32_t>(std::floor(view.x)), static_cast<int32_t>(std::floor(view.y)),
                                  static_cast<uint32_t>(view.width), static_cast<uint32_t>(view.height)});
        setScissor(true, layer.scissor);
        if (extent.usesStencil && !own.hasBegun) fillStencil();
        own.hasBegun = true;
        // Scissoring nodes take it that no test is on but their own.
        if (extent.needsOwnImage) setTests(own.tests);

        const float *clip = layer.clip_transform;
        const cocos2d::Mat4 widen(clip[0], 0, 0, clip[2], 0, clip[1], 0, clip[3], 0, 0, 1, 0, 0, 0, 0, 1);
        {
            Override changed(isWide ? widen : cocos2d::Mat4::IDENTITY, Override::AFTER_PROJECTION);
            for (const Step &step : segment) {
                if (step.isControl && step.command->getType() == CALLBACK_TYPE) {
                    changed.prepareForControl();
                } else {
                    changed.prepare(*step.command, step.blend, alphaBlendFor(step.blend, own.keepsLight));
                }
                OneShots::willRun(*step.command);
                step.is3D() ? runIn(step.queue, *step.command) : run(*step.command);
            }
        }
        if (extent.needsOwnImage) own.tests = currentTests();
    }

    // Each ClippingNode also tests the stencil bits of those around it, which a layer's own stencil must pass.
    static void fillStencil() {
        applyTests();
        const GLint mask = glInteger(GL_STENCIL_WRITEMASK), value = glInteger(GL_STENCIL_CLEAR_VALUE);
        glStencilMask(0xff);
        glClearStencil(0xff);
        glClear(GL_STENCIL_BUFFER_BIT);
        glClearStencil(value);
        glStencilMask(static_cast<GLuint>(mask));
    }

    // The library keeps pointers into these.
    std::deque<Segment> _segments;
    std::deque<Strays> _strays;
    std::deque<Layer> _layers;

    Batch _batch;
    std::vector<cocos2d::Mat4> _toClip;
    Redirection _redirection;
    bool _isRedirected = false;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
