// Sprites that a chain can read straight from their texture. Part of ppgraph_cocos2dx.hpp.

#ifndef PPGRAPH_COCOS2DX_SPRITE_HPP
#define PPGRAPH_COCOS2DX_SPRITE_HPP

#include <algorithm>
#include <cmath>

#include "effect.hpp"

namespace pp {
namespace cocos {
namespace detail {

// Whether a transform keeps a flat rectangle flat, upright and unmirrored.
inline bool isUpright(const cocos2d::Mat4 &transform) {
    const float *m = transform.m;
    return m[0] > 0 && m[5] > 0 && m[1] == 0 && m[4] == 0 && m[2] == 0 && m[6] == 0 && m[14] == 0;
}

// The texels that a sprite's quad shows. False unless they are whole, inside the texture, and neither turned nor
// mirrored from left to right.
inline bool findTexels(cocos2d::Sprite &sprite, pp_pixel_rect &texels) {
    const cocos2d::V3F_C4B_T2F_Quad quad = sprite.getQuad();
    const cocos2d::Tex2F first = quad.tl.texCoords, last = quad.br.texCoords;
    const float width = static_cast<float>(sprite.getTexture()->getPixelsWide());
    const float height = static_cast<float>(sprite.getTexture()->getPixelsHigh());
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

// Whether a sprite draws a rectangle of its texture, just as it is, and nothing else.
inline bool isPlainQuad(cocos2d::Sprite &sprite) {
    const cocos2d::Texture2D *texture = sprite.getTexture();
    const auto &triangles = sprite.getPolygonInfo().triangles;
    if (!texture || texture->hasMipmaps() || !sprite.getChildren().empty() || triangles.vertCount != 4) return false;
    // A polygon may have four corners too.
    const cocos2d::V3F_C4B_T2F_Quad quad = sprite.getQuad();
    const bool isQuad = triangles.verts[0].vertices == quad.tl.vertices &&
                        triangles.verts[3].vertices == quad.br.vertices && quad.tl.vertices.x < quad.br.vertices.x &&
                        quad.tl.vertices.y > quad.br.vertices.y;
    const cocos2d::BlendFunc blend = sprite.getBlendFunc();
    pp_pixel_rect texels;
    return isQuad && sprite.getDisplayedOpacity() == 255 && sprite.getDisplayedColor() == cocos2d::Color3B::WHITE &&
           (blend == cocos2d::BlendFunc::ALPHA_PREMULTIPLIED || blend == cocos2d::BlendFunc::ALPHA_NON_PREMULTIPLIED) &&
           hasPlainShader(sprite) && findTexels(sprite, texels);
}

// What a plain quad shows, for the open frame.
inline pp_picture pictureOf(cocos2d::Sprite &sprite) {
    pp_picture picture = PP_INIT(pp_picture);
    picture.image = Library::get().borrow(*sprite.getTexture());
    findTexels(sprite, picture.part);
    const cocos2d::V3F_C4B_T2F_Quad quad = sprite.getQuad();
    picture.flags = samplingOf(*sprite.getTexture()) & PP_PICTURE_NEAREST;
    if (quad.tl.texCoords.v > quad.bl.texCoords.v) picture.flags |= PP_PICTURE_FLIP_Y;
    if (sprite.getBlendFunc() == cocos2d::BlendFunc::ALPHA_NON_PREMULTIPLIED)
        picture.flags |= PP_PICTURE_STRAIGHT_ALPHA;
    return picture;
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
