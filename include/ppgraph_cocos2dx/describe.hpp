// Describes chains to the library, in a frame whose units are the viewport's pixels.

#ifndef PPGRAPH_COCOS2DX_DESCRIBE_HPP
#define PPGRAPH_COCOS2DX_DESCRIBE_HPP

#include <deque>
#include <unordered_set>
#include <vector>

#include "opacity.hpp"
#include "painter.hpp"
#include "sprite.hpp"

namespace pp {
namespace cocos {
namespace detail {

// One frame's description. Wrapped nodes are opaque for as long as it lives, so the frame's layers are drawn in that
// time.
class Description {
public:
    Description(pp_context *context, Painter &painter, const pp_frame_desc &frame)
        : _context(context), _painter(painter), _frame(frame) {
        painter.reset();
    }
    Description(const Description &) = delete;

    ~Description() {
        // A node inside another goes back first.
        while (!_opaque.empty()) _opaque.pop_back();
    }

    // A planned frame does not ask OpenGL for the tests around its outermost chains, so this does.
    void obeyCurrentTests() {
        _tests = currentTests();
        if (!_tests.hasStencil) return;
        // Both list the comparisons in one order.
        _stencil.compare = static_cast<pp_compare>(glInteger(GL_STENCIL_FUNC) - GL_NEVER);
        _stencil.reference = static_cast<uint32_t>(glInteger(GL_STENCIL_REF));
        _stencil.mask = static_cast<uint32_t>(glInteger(GL_STENCIL_VALUE_MASK));
    }

    void addChain(const Span &span) { addChain(span, Parent{nullptr, Affine::scale(1), _frame.root_format, false, 0}); }

    // `projection` is that of the chain that they come before.
    void addStrays(cocos2d::RenderCommand *const *commands, size_t count, const cocos2d::Mat4 &projection) {
        Box pixels;
        for (size_t index = 0; index < count; ++index) {
            const cocos2d::TrianglesCommand &triangles = *asTriangles(*commands[index]);
            projectionOf(projection, triangles.getModelView()).flatten(boxOf(triangles), Affine::scale(1), pixels);
        }
        if (pixels.empty) return;
        _painter.drawStrays(_context, commands, count, pixels.grown(1).rect(),
                            _tests.hasScissor ? &_tests.scissor : nullptr);
    }

private:
    struct Parent {
        const Chain *chain;
        Affine toPixels;
        pp_layer_format format;
        // Whether it or a chain around it is kept, and then the sum of their versions.
        bool isKept;
        uint64_t version;
    };

    Projection projectionOf(const cocos2d::Mat4 &whenQueued, const cocos2d::Mat4 &toWorld) const {
        return Projection((projectionWhenDrawn(whenQueued) * toWorld).m, _frame.viewport.width, _frame.viewport.height);
    }

    // A box in a chain's units. False if some of it is behind the camera.
    static bool findRect(const Box &box, const Projection &projection, const Affine &toPixels, pp_rect &rect) {
        Box flat;
        if (projection.isAffine() && box.isFlat()) {
            flat = box;
        } else if (!projection.flatten(box, toPixels.inverse(), flat)) {
            return false;
        }
        rect = flat.rect();
        return true;
    }

    static uint64_t mix(uint64_t hash, uint64_t value) {
        hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
        return hash ^ (hash >> 32);
    }

    // What is kept must have ids all the way in, and is as still as the outermost kept chain says.
    template <typename Desc>
    void name(const Span &span, const Parent &own, bool followsItsBounds, Desc &desc) {
        const Chain &chain = *span.chain;
        const uint64_t id = mix(mix(mix(1, chain.serial), chain.camera), span.first) | 1;
        // A node may be visited twice, and a visit of the game's own goes to another target than the cameras' do.
        if (!own.isKept || chain.camera == 0 || !_ids.insert(id).second) return;
        desc.id = id;
        desc.content_version = mix(mix(1, own.version), span.end);
        if (followsItsBounds) return;
        // The library cannot see from the transform that such content has moved.
        const cocos2d::Mat4 toClip = projectionWhenDrawn(chain.projection) * chain.toWorld;
        uint64_t words[8];
        std::memcpy(words, toClip.m, sizeof words);
        for (uint64_t word : words) desc.content_version = mix(desc.content_version, word);
    }

