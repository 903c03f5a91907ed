// An action that moves a parameter of an effect.

#ifndef PPGRAPH_COCOS2DX_TWEEN_HPP
#define PPGRAPH_COCOS2DX_TWEEN_HPP

#include <cmath>
#include <string>
#include <vector>

#include "effect.hpp"

namespace pp {
namespace cocos {

// Any node may run it, and it goes into sequences and eases like the engine's own.
class EffectTween : public cocos2d::ActionInterval {
public:
    // From the value that the parameter has when the action starts.
    static EffectTween *create(float duration, Effect *effect, const std::string &name, float to) {
        return createFromTo(duration, effect, name, std::vector<float>(), std::vector<float>(1, to));
    }
    static EffectTween *create(float duration, Effect *effect, const std::string &name, std::vector<float> to) {
        return createFromTo(duration, effect, name, std::vector<float>(), std::move(to));
    }

    static EffectTween *createFromTo(float duration, Effect *effect, const std::string &name, float from, float to) {
        return createFromTo(duration, effect, name, std::vector<float>(1, from), std::vector<float>(1, to));
    }
    // It is never null, which would cut a Sequence short. With a null effect it only takes its time.
    static EffectTween *createFromTo(float duration, Effect *effect, const std::string &name, std::vector<float> from,
                                     std::vector<float> to) {
        EffectTween *tween = new EffectTween();
        tween->initWithDuration(duration);
        tween->autorelease();
        tween->_effect = effect;
        tween->_name = name;
        tween->_from = std::move(from);
        tween->_to = std::move(to);
        return tween;
    }

    EffectTween *clone() const override { return createFromTo(_duration, _effect, _name, _from, _to); }

    // With no value to start from, it goes back to the one that the parameter has now.
    EffectTween *reverse() const override { return createFromTo(_duration, _effect, _name, _to, start()); }

    void startWithTarget(cocos2d::Node *target) override {
        cocos2d::ActionInterval::startWithTarget(target);
        _start = start();
    }

    void update(float share) override {
        if (!_effect) return;
        _values = _to;
        // Otherwise set() says what is wrong.
        const Effect::Parameter *parameter = _effect->findParameter(_name);
        for (size_t index = 0; parameter && _start.size() == _to.size() && index < _to.size(); ++index) {
            // An ease may overshoot the parameter's range.
            const float value = _start[index] * (1 - share) + _to[index] * share;
            const float held = cocos2d::clampf(value, parameter->min, parameter->max);
            _values[index] = parameter->isWhole ? std::floor(held + 0.5f) : held;
        }
        _effect->set(_name, _values.data(), _values.size());
    }

private:
    std::vector<float> start() const { return _from.empty() && _effect ? _effect->get(_name) : _from; }

    cocos2d::RefPtr<Effect> _effect;
    std::string _name;
    std::vector<float> _from, _to, _start, _values;
};

}  // namespace cocos
}  // namespace pp

#endif
