// Owners and scopes for ppgraph.h. C++11; none throws or allocates. It also brings in the builder of ppgraph_graph.hpp.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
//     pp::Instance blur = pp::Effect::builtin(ctx, "blur").instance();
//     blur.set("sigma", 4);
//     ...
//     pp::Frame frame(ctx, frame_desc);
//     pp::draw(ctx, draw_background);
//     {
//         pp::Chain chain(ctx, pp::ChainDesc().effects(blur).bounds({10, 10, 200, 100}), 0.5f);
//         pp::draw(ctx, draw_monster);
//     }
//     frame.end();
//
// Each converts to the C type that it holds, so all of ppgraph.h works with them. What fails to be made is null,
// which `if` tests and pp_last_error() explains. A context outlives all that is made from it.

#ifndef PPGRAPH_HPP
#define PPGRAPH_HPP

#include <initializer_list>
#include <memory>
#include <utility>

#include "ppgraph.h"
#include "ppgraph_graph.hpp"

namespace pp {

// Owns a context.
class Context {
public:
    Context() = default;
    explicit Context(pp_context *ctx) noexcept : ctx_(ctx) {}

    static Context vulkan(const pp_vulkan_desc &vulkan, const pp_context_desc *desc = nullptr) noexcept {
        pp_context *ctx = nullptr;
        pp_context_create_vulkan(&vulkan, desc, &ctx);
        return Context(ctx);
    }

    static Context gl(const pp_gl_desc &gl, const pp_context_desc *desc = nullptr) noexcept {
        pp_context *ctx = nullptr;
        pp_context_create_gl(&gl, desc, &ctx);
        return Context(ctx);
    }

    operator pp_context *() const noexcept { return ctx_.get(); }
    pp_context *release() noexcept { return ctx_.release(); }
    void reset() noexcept { ctx_.reset(); }

private:
    struct Destroy {
        void operator()(pp_context *ctx) const noexcept { pp_context_destroy(ctx); }
    };
    std::unique_ptr<pp_context, Destroy> ctx_;
};

// Owns a handle.
template <typename Handle, pp_result (*Destroy)(pp_context *, Handle)> class Owner {
public:
    Owner() = default;
    Owner(pp_context *ctx, Handle handle) noexcept : ctx_(ctx), handle_(handle) {}
    Owner(Owner &&other) noexcept : ctx_(other.ctx_), handle_(other.release()) {}
    Owner &operator=(Owner &&other) noexcept {
        pp_context *ctx = other.ctx_;
        Handle handle = other.release();
        *put(ctx) = handle;
        return *this;
    }
    ~Owner() { reset(); }

    explicit operator bool() const noexcept { return handle_.id != 0; }
    operator Handle() const noexcept { return handle_; }
    Handle get() const noexcept { return handle_; }
    pp_context *context() const noexcept { return ctx_; }

    // The place for a C call to put a new handle:   pp_image_import_vulkan(ctx, &desc, image.put(ctx));
    Handle *put(pp_context *ctx) noexcept {
        reset();
        ctx_ = ctx;
        return &handle_;
    }

    Handle release() noexcept {
        Handle handle = handle_;
        handle_ = Handle();
        return handle;
    }

    void reset() noexcept {
        if (*this) Destroy(ctx_, release());
    }

private:
    pp_context *ctx_ = nullptr;
    Handle handle_ = Handle();
};

// Releasing one of these is a recording call, so none may go out of scope in a draw callback.
using Image = Owner<pp_image, pp_image_release>;
using Buffer = Owner<pp_buffer, pp_buffer_release>;

class Instance : public Owner<pp_instance, pp_instance_destroy> {
public:
    using Owner::Owner;

    // A parameter is a name or a pp_parameter.
    pp_result set(const char *name, const float *values, uint32_t count) noexcept {
        return pp_instance_set(context(), get(), name, values, count);
    }
    pp_result set(pp_parameter parameter, const float *values, uint32_t count) noexcept {
        return pp_instance_set_parameter(context(), get(), parameter, values, count);
    }
    template <typename Parameter> pp_result set(Parameter parameter, std::initializer_list<float> values) noexcept {
        return set(parameter, values.begin(), static_cast<uint32_t>(values.size()));
    }
    template <typename Parameter> pp_result set(Parameter parameter, float value) noexcept {
        return set(parameter, &value, 1);
    }

    pp_result get(const char *name, float *values, uint32_t count) const noexcept {
        return pp_instance_get(context(), get(), name, values, count);
    }
    using Owner::get;

    pp_result set_texture(const char *name, const pp_picture &picture) noexcept {
        return pp_instance_set_texture(context(), get(), name, &picture);
    }
    pp_result set_enabled(bool enabled) noexcept { return pp_instance_set_enabled(context(), get(), enabled); }

    pp_sides reach() const noexcept {
        pp_sides sides;
        pp_instance_reach(context(), get(), &sides);
        return sides;
    }

