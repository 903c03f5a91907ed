// A builder for graphs, whose passes and draws are lambdas. C++11; nothing here throws, and a steady frame allocates nothing.
// ppgraph.hpp includes it, and docs/graph.md has an example.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef PPGRAPH_GRAPH_HPP
#define PPGRAPH_GRAPH_HPP

#include <cstddef>
#include <initializer_list>
#include <new>
#include <type_traits>
#include <utility>

#include "ppgraph.h"
#include "ppgraph_graph/arena.hpp"
#include "ppgraph_graph/descs.hpp"

namespace pp {

// What a pass or a draw is given when it is time to record it. Any thread may use it until the lambda returns.
class Recording {
public:
    Recording(const pp_layer &layer, Uses uses) noexcept : layer(layer), uses_(uses) {}

    pp_vk_command_buffer commands() const noexcept { return layer.vulkan.command_buffer; }

    // The objects behind a use. They are null if it was not declared, which pp_last_error() explains.
    pp_vulkan_resource operator[](const pp_use &use) const noexcept {
        pp_vulkan_resource found = PP_INIT(pp_vulkan_resource);
        pp_layer_vulkan_resource(&layer, &use, &found);
        return found;
    }
    // The same for the first use that names this resource.
    pp_vulkan_resource operator[](pp_resource resource) const noexcept {
        for (const pp_use &use : uses_)
            if (use.resource.id == resource.id) return (*this)[use];
        return (*this)[Use::sampled(resource)];
    }

    // In a pass with secondary command buffers: what they inherit.
    pp_vulkan_inheritance inheritance() const noexcept {
        pp_vulkan_inheritance found = PP_INIT(pp_vulkan_inheritance);
        pp_layer_vulkan_inheritance(&layer, &found);
        return found;
    }

    const pp_layer &layer;

private:
    Uses uses_;
};

// A graph that is ready to be recorded in ranges. Any thread may use it until the lambda returns.
class Steps {
public:
    explicit Steps(const pp_steps &steps) noexcept : steps_(steps) {}

    uint32_t submission_count() const noexcept { return steps_.submission_count; }
    pp_submission submission(uint32_t index) const noexcept {
        pp_submission found = PP_INIT(pp_submission);
        pp_steps_submission(&steps_, index, &found);
        return found;
    }
    pp_result record(uint32_t first, uint32_t count, pp_vk_command_buffer commands) const noexcept {
        return pp_steps_record(&steps_, first, count, pp_vulkan_commands{commands});
    }

    operator const pp_steps *() const noexcept { return &steps_; }

private:
    const pp_steps &steps_;
};

// Declares a graph in each frame. Keep it from one to the next, since it reuses its memory.
//
// After a call fails the rest do nothing, and end() gives that first error, which pp_last_error() still explains. Lambdas
// are kept until the graph ends, so what they capture by reference has to last as long. An exception that leaves one ends
// the program.
class GraphBuilder {
public:
    struct History {
        pp_resource current, previous;
    };
    struct Subpass {
        pp_vk_render_pass render_pass;
        uint32_t index;
    };

    explicit GraphBuilder(pp_context *ctx) noexcept : ctx_(ctx) {}
    GraphBuilder(const GraphBuilder &) = delete;
    GraphBuilder &operator=(const GraphBuilder &) = delete;
    ~GraphBuilder() { discard(); }

    // A graph that is still open is discarded. One that will end in ranges needs no command buffer.
    void begin(uint32_t width, uint32_t height, pp_vk_command_buffer commands = nullptr) noexcept {
        pp_graph_desc desc = PP_INIT(pp_graph_desc);
        desc.width = width;
        desc.height = height;
        desc.vulkan.command_buffer = commands;
        begin(desc);
    }
    void begin(const pp_graph_desc &desc) noexcept {
        discard();
        result_ = pp_graph_begin(ctx_, &desc);
        is_open_ = result_ == PP_OK;
    }

    // Whether all has gone well so far.
    explicit operator bool() const noexcept { return result_ == PP_OK; }

    pp_resource image(const pp_graph_image_desc &desc) noexcept { return make<pp_resource>(pp_graph_add_image, &desc); }
    pp_resource buffer(const char *name, uint64_t size, uint32_t extra_usage = 0) noexcept {
        return make<pp_resource>(pp_graph_add_buffer_with, name, size, extra_usage);
    }
    pp_resource import_image(const char *name, pp_image image, pp_state before = {}, pp_state after = {}) noexcept {
        return make<pp_resource>(pp_graph_import_image, name, image, before, after);
    }
    pp_resource import_buffer(const char *name, pp_buffer buffer, pp_state before = {}, pp_state after = {}) noexcept {
        return make<pp_resource>(pp_graph_import_buffer, name, buffer, before, after);
    }
    History history(const pp_graph_image_desc &desc, uint32_t usage) noexcept {
        History pair = {};
        call(pp_graph_add_history, &desc, usage, &pair.current, &pair.previous);
        return pair;
    }

