// Where the engine's renderer is drawing, as the target of a frame.

#ifndef PPGRAPH_COCOS2DX_TARGET_HPP
#define PPGRAPH_COCOS2DX_TARGET_HPP

#include <algorithm>
#include <cstring>

#include "library.hpp"

namespace pp {
namespace cocos {
namespace detail {

struct Target {
    GLint framebuffer;
    pp_pixel_rect viewport;

    static Target current() {
        applyTarget();
        return Target{glInteger(GL_FRAMEBUFFER_BINDING), currentViewport()};
    }

    bool operator==(const Target &other) const {
        return framebuffer == other.framebuffer && std::memcmp(&viewport, &other.viewport, sizeof viewport) == 0;
    }
};

// A planned frame's description, with the framebuffer that is bound imported for as long as this lives.
struct FrameDesc : pp_frame_desc {
    FrameDesc(pp_context *context, const pp_pixel_rect &area)
        : pp_frame_desc(PP_INIT(pp_frame_desc)), _context(context) {
        // Nothing is drawn outside the viewport, so the framebuffer may as well end with it.
        pp_gl_framebuffer_desc framebuffer = PP_INIT(pp_gl_framebuffer_desc);
        root_size[0] = framebuffer.width =
            static_cast<uint32_t>((std::max)(1, area.x + static_cast<int32_t>(area.width)));
        root_size[1] = framebuffer.height =
            static_cast<uint32_t>((std::max)(1, area.y + static_cast<int32_t>(area.height)));
        _isImported = pp_target_import_gl(context, &framebuffer, &target) == PP_OK;
        if (_isImported) pp_target_format(context, &target, &root_format);
        time = Library::get().time();
        viewport = pp_viewport{static_cast<float>(area.x), static_cast<float>(area.y), static_cast<float>(area.width),
                               static_cast<float>(area.height)};
        flags = PP_FRAME_DRAWS_OFF_SCREEN | PP_FRAME_BATCHES_DRAWS | PP_FRAME_INHERITS_GL_TESTS;
    }
    FrameDesc(const FrameDesc &) = delete;

    ~FrameDesc() {
        if (_isImported) pp_target_release(_context, &target);
    }

    bool begin() const { return _isImported && pp_frame_begin(_context, this) == PP_OK; }

private:
    pp_context *_context;
    bool _isImported;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
