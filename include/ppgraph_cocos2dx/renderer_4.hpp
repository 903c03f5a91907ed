// Has the renderer of Cocos2d-x 4 draw into a layer. It keeps its own idea of the target, and sets all of that again
// before each draw. renderer_3.hpp has the same names, and says what each does.

#ifndef PPGRAPH_COCOS2DX_RENDERER_4_HPP
#define PPGRAPH_COCOS2DX_RENDERER_4_HPP

#include <cstring>
#include <map>
#include <vector>

#include "blending.hpp"
#include "engine.hpp"
#include "renderer/backend/opengl/CommandBufferGL.h"
#include "renderer/backend/opengl/TextureGL.h"
#include "renderer/backend/opengl/UtilsGL.h"

namespace pp {
namespace cocos {
namespace detail {

typedef cocos2d::CallbackCommand Callback;
const cocos2d::RenderCommand::Type CALLBACK_TYPE = cocos2d::RenderCommand::Type::CALLBACK_COMMAND;

inline GLuint textureName(cocos2d::Texture2D &texture) {
    return static_cast<cocos2d::backend::Texture2DGL *>(texture.getBackendTexture())->getHandler();
}

inline void bindTexture(GLuint name) { glBindTexture(GL_TEXTURE_2D, name); }

inline bool hasPlainShader(cocos2d::TrianglesCommand &command) {
    return command.getPipelineDescriptor().programState->getProgram()->getProgramType() ==
           cocos2d::backend::ProgramType::POSITION_TEXTURE_COLOR;
}

// Here a node puts it into its uniforms as it is visited.
inline const cocos2d::Mat4 &projectionWhenDrawn(const cocos2d::Mat4 &whenQueued) { return whenQueued; }

inline cocos2d::backend::CommandBufferGL &commandBuffer() {
    return *static_cast<cocos2d::backend::CommandBufferGL *>(renderer().*&RendererMembers::_commandBuffer);
}

inline cocos2d::backend::RenderPassDescriptor &renderPass() {
    return renderer().*&RendererMembers::_renderPassDescriptor;
}

inline void applyTests() {
    const cocos2d::ScissorRect &scissor = renderer().getScissorRect();
    commandBuffer().setScissorRect(renderer().getScissorTest(), scissor.x, scissor.y, scissor.width, scissor.height);
    if (!renderer().getStencilTest()) return glDisable(GL_STENCIL_TEST);
    // Renderer::getStencilCompareFunction() returns that of the depth test.
    const auto &stencil = (renderer().*&RendererMembers::_depthStencilDescriptor).frontFaceStencil;
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(cocos2d::backend::UtilsGL::toGLComareFunction(stencil.stencilCompareFunction),
                  static_cast<GLint>(renderer().getStencilReferenceValue()), stencil.readMask);
}

inline void applyTarget() {
    commandBuffer().beginRenderPass(renderPass());
    applyTests();
}

inline pp_pixel_rect currentViewport() {
    const cocos2d::Viewport &viewport = renderer().getViewport();
    return pp_pixel_rect{viewport.x, viewport.y, viewport.w, viewport.h};
}

inline void setViewport(const pp_pixel_rect &rect) { renderer().setViewPort(rect.x, rect.y, rect.width, rect.height); }

// Clipping nodes put the wrong comparison back when they end, so this holds all of the stencil test.
struct Tests {
    bool hasScissor = false, hasStencil = false;
    pp_pixel_rect scissor = {0, 0, 0, 0};
    cocos2d::backend::StencilDescriptor stencil;
    unsigned reference = 0;
};

inline Tests currentTests() {
    const cocos2d::ScissorRect &rect = renderer().getScissorRect();
    const auto side = [](float length) { return length > 0 ? static_cast<uint32_t>(length) : 0u; };
    Tests tests;
    tests.hasScissor = renderer().getScissorTest();
    tests.hasStencil = renderer().getStencilTest();
    tests.scissor = {static_cast<int32_t>(rect.x), static_cast<int32_t>(rect.y), side(rect.width), side(rect.height)};
    tests.stencil = (renderer().*&RendererMembers::_depthStencilDescriptor).frontFaceStencil;
    tests.reference = renderer().getStencilReferenceValue();
    return tests;
}

inline void setScissor(bool isOn, const pp_pixel_rect &rect) {
    renderer().setScissorTest(isOn);
    renderer().setScissorRect(static_cast<float>(rect.x), static_cast<float>(rect.y), static_cast<float>(rect.width),
                              static_cast<float>(rect.height));
}

inline void setTests(const Tests &tests) {
    setScissor(tests.hasScissor, tests.scissor);
    renderer().setStencilTest(tests.hasStencil);
    cocos2d::backend::DepthStencilDescriptor &descriptor = renderer().*&RendererMembers::_depthStencilDescriptor;
    descriptor.frontFaceStencil = descriptor.backFaceStencil = tests.stencil;
    renderer().*&RendererMembers::_stencilRef = tests.reference;
}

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

class Redirection {
public:
    void enter() {
        _pass = renderPass();
        _flags = renderer().getRenderTargetFlag();
        _color = renderer().getColorAttachment();
        _depth = renderer().getDepthAttachment();
        _stencil = renderer().getStencilAttachment();
        _viewport = currentViewport();
        _tests = currentTests();
        _scissor = renderer().getScissorRect();
        _framebuffer = framebuffer();
        framebuffer() = glInteger(GL_FRAMEBUFFER_BINDING);
        renderer().setRenderTarget(cocos2d::RenderTargetFlag::COLOR, nullptr, nullptr, nullptr);
        renderer().setDepthTest(renderer().getDepthTest());
    }

