// frame [OUT.ppm]: draws the frame at a rising resolution, and saves the last.

#include <cstdio>

#include "renderer.hpp"

int main(int argc, char **argv) {
    host engine;
    host_create_dynamic(&engine, 960, 540);
    {
        Renderer renderer(engine);
        for (int percent = 50; percent <= 100; percent += 10) {
            const Renderer::Output frame = renderer.draw({static_cast<float>(percent) / 100, engine.width / 2, engine.height * 3 / 4});
            std::printf("%3d%%: %zu submissions, %u render passes, %u plans compiled; object %u is under the pointer\n", percent,
                        frame.submissions, frame.stats.render_passes, frame.stats.compiled_graphs, frame.picked);
        }
    }
    host_save_ppm(&engine, argc > 1 ? argv[1] : "frame.ppm");
    host_destroy(&engine);
}
