// Draws a scene somewhere else than the window, as the window would show it.

#ifndef PPGRAPH_COCOS2DX_SCENE_VIEW_HPP
#define PPGRAPH_COCOS2DX_SCENE_VIEW_HPP

#include <cfloat>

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

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
