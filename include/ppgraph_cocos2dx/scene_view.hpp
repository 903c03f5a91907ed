// Draws a scene somewhere else than the window, as the window would show it.

#ifndef PPGRAPH_COCOS2DX_SCENE_VIEW_HPP
#define PPGRAPH_COCOS2DX_SCENE_VIEW_HPP

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "effect.hpp"

namespace pp {
namespace cocos {
namespace detail {

#if PPGRAPH_COCOS_4
struct ClearingMembers : cocos2d::Director {
    using cocos2d::Director::_clearColor;
};
inline cocos2d::Color4F clearColor() { return director().*&ClearingMembers::_clearColor; }
#else
struct ClearingMembers : cocos2d::Renderer {
    using cocos2d::Renderer::_clearColor;
};
inline cocos2d::Color4F clearColor() { return renderer().*&ClearingMembers::_clearColor; }
#endif

// Draws a scene, which cannot be its child, as the window would show it: on the clear colour, and opaque.
class SceneView : public cocos2d::Node {
public:
    // The scene is not retained.
    static SceneView *create(cocos2d::Scene &scene) {
        SceneView *view = new SceneView(scene);
        view->init();
        view->autorelease();
        const cocos2d::Color4B clear(clearColor());
        view->addSheet(cocos2d::Color4B(clear.r, clear.g, clear.b, 255), cocos2d::BlendFunc::DISABLE, -FLT_MAX);
        // Sprites with straight alpha take some of the alpha that was there. This gives it back, and adds no colour.
        view->addSheet(cocos2d::Color4B::BLACK, cocos2d::BlendFunc::ADDITIVE, FLT_MAX);
        return view;
    }

    void draw(cocos2d::Renderer *renderer, const cocos2d::Mat4 &transform, uint32_t flags) override {
        _scene.visit(renderer, transform, flags);
    }

private:
    explicit SceneView(cocos2d::Scene &scene) : _scene(scene) {}

    void addSheet(const cocos2d::Color4B &color, const cocos2d::BlendFunc &blend, float globalZ) {
        cocos2d::LayerColor *sheet = cocos2d::LayerColor::create(color);
        sheet->setBlendFunc(blend);
        sheet->setGlobalZOrder(globalZ);
        addChild(sheet);
    }

    cocos2d::Scene &_scene;
};

// Draws a node to a texture that has the window's pixels.
class WindowTexture {
public:
    // Queues the node's draws, and gives the picture that they will make. Its image is null if there is no texture.
    pp_picture draw(cocos2d::Node &node, cocos2d::Renderer &renderer, const cocos2d::Mat4 &transform, uint32_t flags) {
        // The viewport stays where it is in the window if it can, since scissors are set in the window's pixels.
        pp_pixel_rect area = currentViewport();
        area.x = (std::max)(area.x, 0);
        area.y = (std::max)(area.y, 0);
        if (!fit(area)) return PP_INIT(pp_picture);

        _texture->beginWithClear(0, 0, 0, 1, 1, 0);
        // Without a group of their own, draws with a global Z order would come before or after the texture's.
        _group.init(0);
        renderer.addCommand(&_group);
        renderer.pushGroup(_group.getRenderQueueID());
        node.visit(&renderer, transform, flags);
        renderer.popGroup();
        _texture->end();

        cocos2d::Texture2D &texture = *_texture->getSprite()->getTexture();
        pp_picture picture = Library::get().textures().pictureOf(Effect::context(), texture);
        picture.part = area;
        picture.flags = PP_PICTURE_FLIP_Y;
        return picture;
    }

private:
    bool fit(const pp_pixel_rect &area) {
        const cocos2d::Vec2 corner(static_cast<float>(area.x), static_cast<float>(area.y));
        const cocos2d::Rect size(0, 0, static_cast<float>(area.width), static_cast<float>(area.height));
        if (area.width == 0 || area.height == 0) return false;
        // A render texture is made in points, and rounds its pixels down.
        const float scale = director().getContentScaleFactor();
        const int width = static_cast<int>(std::ceil((corner.x + size.size.width + 0.5f) / scale));
        const int height = static_cast<int>(std::ceil((corner.y + size.size.height + 0.5f) / scale));
        if (!_texture.get() || width != _width || height != _height) {
            if (_texture.get()) holdForFrame(*_texture);
#if PPGRAPH_COCOS_4
            typedef cocos2d::backend::PixelFormat Format;
            _texture = cocos2d::RenderTexture::create(width, height, Format::RGBA8888, Format::D24S8);
#else
            typedef cocos2d::Texture2D::PixelFormat Format;
            _texture = cocos2d::RenderTexture::create(width, height, Format::RGBA8888, GL_DEPTH24_STENCIL8);
#endif
            _width = width;
            _height = height;
        }
        if (!_texture.get()) return false;
        _texture->setKeepMatrix(true);
        _texture->setVirtualViewport(-corner, size, size);
        return true;
    }

    cocos2d::RefPtr<cocos2d::RenderTexture> _texture;
    int _width = 0, _height = 0;
    cocos2d::GroupCommand _group;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
