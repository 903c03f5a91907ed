// The descriptions of a graph's uses, images, passes and trees, each in one expression. ppgraph.h says what they mean.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef PPGRAPH_GRAPH_DESCS_HPP
#define PPGRAPH_GRAPH_DESCS_HPP

#include <initializer_list>

#include "../ppgraph.h"

namespace pp {

// pp::Use::depth(shadows, PP_LOAD_CLEAR).level(0, cascade)
struct Use : pp_use {
    Use(pp_resource of, pp_access how, pp_load loaded = PP_LOAD_KEEP) noexcept : pp_use(PP_INIT(pp_use)) {
        resource = of;
        access = how;
        load = loaded;
    }

    static Use color(pp_resource of, pp_load load = PP_LOAD_KEEP) noexcept { return {of, PP_ACCESS_COLOR, load}; }
    static Use depth(pp_resource of, pp_load load = PP_LOAD_KEEP) noexcept { return {of, PP_ACCESS_DEPTH, load}; }
    static Use input(pp_resource of) noexcept { return {of, PP_ACCESS_INPUT}; }
    static Use sampled(pp_resource of) noexcept { return {of, PP_ACCESS_SAMPLED}; }
    static Use storage_read(pp_resource of) noexcept { return {of, PP_ACCESS_STORAGE_READ}; }
    static Use storage_write(pp_resource of) noexcept { return {of, PP_ACCESS_STORAGE_WRITE}; }
    static Use transfer_read(pp_resource of) noexcept { return {of, PP_ACCESS_TRANSFER_READ}; }
    static Use transfer_write(pp_resource of) noexcept { return {of, PP_ACCESS_TRANSFER_WRITE}; }
    static Use resolve(pp_resource of, uint32_t color_attachment = 0) noexcept {
        return Use(of, PP_ACCESS_RESOLVE).with(&pp_use::resolves, color_attachment);
    }

    Use part(pp_subresources value) const noexcept { return with(&pp_use::range, value); }
    Use level(uint32_t mip, uint32_t layer = 0) const noexcept { return part({mip, 1, layer, 1}); }
    Use in_stages(uint32_t value) const noexcept { return with(&pp_use::stages, value); }
    Use as_kind(pp_view_kind value) const noexcept { return with(&pp_use::kind, value); }
    Use as_format(pp_format value) const noexcept { return with(&pp_use::format, value); }

private:
    template <typename T> Use with(T pp_use::*field, T value) const noexcept {
        Use copy = *this;
        copy.*field = value;
        return copy;
    }
};

// A list of uses that it does not own: in braces among a call's arguments, or an array.
class Uses {
public:
    Uses() = default;
    Uses(const pp_use *first, uint32_t count) noexcept : first_(first), count_(count) {}
    Uses(std::initializer_list<pp_use> list) noexcept : Uses(list.begin(), static_cast<uint32_t>(list.size())) {}

    const pp_use *begin() const noexcept { return first_; }
    const pp_use *end() const noexcept { return first_ + count_; }
    uint32_t size() const noexcept { return count_; }

private:
    const pp_use *first_ = nullptr;
    uint32_t count_ = 0;
};

// An image as large as the graph, unless it has a size or a scale. `desc` has the other fields.
class ImageDesc {
public:
    ImageDesc(const char *name, pp_format format) noexcept {
        desc.name = name;
        desc.format = format;
    }

    // With a depth it is 3D.
    ImageDesc &size(uint32_t width, uint32_t height, uint32_t depth = 0) noexcept {
        return put(desc.width, width).put(desc.height, height).put(desc.depth, depth);
    }
    ImageDesc &scale(float value) noexcept { return put(desc.scale, value); }
    ImageDesc &samples(uint32_t value) noexcept { return put(desc.samples, value); }
    ImageDesc &mips(uint32_t value) noexcept { return put(desc.mips, value); }
    ImageDesc &layers(uint32_t value) noexcept { return put(desc.layers, value); }

    operator const pp_graph_image_desc &() const noexcept { return desc; }

    pp_graph_image_desc desc = PP_INIT(pp_graph_image_desc);

private:
    template <typename T> ImageDesc &put(T &field, T value) noexcept {
        field = value;
        return *this;
    }
};

// A pass without its uses and its callback. `desc` has the other fields.
class PassDesc {
public:
    PassDesc(const char *name, pp_pass_kind kind) noexcept {
        desc.name = name;
        desc.kind = kind;
    }

    static PassDesc graphics(const char *name) noexcept { return {name, PP_PASS_GRAPHICS}; }
    static PassDesc compute(const char *name) noexcept { return {name, PP_PASS_COMPUTE}; }
    static PassDesc transfer(const char *name) noexcept { return {name, PP_PASS_TRANSFER}; }

    PassDesc &keep() noexcept { return set(PP_PASS_KEEP); }
    PassDesc &reversed_depth() noexcept { return set(PP_PASS_REVERSED_DEPTH); }
    PassDesc &multiview() noexcept { return set(PP_PASS_MULTIVIEW); }
    PassDesc &secondaries() noexcept { return set(PP_PASS_SECONDARIES); }
    PassDesc &second_queue() noexcept { return set(PP_PASS_SECOND_QUEUE); }
    PassDesc &area(uint32_t width, uint32_t height) noexcept {
        desc.area[0] = width;
        desc.area[1] = height;
        return *this;
    }

    // For the first colour attachment. Those of several go straight into `desc`.
    PassDesc &clear_color(float red, float green, float blue, float alpha) noexcept {
        color_[0] = red, color_[1] = green, color_[2] = blue, color_[3] = alpha;
        return *this;
    }

    // It points into this, and into `uses`.
    pp_pass_desc with(Uses uses) const noexcept {
        pp_pass_desc whole = desc;
        whole.uses = uses.begin();
        whole.use_count = uses.size();
        if (!whole.clear_colors) whole.clear_colors = color_, whole.clear_color_count = 1;
        return whole;
    }

    pp_pass_desc desc = PP_INIT(pp_pass_desc);

private:
    PassDesc &set(pp_pass_flags flag) noexcept {
        desc.flags |= flag;
        return *this;
    }

    float color_[4] = {};
};

// A tree that draws to an image of the graph. `desc` and `frame` have the other fields.
class TreeDesc {
public:
    explicit TreeDesc(pp_resource color) noexcept { desc.color = color; }

    TreeDesc &clear(float red = 0, float green = 0, float blue = 0, float alpha = 0) noexcept {
        float *color = frame.clear_color;
        color[0] = red, color[1] = green, color[2] = blue, color[3] = alpha;
        frame.flags |= PP_FRAME_CLEAR_COLOR;
        return *this;
    }
    TreeDesc &render_size(uint32_t width, uint32_t height) noexcept {
        desc.render_size[0] = width;
        desc.render_size[1] = height;
        return *this;
    }
    TreeDesc &scale(float value) noexcept {
        frame.scale[0] = frame.scale[1] = value;
        return *this;
    }
    TreeDesc &time(double seconds) noexcept {
        frame.time = seconds;
        return *this;
    }

    // It points into this, and into `reads`.
    pp_tree_desc with(Uses reads) const noexcept {
        pp_tree_desc whole = desc;
        whole.reads = reads.begin();
        whole.read_count = reads.size();
        whole.frame = &frame;
        return whole;
    }

    pp_tree_desc desc = PP_INIT(pp_tree_desc);
    pp_frame_desc frame = PP_INIT(pp_frame_desc);
};

} // namespace pp

#endif
