// What differs between versions of Cocos2d-x, and between its platforms. Part of ppgraph_cocos2dx.hpp.

#ifndef PPGRAPH_COCOS2DX_ENGINE_HPP
#define PPGRAPH_COCOS2DX_ENGINE_HPP

#include <vector>

#include "../ppgraph.h"
#include "cocos2d.h"
#include "platform/CCGL.h"

#define PPGRAPH_COCOS_4 (COCOS2D_VERSION >= 0x00040000)

// Cocos Creator's fork has neither cameras nor 3D nodes.
#ifndef PPGRAPH_COCOS_3D
#if defined(__has_include)
#if !__has_include("3d/CCSprite3D.h")
#define PPGRAPH_COCOS_3D 0
#endif
#endif
#endif
#ifndef PPGRAPH_COCOS_3D
#define PPGRAPH_COCOS_3D 1
#endif

#if PPGRAPH_COCOS_4
#ifdef CC_USE_METAL
#error "ppgraph needs the OpenGL backend of Cocos2d-x 4, and this build uses Metal"
#endif
#include "renderer/backend/opengl/CommandBufferGL.h"
#include "renderer/backend/opengl/TextureGL.h"
#include "renderer/backend/opengl/UtilsGL.h"
#endif

#if CC_TARGET_PLATFORM == CC_PLATFORM_ANDROID
#include <EGL/egl.h>
#endif
#if CC_TARGET_PLATFORM == CC_PLATFORM_ANDROID || CC_TARGET_PLATFORM == CC_PLATFORM_IOS
#include <dlfcn.h>
#endif

namespace pp {
namespace cocos {
namespace detail {

inline pp_gl_function getProcAddress(const char *name, void *) {
#if CC_TARGET_PLATFORM == CC_PLATFORM_ANDROID
    // Before EGL 1.5, eglGetProcAddress need not find core functions.
    void *core = dlsym(RTLD_DEFAULT, name);
    return core ? reinterpret_cast<pp_gl_function>(core) : eglGetProcAddress(name);
#elif CC_TARGET_PLATFORM == CC_PLATFORM_IOS
    return reinterpret_cast<pp_gl_function>(dlsym(RTLD_DEFAULT, name));
#else
    return glfwGetProcAddress(name);
#endif
}

inline GLint glInteger(GLenum name) {
    GLint value = 0;
    glGetIntegerv(name, &value);
    return value;
}

// Names the renderer's protected members. It is never made.
struct RendererMembers : cocos2d::Renderer {
    using cocos2d::Renderer::_renderGroups;
#if PPGRAPH_COCOS_4
    using cocos2d::Renderer::_commandBuffer;
    using cocos2d::Renderer::_renderPassDescriptor;
#endif
};

typedef std::vector<cocos2d::RenderCommand *> Commands;

// The group of an effect node's children. The engine's own groups end with a command that closes them.
struct ContentGroup : cocos2d::GroupCommand {};

// Calls `visit` with a group and each of its lists of commands that is drawn with blending, and does the same for the
// groups inside.
template <typename Visit>
void forEachBlendedQueue(cocos2d::Renderer &renderer, const cocos2d::GroupCommand &group, const Visit &visit) {
    cocos2d::RenderQueue &queue = (renderer.*&RendererMembers::_renderGroups)[group.getRenderQueueID()];
    for (int index = 0; index < cocos2d::RenderQueue::QUEUE_COUNT; ++index) {
        Commands &commands = queue.getSubQueue(static_cast<cocos2d::RenderQueue::QUEUE_GROUP>(index));
        for (cocos2d::RenderCommand *command : commands) {
            if (command->getType() == cocos2d::RenderCommand::Type::GROUP_COMMAND) {
                forEachBlendedQueue(renderer, *static_cast<cocos2d::GroupCommand *>(command), visit);
            }
        }
#if PPGRAPH_COCOS_3D
        if (index == cocos2d::RenderQueue::OPAQUE_3D) continue;
#endif
        visit(group, commands);
    }
}

#if PPGRAPH_COCOS_4

typedef cocos2d::CallbackCommand Callback;

inline GLuint textureName(cocos2d::Texture2D &texture) {
    return static_cast<cocos2d::backend::Texture2DGL *>(texture.getBackendTexture())->getHandler();
}

inline void bindTexture(GLuint name) { glBindTexture(GL_TEXTURE_2D, name); }

inline bool hasPlainShader(cocos2d::Sprite &sprite) {
    cocos2d::backend::ProgramState *state = sprite.getProgramState();
    return state && state->getProgram() == cocos2d::backend::Program::getBuiltinProgram(
                                               cocos2d::backend::ProgramType::POSITION_TEXTURE_COLOR);
}

// Straight-alpha content, such as text, would write its alpha squared into a transparent layer.
inline void keepAlphaLinear(cocos2d::Renderer &renderer, const cocos2d::GroupCommand &content) {
    using cocos2d::backend::BlendFactor;
    forEachBlendedQueue(renderer, content, [](const cocos2d::GroupCommand &, Commands &commands) {
        for (cocos2d::RenderCommand *command : commands) {
            cocos2d::backend::BlendDescriptor &blend = command->getPipelineDescriptor().blendDescriptor;
            if (blend.sourceAlphaBlendFactor == BlendFactor::SRC_ALPHA) blend.sourceAlphaBlendFactor = BlendFactor::ONE;
        }
    });
}

inline void restoreBlending() {}

// The backend binds a framebuffer before every draw: its own around textures, or else the one that it keeps in
// a private member. A layer has no textures of the engine's, so it takes that member's place for a while. An
// explicit instantiation is the one place where C++ lets a private member be named.
namespace {
typedef GLint cocos2d::backend::CommandBufferGL::*FramebufferMember;
struct DefaultFramebuffer {};
FramebufferMember member(DefaultFramebuffer);
template <FramebufferMember Member>
struct Expose {
    friend FramebufferMember member(DefaultFramebuffer) { return Member; }
};
template struct Expose<&cocos2d::backend::CommandBufferGL::_defaultFBO>;
}  // namespace

// Keeps the renderer's idea of where it draws in step with the library's.
class Redirection {
public:
    // Gives OpenGL the state that the renderer would set only for its next draw.
    static void apply(cocos2d::Renderer &renderer) {
        commandBuffer(renderer).beginRenderPass(renderer.*&RendererMembers::_renderPassDescriptor);
        const cocos2d::Viewport &viewport = renderer.getViewport();
        glViewport(viewport.x, viewport.y, viewport.w, viewport.h);
        const cocos2d::ScissorRect &scissor = renderer.getScissorRect();
        commandBuffer(renderer).setScissorRect(renderer.getScissorTest(), scissor.x, scissor.y, scissor.width,
                                               scissor.height);
        if (!renderer.getStencilTest()) return glDisable(GL_STENCIL_TEST);
        glEnable(GL_STENCIL_TEST);
        glStencilFunc(comparison(renderer.getStencilCompareFunction()), renderer.getStencilReferenceValue(),
                      renderer.getStencilReadMask());
    }

