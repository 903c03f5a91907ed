// Finds where a chain's content draws, with nothing said by the game.
//
// Nodes of the engine's own classes tell their boxes, and own the commands that lie in their memory. Any other
// triangles tell theirs by their vertices, whoever has queued them: a skeleton, particles, a class of the game's. Only
// if some command is still left over does it matter what the unknown classes might be drawing.

#ifndef PPGRAPH_COCOS2DX_MEASURE_HPP
#define PPGRAPH_COCOS2DX_MEASURE_HPP

#include <algorithm>
#include <functional>
#include <vector>

#include "chain.hpp"
#include "shapes.hpp"

namespace pp {
namespace cocos {
namespace detail {

class Measure {
public:
    // Fills in the bounds and the needs of a chain that has its steps. `toChain` leads from its root's coordinates.
    void operator()(Chain &chain, const cocos2d::Mat4 &toChain) {
        _chain = &chain;
        _fromWorld = chain.toWorld.getInversed();
        _owners.clear();
        _strangers.clear();
        _inner.clear();
        for (const Step &step : chain.steps) {
            if (step.inner.chain && step.inner.first == 0)
                _inner.push_back(Inner{step.inner.chain->root, step.inner.chain, false});
        }
        std::sort(_inner.begin(), _inner.end(),
                  [](const Inner &a, const Inner &b) { return isBefore(a.root, b.root); });

        addNode(*chain.root, toChain, false);
        std::sort(_owners.begin(), _owners.end(),
                  [](const Owner &a, const Owner &b) { return isBefore(a.first, b.first); });
        bool isExplained = true;
        for (Step &step : chain.steps) isExplained &= addStep(step);
        for (const Inner &inner : _inner) addInner(inner);
        for (size_t index = 0; !isExplained && index < _strangers.size(); ++index) addStranger(_strangers[index]);
    }

    // The sprite whose command this is, in the chain that was measured last.
    cocos2d::Sprite *spriteOf(const cocos2d::RenderCommand &command) const {
        const Owner *owner = ownerOf(command);
        return owner && kindOf(*owner->node) == Kind::SPRITE ? static_cast<cocos2d::Sprite *>(owner->node) : nullptr;
    }

private:
    // Memory of a node whose box is known.
    struct Owner {
        const void *first, *end;
        cocos2d::Node *node;
    };

    // A chain inside, which has measured itself. What a Layout clips counts for nothing.
    struct Inner {
        const cocos2d::Node *root;
        const Chain *chain;
        bool isClipped;
    };

    // A node of a class that may draw anything.
    struct Stranger {
        cocos2d::Node *node;
        cocos2d::Mat4 toChain;
    };

    static bool isBefore(const void *a, const void *b) { return std::less<const void *>()(a, b); }

    template <typename Class>
    Class &own(cocos2d::Node &node) {
        Class &owner = static_cast<Class &>(node);
        _owners.push_back(Owner{&owner, &owner + 1, &node});
        return owner;
    }

    cocos2d::Label &ownLabel(cocos2d::Node &node) {
        cocos2d::Label &label = own<cocos2d::Label>(node);
#if PPGRAPH_COCOS_4
        struct Members : cocos2d::Label {
            using cocos2d::Label::_batchCommands;
        };
        const auto &commands = label.*&Members::_batchCommands;
        if (!commands.empty()) _owners.push_back(Owner{&commands.front(), &commands.back() + 1, &node});
#endif
        return label;
    }

    const Owner *ownerOf(const cocos2d::RenderCommand &command) const {
        const auto after =
            std::upper_bound(_owners.begin(), _owners.end(), &command,
                             [](const void *at, const Owner &owner) { return isBefore(at, owner.first); });
        return after != _owners.begin() && isBefore(&command, after[-1].end) ? &after[-1] : nullptr;
    }

    // Where a node itself draws. It takes note of what the node owns and needs.
    Box inspect(cocos2d::Node &node, Kind kind, const cocos2d::Mat4 &toChain) {
        using namespace cocos2d;
        Extent &extent = _chain->extent;
        Box box;
        Rect told;
        const bool isTold = boundsCallback() && boundsCallback()(node, told);
        switch (kind) {
        case Kind::GROUP:
        case Kind::RENDER_TEXTURE: break;
        case Kind::SPRITE:
        case Kind::BILLBOARD: box = boxOf(own<Sprite>(node)); break;
        case Kind::LABEL: box = boxOf(ownLabel(node)); break;
        case Kind::DRAW_NODE: box = DrawNodeMembers::boxOf(own<DrawNode>(node)); break;
        case Kind::LAYER_COLOR: box = contentBoxOf(own<LayerColor>(node)); break;
        case Kind::PROGRESS_TIMER: box = contentBoxOf(own<ProgressTimer>(node)); break;
        case Kind::SPRITE_BATCH: box = boxOf(own<SpriteBatchNode>(node).getTextureAtlas()); break;
        case Kind::PARTICLE_BATCH: box = boxOf(own<ParticleBatchNode>(node).getTextureAtlas()); break;
        case Kind::MOTION_STREAK: box = MotionStreakMembers::boxOf(own<MotionStreak>(node)); break;
        case Kind::CLIPPING_RECTANGLE:
            extent.needsOwnImage |= own<ClippingRectangleNode>(node).isClippingEnabled();
            break;
#if PPGRAPH_COCOS_3D
        case Kind::MODEL:
            extent.isUnbounded |= !findBox(static_cast<Sprite3D &>(node), box) && !isTold;
            extent.usesDepth = true;
            break;
        case Kind::LAYOUT:
            extent.needsOwnImage |=
                own<ui::Layout>(node).isClippingEnabled() &&
                static_cast<ui::Layout &>(node).getClippingType() == ui::Layout::ClippingType::SCISSOR;
            box = contentBoxOf(node);
            break;
#endif
        case Kind::WIDGET: box = contentBoxOf(node); break;
        default:
            // A Layer has the window's size, whatever is in it.
            if (kind == Kind::OTHER) box = contentBoxOf(node);
            if (!isTold && box.empty) _strangers.push_back(Stranger{&node, toChain});
            break;
        }
        return isTold ? boxOf(told) : box;
    }