    void addChain(const Span &span, const Parent &parent) {
        const Chain &chain = *span.chain;
        const Style &style = *chain.style;
        const Extent &extent = chain.extent;
        const Projection projection = projectionOf(chain.projection, chain.toWorld);
        // A chain that perspective bends has the screen's points for units.
        const Affine toPixels = projection.isAffine()
                                    ? projection.affine()
                                    : Affine::scale(_frame.viewport.width / director().getWinSize().width);
        if (!std::isnormal(toPixels.a * toPixels.d - toPixels.b * toPixels.c)) return;

        StyledDesc desc(style, _instances);
        desc.name = chain.name->c_str();
        desc.format = layerFormat(_frame.root_format, extent.usesDepth || extent.usesStencil);
        if (span.first > 0) desc.backdrop_count = 0;
        const pp_transform transform = toPixels.then(parent.toPixels.inverse()).narrow();
        desc.transform = &transform;
        pp_rect bounds, clip;
        if (!extent.isUnbounded && findRect(extent.bounds, projection, toPixels, bounds)) desc.bounds = &bounds;
        if (!style.clip.empty && findRect(style.clip, projection, toPixels, clip)) desc.clip = &clip;

        if (extent.needsOwnImage) desc.flags |= PP_CHAIN_OWN_IMAGE;
        if (extent.holdsOwnImage && (style.resolution != 1 || style.snaps)) {
            Library::log(PP_LOG_WARNING,
                         "a resolution or snapping is left out around nodes that set scissors or viewports");
            desc.resolution = 1;
            desc.flags &= ~static_cast<pp_chain_flags>(PP_CHAIN_SNAP);
        }
        pp_picture source;
        if (chain.source.texture && projection.isAffine() && desc.bounds && !style.hasBackdrop()) {
            source = pictureOf(chain.source);
            desc.source = &source;
        }

        const pp_depth_test depthTest = {PP_COMPARE_LESS_OR_EQUAL, projection.depth()};
        const bool hasDepth = parent.format.depth != PP_FORMAT_NONE && parent.format.depth != PP_FORMAT_STENCIL8;
        if (style.depthTest && hasDepth) desc.depth_test = &depthTest;
        if (!parent.chain && _tests.hasScissor) desc.scissor = &_tests.scissor;
        if (!parent.chain && _tests.hasStencil && parent.format.depth != PP_FORMAT_NONE) desc.stencil_test = &_stencil;

        const Parent own = {&chain, toPixels, desc.format, parent.isKept || style.isKept,
                            parent.version + style.version};
        const bool followsItsBounds = desc.bounds && projection.isAffine() && extent.bounds.isFlat();
        name(span, own, followsItsBounds, desc);
        // A chain that fails is open all the same, and draws nothing.
        pp_chain_begin(_context, &desc, chain.opacity);
        for (uint32_t index = 0; index < Sides::COUNT; ++index) {
            Chain *side = chain.sides[index].get();
            if (side && !side->steps.empty())
                addSide(Span{side, 0, side->steps.size()}, index + 1, own, followsItsBounds);
        }
        if (!desc.source) addContent(span, own, parent.chain || style.blend == PP_BLEND_NORMAL);
        pp_chain_end(_context);
    }

    // `reader` is the open chain.
    void addSide(const Span &span, uint32_t number, const Parent &reader, bool followsItsBounds) {
        const Extent &extent = span.chain->extent;
        pp_side_layer_desc desc = PP_INIT(pp_side_layer_desc);
        desc.number = number;
        desc.name = span.chain->name->c_str();
        desc.format = layerFormat(_frame.root_format, extent.usesDepth || extent.usesStencil);
        if (extent.needsOwnImage) desc.flags = PP_CHAIN_OWN_IMAGE;
        const Parent own = {span.chain, reader.toPixels, desc.format, reader.isKept, reader.version};
        name(span, own, followsItsBounds, desc);
        pp_side_layer_begin(_context, &desc);
        addContent(span, own, true);
        pp_chain_end(_context);
    }

    void addContent(const Span &span, const Parent &own, bool keepsLight) {
        const Chain &chain = *span.chain;
        if (chain.subject && opacityOf(*chain.subject) < 1) _opaque.emplace_back(chain.subject);
        Painter::Layer &layer = _painter.addLayer(chain, keepsLight);
        size_t first = span.first;
        for (size_t index = first; index < span.end;) {
            Span inner = chain.steps[index].inner;
            if (inner.chain) _painter.draw(_context, layer, first, index);
            ++index;
            if (!inner.chain) continue;
            while (index < span.end && inner.join(chain.steps[index].inner)) ++index;
            addChain(inner, own);
            first = index;
        }
        _painter.draw(_context, layer, first, span.end);
    }

    pp_context *_context;
    Painter &_painter;
    const pp_frame_desc &_frame;
    Tests _tests;
    pp_stencil_test _stencil = {PP_COMPARE_ALWAYS, 0, 0};
    std::vector<pp_instance> _instances;
    std::unordered_set<uint64_t> _ids;
    std::deque<FullOpacity> _opaque;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
