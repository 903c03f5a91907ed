// A small modern frame as one graph: shadow cascades in an array, a sky that is computed on the second queue, a scene with
// an integer id buffer that two threads record, dynamic resolution, and chains on top.

#ifndef RENDERER_HPP
#define RENDERER_HPP

#include <future>
#include <memory>

#include <ppgraph.hpp>

#include "commands.hpp"
#include "pipelines.hpp"

class Renderer {
public:
    struct Input {
        // The share of the target's width and height that the scene is drawn at: above 0, and at most 1.
        float resolution;
        // In the target's pixels.
        uint32_t pointer_x, pointer_y;
    };
    struct Output {
        // What is under the pointer: 0 for the sky, 1 for the ground, and then the boxes.
        uint32_t picked;
        size_t submissions;
        pp_stats stats;
    };

    // The engine is on Vulkan 1.3, and its target is 16:9.
    explicit Renderer(host &engine);
    ~Renderer();

    // Draws a frame, waits for it, and reads it back to the engine's pixels.
    Output draw(const Input &input);

private:
    struct Passes {
        pp_pass shadow, scene;
    };

    Passes declare(const Input &input);
    void record_scene(const pp::Recording &pass);

    host &engine_;
    host_buffer picked_memory_;
    pp::Context ctx_;
    pp::Image target_;
    pp::Buffer picked_;
    pp::Instance bloom_, tone_map_, frost_, lighten_;
    pp::GraphBuilder graph_;
    Queues queues_;
    CommandPool near_pool_, far_pool_;
    std::shared_future<std::shared_ptr<Pipelines>> pipelines_;
};

#endif
