// What one visit of an effect node leaves for the renderer.

#ifndef PPGRAPH_COCOS2DX_CHAIN_HPP
#define PPGRAPH_COCOS2DX_CHAIN_HPP

#include <deque>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#include "style.hpp"

namespace pp {
namespace cocos {
namespace detail {

// Where a chain's content draws, in its node's coordinates, and what it needs of its layer.
struct Extent {
    Box bounds;
    // With all that its effects reach, and those of the chains inside.
    Box region;
    // Something draws where no one can tell.
    bool isUnbounded = false;
    bool usesDepth = false, usesStencil = false, hasGrid = false;
    // Something sets a scissor or a viewport in the window's pixels, or clips a chain inside.
    bool needsOwnImage = false;
    // It or a chain inside it needs that.
    bool holdsOwnImage = false;
};

struct Chain;

// A run of a chain's steps that is drawn through its effects as one.
struct Span {
    Chain *chain;
    size_t first, end;

    // Takes in the span that follows it in the same chain, if `next` is that.
    bool join(const Span &next) {
        if (!chain || next.chain != chain || next.first != end || next.first == next.end) return false;
        end = next.end;
        return true;
    }
};

// A command of the engine's, taken out of its queue; or a chain inside.
struct Step {
    // Null for a chain.
    cocos2d::RenderCommand *command;
    Span inner;
    SubQueue queue;
    // That of the command, or of the outermost group around it.
    float globalZ;
    // It shows nothing of its own: it draws a stencil, or opens or closes a group.
    bool isControl;
    cocos2d::BlendFunc blend;
    // Of triangles. A second visit before the renderer runs overwrites the one in the command.
    cocos2d::Mat4 modelView;

    bool is3D() const { return queue == SubQueue::OPAQUE_3D || queue == SubQueue::TRANSPARENT_3D; }
};

// The command that stands in a queue where a span's commands would have.
struct Piece final : Callback {
    static Piece *of(cocos2d::RenderCommand &command) {
        const bool isPiece = command.getType() == CALLBACK_TYPE && typeid(command) == typeid(Piece);
        return isPiece ? static_cast<Piece *>(&command) : nullptr;
    }

    Span span = {nullptr, 0, 0};
};

// A rectangle of a texture that is all of a chain's content.
struct Source {
    cocos2d::Texture2D *texture = nullptr;
    pp_pixel_rect texels = {0, 0, 0, 0};
    pp_picture_flags flags = 0;
};

// What it points at is held until the frame ends, but for the commands: their nodes must live until the renderer has
// run, as for any visit.
struct Chain {
    const Style *style = nullptr;
    const std::string *name = nullptr;
    // Tells its effect node from all others that there have been.
    uint64_t serial = 0;
    // The node whose subtree is the content, and the wrapped node, if there is one.
    cocos2d::Node *root = nullptr, *subject = nullptr;
    unsigned camera = 0;

    cocos2d::Mat4 toWorld, projection;
    float opacity = 1;
    Extent extent;
    // The content, in the order that the renderer would have run it.
    std::vector<Step> steps;
    Source source;
    // What the style's side nodes have queued. One that is null, or has no steps, is not drawn.
    std::unique_ptr<Chain> sides[Sides::COUNT];
    // A wrapped node has one for each global Z order in it, so that other nodes still come between those.
    std::deque<Piece> pieces;

    // When it was made: the director's frame, and the number of the renderer's run that it waits for.
    unsigned frame = 0, run = 0;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