    // Has the renderer draw where OpenGL now would.
    void enter(cocos2d::Renderer &renderer) {
        _pass = renderer.*&RendererMembers::_renderPassDescriptor;
        _flags = renderer.getRenderTargetFlag();
        _color = renderer.getColorAttachment();
        _depth = renderer.getDepthAttachment();
        _stencil = renderer.getStencilAttachment();
        _viewport = renderer.getViewport();
        _scissor = renderer.getScissorRect();
        _scissorTest = renderer.getScissorTest();
        _stencilTest = renderer.getStencilTest();
        _framebuffer = framebuffer(renderer);

        GLint viewport[4], scissor[4];
        glGetIntegerv(GL_VIEWPORT, viewport);
        glGetIntegerv(GL_SCISSOR_BOX, scissor);
        framebuffer(renderer) = glInteger(GL_FRAMEBUFFER_BINDING);
        renderer.setRenderTarget(cocos2d::RenderTargetFlag::COLOR, nullptr, nullptr, nullptr);
        renderer.setDepthTest(renderer.getDepthTest());
        renderer.setStencilTest(false);
        renderer.setViewPort(viewport[0], viewport[1], viewport[2], viewport[3]);
        renderer.setScissorRect(scissor[0], scissor[1], scissor[2], scissor[3]);
        renderer.setScissorTest(glIsEnabled(GL_SCISSOR_TEST) != GL_FALSE);
    }

    void leave(cocos2d::Renderer &renderer) const {
        framebuffer(renderer) = _framebuffer;
        renderer.setRenderTarget(_flags, _color, _depth, _stencil);
        renderer.setStencilTest(_stencilTest);
        renderer.*&RendererMembers::_renderPassDescriptor = _pass;
        renderer.setViewPort(_viewport.x, _viewport.y, _viewport.w, _viewport.h);
        renderer.setScissorRect(_scissor.x, _scissor.y, _scissor.width, _scissor.height);
        renderer.setScissorTest(_scissorTest);
        // A render texture among the children may have changed the attachments of the backend's framebuffer.
        commandBuffer(renderer).beginRenderPass(_pass);
    }

private:
    static cocos2d::backend::CommandBufferGL &commandBuffer(cocos2d::Renderer &renderer) {
        return *static_cast<cocos2d::backend::CommandBufferGL *>(renderer.*&RendererMembers::_commandBuffer);
    }