    // A grid that has run meanwhile has changed the attachments of the backend's framebuffer.
    void leave(bool hasSwitchedTargets) {
        framebuffer() = _framebuffer;
        renderer().setRenderTarget(_flags, _color, _depth, _stencil);
        setTests(_tests);
        renderer().setScissorRect(_scissor.x, _scissor.y, _scissor.width, _scissor.height);
        renderPass() = _pass;
        setViewport(_viewport);
        if (hasSwitchedTargets) commandBuffer().beginRenderPass(_pass);
    }

private:
    static GLint &framebuffer() { return commandBuffer().*member(DefaultFramebuffer()); }

    cocos2d::backend::RenderPassDescriptor _pass;
    cocos2d::RenderTargetFlag _flags = cocos2d::RenderTargetFlag::COLOR;
    cocos2d::Texture2D *_color = nullptr, *_depth = nullptr, *_stencil = nullptr;
    pp_pixel_rect _viewport = {0, 0, 0, 0};
    Tests _tests;
    // Layouts compare it with their own, to a part of a pixel.
    cocos2d::ScissorRect _scissor;
    GLint _framebuffer = 0;
};

// Each command carries its projection and its factors, so they are changed in it and put back.
class Override {
public:
    enum Kind { AFTER_PROJECTION, IN_PLACE_OF_PROJECTION };

    Override(const cocos2d::Mat4 &matrix, Kind kind)
        : _projection(matrix * currentProjection()), _matrix(matrix), _kind(kind), _first(changes().size()) {}

    ~Override() {
        flush();
        for (; changes().size() > _first; changes().pop_back()) {
            const Change &change = changes().back();
            *change.blend = change.oldBlend;
            if (change.uniform) std::memcpy(change.uniform, change.oldMatrix.m, sizeof change.oldMatrix.m);
        }
    }

    static bool canProject(cocos2d::RenderCommand &command) {
        cocos2d::backend::ProgramState *state = command.getPipelineDescriptor().programState;
        return !state || locateMatrix(*state);
    }

