// Effects and their values.

#ifndef PPGRAPH_COCOS2DX_EFFECT_HPP
#define PPGRAPH_COCOS2DX_EFFECT_HPP

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "library.hpp"

namespace pp {
namespace cocos {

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
        return compile(desc);
    }

    // The same from the shaders' text.
    static Effect *createWithStrings(const std::string &fragment, const std::string &vertex = "", float reach = 0,
                                     pp_shader_flags flags = 0) {
        pp_shader_desc desc = PP_INIT(pp_shader_desc);
        desc.flags = flags;
        desc.reach = reach;
        desc.fragment = pp_shader_source{"fragment shader", fragment.data(), fragment.size()};
        if (!vertex.empty()) desc.vertex = pp_shader_source{"vertex shader", vertex.data(), vertex.size()};
        return compile(desc);
    }

    // Another use with the same values, which compiles nothing again.
    Effect *clone() const {
        pp_instance instance = {0};
        if (pp_instance_clone(context(), _instance, &instance) != PP_OK) return nullptr;
        Effect *copy = new Effect(instance, _description);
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

    // All components of a parameter; none if there is no such parameter.
    std::vector<float> get(const std::string &name) const {
        const Parameter *parameter = findParameter(name);
        std::vector<float> values(parameter ? parameter->count : 1);
        const uint32_t count = static_cast<uint32_t>(values.size());
        if (pp_instance_get(context(), _instance, name.c_str(), values.data(), count) != PP_OK) values.clear();
        return values;
    }
    // The first of them, or 0.
    float getFloat(const std::string &name) const {
        const std::vector<float> values = get(name);
        return values.empty() ? 0 : values[0];
    }

    struct Parameter {
        std::string name;
        uint32_t count;
        // The range of each component.
        float min, max;
        bool isWhole;
    };
    const std::vector<Parameter> &getParameters() const { return _description->parameters; }
    const Parameter *findParameter(const std::string &name) const {
        for (const Parameter &parameter : getParameters()) {
            if (parameter.name == name) return &parameter;
        }
        return nullptr;
    }

    // A built-in's name, or a shader's file.
    const std::string &getName() const { return _description->name; }

    // Has a sampler of the shader read a texture, which is retained, in place of the effect's input.
    void setTexture(const std::string &name, cocos2d::Texture2D *texture) {
        if (texture) _textures.insert(name, texture);
    }
    cocos2d::Texture2D *getTexture(const std::string &name) const { return _textures.at(name); }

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
        const std::shared_ptr<const Description> description = result == PP_OK ? describe(effect) : nullptr;
        pp_effect_destroy(context(), effect);
        if (result != PP_OK) return nullptr;
        Effect *made = new Effect(instance, description);
        made->autorelease();
        return made;
    }

    pp_instance getInstance() const { return _instance; }

    // The same, once it has been given its textures as they are now. They get new names when they are reloaded.
    pp_instance getInstanceWithTextures() const {
        for (const auto &entry : _textures) {
            const pp_picture picture = detail::Library::get().textures().pictureOf(_context, *entry.second);
            pp_instance_set_texture(_context, _instance, entry.first.c_str(), &picture);
        }
        return _instance;
    }

private:
    // What all clones share.
    struct Description {
        std::string name;
        std::vector<Parameter> parameters;
    };

    Effect(pp_instance instance, std::shared_ptr<const Description> description)
        : _context(context()), _instance(instance), _description(std::move(description)) {}
    // The director may be gone by now, so this keeps clear of it.
    ~Effect() override { pp_instance_destroy(_context, _instance); }

    static bool read(const std::string &file, cocos2d::Data &data, pp_shader_source &source) {
        data = cocos2d::FileUtils::getInstance()->getDataFromFile(file);
        if (data.isNull()) cocos2d::log("ppgraph: the shader file %s is missing or empty", file.c_str());
        source = pp_shader_source{file.c_str(), data.getBytes(), static_cast<size_t>(data.getSize())};
        return !data.isNull();
    }

    // `held` is the Data that keeps the latest file's bytes.
    static bool include(const char *path, const void **code, size_t *size, void *held) {
        cocos2d::FileUtils &files = *cocos2d::FileUtils::getInstance();
        if (!files.isFileExist(path)) return false;
        const cocos2d::Data &data = *static_cast<cocos2d::Data *>(held) = files.getDataFromFile(path);
        *code = data.getBytes();
        *size = static_cast<size_t>(data.getSize());
        return true;
    }

    static Effect *compile(pp_shader_desc desc) {
        cocos2d::Data included;
        desc.include = include;
        desc.include_user = &included;
        pp_effect effect = {0};
        return context() && pp_effect_create_shader(context(), &desc, &effect) == PP_OK ? adopt(effect) : nullptr;
    }

    static std::shared_ptr<const Description> describe(pp_effect effect) {
        const std::shared_ptr<Description> description = std::make_shared<Description>();
        pp_effect_info info = PP_INIT(pp_effect_info);
        if (pp_effect_describe(context(), effect, &info) == PP_OK) description->name = info.name;
        for (uint32_t index = 0; index < info.parameter_count; ++index) {
            pp_parameter_info found = PP_INIT(pp_parameter_info);
            if (pp_effect_describe_parameter(context(), effect, index, &found) != PP_OK) continue;
            description->parameters.push_back(
                Parameter{found.name, found.count, found.min, found.max, found.scalar != PP_SCALAR_FLOAT});
        }
        return description;
    }

    pp_context *_context;
    pp_instance _instance;
    std::shared_ptr<const Description> _description;
    cocos2d::Map<std::string, cocos2d::Texture2D *> _textures;
    bool _enabled = true;
};

}  // namespace cocos
}  // namespace pp

#endif
