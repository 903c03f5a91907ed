// The picture of samples/frame, against where its world says that things are.

#include <cmath>
#include <cstdlib>
#include <vector>

#include "renderer.hpp"
#include "rig.h"

static const uint32_t WIDTH = 640, HEIGHT = 360;

// Where the camera sees a point of the world.
static Renderer::Input at(float resolution, float x, float y, float z) {
    const float pitch = 18 * 3.14159265f / 180, up = y - 4.5f, ahead = z + 7;
    const float depth = ahead * std::cos(pitch) - up * std::sin(pitch), height = up * std::cos(pitch) + ahead * std::sin(pitch);
    return {resolution, uint32_t((0.5f + 0.6f * x / depth) * WIDTH), uint32_t((0.5f - 0.6f * 16 / 9 * height / depth) * HEIGHT)};
}

static const uint8_t *pixel(const host &engine, float x, float y, float z) {
    return host_pixel(&engine, at(1, x, y, z).pointer_x, at(1, x, y, z).pointer_y);
}

static std::vector<uint8_t> picture(const host &engine) {
    return {engine.pixels, engine.pixels + 4 * WIDTH * HEIGHT};
}

static double mean_difference(const std::vector<uint8_t> &a, const std::vector<uint8_t> &b) {
    double sum = 0;
    for (size_t index = 0; index < a.size(); index++) sum += std::abs(a[index] - b[index]);
    return sum / double(a.size());
}

static void check_picture(const host &engine) {
    const uint8_t *sky = host_pixel(&engine, WIDTH / 2, 2);
    CHECK(sky[2] > 200 && sky[2] > sky[0] + 40);
    // The sun is on the left. These are boxes in the first cascade, and in the second.
    for (float z : {0.0f, 10.0f}) {
        const uint8_t *shadow = pixel(engine, 1.2f, 0, z - 0.4f), *lit = pixel(engine, 2, 0, z + 2.5f);
        CHECK(lit[0] > 140 && shadow[0] < 80 && shadow[2] > shadow[0]);
    }
    // The lamp is at (4, 5) on the ground, and its bloom warms what is near.
    const uint8_t *lamp = pixel(engine, 4, 0.5f, 4.4f), *near = pixel(engine, 4, 0, 3.9f), *far = pixel(engine, -4, 0, 3.0f);
    CHECK(lamp[0] > 245 && near[0] > far[0] + 10);
    const uint8_t *panel = host_pixel(&engine, 40, HEIGHT - 24), *below = host_pixel(&engine, 40, HEIGHT - 8);
    CHECK(std::abs(panel[0] - below[0] * 1.25) <= 3);
}

static std::vector<uint8_t> play(host &engine, size_t submissions) {
    Renderer renderer(engine);
    const Renderer::Output first = renderer.draw({1, WIDTH / 2, 2});
    CHECK(first.picked == 0 && first.submissions == submissions);
    check_picture(engine);
    const std::vector<uint8_t> whole = picture(engine);

    // Boxes stand 4 apart in rows of five, which are 5 apart. The second thread records those from the fourth row on.
    float resolution = 1;
    for (uint32_t box : {1, 2, 3, 8, 16, 25}) {
        resolution -= 0.08f;
        const float x = float(box % 5) * 4 - 8, top = 1 + 0.3f * float(box * 7 % 4), z = float(box / 5) * 5;
        const Renderer::Output frame = renderer.draw(at(resolution, x, top - 0.25f, z - 0.6f));
        CHECK(frame.picked == box + 2);
        CHECK(frame.stats.compiled_graphs == 0 && frame.stats.allocated_bytes == first.stats.allocated_bytes);
        check_picture(engine);
        const double difference = mean_difference(whole, picture(engine));
        CHECK(difference > 0 && difference < 1.5);
    }
    CHECK(renderer.draw(at(1, 2, 0, -1)).picked == 1 && picture(engine) == whole);
    return whole;
}

int main() {
    host engine;
    host_create_dynamic(&engine, WIDTH, HEIGHT);
    engine.second_queue = VK_NULL_HANDLE;
    const std::vector<uint8_t> one_queue = play(engine, 1);
    // Each submission waits only for earlier ones, so the one queue can stand for both.
    engine.second_queue = engine.queue;
    engine.second_queue_family = engine.queue_family;
    CHECK(play(engine, 4) == one_queue);
    host_destroy(&engine);
}
