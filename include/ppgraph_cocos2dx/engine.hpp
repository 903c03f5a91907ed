// The engine's headers, its platforms, and the protected members of its renderer.

#ifndef PPGRAPH_COCOS2DX_ENGINE_HPP
#define PPGRAPH_COCOS2DX_ENGINE_HPP

#include <vector>

#include "../ppgraph.h"
#include "cocos2d.h"
#include "platform/CCGL.h"
#include "ui/UILayout.h"

#define PPGRAPH_COCOS_4 (COCOS2D_VERSION >= 0x00040000)

#if PPGRAPH_COCOS_4 && defined(CC_USE_METAL)
#error "ppgraph needs the OpenGL backend of Cocos2d-x 4, and this build uses Metal"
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

inline pp_pixel_rect glRectangle(GLenum name) {
    GLint values[4] = {0, 0, 0, 0};
    glGetIntegerv(name, values);
    return pp_pixel_rect{values[0], values[1], static_cast<uint32_t>(values[2]), static_cast<uint32_t>(values[3])};
}

// The scissor and the stencil test that clipping nodes have on.
struct Tests {
    bool hasScissor, hasStencil;
    pp_pixel_rect scissor;
};

inline cocos2d::Director &director() { return *cocos2d::Director::getInstance(); }
inline cocos2d::Renderer &renderer() { return *director().getRenderer(); }

inline const cocos2d::Mat4 &currentProjection() {
    return director().getMatrix(cocos2d::MATRIX_STACK_TYPE::MATRIX_STACK_PROJECTION);
}

// Makes a projection the current one for as long as it lives.
class ProjectionScope {
public:
    explicit ProjectionScope(cocos2d::Mat4 projection) {
        director().pushMatrix(cocos2d::MATRIX_STACK_TYPE::MATRIX_STACK_PROJECTION);
        director().loadMatrix(cocos2d::MATRIX_STACK_TYPE::MATRIX_STACK_PROJECTION, projection);
    }
    ProjectionScope(const ProjectionScope &) = delete;
    ~ProjectionScope() { director().popMatrix(cocos2d::MATRIX_STACK_TYPE::MATRIX_STACK_PROJECTION); }
};

// A struct that ends in `Members` is never made. It names protected members, so that pointers to them can be taken.
struct RendererMembers : cocos2d::Renderer {
    using cocos2d::Renderer::_renderGroups;
    using cocos2d::Renderer::flush;
    using cocos2d::Renderer::processRenderCommand;
    using cocos2d::Renderer::visitRenderQueue;
#if PPGRAPH_COCOS_4
    using cocos2d::Renderer::_commandBuffer;
    using cocos2d::Renderer::_depthStencilDescriptor;
    using cocos2d::Renderer::_renderPassDescriptor;
#endif
};

typedef std::vector<cocos2d::RenderCommand *> Commands;
typedef cocos2d::RenderQueue::QUEUE_GROUP SubQueue;

// The reference is good until the next GroupCommand is made.
inline cocos2d::RenderQueue &renderQueue(int id) { return (renderer().*&RendererMembers::_renderGroups)[id]; }

// Triangles are only queued, until something else runs or they are flushed.
inline void run(cocos2d::RenderCommand &command) { (renderer().*&RendererMembers::processRenderCommand)(&command); }
inline void flush() { (renderer().*&RendererMembers::flush)(); }

inline cocos2d::TrianglesCommand *asTriangles(cocos2d::RenderCommand &command) {
    const bool isTriangles = command.getType() == cocos2d::RenderCommand::Type::TRIANGLES_COMMAND;
    return isTriangles ? static_cast<cocos2d::TrianglesCommand *>(&command) : nullptr;
}

struct TrianglesMembers : cocos2d::TrianglesCommand {
    using cocos2d::TrianglesCommand::_blendType;
    using cocos2d::TrianglesCommand::_mv;
    using cocos2d::TrianglesCommand::_triangles;
};

inline bool isSeenByCamera(const cocos2d::Node &node) {
    const cocos2d::Camera *camera = cocos2d::Camera::getVisitingCamera();
    return !camera || (static_cast<unsigned short>(camera->getCameraFlag()) & node.getCameraMask()) != 0;
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