    static GLint &framebuffer(cocos2d::Renderer &renderer) {
        return commandBuffer(renderer).*member(DefaultFramebuffer());
    }

    static GLenum comparison(cocos2d::backend::CompareFunction function) {
        return cocos2d::backend::UtilsGL::toGLComareFunction(function);
    }

    cocos2d::backend::RenderPassDescriptor _pass;
    cocos2d::RenderTargetFlag _flags = cocos2d::RenderTargetFlag::COLOR;
    cocos2d::Texture2D *_color = nullptr, *_depth = nullptr, *_stencil = nullptr;
    cocos2d::Viewport _viewport;
    cocos2d::ScissorRect _scissor;
    bool _scissorTest = false, _stencilTest = false;
    GLint _framebuffer = 0;
};

#else

typedef cocos2d::CustomCommand Callback;

inline GLuint textureName(cocos2d::Texture2D &texture) { return texture.getName(); }

inline void bindTexture(GLuint name) {
    cocos2d::GL::bindTexture2D(name);
    cocos2d::GL::activeTexture(GL_TEXTURE0);
}

inline bool hasPlainShader(cocos2d::Sprite &sprite) {
    return sprite.getGLProgram() == cocos2d::GLProgramCache::getInstance()->getGLProgram(
                                        cocos2d::GLProgram::SHADER_NAME_POSITION_TEXTURE_COLOR_NO_MVP);
}

// Straight-alpha content, such as text, would write its alpha squared into a transparent layer. The engine sets
// one pair of blend factors for colour and alpha, but only if its cache holds another pair. So a command before
// such content puts the pair into the cache, and better factors into OpenGL.
inline void keepAlphaLinear(cocos2d::Renderer &renderer, const cocos2d::GroupCommand &content) {
    struct Primer : Callback {
        Primer() {
            func = [] {
                cocos2d::GL::blendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
                glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
            };
        }
    };
    static Primer primer;
    static Commands primed;
    forEachBlendedQueue(renderer, content, [](const cocos2d::GroupCommand &group, Commands &commands) {
        typedef cocos2d::RenderCommand::Type Type;
        const bool isContent = dynamic_cast<const ContentGroup *>(&group) != nullptr;
        bool inStraightRun = false;
        primed.clear();
        for (cocos2d::RenderCommand *command : commands) {
            const bool triangles = command->getType() == Type::TRIANGLES_COMMAND;
            const bool straight = triangles && static_cast<cocos2d::TrianglesCommand *>(command)->getBlendType() ==
                                                   cocos2d::BlendFunc::ALPHA_NON_PREMULTIPLIED;
            // Only triangles tell their factors. The command that closes a grid draws with whatever it finds.
            const bool mayBeStraight =
                command->getType() != Type::GROUP_COMMAND && (isContent || command != commands.back());
            if (triangles ? straight && !inStraightRun : mayBeStraight) primed.push_back(&primer);
            inStraightRun = straight;
            primed.push_back(command);
        }
        commands = primed;
    });
}

inline void restoreBlending() { cocos2d::GL::blendResetToCache(); }

// This renderer draws wherever OpenGL is pointed.
class Redirection {
public:
    static void apply(cocos2d::Renderer &) {}
    void enter(cocos2d::Renderer &) {}
    void leave(cocos2d::Renderer &) const {}
};

#endif

// Each ClippingNode also tests the stencil bits of those around it, which a layer's own stencil must pass.
inline void fillStencil() {
    const GLint mask = glInteger(GL_STENCIL_WRITEMASK), value = glInteger(GL_STENCIL_CLEAR_VALUE);
    glStencilMask(0xff);
    glClearStencil(0xff);
    glClear(GL_STENCIL_BUFFER_BIT);
    glClearStencil(value);
    glStencilMask(static_cast<GLuint>(mask));
}

inline bool isSeenByCamera(const cocos2d::Node &node) {
#if PPGRAPH_COCOS_3D
    const cocos2d::Camera *camera = cocos2d::Camera::getVisitingCamera();
    return !camera || (static_cast<unsigned short>(camera->getCameraFlag()) & node.getCameraMask()) != 0;
#else
    static_cast<void>(node);
    return true;
#endif
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
