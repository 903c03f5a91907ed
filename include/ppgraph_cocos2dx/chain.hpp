// What one visit of an effect node leaves for the renderer.

#ifndef PPGRAPH_COCOS2DX_CHAIN_HPP
#define PPGRAPH_COCOS2DX_CHAIN_HPP

#include <typeinfo>
#include <vector>

#include "effect.hpp"
#include "geometry.hpp"

namespace pp {
namespace cocos {
namespace detail {

// What a game has set on an effect node.
struct Style {
    cocos2d::Vector<Effect *> effects, backdrop;
    pp_blend blend = PP_BLEND_NORMAL;
    Box clip;
    cocos2d::RefPtr<cocos2d::Texture2D> mask;
    float resolution = 1;
    bool coversScreen = false, depthTest = false, fullLayer = false, snaps = false, isKept = false;
    uint64_t version = 0;

    static bool isAnyEnabled(const cocos2d::Vector<Effect *> &list) {
        return std::any_of(list.begin(), list.end(), [](const Effect *effect) { return effect->isEnabled(); });
    }

    bool hasBackdrop() const { return isAnyEnabled(backdrop); }

    // The blend modes up to PP_BLEND_SCREEN are done with blend factors.
    bool readsParent() const { return blend > PP_BLEND_SCREEN || hasBackdrop(); }

    // Whether the content would look the same with no layer.
    bool changesNothing() const {
        return !isAnyEnabled(effects) && !hasBackdrop() && blend == PP_BLEND_NORMAL && clip.empty && !mask &&
               resolution == 1 && !depthTest && !isKept;
    }

    // How far the effects draw beyond the content, at most, in the node's points.
    float reach() const {
        float sum = 0;
        for (const Effect *effect : effects) {
            const pp_sides sides = effect->isEnabled() ? effect->getReach() : pp_sides{0, 0, 0, 0};
            sum += (std::max)((std::max)(sides.left, sides.right), (std::max)(sides.top, sides.bottom));
        }
        return sum;
    }
};

// Where a chain's content draws, in its node's coordinates, and what it needs of its layer.
struct Extent {
    Box bounds;
    // With all that its effects reach, and those of the chains inside.
    Box region;
    // Something draws where no one can tell.
    bool isUnbounded = false;
    bool usesDepth = false, usesStencil = false;
    // Something sets a scissor or a viewport in the window's pixels, or clips a chain inside.
    bool needsOwnImage = false;
    // It or a chain inside it needs that.
    bool holdsOwnImage = false;
};

struct Chain;

// A command of the engine's, taken out of its queue.
struct Step {
    cocos2d::RenderCommand *command;
    // Set if the command stands for a chain.
    Chain *chain;
    SubQueue queue;
    // Whether a stencil of the same content is on.
    bool isClipped;
    cocos2d::BlendFunc blend;

    bool is3D() const { return queue == SubQueue::OPAQUE_3D || queue == SubQueue::TRANSPARENT_3D; }
};

typedef std::vector<Step> Steps;

// It is itself a command, which stands in the queue where its content would have.
struct Chain final : Callback {
    static Chain *of(cocos2d::RenderCommand &command) {
        const bool isChain = command.getType() == CALLBACK_TYPE && typeid(command) == typeid(Chain);
        return isChain ? static_cast<Chain *>(&command) : nullptr;
    }

    // These two are of the effect node, whose commands must not outlive it, like any node's.
    const Style *style = nullptr;
    const std::string *name = nullptr;
    // Tells that node from all others that there have been.
    uint64_t serial = 0;
    // The node whose subtree is the content, and the wrapped node, if there is one.
    cocos2d::Node *root = nullptr, *subject = nullptr;
    // The camera's flag, or 0 if the game has made the visit by itself.
    unsigned camera = 0;

    cocos2d::Mat4 toWorld, projection;
    float opacity = 1;
    Extent extent;
    // The content, in the order that the renderer would have run it.
    Steps steps;
    // The sprite that is all of the content, if the chain can read it straight from its texture.
    cocos2d::Sprite *source = nullptr;
    // The engine's own triangles between the outermost chain before and this one, if they are drawn along with them.
    Steps before;

    // The frame of the visit, and whether the renderer is yet to come to it.
    unsigned frame = 0;
    bool isPending = false;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