    // One of the graph's images, or a part of it, as a chain's source or mask or an effect's texture.
    pp_picture picture(pp_resource resource, pp_pixel_rect part = {}) noexcept {
        pp_picture made = PP_INIT(pp_picture);
        made.image = make<pp_image>(pp_resource_as_image, resource);
        made.part = part;
        return made;
    }

    // Adds a pass. `record` is called with a `const pp::Recording &` as the graph ends, unless the pass is culled.
    template <typename Record> pp_pass pass(const PassDesc &pass, Uses uses, Record &&record) noexcept {
        pp_pass_desc desc = pass.with(uses);
        desc.record = run<Callback<Record>>;
        desc.user = keep(std::forward<Record>(record), keep(uses));
        return make<pp_pass>(pp_graph_add_pass, &desc);
    }
    // A pass that only clears or resolves.
    pp_pass pass(const PassDesc &pass, Uses uses) noexcept {
        pp_pass_desc desc = pass.with(uses);
        return make<pp_pass>(pp_graph_add_pass, &desc);
    }

    // Adds a tree. `describe` is called at once, and has chains and calls of draw(); `reads` are those of the draws.
    template <typename Describe> void tree(const TreeDesc &tree, Uses reads, Describe &&describe) noexcept {
        pp_tree_desc desc = tree.with(reads);
        reads_ = keep(reads);
        call(pp_tree_begin, &desc);
        if (*this) describe();
        call(pp_tree_end);
    }
    template <typename Describe> void tree(const TreeDesc &desc, Describe &&describe) noexcept {
        tree(desc, Uses(), describe);
    }

    // In a tree: draws, anywhere or within `bounds`. `record` is called like a pass's.
    template <typename Record> void draw(Record &&record) noexcept {
        call(pp_draw, run<Callback<Record>>, keep(std::forward<Record>(record), reads_));
    }
    template <typename Record> void draw(const pp_rect &bounds, Record &&record) noexcept {
        call(pp_draw_within, &bounds, run<Callback<Record>>, keep(std::forward<Record>(record), reads_));
    }

    // What to make a pass's pipelines for; see pp_graph_vulkan_subpass().
    Subpass subpass(pp_pass pass) noexcept {
        Subpass found = {};
        call(pp_graph_vulkan_subpass, pass, &found.render_pass, &found.index);
        return found;
    }

    // Records the graph into the command buffer that it was begun with.
    pp_result end() noexcept { return finish(pp_graph_end); }

    // Calls `record` with a `const pp::Steps &`; see pp_graph_end_in_ranges().
    template <typename Record> pp_result end_in_ranges(Record record) noexcept {
        pp_steps_fn run = [](const pp_steps *steps, void *user) noexcept { (*static_cast<Record *>(user))(Steps(*steps)); };
        return finish(pp_graph_end_in_ranges, run, &record);
    }

    // Ends the graph, if one is open, and records nothing. The result is its first error.
    pp_result discard() noexcept { return is_open_ ? finish(pp_graph_discard) : result_; }

private:
    template <typename Record> struct Closure {
        Record record;
        Uses uses;
    };
    template <typename Record> using Callback = Closure<typename std::decay<Record>::type>;

    template <typename Kept> static void run(const pp_layer *layer, void *user) noexcept {
        Kept &kept = *static_cast<Kept *>(user);
        kept.record(Recording(*layer, kept.uses));
    }

    template <typename... Parameters, typename... Arguments>
    void call(pp_result (*function)(pp_context *, Parameters...), Arguments... arguments) noexcept {
        if (*this) result_ = function(ctx_, arguments...);
    }
    template <typename Handle, typename Function, typename... Arguments>
    Handle make(Function function, Arguments... arguments) noexcept {
        Handle made = {};
        call(function, arguments..., &made);
        return made;
    }

    template <typename Function, typename... Arguments> pp_result finish(Function end, Arguments... arguments) noexcept {
        // It is closed first, so that a lambda which calls the builder by mistake cannot free itself.
        const bool was_open = is_open_;
        is_open_ = false;
        if (*this) result_ = end(ctx_, arguments...);
        else if (was_open) pp_graph_discard(ctx_);
        if (was_open) arena_.clear();
        reads_ = Uses();
        return result_;
    }

    template <typename T> T *checked(T *allocated) noexcept {
        if (!allocated && *this) result_ = PP_ERROR_OUT_OF_MEMORY;
        return allocated;
    }
    Uses keep(Uses uses) noexcept {
        const pp_use *copy = checked(arena_.copy(uses.begin(), uses.size()));
        return Uses(copy, copy ? uses.size() : 0);
    }
    template <typename Record> void *keep(Record &&record, Uses uses) noexcept {
        return checked(arena_.create<Callback<Record>>(std::forward<Record>(record), uses));
    }

    pp_context *ctx_;
    pp_result result_ = PP_OK;
    bool is_open_ = false;
    Uses reads_;
    detail::Arena arena_;
};

} // namespace pp

#endif