    Instance clone() const noexcept {
        Instance copy;
        pp_instance_clone(context(), get(), copy.put(context()));
        return copy;
    }
};

class Effect : public Owner<pp_effect, pp_effect_destroy> {
public:
    using Owner::Owner;

    static Effect builtin(pp_context *ctx, const char *name) noexcept {
        Effect effect;
        pp_effect_create_builtin(ctx, name, effect.put(ctx));
        return effect;
    }
    static Effect create(pp_context *ctx, const pp_shader_desc &desc) noexcept {
        Effect effect;
        pp_effect_create_shader(ctx, &desc, effect.put(ctx));
        return effect;
    }
    static Effect create(pp_context *ctx, const pp_effect_desc &desc) noexcept {
        Effect effect;
        pp_effect_create(ctx, &desc, effect.put(ctx));
        return effect;
    }

    // The same for shaders that include files. `include` is called by the rules of pp_include_fn, as
    // `bool include(const char *path, const void *&code, size_t &size)`. An exception that leaves it ends the program.
    template <typename Desc, typename Include>
    static Effect create(pp_context *ctx, Desc desc, Include include) noexcept {
        desc.include_user = std::addressof(include);
        desc.include = [](const char *path, const void **code, size_t *size, void *user) noexcept -> bool {
            return (*static_cast<Include *>(user))(path, *code, *size);
        };
        return create(ctx, desc);
    }

    // It may outlive the effect. A null effect gives a null instance, and leaves the last error as it is.
    Instance instance() const noexcept {
        Instance made;
        if (*this) pp_instance_create(context(), get(), made.put(context()));
        return made;
    }

    pp_parameter find_parameter(const char *name) const noexcept {
        pp_parameter found;
        pp_effect_find_parameter(context(), get(), name, &found);
        return found;
    }
};

// A pp_chain_desc with room for what its pointers most often point to. `desc` has the other fields.
class ChainDesc {
public:
    ChainDesc() = default;
    ChainDesc(const ChainDesc &) = delete;
    ChainDesc &operator=(const ChainDesc &) = delete;

    // Up to 16 instances. A longer list, or one that is made at run time, goes straight into `desc`.
    template <typename... Instances> ChainDesc &effects(const Instances &...list) noexcept {
        return hold(effects_, desc.effects, desc.effect_count, list...);
    }
    template <typename... Instances> ChainDesc &backdrop(const Instances &...list) noexcept {
        return hold(backdrop_, desc.backdrop, desc.backdrop_count, list...);
    }
    ChainDesc &bounds(const pp_rect &value) noexcept { return hold(bounds_, desc.bounds, value); }
    ChainDesc &transform(const pp_transform &value) noexcept { return hold(transform_, desc.transform, value); }
    ChainDesc &clip(const pp_rect &value) noexcept { return hold(clip_, desc.clip, value); }
    ChainDesc &clip_radius(float all) noexcept { return clip_radius(all, all, all, all); }
    ChainDesc &clip_radius(float top_left, float top_right, float bottom_right, float bottom_left) noexcept {
        float *radius = desc.clip_radius;
        for (float value : {top_left, top_right, bottom_right, bottom_left}) *radius++ = value;
        return *this;
    }
    ChainDesc &luminance_mask(bool value = true) noexcept { return flag(PP_CHAIN_LUMINANCE_MASK, value); }
    ChainDesc &invert_mask(bool value = true) noexcept { return flag(PP_CHAIN_INVERT_MASK, value); }
    ChainDesc &mask(const pp_picture &value) noexcept { return hold(mask_, desc.mask, value); }
    ChainDesc &source(const pp_picture &value) noexcept { return hold(source_, desc.source, value); }
    ChainDesc &blend(pp_blend value) noexcept { return put(desc.blend, value); }
    ChainDesc &spill(const pp_sides &value) noexcept { return put(desc.spill, value); }
    ChainDesc &name(const char *value) noexcept { return put(desc.name, value); }
    // With these its result is kept while it stands still.
    ChainDesc &id(uint64_t value) noexcept { return put(desc.id, value); }
    ChainDesc &content_version(uint64_t value) noexcept { return put(desc.content_version, value); }
    ChainDesc &snap(bool value = true) noexcept { return flag(PP_CHAIN_SNAP, value); }
    ChainDesc &resolution(float value) noexcept { return put(desc.resolution, value); }

    operator const pp_chain_desc &() const noexcept { return desc; }

    pp_chain_desc desc = PP_INIT(pp_chain_desc);

private:
    static constexpr size_t room = 16;

    ChainDesc &flag(pp_chain_flags bit, bool value) noexcept {
        return put(desc.flags, value ? desc.flags | bit : desc.flags & ~bit);
    }
    template <typename T> ChainDesc &put(T &field, const T &value) noexcept {
        field = value;
        return *this;
    }
    template <typename T> ChainDesc &hold(T &place, const T *&field, const T &value) noexcept {
        field = &place;
        return put(place, value);
    }
    template <typename... Instances>
    ChainDesc &hold(pp_instance (&place)[room], const pp_instance *&field, uint32_t &count,
                    const Instances &...list) noexcept {
        static_assert(sizeof...(list) <= room, "put a list this long into `desc`");
        field = place;
        count = 0;
        for (pp_instance instance : std::initializer_list<pp_instance>{list...}) place[count++] = instance;
        return *this;
    }

