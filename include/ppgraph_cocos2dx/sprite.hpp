// Sprites that a chain can read straight from their texture.

#ifndef PPGRAPH_COCOS2DX_SPRITE_HPP
#define PPGRAPH_COCOS2DX_SPRITE_HPP

#include <algorithm>
#include <cmath>

#include "chain.hpp"
#include "shapes.hpp"

namespace pp {
namespace cocos {
namespace detail {

// The texels that a quad shows. False unless they are whole, inside the texture, and neither turned nor mirrored from
// left to right.
inline bool findTexels(const cocos2d::V3F_C4B_T2F_Quad &quad, const cocos2d::Texture2D &texture,
                       pp_pixel_rect &texels) {
    const cocos2d::Tex2F first = quad.tl.texCoords, last = quad.br.texCoords;
    const float width = static_cast<float>(texture.getPixelsWide()),
                height = static_cast<float>(texture.getPixelsHigh());
    const float edges[4] = {first.u * width, (std::min)(first.v, last.v) * height, last.u * width,
                            (std::max)(first.v, last.v) * height};
    int32_t whole[4];
    for (int index = 0; index < 4; ++index) {
        const float nearest = std::floor(edges[index] + 0.5f);
        if (!(std::fabs(edges[index] - nearest) < 0.01f && nearest >= 0 && nearest <= (index % 2 ? height : width)))
            return false;
        whole[index] = static_cast<int32_t>(nearest);
    }
    texels = pp_pixel_rect{whole[0], whole[1], static_cast<uint32_t>(whole[2] - whole[0]),
                           static_cast<uint32_t>(whole[3] - whole[1])};
    return quad.bl.texCoords.u == first.u && whole[2] > whole[0] && whole[3] > whole[1];
}

// Whether a quad is white, and lies upright on just these bounds.
inline bool fills(const cocos2d::V3F_C4B_T2F_Quad &quad, const cocos2d::Mat4 &toChain, const Box &bounds) {
    const auto isAt = [&](const cocos2d::V3F_C4B_T2F &vertex, int corner) {
        const Point is = Point{vertex.vertices.x, vertex.vertices.y, vertex.vertices.z}.through(toChain.m);
        const Point wanted = bounds.corner(corner);
        return vertex.colors == cocos2d::Color4B::WHITE &&
               std::fabs(is.x - wanted.x) + std::fabs(is.y - wanted.y) + std::fabs(is.z) < 0.01f;
    };
    return isAt(quad.bl, 0) && isAt(quad.br, 1) && isAt(quad.tl, 2) && isAt(quad.tr, 3);
}

// The source for a chain whose one step is this sprite's. It has no texture unless the sprite draws a rectangle of its
// own, just as it is, over all of the bounds.
inline Source sourceOf(const Chain &chain, cocos2d::Sprite &sprite) {
    const Step &step = chain.steps.front();
    cocos2d::TrianglesCommand *command = asTriangles(*step.command);
    cocos2d::Texture2D *texture = sprite.getTexture();
    const bool isStraight = step.blend == cocos2d::BlendFunc::ALPHA_NON_PREMULTIPLIED;
    if (!command || !texture || texture->hasMipmaps() || step.is3D() || command->getVertexCount() != 4 ||
        command->getIndexCount() != 6 || !hasPlainShader(*command) ||
        !(isStraight || step.blend == cocos2d::BlendFunc::ALPHA_PREMULTIPLIED))
        return Source();

    const cocos2d::V3F_C4B_T2F *vertices = command->getVertices();
    const cocos2d::V3F_C4B_T2F_Quad quad = {vertices[0], vertices[1], vertices[2], vertices[3]};
    const cocos2d::Mat4 toChain =
        &sprite == chain.subject ? cocos2d::Mat4::IDENTITY : chain.toWorld.getInversed() * step.modelView;
    Source source;
    if (!fills(quad, toChain, chain.extent.bounds) || !findTexels(quad, *texture, source.texels)) return Source();
    source.texture = texture;
    if (quad.tl.texCoords.v > quad.bl.texCoords.v) source.flags |= PP_PICTURE_FLIP_Y;
    if (isStraight) source.flags |= PP_PICTURE_STRAIGHT_ALPHA;
    return source;
}

inline pp_picture pictureOf(const Source &source) {
    pp_picture picture = Library::get().textures().pictureOf(Effect::context(), *source.texture);
    picture.part = source.texels;
    picture.flags = (picture.flags & PP_PICTURE_NEAREST) | source.flags;
    return picture;
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
