// Effects, and the one context that they belong to. Part of ppgraph_cocos2dx.hpp.

#ifndef PPGRAPH_COCOS2DX_EFFECT_HPP
#define PPGRAPH_COCOS2DX_EFFECT_HPP

#include <initializer_list>
#include <string>
#include <vector>

#include "engine.hpp"

namespace pp {
namespace cocos {
namespace detail {

// The library's context, in the engine's GL context. It lasts as long as the process, as that does.
class Library {
public:
    static Library &get() {
        static Library library;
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
        if (_context && !_listening) listen();
        return _context;
    }

    // The image of a texture for the open frame. A texture gets a new name when it is reloaded, so no import lasts.
    pp_image borrow(cocos2d::Texture2D &texture) {
        pp_gl_texture_desc desc = PP_INIT(pp_gl_texture_desc);
        desc.name = textureName(texture);
        desc.width = static_cast<uint32_t>(texture.getPixelsWide());
        desc.height = static_cast<uint32_t>(texture.getPixelsHigh());
        pp_image image = {0};
        if (pp_image_import_gl(_context, &desc, &image) == PP_OK) _borrowed.push_back(image);
        return image;
    }

    void releaseBorrowed() {
        for (pp_image image : _borrowed) pp_image_release(_context, image);
        _borrowed.clear();
    }

    // A fault that comes back every frame is told once.
    static void log(pp_log_level level, const char *message, void *) {
        std::string &last = get()._lastMessage;
        if (level == PP_LOG_DEBUG || last == message) return;
        last = message;
        cocos2d::log("ppgraph: %s", message);
    }

private:
    static pp_gl_desc describeGl() {
        pp_gl_desc gl = PP_INIT(pp_gl_desc);
        gl.get_proc_address = getProcAddress;
        return gl;
    }

    void listen() {
        cocos2d::EventDispatcher *events = cocos2d::Director::getInstance()->getEventDispatcher();
        _listening = true;
        events->addCustomEventListener(EVENT_RENDERER_RECREATED, [this](cocos2d::EventCustom *) { rebuild(); });
        // The director drops all listeners when it restarts.
        events->addCustomEventListener(cocos2d::Director::EVENT_RESET, [this](cocos2d::EventCustom *) {
            _listening = false;
            pp_context_trim(_context);
        });
    }

    void rebuild() {
        const pp_gl_desc gl = describeGl();
        pp_context_rebuild_gl(_context, &gl);
    }

    pp_context *_context = nullptr;
    bool _listening = false;
    std::vector<pp_image> _borrowed;
    std::string _lastMessage;
};

// The picture flags that sample a texture as the engine would.
inline pp_picture_flags samplingOf(cocos2d::Texture2D &texture) {
    GLint filter = 0, wrap = 0;
    bindTexture(textureName(texture));
    glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, &filter);
    glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, &wrap);
    return (filter == GL_NEAREST ? PP_PICTURE_NEAREST : 0u) | (wrap == GL_REPEAT ? PP_PICTURE_REPEAT : 0u);
}

}  // namespace detail

// One use of an effect, with its parameters. Several nodes may share one. What fails says why in the engine's log.
class Effect : public cocos2d::Ref {
public:
    // A built-in, such as "blur" or "grayscale". Null on failure.
    static Effect *createBuiltin(const std::string &name) {
        pp_effect effect = {0};
        pp_context *context = detail::Library::get().context();
        return context && pp_effect_create_builtin(context, name.c_str(), &effect) == PP_OK ? adopt(effect) : nullptr;
    }

    // A shader as written for GLProgram, or in later GLSL or SPIR-V. `vertexFile` is optional. `reach` is how many
    // points it draws beyond its input. Null on failure.
    static Effect *createWithFiles(const std::string &fragmentFile, const std::string &vertexFile = "", float reach = 0,
                                   pp_shader_flags flags = 0) {
        pp_shader_desc desc = PP_INIT(pp_shader_desc);
        desc.flags = flags;
        desc.reach = reach;
        cocos2d::Data fragment, vertex;
        if (!read(fragmentFile, fragment, desc.fragment)) return nullptr;
        if (!vertexFile.empty() && !read(vertexFile, vertex, desc.vertex)) return nullptr;
        pp_effect effect = {0};
        pp_context *context = detail::Library::get().context();
        return context && pp_effect_create_shader(context, &desc, &effect) == PP_OK ? adopt(effect) : nullptr;
    }

