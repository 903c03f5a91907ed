// A change of scene through a transition shader.

#ifndef PPGRAPH_COCOS2DX_TRANSITION_HPP
#define PPGRAPH_COCOS2DX_TRANSITION_HPP

#include <functional>
#include <utility>

#include "effect_node.hpp"
#include "scene_view.hpp"
#include "tween.hpp"

namespace pp {
namespace cocos {

// Leads from the running scene to another, as the engine's own transitions do:
//
//     director->replaceScene(EffectTransition::create(0.5f, next, Effect::createBuiltin("iris")));
class EffectTransition : public cocos2d::TransitionScene {
public:
    typedef std::function<cocos2d::ActionInterval *(cocos2d::ActionInterval *)> Ease;

    // The effect has a parameter `progress` and a texture `to`, both of which this sets: a built-in transition, one of
    // GL Transitions, or any shader with those two. If it failed to load or has no `progress`, the scenes crossfade.
    static EffectTransition *create(float seconds, cocos2d::Scene *scene, Effect *effect) {
        if (!effect || !effect->findParameter("progress")) {
            cocos2d::log("ppgraph: a transition has no effect with a parameter `progress`, and crossfades");
            effect = Effect::createBuiltin("crossfade");
        }
        EffectTransition *transition = new EffectTransition(effect);
        transition->autorelease();
        return scene && transition->initWithDuration(seconds, scene) ? transition : nullptr;
    }

    // It is handed the action that moves `progress`, and gives the one to run, as cocos2d::EaseSineInOut::create does.
    void setEase(Ease ease) { _ease = std::move(ease); }

    void onEnter() override {
        cocos2d::TransitionScene::onEnter();
        _leaving = EffectNode::create({_effect.get()});
        _leaving->setCoversScreen(true);
        // The node cannot see what a scene that is not its child needs.
        _leaving->setFullLayer(true);
        _leaving->addChild(detail::SceneView::create(*_outScene));
        _leaving->setTextureNode(_effect.get(), "to", detail::SceneView::create(*_inScene));

        // There is no effect only if the library has no context.
        if (_effect.get()) _effect->set("progress", 0.f);
        cocos2d::ActionInterval *action = EffectTween::create(_duration, _effect.get(), "progress", 1.f);
        cocos2d::CallFunc *end = cocos2d::CallFunc::create([this] { finish(); });
        runAction(cocos2d::Sequence::createWithTwoActions(_ease ? _ease(action) : action, end));
    }

    void draw(cocos2d::Renderer *renderer, const cocos2d::Mat4 &transform, uint32_t flags) override {
        if (!_effect.get() || !_leaving.get()) return cocos2d::TransitionScene::draw(renderer, transform, flags);
        _leaving->visit(renderer, transform, flags);
    }

protected:
    explicit EffectTransition(Effect *effect) : _effect(effect) {}

private:
    cocos2d::RefPtr<Effect> _effect;
    Ease _ease;
    // The old scene is its content, and the new one its effect's texture.
    cocos2d::RefPtr<EffectNode> _leaving;
};

}  // namespace cocos
}  // namespace pp

#endif