    void prepare(cocos2d::RenderCommand &command, const cocos2d::BlendFunc &, const cocos2d::BlendFunc &alpha) {
        cocos2d::PipelineDescriptor &pipeline = command.getPipelineDescriptor();
        if (!pipeline.programState) return;
        Change change = {&pipeline.blendDescriptor, pipeline.blendDescriptor, findMatrix(*pipeline.programState), {}};
        pipeline.blendDescriptor.sourceAlphaBlendFactor = alpha.src;
        pipeline.blendDescriptor.destinationAlphaBlendFactor = alpha.dst;
        if (change.uniform) {
            std::memcpy(change.oldMatrix.m, change.uniform, sizeof change.oldMatrix.m);
            // The quad that clears a stencil has no projection, and is to cover whatever viewport there is.
            const bool isScreenQuad = _kind == AFTER_PROJECTION && change.oldMatrix.isIdentity();
            const cocos2d::Mat4 matrix = _kind == AFTER_PROJECTION ? _matrix * change.oldMatrix : _matrix;
            if (!isScreenQuad) std::memcpy(change.uniform, matrix.m, sizeof matrix.m);
        }
        changes().push_back(change);
    }

    void prepareForControl() {}

private:
    struct Change {
        cocos2d::backend::BlendDescriptor *blend, oldBlend;
        char *uniform;
        cocos2d::Mat4 oldMatrix;
    };

    // Of all overrides that are alive, the innermost last.
    static std::vector<Change> &changes() {
        static std::vector<Change> all;
        return all;
    }

    // The engine's shaders and Spine's have these names for it. A game's own may have any.
    static cocos2d::backend::UniformLocation locateMatrix(cocos2d::backend::ProgramState &state) {
        cocos2d::backend::UniformLocation location = state.getUniformLocation("u_MVPMatrix");
        return location ? location : state.getUniformLocation("u_PMatrix");
    }

    // Null if there is nothing to change. Commands may share their uniforms, which must be changed only once.
    char *findMatrix(cocos2d::backend::ProgramState &state) const {
        if (_kind == AFTER_PROJECTION && _matrix.isIdentity()) return nullptr;
        cocos2d::backend::UniformLocation location = locateMatrix(state);
        if (!location) return nullptr;
        char *buffer = nullptr;
        size_t size = 0;
        state.getVertexUniformBuffer(&buffer, size);
        char *uniform = buffer + location.location[1];
        for (size_t index = changes().size(); index > _first; --index) {
            if (changes()[index - 1].uniform == uniform) return nullptr;
        }
        return uniform;
    }

    // Only meshes read it as they run.
    ProjectionScope _projection;
    cocos2d::Mat4 _matrix;
    Kind _kind;
    size_t _first;
};

// Renderer::clear() makes them, as for a grid. They are known by the name of their lambda's type.
class OneShots {
public:
    static void take(cocos2d::RenderCommand &command) {
        if (command.getType() != CALLBACK_TYPE) return;
        Callback &callback = static_cast<Callback &>(command);
        const char *type = callback.func.target_type().name();
        if (!std::strstr(type, "cocos2d8Renderer5clear") && !std::strstr(type, "cocos2d::Renderer::clear")) return;
        const unsigned frame = director().getTotalFrames();
        for (auto entry = waiting().begin(); entry != waiting().end();) {
            const bool isPassed = frame - entry->second > 1;
            if (isPassed) delete static_cast<Callback *>(entry->first);
            entry = isPassed ? waiting().erase(entry) : std::next(entry);
        }
        waiting()[&command] = frame;
    }

    static void willRun(cocos2d::RenderCommand &command) { waiting().erase(&command); }

private:
    // Each with the frame that has queued it.
    static std::map<cocos2d::RenderCommand *, unsigned> &waiting() {
        static std::map<cocos2d::RenderCommand *, unsigned> all;
        return all;
    }
};

inline cocos2d::BlendFunc blendOf(cocos2d::RenderCommand &command, const cocos2d::BlendFunc &) {
    const cocos2d::backend::BlendDescriptor &blend = command.getPipelineDescriptor().blendDescriptor;
    if (!blend.blendEnabled) return cocos2d::BlendFunc::DISABLE;
    return cocos2d::BlendFunc{blend.sourceRGBBlendFactor, blend.destinationRGBBlendFactor};
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