    // Another use with the same values, which compiles nothing again.
    Effect *clone() const {
        pp_instance instance = {0};
        if (pp_instance_clone(context(), _instance, &instance) != PP_OK) return nullptr;
        Effect *copy = new Effect(instance);
        copy->_textures = _textures;
        copy->_enabled = _enabled;
        copy->autorelease();
        return copy;
    }

    // Sets a uniform, or a built-in's parameter. Lengths are in the node's points, and a built-in's y points down.
    bool set(const std::string &name, const float *values, size_t count) {
        return pp_instance_set(context(), _instance, name.c_str(), values, static_cast<uint32_t>(count)) == PP_OK;
    }
    bool set(const std::string &name, std::initializer_list<float> values) {
        return set(name, values.begin(), values.size());
    }
    bool set(const std::string &name, float value) { return set(name, &value, 1); }
    bool set(const std::string &name, const cocos2d::Vec2 &value) { return set(name, {value.x, value.y}); }
    bool set(const std::string &name, const cocos2d::Vec3 &value) { return set(name, {value.x, value.y, value.z}); }
    bool set(const std::string &name, const cocos2d::Vec4 &value) {
        return set(name, {value.x, value.y, value.z, value.w});
    }
    bool set(const std::string &name, const cocos2d::Color4F &value) {
        return set(name, {value.r, value.g, value.b, value.a});
    }
    bool set(const std::string &name, const cocos2d::Mat4 &value) { return set(name, value.m, 16); }

    // Has a sampler of the shader read a texture, which is retained, in place of the effect's input.
    void setTexture(const std::string &name, cocos2d::Texture2D *texture) {
        if (texture) _textures.insert(name, texture);
    }

    void setEnabled(bool enabled) {
        _enabled = enabled;
        pp_instance_set_enabled(context(), _instance, enabled);
    }
    bool isEnabled() const { return _enabled; }

    // How far it draws beyond its input, in points.
    pp_sides getReach() const {
        pp_sides reach = {0, 0, 0, 0};
        pp_instance_reach(context(), _instance, &reach);
        return reach;
    }

    // The context of all effects, for the rest of the C API.
    static pp_context *context() { return detail::Library::get().context(); }

    // Takes over an effect that was made with the C API in context(). Null on failure.
    static Effect *adopt(pp_effect effect) {
        pp_instance instance = {0};
        const pp_result result = pp_instance_create(context(), effect, &instance);
        pp_effect_destroy(context(), effect);
        if (result != PP_OK) return nullptr;
        Effect *made = new Effect(instance);
        made->autorelease();
        return made;
    }

    pp_instance getInstance() const { return _instance; }

private:
    friend class EffectNode;

    explicit Effect(pp_instance instance) : _context(context()), _instance(instance) {}
    // The director may be gone by now, so this keeps clear of it.
    ~Effect() override { pp_instance_destroy(_context, _instance); }

    static bool read(const std::string &file, cocos2d::Data &data, pp_shader_source &source) {
        data = cocos2d::FileUtils::getInstance()->getDataFromFile(file);
        if (data.isNull()) cocos2d::log("ppgraph: the shader file %s is missing or empty", file.c_str());
        source = pp_shader_source{file.c_str(), data.getBytes(), static_cast<size_t>(data.getSize())};
        return !data.isNull();
    }

    pp_instance prepareForFrame() const {
        for (const auto &entry : _textures) {
            pp_picture picture = PP_INIT(pp_picture);
            picture.image = detail::Library::get().borrow(*entry.second);
            picture.flags = detail::samplingOf(*entry.second);
            pp_instance_set_texture(_context, _instance, entry.first.c_str(), &picture);
        }
        return _instance;
    }

    pp_context *_context;
    pp_instance _instance;
    cocos2d::Map<std::string, cocos2d::Texture2D *> _textures;
    bool _enabled = true;
};

}  // namespace cocos
}  // namespace pp

#endif
