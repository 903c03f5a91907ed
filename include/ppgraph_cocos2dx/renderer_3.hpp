// Has the renderer of Cocos2d-x 3 draw into a layer. It draws wherever OpenGL is pointed, so this is mostly OpenGL.
// renderer_4.hpp has the same names.

#ifndef PPGRAPH_COCOS2DX_RENDERER_3_HPP
#define PPGRAPH_COCOS2DX_RENDERER_3_HPP

#include "blending.hpp"
#include "engine.hpp"

namespace pp {
namespace cocos {
namespace detail {

typedef cocos2d::CustomCommand Callback;
const cocos2d::RenderCommand::Type CALLBACK_TYPE = cocos2d::RenderCommand::Type::CUSTOM_COMMAND;

inline GLuint textureName(cocos2d::Texture2D &texture) { return texture.getName(); }

inline void bindTexture(GLuint name) {
    cocos2d::GL::bindTexture2D(name);
    cocos2d::GL::activeTexture(GL_TEXTURE0);
}

// Whether it has a sprite's usual shader, which does nothing with positions but project them.
inline bool hasPlainShader(cocos2d::TrianglesCommand &command) {
    static const std::string name = cocos2d::GLProgram::SHADER_NAME_POSITION_TEXTURE_COLOR_NO_MVP;
    return command.getGLProgramState()->getGLProgram() == cocos2d::GLProgramCache::getInstance()->getGLProgram(name);
}

// The projection that a command is drawn with, if it was queued under this one. Here shaders read it as they run.
inline const cocos2d::Mat4 &projectionWhenDrawn(const cocos2d::Mat4 &) { return currentProjection(); }

// Gives OpenGL the framebuffer, the viewport and the tests that the renderer's next draw would have.
inline void applyTarget() {}
inline void applyTests() {}

inline pp_pixel_rect currentViewport() { return glRectangle(GL_VIEWPORT); }

inline void setViewport(const pp_pixel_rect &rect) {
    glViewport(rect.x, rect.y, static_cast<GLsizei>(rect.width), static_cast<GLsizei>(rect.height));
}

// The scissor and the stencil test that clipping nodes have on.
struct Tests {
    bool hasScissor = false, hasStencil = false;
    pp_pixel_rect scissor = {0, 0, 0, 0};
};

inline Tests currentTests() {
    Tests tests;
    tests.hasScissor = glIsEnabled(GL_SCISSOR_TEST) != GL_FALSE;
    tests.hasStencil = glIsEnabled(GL_STENCIL_TEST) != GL_FALSE;
    tests.scissor = glRectangle(GL_SCISSOR_BOX);
    return tests;
}

inline void setScissor(bool isOn, const pp_pixel_rect &rect) {
    isOn ? glEnable(GL_SCISSOR_TEST) : glDisable(GL_SCISSOR_TEST);
    glScissor(rect.x, rect.y, static_cast<GLsizei>(rect.width), static_cast<GLsizei>(rect.height));
}

inline void setTests(const Tests &tests) {
    setScissor(tests.hasScissor, tests.scissor);
    tests.hasStencil ? glEnable(GL_STENCIL_TEST) : glDisable(GL_STENCIL_TEST);
}

// Has the renderer draw into the framebuffer that is bound, from enter() to leave(), which is told whether a grid has
// drawn to a target of its own meanwhile.
class Redirection {
public:
    void enter() {}
    // The library puts the viewport and the tests back.
    void leave(bool) { cocos2d::GL::blendResetToCache(); }
};

// Runs commands with another projection, and with other factors for alpha. All is as before once it is gone.
class Override {
public:
    enum Kind { AFTER_PROJECTION, IN_PLACE_OF_PROJECTION };

    Override(const cocos2d::Mat4 &matrix, Kind kind)
        : _projection(kind == AFTER_PROJECTION ? matrix * currentProjection() : matrix) {}
    ~Override() { flush(); }

    // Whether a command can be given another projection.
    static bool canProject(cocos2d::RenderCommand &) { return true; }

    // Comes before a command runs. The engine sets its one pair of factors only if its cache holds another. So the pair
    // that the command will ask for goes into the cache, and both pairs into OpenGL.
    void prepare(cocos2d::RenderCommand &command, const cocos2d::BlendFunc &color, const cocos2d::BlendFunc &alpha) {
        const bool isTriangles = asTriangles(command) != nullptr;
        if (isTriangles && _isInRun && color == _color) return;
        flush();
        cocos2d::GL::blendFunc(color.src, color.dst);
        // A queue of opaque 3D nodes leaves blending off.
        cocos2d::GL::blendResetToCache();
        glBlendFuncSeparate(color.src, color.dst, alpha.src, alpha.dst);
        _isInRun = isTriangles;
        _color = color;
    }

    // Comes before a command that only changes state. The one that closes a grid draws with the factors that it finds.
    void prepareForControl() {
        flush();
        cocos2d::GL::blendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
        cocos2d::GL::blendResetToCache();
        _isInRun = false;
    }

private:
    ProjectionScope _projection;
    // Whether the latest command was triangles, and their factors.
    bool _isInRun = false;
    cocos2d::BlendFunc _color = cocos2d::BlendFunc::DISABLE;
};

// The commands that delete themselves as they run, and so would leak in a chain that is not drawn. Here there are none.
struct OneShots {
    static void take(cocos2d::RenderCommand &) {}
    static void willRun(cocos2d::RenderCommand &) {}
};

// A command that is no triangles does not tell its factors, so this is what its node has said.
inline cocos2d::BlendFunc blendOf(cocos2d::RenderCommand &command, const cocos2d::BlendFunc &ofNode) {
    const cocos2d::TrianglesCommand *triangles = asTriangles(command);
    return triangles ? triangles->getBlendType() : ofNode;
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
