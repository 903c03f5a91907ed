// Turns a visit into a chain: takes the commands that it queues, measures them, and queues pieces in their place.

#ifndef PPGRAPH_COCOS2DX_CAPTURE_HPP
#define PPGRAPH_COCOS2DX_CAPTURE_HPP

#include <deque>

#include "culling.hpp"
#include "frames.hpp"
#include "measure.hpp"
#include "spine.hpp"

namespace pp {
namespace cocos {
namespace detail {

// The chains of one effect node. Each visit has its own, since a node may be visited again before the renderer runs.
class Capture {
public:
    Capture() : _serial(nextSerial()) {}

    // `owner` is the effect node, and `visit` visits `root`. `subject` is the wrapped node, or null: the root or its
    // child.
    template <typename Visit>
    void operator()(const Style &style, cocos2d::Node &owner, cocos2d::Node &root, cocos2d::Node *subject,
                    const cocos2d::Mat4 &parentTransform, const Visit &visit) {
        // A game that has visited its scene into a texture may go on to remove these before the renderer runs.
        holdForFrame(owner);
        holdForFrame(root);
        if (subject && subject != &root) holdForFrame(*subject);

        Chain &chain = freeChain();
        chain.style = &style;
        chain.name = &(owner.getName().empty() ? root : owner).getName();
        chain.root = &root;
        chain.subject = subject;
        chain.camera = visitingCamera();
        chain.projection = currentProjection();
        chain.opacity = owner.isVisible() ? opacityOf(owner) * (subject ? opacityOf(*subject) : 1) : 0;

        const FullOpacity opaque(subject);
        take(chain, !style.coversScreen, visit);
        const bool showsBackdrop = style.hasBackdrop() && isSeenByCamera(root);
        if (chain.steps.empty() && !showsBackdrop) return;
        measure(chain, parentTransform);
        for (size_t index = 0; index < Sides::COUNT; ++index) takeSide(chain, index);
        // A chain inside another counts even if it cannot be seen, or a fade would move the bounds around it.
        if (depth() == 0 && cannotBeSeen(chain)) return;
        if (chain.extent.isUnbounded || !chain.extent.bounds.empty) queue(chain);
    }

private:
    static uint64_t nextSerial() {
        static uint64_t latest = 0;
        return ++latest;
    }

    // How many chains are being visited.
    static int &depth() {
        static int depth = 0;
        return depth;
    }

    // Gives a chain the commands that a visit queues.
    template <typename Visit>
    static void take(Chain &chain, bool keepsOffScreen, const Visit &visit) {
        const cocos2d::GroupCommand group;
        {
            const NoCulling unculled(keepsOffScreen);
            ++depth();
            endSpineBatch();
            renderer().pushGroup(group.getRenderQueueID());
            visit();
            endSpineBatch();
            renderer().popGroup();
            --depth();
        }
        Taking::take(group.getRenderQueueID(), chain);
    }

    // Visits one of the side nodes of a chain that is measured, as if it were a child.
    static void takeSide(Chain &chain, size_t index) {
        static const Style &plain = *new Style();
        cocos2d::Node *node = chain.style->sides.at(index);
        if (chain.sides[index]) chain.sides[index]->steps.clear();
        if (!node) return;
        if (!chain.sides[index]) chain.sides[index].reset(new Chain());
        Chain &side = *chain.sides[index];
        holdForFrame(*node);
        side.style = &plain;
        side.name = &node->getName();
        // No effect node's serial gets that far.
        side.serial = chain.serial + (static_cast<uint64_t>(index + 1) << 56);
        side.root = node;
        side.camera = chain.camera;
        side.toWorld = chain.toWorld;
        side.projection = chain.projection;
        side.extent = Extent();
        side.extent.usesStencil = side.extent.needsOwnImage = chain.style->fullLayer;
        followCameras(*node, *chain.root);
        take(side, !chain.style->coversScreen,
             [&] { node->visit(&renderer(), chain.toWorld, cocos2d::Node::FLAGS_TRANSFORM_DIRTY); });
        measurer()(side, node->getNodeToParentTransform());
        chain.extent.holdsOwnImage |= side.extent.needsOwnImage || side.extent.holdsOwnImage;
    }

