// The engine's headers, its platforms, and the protected members of its renderer.

#ifndef PPGRAPH_COCOS2DX_ENGINE_HPP
#define PPGRAPH_COCOS2DX_ENGINE_HPP

#include <vector>

#include "../ppgraph.h"
#include "cocos2d.h"
#include "platform/CCGL.h"

#define PPGRAPH_COCOS_4 (COCOS2D_VERSION >= 0x00040000)

// Cocos Creator's fork has no cameras, 3D nodes or layouts.
#if !defined(PPGRAPH_COCOS_3D) && defined(__has_include)
#if !__has_include("3d/CCSprite3D.h")
#define PPGRAPH_COCOS_3D 0
#endif
#endif
#ifndef PPGRAPH_COCOS_3D
#define PPGRAPH_COCOS_3D 1
#endif

#if PPGRAPH_COCOS_3D
#include "base/CCStencilStateManager.h"
#include "ui/UILayout.h"
#else
#include "base/CCStencilStateManager.hpp"
#endif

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

inline cocos2d::Director &director() { return *cocos2d::Director::getInstance(); }
inline cocos2d::Renderer &renderer() { return *director().getRenderer(); }

// The director drains its pool once the renderer has run.
inline void holdForFrame(cocos2d::Ref &object) {
    object.retain();
    object.autorelease();
}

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
    using cocos2d::Renderer::_commandGroupStack;
    using cocos2d::Renderer::_renderGroups;
    using cocos2d::Renderer::flush;
    using cocos2d::Renderer::processRenderCommand;
    using cocos2d::Renderer::visitRenderQueue;
#if PPGRAPH_COCOS_4
    using cocos2d::Renderer::_commandBuffer;
    using cocos2d::Renderer::_depthStencilDescriptor;
    using cocos2d::Renderer::_renderPassDescriptor;
    using cocos2d::Renderer::_stencilRef;
#endif
};

typedef std::vector<cocos2d::RenderCommand *> Commands;
typedef cocos2d::RenderQueue::QUEUE_GROUP SubQueue;

// The reference is good until the next GroupCommand is made.
inline cocos2d::RenderQueue &renderQueue(int id) { return (renderer().*&RendererMembers::_renderGroups)[id]; }

// Triangles are only queued, until something else runs or they are flushed.
inline void run(cocos2d::RenderCommand &command) { (renderer().*&RendererMembers::processRenderCommand)(&command); }
inline void runIn(SubQueue kind, cocos2d::RenderCommand &command) {
    // The renderer sets the depth test and the culling of a 3D queue only as it goes through one.
    static cocos2d::RenderQueue queue;
    queue.getSubQueue(kind).push_back(&command);
    (renderer().*&RendererMembers::visitRenderQueue)(queue);
    queue.clear();
}
inline void flush() { (renderer().*&RendererMembers::flush)(); }

inline cocos2d::TrianglesCommand *asTriangles(cocos2d::RenderCommand &command) {
    const bool isTriangles = command.getType() == cocos2d::RenderCommand::Type::TRIANGLES_COMMAND;
    return isTriangles ? static_cast<cocos2d::TrianglesCommand *>(&command) : nullptr;
}

#if PPGRAPH_COCOS_3D
inline bool isMesh(const cocos2d::RenderCommand &command) {
    return command.getType() == cocos2d::RenderCommand::Type::MESH_COMMAND;
}
#else
inline bool isMesh(const cocos2d::RenderCommand &) { return false; }
#endif

struct TrianglesMembers : cocos2d::TrianglesCommand {
    using cocos2d::TrianglesCommand::_mv;
    using cocos2d::TrianglesCommand::_triangles;
};

// The flag of the camera that is visiting. It is 0 in a visit that the game makes by itself.
inline unsigned visitingCamera() {
#if PPGRAPH_COCOS_3D
    const cocos2d::Camera *camera = cocos2d::Camera::getVisitingCamera();
    return camera ? static_cast<unsigned>(camera->getCameraFlag()) : 0;
#else
    return 1;
#endif
}

inline bool isSeenByCamera(const cocos2d::Node &node) {
    return !PPGRAPH_COCOS_3D || visitingCamera() == 0 || (visitingCamera() & node.getCameraMask()) != 0;
}

// Shows a node that is in no tree to the cameras that see another.
inline void followCameras(cocos2d::Node &node, const cocos2d::Node &other) {
    if (node.getCameraMask() != other.getCameraMask()) node.setCameraMask(other.getCameraMask());
}

// A node that draws nothing by itself, whatever its content size.
class Container : public cocos2d::Node {};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
