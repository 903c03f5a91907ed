// What a game has set on an effect node.

#ifndef PPGRAPH_COCOS2DX_STYLE_HPP
#define PPGRAPH_COCOS2DX_STYLE_HPP

#include <algorithm>
#include <vector>

#include "effect.hpp"
#include "geometry.hpp"
#include "sides.hpp"

namespace pp {
namespace cocos {
namespace detail {

struct Style {
    cocos2d::Vector<Effect *> effects, backdrop;
    pp_blend blend = PP_BLEND_NORMAL;
    pp_edge edge = PP_EDGE_DEFAULT;
    // Each is empty unless the game has given it.
    Box bounds, clip;
    cocos2d::Vec4 clipRadii;
    cocos2d::RefPtr<cocos2d::Texture2D> mask;
    bool invertsMask = false, masksByLuminance = false;
    Sides sides;
    float resolution = 1;
    bool coversScreen = false, depthTest = false, fullLayer = false, snaps = false, isKept = false;
    // It only ever grows.
    uint64_t version = 0;

    static bool isAnyEnabled(const cocos2d::Vector<Effect *> &list) {
        return std::any_of(list.begin(), list.end(), [](const Effect *effect) { return effect->isEnabled(); });
    }

    bool hasBackdrop() const { return isAnyEnabled(backdrop); }

    bool readsParent() const {
        const bool hasFactors = blend == PP_BLEND_NORMAL || blend == PP_BLEND_ADD || blend == PP_BLEND_MULTIPLY ||
                                blend == PP_BLEND_SCREEN;
        return !hasFactors || hasBackdrop();
    }

    // Whether opaque content would look the same, and cost no more, with no layer.
    bool changesNothing() const {
        return !isAnyEnabled(effects) && !hasBackdrop() && blend == PP_BLEND_NORMAL && clip.empty && !mask.get() &&
               clipRadii == cocos2d::Vec4::ZERO && !sides.get(nullptr, "") && resolution == 1 && !depthTest &&
               !fullLayer && !isKept;
    }

    // How far the effects draw beyond the content, at most, in the node's points.
    float reach() const {
        float sum = 0;
        for (const Effect *effect : effects) {
            const pp_sides own = effect->getReach();
            sum += (std::max)((std::max)(own.left, own.right), (std::max)(own.top, own.bottom));
        }
        return sum;
    }
};

// The attachments of a layer in a frame whose target has these.
inline pp_layer_format layerFormat(pp_layer_format target, bool usesDepthOrStencil) {
    if (target.color != PP_FORMAT_RGBA8_SRGB && target.color != PP_FORMAT_RGBA16_FLOAT)
        target.color = PP_FORMAT_RGBA8_UNORM;
    target.depth = usesDepthOrStencil ? PP_FORMAT_DEPTH24_STENCIL8 : PP_FORMAT_NONE;
    return target;
}

// A pp_chain_desc with all of a style that does not depend on where the chain is. It points into itself and
// `instances`.
struct StyledDesc : pp_chain_desc {
    StyledDesc(const Style &style, std::vector<pp_instance> &instances) : pp_chain_desc(PP_INIT(pp_chain_desc)) {
        instances.clear();
        for (const Effect *effect : style.effects) instances.push_back(effect->getInstanceWithTextures());
        for (const Effect *effect : style.backdrop) instances.push_back(effect->getInstanceWithTextures());
        style.sides.nameTextures();
        effects = instances.data();
        effect_count = static_cast<uint32_t>(style.effects.size());
        backdrop = instances.data() + effect_count;
        backdrop_count = static_cast<uint32_t>(style.backdrop.size());
        blend = style.blend;
        resolution = style.resolution;
        if (style.snaps) flags |= PP_CHAIN_SNAP;
        edge = style.edge;
        const float radii[] = {style.clipRadii.x, style.clipRadii.y, style.clipRadii.z, style.clipRadii.w};
        std::copy(radii, radii + 4, clip_radius);
        if (style.invertsMask) flags |= PP_CHAIN_INVERT_MASK;
        if (style.masksByLuminance) flags |= PP_CHAIN_LUMINANCE_MASK;
        _mask = style.sides.mask();
        if (style.mask.get()) {
            _mask = Library::get().textures().pictureOf(Effect::context(), *style.mask);
            _mask.flags &= PP_PICTURE_NEAREST;
            if (!style.mask->hasPremultipliedAlpha()) _mask.flags |= PP_PICTURE_STRAIGHT_ALPHA;
        }
        if (style.mask.get() || _mask.side_layer) mask = &_mask;
    }
    StyledDesc(const StyledDesc &) = delete;

private:
    pp_picture _mask;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
