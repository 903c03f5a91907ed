// Takes a wrapped node's opacity out of what it draws, so that the chain can apply it once, after the effects.

#ifndef PPGRAPH_COCOS2DX_OPACITY_HPP
#define PPGRAPH_COCOS2DX_OPACITY_HPP

#include "shapes.hpp"

namespace pp {
namespace cocos {
namespace detail {

// What a node is shown with, from 0 to 1.
inline float opacityOf(const cocos2d::Node &node) {
    const float displayed = node.getDisplayedOpacity() / 255.f;
    // It has no opacity, and asserts if it is asked.
    if (kindOf(node) == Kind::MOTION_STREAK) return 1;
    // A ProgressTimer keeps its opacity in its sprite, where its displayed opacity knows nothing of it.
    return node.getOpacity() == node.cocos2d::Node::getOpacity() ? displayed : displayed * node.getOpacity() / 255.f;
}

// A node is opaque for as long as this lives. That has to be both while it is visited and while its commands run, since
// some nodes read their opacity only then. In between, the game sees its own values.
class FullOpacity {
public:
    explicit FullOpacity(cocos2d::Node *node) : _node(node && opacityOf(*node) < 1 ? node : nullptr) {
        if (!_node) return;
        _own = _node->getOpacity();
        _displayed = _node->getDisplayedOpacity();
        // Classes override either call, to pass opacity on to what they own.
        _node->setOpacity(255);
        if (_node->getDisplayedOpacity() != 255) _node->updateDisplayedOpacity(255);
    }

    FullOpacity(const FullOpacity &) = delete;

    ~FullOpacity() {
        if (!_node) return;
        _node->setOpacity(_own);
        // A protected child has its parent's opacity even if that does not cascade, which setOpacity() forgets.
        if (_own > 0 && _node->getDisplayedOpacity() != _displayed)
            _node->updateDisplayedOpacity(static_cast<uint8_t>((std::min)(255, (_displayed * 255 + _own - 1) / _own)));
    }

private:
    cocos2d::Node *_node;
    uint8_t _own = 255, _displayed = 255;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