    static Measure &measurer() {
        static Measure measure;
        return measure;
    }

    // What is queued after a frame's last run waits for the next frame's first.
    Chain &freeChain() {
        const unsigned frame = director().getTotalFrames(), run = Frames::get().run();
        const auto isFree = [&](const Chain &chain) { return chain.run != run || frame - chain.frame > 1; };
        auto found = std::find_if(_chains.begin(), _chains.end(), isFree);
        if (found == _chains.end()) {
            _chains.emplace_back();
            found = _chains.end() - 1;
        }
        found->serial = _serial;
        found->frame = frame;
        found->run = run;
        found->extent = Extent();
        found->source = Source();
        found->steps.clear();
        return *found;
    }

    // It comes after the visit, in which a node may move.
    static void measure(Chain &chain, const cocos2d::Mat4 &parentTransform) {
        const Style &style = *chain.style;
        const cocos2d::Node &root = *chain.root;
        // A billboard has turned to the camera, which its own transform does not show.
        chain.toWorld = kindOf(root) == Kind::BILLBOARD ? root.*&NodeMembers::_modelViewTransform
                                                        : parentTransform * root.getNodeToParentTransform();
        const bool isAround = chain.subject && chain.subject != &root;
        if (isAround) chain.toWorld *= chain.subject->getNodeToParentTransform();

        Measure &measure = measurer();
        measure(chain, isAround ? chain.subject->getParentToNodeTransform() : cocos2d::Mat4::IDENTITY);
        Extent &extent = chain.extent;
        extent.isUnbounded = style.coversScreen || (style.bounds.empty && (extent.isUnbounded || extent.hasGrid));
        if (!style.bounds.empty) extent.bounds = style.bounds;
        extent.region.add(extent.bounds);
        extent.region = extent.region.grown(style.reach());
        extent.usesStencil |= style.fullLayer;
        extent.needsOwnImage |= style.fullLayer;
        extent.holdsOwnImage |= extent.needsOwnImage;

        const bool isLone = chain.steps.size() == 1 && chain.steps[0].command && !extent.needsOwnImage;
        if (cocos2d::Sprite *sprite = isLone ? measure.spriteOf(*chain.steps[0].command) : nullptr)
            chain.source = sourceOf(chain, *sprite);
        if (chain.source.texture) holdForFrame(*chain.source.texture);
    }

    // A piece would part the engine's batches, even if it drew nothing. With no camera, the projection may yet change.
    static bool cannotBeSeen(const Chain &chain) {
        if (chain.opacity == 0) return true;
        if (chain.extent.isUnbounded || chain.camera == 0) return false;
        const cocos2d::Size &size = director().getWinSize();
        return Projection((chain.projection * chain.toWorld).m, size.width, size.height).misses(chain.extent.region);
    }

    static void queue(Chain &chain) {
        Frames::get().expectPieces();
        const std::vector<Step> &steps = chain.steps;
        // Each piece draws the side nodes again, which the commands of a grid do not survive.
        const auto hasGrid = [](const std::unique_ptr<Chain> &side) { return side && side->extent.hasGrid; };
        const bool isCut =
            chain.subject && !steps.empty() && std::none_of(chain.sides, chain.sides + Sides::COUNT, hasGrid);
        size_t count = 0, first = 0;
        do {
            size_t end = isCut ? first + 1 : steps.size();
            while (end < steps.size() && steps[end].globalZ == steps[first].globalZ) ++end;
            if (count == chain.pieces.size()) chain.pieces.emplace_back();
            Piece *piece = &chain.pieces[count++];
            piece->span = Span{&chain, first, end};
            piece->init(isCut ? steps[first].globalZ : chain.root->getGlobalZOrder());
            piece->func = [piece] { Frames::get().reach(*piece); };
            renderer().addCommand(piece);
            first = end;
        } while (first < steps.size());
    }

    uint64_t _serial;
    std::deque<Chain> _chains;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