    pp_instance effects_[room], backdrop_[room];
    pp_rect bounds_, clip_;
    pp_transform transform_;
    pp_picture mask_, source_;
};

// Makes the call `End` as it goes out of scope, unless end() has.
template <pp_result (*End)(pp_context *)> class Scope {
public:
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;

    // Whether it began well.
    explicit operator bool() const noexcept { return result_ == PP_OK; }

    // Ends it now. The result is the first error of its beginning and its end.
    pp_result end() noexcept {
        pp_result ended = ctx_ ? End(ctx_) : PP_OK;
        ctx_ = nullptr;
        return result_ = result_ == PP_OK ? ended : result_;
    }

protected:
    Scope(pp_context *ctx, pp_result begun, bool ends_on_failure) noexcept
        : ctx_(begun == PP_OK || ends_on_failure ? ctx : nullptr), result_(begun) {}
    ~Scope() { end(); }

private:
    pp_context *ctx_;
    pp_result result_;
};

// A frame. A planned one is recorded as it ends, so call end() to learn whether that worked.
class Frame : public Scope<pp_frame_end> {
public:
    Frame(pp_context *ctx, const pp_frame_desc &desc) noexcept : Scope(ctx, pp_frame_begin(ctx, &desc), false) {}
};

// A graph, which is recorded as it ends, like a planned frame. GraphBuilder is the same with lambdas.
class Graph : public Scope<pp_graph_end> {
public:
    Graph(pp_context *ctx, const pp_graph_desc &desc) noexcept : Scope(ctx, pp_graph_begin(ctx, &desc), false) {}
};

// A tree of chains in the open graph.
class Tree : public Scope<pp_tree_end> {
public:
    Tree(pp_context *ctx, const pp_tree_desc &desc) noexcept : Scope(ctx, pp_tree_begin(ctx, &desc), false) {}
};

// A chain. One that fails draws nothing, and is ended all the same.
class Chain : public Scope<pp_chain_end> {
public:
    Chain(pp_context *ctx, const pp_chain_desc &desc, float opacity = 1) noexcept
        : Scope(ctx, pp_chain_begin(ctx, &desc, opacity), true) {}
};

// The side layer with this number, as a chain's mask or as a texture of one of its effects.
inline pp_picture side_layer(uint32_t number = 1, pp_picture_flags flags = 0) noexcept {
    pp_picture picture = PP_INIT(pp_picture);
    picture.side_layer = number;
    picture.flags = flags;
    return picture;
}

// A side layer of the innermost chain. What is drawn during its life goes there.
class SideLayer : public Scope<pp_chain_end> {
public:
    SideLayer(pp_context *ctx, const pp_side_layer_desc &desc) noexcept
        : Scope(ctx, pp_side_layer_begin(ctx, &desc), true) {}
    explicit SideLayer(pp_context *ctx, uint32_t number = 1) noexcept : SideLayer(ctx, numbered(number)) {}

private:
    static pp_side_layer_desc numbered(uint32_t number) noexcept {
        pp_side_layer_desc desc = PP_INIT(pp_side_layer_desc);
        desc.number = number;
        return desc;
    }
};

namespace detail {
template <typename Callable> void call(const pp_layer *layer, void *user) noexcept {
    (*reinterpret_cast<Callable *>(user))(*layer);
}
template <typename Callable> void *user(Callable &callable) noexcept {
    return const_cast<void *>(reinterpret_cast<const void *>(std::addressof(callable)));
}
} // namespace detail

// Draws with anything that can be called with a `const pp_layer &`. It is not copied, so it has to live until the
// frame is recorded; that is why a temporary is refused. An exception that leaves it ends the program.
template <typename Callable> pp_result draw(pp_context *ctx, Callable &callable) noexcept {
    return pp_draw(ctx, detail::call<Callable>, detail::user(callable));
}
template <typename Callable> pp_result draw(pp_context *, const Callable &&) = delete;

// The same for a draw that touches nothing outside `bounds`; see pp_draw_within().
template <typename Callable> pp_result draw(pp_context *ctx, const pp_rect &bounds, Callable &callable) noexcept {
    return pp_draw_within(ctx, &bounds, detail::call<Callable>, detail::user(callable));
}
template <typename Callable> pp_result draw(pp_context *, const pp_rect &, const Callable &&) = delete;

// Inline mode: where the host's draws go now. On an error its scissor is empty.
inline pp_layer layer(pp_context *ctx) noexcept {
    pp_layer now = PP_INIT(pp_layer);
    pp_frame_layer(ctx, &now);
    return now;
}

// Inline mode: whether the innermost chain is drawn from a kept result, so that its draws may be skipped.
inline bool is_kept(pp_context *ctx) noexcept { return pp_chain_is_kept(ctx); }

} // namespace pp

#endif
