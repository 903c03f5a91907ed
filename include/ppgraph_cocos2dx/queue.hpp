// Finds the outermost chains in the renderer's sorted queues, and which of them can share a frame or a part of one.

#ifndef PPGRAPH_COCOS2DX_QUEUE_HPP
#define PPGRAPH_COCOS2DX_QUEUE_HPP

#include <vector>

#include "batch.hpp"
#include "groups.hpp"

namespace pp {
namespace cocos {
namespace detail {

// One time that the renderer will come to a piece. A group that was visited twice is run twice, with all that is in it.
struct Place {
    // What lies between the place before and this one.
    enum Gap {
        // Nothing, or only its strays.
        NOTHING,
        // Commands that the engine draws to the same target.
        COMMANDS,
        // Another target, whose texture a later layer may read; or the start of the queue.
        OTHER_TARGET
    };

    const Piece *piece;
    // It has no chain if an earlier place has taken it in.
    Span span;
    Gap gap;
    // The triangles in the queue just before the piece, if the library is to place them. It moves them past the chains
    // that they do not touch, so that a bar over each monster does not cost each a part of its own.
    cocos2d::RenderCommand **strays;
    size_t strayCount;
};

class Survey {
public:
    // In the order that the renderer runs them.
    static void findPlaces(std::vector<Place> &places) {
        places.clear();
        Survey(places).addQueue(0);
    }

private:
    // More than these are hardly ever clear of the chains around them.
    enum { MOST_STRAYS = 32 };

    explicit Survey(std::vector<Place> &places) : _places(places) {}

    void addQueue(int id) {
        forEachSubQueue(id, [&](Commands &commands, SubQueue) {
            // The index after the latest piece of this list, or 0.
            size_t after = 0;
            for (size_t index = 0; index < commands.size(); ++index) {
                if (const Piece *piece = Piece::of(*commands[index])) {
                    addPiece(*piece, &commands[after], index - after, after > 0);
                    after = index + 1;
                } else if (commands[index]->getType() == cocos2d::RenderCommand::Type::GROUP_COMMAND) {
                    addGroup(queueOf(commands[index]), groupAt(commands, index));
                }
            }
            if (after < commands.size()) widenGap(Place::COMMANDS);
        });
    }

    void addGroup(int id, Group group) {
        const Place::Gap edge =
            group == Group::STENCIL || group == Group::CLIPPED ? Place::COMMANDS : Place::OTHER_TARGET;
        widenGap(edge);
        addQueue(id);
        widenGap(edge);
    }

    void widenGap(Place::Gap gap) { _gap = (std::max)(_gap, gap); }

    void addPiece(const Piece &piece, cocos2d::RenderCommand **between, size_t count, bool followsPiece) {
        const cocos2d::Mat4 &projection = projectionWhenDrawn(piece.span.chain->projection);
        const auto canStray = [&](cocos2d::RenderCommand *command) {
            return asTriangles(*command) &&
                   isFlatTriangles(*command, projection * asTriangles(*command)->getModelView());
        };
        if (count > 0 && !(followsPiece && count <= MOST_STRAYS && std::all_of(between, between + count, canStray)))
            widenGap(Place::COMMANDS);
        Place place = {&piece, piece.span, _gap, between, _gap == Place::NOTHING ? count : 0};
        if (_gap == Place::NOTHING && count == 0 && _places[_latest].span.join(piece.span)) {
            place.span.chain = nullptr;
        } else {
            _latest = _places.size();
        }
        _places.push_back(place);
        _gap = Place::NOTHING;
    }

    std::vector<Place> &_places;
    // The index of the latest place that has a span.
    size_t _latest = 0;
    Place::Gap _gap = Place::OTHER_TARGET;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
