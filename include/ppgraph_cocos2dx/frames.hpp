// Draws the outermost chains as the engine's renderer comes to them.
//
// The first chain on a target describes all that follow it there as one hosted frame, and has their layers and effects
// drawn. From then on each run of chains is a part of that frame's root, which is composited when the renderer reaches
// it, under the scissor and the stencil of that moment. A run that reads what is behind it is a planned frame by
// itself.

#ifndef PPGRAPH_COCOS2DX_FRAMES_HPP
#define PPGRAPH_COCOS2DX_FRAMES_HPP

#include <limits>
#include <vector>

#include "describe.hpp"
#include "queue.hpp"
#include "target.hpp"

namespace pp {
namespace cocos {
namespace detail {

class Frames {
public:
    static Frames &get() {
        static Frames &frames = *new Frames();
        return frames;
    }

    // It grows once the renderer has passed all pieces that were queued.
    unsigned run() const { return _run; }

    // Has the queues surveyed before the renderer runs anything in them. Later would be too late: in 4.0 some commands
    // delete themselves as they run, and stay in their queue.
    void expectPieces() {
        Commands &earliest = renderQueue(0).getSubQueue(SubQueue::GLOBALZ_NEG);
        if (earliest.empty() || earliest.front() != &_survey) earliest.insert(earliest.begin(), &_survey);
    }

    void reach(const Piece &piece) {
        // A game may run a queue by itself, out of the renderer's order.
        if (_next >= _places.size() || _places[_next].piece != &piece) {
            restart();
            _places.push_back(Place{&piece, piece.span, Place::OTHER_TARGET, nullptr, 0});
        }
        const size_t index = _next++;
        if (index >= _partEnd) drawPart(index);
        if (_next == _partEnd) showStrays();
        if (_next < _places.size()) return;
        _places.clear();
        ++_run;
    }

private:
    Frames() {
        _survey.init(std::numeric_limits<float>::lowest());
        _survey.func = [this] {
            restart();
            Survey::findPlaces(_places);
        };
    }

    void restart() {
        dropFrame();
        _hidden.clear();
        _places.clear();
        _next = _partEnd = _frameEnd = 0;
    }

    size_t endOfPart(size_t first) const {
        size_t end = first + 1;
        while (end < _places.size() && _places[end].gap == Place::NOTHING) ++end;
        return end;
    }

    bool readsTarget(size_t first, size_t end) const {
        return std::any_of(&_places[first], &_places[first] + (end - first), [](const Place &place) {
            return place.span.chain && place.span.chain->style->readsParent();
        });
    }

    void drawPart(size_t first) {
        _partEnd = endOfPart(first);
        pp_context *context = Effect::context();
        if (!context) return;
        const Target target = Target::current();
        // A command of the game's own may have changed the target or the projection.
        const bool isPlanned = first < _frameEnd && target == _target &&
                               std::memcmp(currentProjection().m, _projection.m, sizeof _projection.m) == 0;
        if (!isPlanned) {
            dropFrame();
            _target = target;
            _projection = currentProjection();
            _isDrawn = planFrame(context, first);
            applyTests();
        }
        if (_partsLeft > 0) {
            --_partsLeft;
            _isDrawn = pp_frame_record_part(context, nullptr, nullptr) == PP_OK;
        }
        if (_isDrawn) hideStrays(first);
    }

    // False if it fails, as the log then says.
    bool planFrame(pp_context *context, size_t first) {
        Library::get().textures().releaseUnused(context);
        FrameDesc frame(context, _target.viewport);
        const bool isHosted = !readsTarget(first, _partEnd);
        if (isHosted) frame.mode = PP_MODE_HOSTED;
        _frameEnd = _partEnd;
        while (isHosted && _frameEnd < _places.size() && _places[_frameEnd].gap == Place::COMMANDS &&
               !readsTarget(_frameEnd, endOfPart(_frameEnd)))
            _frameEnd = endOfPart(_frameEnd);
        if (!frame.begin()) return false;

        Description description(context, _painter, frame);
        if (!isHosted) description.obeyCurrentTests();
        size_t parts = 1;
        for (size_t index = first; index < _frameEnd; ++index) {
            const Place &place = _places[index];
            if (index > first && place.gap != Place::NOTHING) {
                pp_frame_end_part(context);
                ++parts;
            }
            if (index > first)
                description.addStrays(place.strays, place.strayCount, place.piece->span.chain->projection);
            if (place.span.chain) description.addChain(place.span);
        }
        if (pp_frame_end(context) != PP_OK) return false;
        _partsLeft = isHosted ? parts : 0;
        return true;
    }

    // Finishes the open frame, and draws no more of it.
    void dropFrame() {
        const pp_pixel_rect nowhere = {0, 0, 0, 0};
        _painter.mute();
        for (; _partsLeft > 0; --_partsLeft) pp_frame_record_part(Effect::context(), nullptr, &nowhere);
    }

    // The part has drawn its strays, so the renderer finds empty commands in their places until it has passed them.
    void hideStrays(size_t first) {
        for (size_t index = first + 1; index < _partEnd; ++index) {
            for (size_t stray = 0; stray < _places[index].strayCount; ++stray) {
                cocos2d::RenderCommand *&slot = _places[index].strays[stray];
                _hidden.push_back(std::make_pair(&slot, slot));
                slot = &_nothing;
            }
        }
    }

    void showStrays() {
        for (const auto &hidden : _hidden) *hidden.first = hidden.second;
        _hidden.clear();
    }

    std::vector<Place> _places;
    // Indices of places: the one that the renderer comes to next, and those after the current part and frame.
    size_t _next = 0, _partEnd = 0, _frameEnd = 0;
    unsigned _run = 0;

    // Of the current frame.
    Target _target = {0, {0, 0, 0, 0}};
    cocos2d::Mat4 _projection;
    size_t _partsLeft = 0;
    bool _isDrawn = false;
    Painter _painter;

    std::vector<std::pair<cocos2d::RenderCommand **, cocos2d::RenderCommand *>> _hidden;
    Callback _survey, _nothing;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
