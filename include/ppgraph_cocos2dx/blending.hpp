// The blend factors for alpha that leave a layer premultiplied.
//
// The engine gives alpha the factors of colour, which no one sees on an opaque screen. In a transparent layer, straight
// colour would then write its alpha squared, and an additive flare would turn its black square opaque.

#ifndef PPGRAPH_COCOS2DX_BLENDING_HPP
#define PPGRAPH_COCOS2DX_BLENDING_HPP

#include "engine.hpp"

namespace pp {
namespace cocos {
namespace detail {

// `keepsLight` says that what adds to the picture must hide nothing behind it. A chain that is itself blended in such a
// way has no need of that, and its effects then have a silhouette to work with.
inline cocos2d::BlendFunc alphaBlendFor(const cocos2d::BlendFunc &color, bool keepsLight) {
    using cocos2d::BlendFunc;
    const BlendFunc over = BlendFunc::ALPHA_PREMULTIPLIED;
    const auto one = BlendFunc::DISABLE.src, zero = BlendFunc::DISABLE.dst;
    if (color == over || color == BlendFunc::ALPHA_NON_PREMULTIPLIED) return over;
    // These replace or erase, and mean the same for alpha.
    if (color == BlendFunc::DISABLE || color.src == zero) return color;
    return keepsLight ? BlendFunc{zero, one} : over;
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