    void addNode(cocos2d::Node &node, cocos2d::Mat4 toChain, bool isClipped) {
        if (!node.isVisible() && !isLetter(node)) return;
        const auto inner = std::lower_bound(_inner.begin(), _inner.end(), &node,
                                            [](const Inner &a, const void *root) { return isBefore(a.root, root); });
        if (inner != _inner.end() && inner->root == &node) {
            inner->isClipped = isClipped;
            return;
        }
        const Kind kind = kindOf(node);
        // It has turned to the camera, which its own transform does not show.
        if (kind == Kind::BILLBOARD) toChain = _fromWorld * (node.*&NodeMembers::_modelViewTransform);
        if (isSeenByCamera(node)) {
            const Box box = inspect(node, kind, toChain);
            if (!isClipped) _chain->extent.bounds.add(box.through(toChain.m));
        }
        if (kind == Kind::PARTICLE_BATCH || kind == Kind::SPRITE_BATCH || kind == Kind::RENDER_TEXTURE) return;
#if PPGRAPH_COCOS_3D
        isClipped |= kind == Kind::LAYOUT && static_cast<cocos2d::ui::Layout &>(node).isClippingEnabled();
#endif
        // A ScrollView's own getChildren() gives those of its inner container, which is a protected child.
        addChildren(node.cocos2d::Node::getChildren(), toChain, isClipped);
        if (kind == Kind::LAYOUT || kind == Kind::WIDGET)
            addChildren(static_cast<cocos2d::ProtectedNode &>(node).*&NodeMembers::_protectedChildren, toChain,
                        isClipped);
    }

    void addChildren(const cocos2d::Vector<cocos2d::Node *> &children, const cocos2d::Mat4 &toChain, bool isClipped) {
        for (cocos2d::Node *child : children) {
            // The chain's coordinates are exactly the wrapped node's.
            const bool isSubject = child == _chain->subject;
            addNode(*child, isSubject ? cocos2d::Mat4::IDENTITY : toChain * child->getNodeToParentTransform(),
                    isClipped);
        }
    }

    // False if there is no telling where it draws.
    bool addStep(Step &step) {
        Extent &extent = _chain->extent;
        extent.usesDepth |= step.is3D() || (step.inner.chain && step.inner.chain->style->depthTest);
        if (step.inner.chain || step.isControl) return true;
        const cocos2d::TrianglesCommand *triangles = asTriangles(*step.command);
        if (const Owner *owner = ownerOf(*step.command)) {
            const auto *blended = triangles ? nullptr : dynamic_cast<const cocos2d::BlendProtocol *>(owner->node);
            if (blended) step.blend = blendOf(*step.command, blended->getBlendFunc());
            return true;
        }
        if (triangles) extent.bounds.add(boxOf(*triangles).through((_fromWorld * step.modelView).m).rounded());
        // A model's commands are on the heap, and its node has told its box.
        return triangles || isMesh(*step.command);
    }

    void addInner(const Inner &inner) {
        Extent &extent = _chain->extent;
        const Extent &own = inner.chain->extent;
        extent.holdsOwnImage |= own.holdsOwnImage;
        if (inner.isClipped) return;
        const cocos2d::Mat4 toChain = _fromWorld * inner.chain->toWorld;
        extent.isUnbounded |= own.isUnbounded;
        extent.bounds.add(own.bounds.through(toChain.m).rounded());
        extent.region.add(own.region.through(toChain.m).rounded());
    }

    // The scroll views of the extensions are layers, which set scissors.
    void addStranger(const Stranger &stranger) {
        Extent &extent = _chain->extent;
        const bool isLayer = kindOf(*stranger.node) == Kind::LAYER;
        const Box box = isLayer ? contentBoxOf(*stranger.node) : reportedBoxOf(*stranger.node);
        extent.needsOwnImage |= isLayer;
        extent.isUnbounded |= box.empty;
        extent.bounds.add(box.through(stranger.toChain.m));
    }

    Chain *_chain = nullptr;
    cocos2d::Mat4 _fromWorld;
    std::vector<Owner> _owners;
    std::vector<Inner> _inner;
    std::vector<Stranger> _strangers;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
