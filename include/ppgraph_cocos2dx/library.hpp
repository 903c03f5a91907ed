// The library's context in the engine's GL context, with its log and its clock.

#ifndef PPGRAPH_COCOS2DX_LIBRARY_HPP
#define PPGRAPH_COCOS2DX_LIBRARY_HPP

#include <algorithm>
#include <deque>
#include <string>

#include "renderer.hpp"
#include "textures.hpp"

namespace pp {
namespace cocos {
namespace detail {

// It lasts as long as the process, and so do effects that a game holds on to, whatever becomes of the director.
class Library {
public:
    static Library &get() {
        static Library &library = *new Library();
        return library;
    }

    // Null, with the cause in the log, until the engine has a GL context.
    pp_context *context() {
        if (!_context) {
            const pp_gl_desc gl = describeGl();
            pp_context_desc desc = PP_INIT(pp_context_desc);
            desc.log = log;
            pp_context_create_gl(&gl, &desc, &_context);
        }
        // Between two directors' views there is no GL context to carry on in.
        if (_context && !_isListening && director().getOpenGLView()) listen();
        return _context;
    }

    Textures &textures() { return _textures; }

    // The game's time in seconds, which stands still while the director is paused and follows the scheduler's scale.
    double time() {
        // A game may have unscheduled all that there is.
        cocos2d::Scheduler &scheduler = *director().getScheduler();
        if (!scheduler.isScheduled("ppgraph", this))
            scheduler.schedule([this](float seconds) { _time += seconds; }, this, 0, false, "ppgraph");
        return _time;
    }

    // A fault that comes back every frame is told once.
    static void log(pp_log_level level, const char *message, void * = nullptr) {
        std::deque<std::string> &told = get()._told;
        if (level == PP_LOG_DEBUG || std::find(told.begin(), told.end(), message) != told.end()) return;
        if (told.size() == REMEMBERED_MESSAGES) told.pop_front();
        told.push_back(message);
        cocos2d::log("ppgraph: %s", message);
    }

private:
    enum { REMEMBERED_MESSAGES = 16 };

    static pp_gl_desc describeGl() {
        pp_gl_desc gl = PP_INIT(pp_gl_desc);
        gl.get_proc_address = getProcAddress;
        return gl;
    }

    void rebuild() {
        const pp_gl_desc gl = describeGl();
        pp_context_rebuild_gl(_context, &gl);
        _textures.releaseAll(_context);
    }

    void listen() {
        cocos2d::EventDispatcher &events = *director().getEventDispatcher();
        _isListening = true;
        if (_events.get() != &events) {
            // A director that has ended has taken its view, and so its GL context, with it.
            if (_events) rebuild();
            _events = &events;
            events.addCustomEventListener(EVENT_RENDERER_RECREATED, [this](cocos2d::EventCustom *) { rebuild(); });
        }
        // The director drops this listener when it restarts or ends. It keeps those of the event above.
        events.addCustomEventListener(cocos2d::Director::EVENT_RESET, [this](cocos2d::EventCustom *) {
            _isListening = false;
            _textures.releaseAll(_context);
            pp_context_trim(_context);
        });
    }

    pp_context *_context = nullptr;
    bool _isListening = false;
    // That of the director whose GL context the library is in. It is held so that no other gets its address.
    cocos2d::RefPtr<cocos2d::EventDispatcher> _events;
    Textures _textures;
    double _time = 0;
    std::deque<std::string> _told;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
