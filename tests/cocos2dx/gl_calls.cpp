#include "gl_calls.hpp"

#if PPGRAPH_COUNTS_GL_CALLS

#include <dlfcn.h>

#include <cstring>

#include "ppgraph_cocos2dx.hpp"

namespace pp {
namespace checks {

static GlCalls calls;

// Counts the calls of one function. `Id` tells functions of one type apart.
template <int Id, typename Type>
struct Counter;

template <int Id, typename Result, typename... Arguments>
struct Counter<Id, Result(Arguments...)> {
    typedef Result (*Function)(Arguments...);

    static Function around(Function real, int &count) {
        if (!real || real == call) return real;
        state() = State{real, &count};
        return call;
    }

private:
    struct State {
        Function real;
        int *count;
    };

    static State &state() {
        static State state;
        return state;
    }

    static Result call(Arguments... arguments) {
        ++*state().count;
        return state().real(arguments...);
    }
};

static pp_gl_function loadCounted(const char *name, void *) {
    const pp_gl_function real = glfwGetProcAddress(name);
#define COUNT(counted, counter, ...)                                                                                \
    if (std::strcmp(name, counted) == 0) {                                                                          \
        typedef Counter<__LINE__, __VA_ARGS__> Own;                                                                 \
        return reinterpret_cast<pp_gl_function>(Own::around(reinterpret_cast<Own::Function>(real), calls.counter)); \
    }
    COUNT("glBindFramebuffer", binds, void(GLenum, GLuint))
    COUNT("glDrawArrays", draws, void(GLenum, GLint, GLsizei))
    COUNT("glDrawElements", draws, void(GLenum, GLsizei, GLenum, const void *))
    COUNT("glLinkProgram", links, void(GLuint))
    COUNT("glGetError", gets, GLenum())
    COUNT("glIsEnabled", gets, GLboolean(GLenum))
    COUNT("glGetIntegerv", gets, void(GLenum, GLint *))
    COUNT("glGetBooleanv", gets, void(GLenum, GLboolean *))
    COUNT("glGetFloatv", gets, void(GLenum, GLfloat *))
    COUNT("glGetIntegeri_v", gets, void(GLenum, GLuint, GLint *))
    COUNT("glGetVertexAttribiv", gets, void(GLuint, GLenum, GLint *))
    COUNT("glGetVertexAttribPointerv", gets, void(GLuint, GLenum, void **))
    COUNT("glGetTexParameteriv", gets, void(GLenum, GLenum, GLint *))
    COUNT("glGetTexLevelParameteriv", gets, void(GLenum, GLint, GLenum, GLint *))
    COUNT("glGetRenderbufferParameteriv", gets, void(GLenum, GLenum, GLint *))
    COUNT("glGetFramebufferAttachmentParameteriv", gets, void(GLenum, GLenum, GLenum, GLint *))
    COUNT("glDrawArraysInstanced", draws, void(GLenum, GLint, GLsizei, GLsizei))
    COUNT("glDrawArraysInstancedARB", draws, void(GLenum, GLint, GLsizei, GLsizei))
    COUNT("glDrawArraysInstancedEXT", draws, void(GLenum, GLint, GLsizei, GLsizei))
    return real;
}

void startCountingGlCalls() {
#ifdef GLEW_VERSION
    glBindFramebuffer = Counter<0, void(GLenum, GLuint)>::around(glBindFramebuffer, calls.binds);
#endif
    pp_context *context = cocos::Effect::context();
    // This has the node let go of the textures that it has imported.
    cocos2d::Director::getInstance()->getEventDispatcher()->dispatchCustomEvent(EVENT_RENDERER_RECREATED);
    pp_gl_desc gl = PP_INIT(pp_gl_desc);
    gl.get_proc_address = loadCounted;
    pp_context_rebuild_gl(context, &gl);
}

GlCalls countGlCalls(const std::function<void()> &run) {
    calls = GlCalls();
    run();
    return calls;
}

}  // namespace checks
}  // namespace pp

// The engine links with these by name, and so finds them before the driver's.
#define STAND_IN(result, name, counter, parameters, arguments)                               \
    extern "C" result name parameters {                                                      \
        static const auto real = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)); \
        ++pp::checks::calls.counter;                                                         \
        return real arguments;                                                               \
    }
STAND_IN(void, glDrawArrays, draws, (GLenum mode, GLint first, GLsizei count), (mode, first, count))
STAND_IN(void, glDrawElements, draws, (GLenum mode, GLsizei count, GLenum type, const void *at),
         (mode, count, type, at))
STAND_IN(GLboolean, glIsEnabled, gets, (GLenum name), (name))
STAND_IN(void, glGetIntegerv, gets, (GLenum name, GLint *values), (name, values))
STAND_IN(void, glGetBooleanv, gets, (GLenum name, GLboolean *values), (name, values))
STAND_IN(void, glGetFloatv, gets, (GLenum name, GLfloat *values), (name, values))
STAND_IN(void, glGetTexParameteriv, gets, (GLenum target, GLenum name, GLint *values), (target, name, values))
#ifndef GLEW_VERSION
STAND_IN(void, glBindFramebuffer, binds, (GLenum target, GLuint name), (target, name))
#endif

#endif
