// The parts of the Cocos2d-x node that need no engine. tests/cocos2dx has the checks that do.

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <typeinfo>

#include "ppgraph_cocos2dx/geometry.hpp"
#include "ppgraph_cocos2dx/polygon.hpp"
#include "ppgraph_cocos2dx/virtual_hook.hpp"

using namespace pp::cocos::detail;

static void expect(bool holds, int line, const char *condition) {
    if (holds) return;
    std::fprintf(stderr, "line %d: expected %s\n", line, condition);
    std::exit(1);
}
#define EXPECT(condition) expect(condition, __LINE__, #condition)

static bool isNear(double a, double b) { return std::fabs(a - b) < 1e-3; }

static bool is(const pp_rect &rect, float x, float y, float width, float height) {
    return isNear(rect.x, x) && isNear(rect.y, y) && isNear(rect.width, width) && isNear(rect.height, height);
}

static void boxesGrowAndTurn() {
    Box box;
    EXPECT(box.grown(5).empty);
    box.add(Box());
    EXPECT(box.empty);
    box.add(Box::of(10, 20, 30, 60));
    EXPECT(is(box.rect(), 10, -60, 20, 40) && is(box.grown(2).rect(), 8, -62, 24, 44) && box.isFlat());
    const float quarterTurn[16] = {0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 100, 0, 0, 1};
    EXPECT(is(box.through(quarterTurn).rect(), 40, -30, 40, 20) && Box().through(quarterTurn).empty);
    box.add(Point{10, 20, 7});
    EXPECT(box.through(quarterTurn).high.z == 7 && !box.isFlat());
    EXPECT(Box::of(0, 0, 48.0004f, 47.9996f).rounded().high.x == 48);
}

static void mapsComposeAndInvert() {
    const Affine map = {2, 1, -1, 3, 5, 7}, none = map.then(map.inverse());
    EXPECT(isNear(none.a, 1) && isNear(none.b, 0) && isNear(none.c, 0) && isNear(none.d, 1));
    EXPECT(isNear(none.x, 0) && isNear(none.y, 0));
    EXPECT(map.then(Affine::scale(2)).x == 10 && Affine::scale(2).then(map).x == 5 &&
           Affine::scale(0).inverse().a == 0);
}

static void boxesReachTheScreen() {
    // A node at (100, 50) on a screen of 960x640 points, seen from 500 points away.
    float toClip[16] = {500.f / 480,        0, 0,  0, 0, 500.f / 320, 0, 0, 0, 0, -1, -1, -380 * 500.f / 480,
                        -270 * 500.f / 320, 0, 500};
    const Projection upright(toClip, 1920, 1280);
    const Affine map = upright.affine();
    EXPECT(upright.isAffine() && map.a == 2 && map.d == 2 && map.x == 200 && map.y == 1180 && upright.depth() == 0.5f);
    EXPECT(!upright.misses(Box::of(-120, 0, -99, 10)) && upright.misses(Box::of(-120, 0, -103, 10)));
    EXPECT(!upright.misses(Box::of(0, 589, 10, 600)) && upright.misses(Box::of(0, 593, 10, 600)));

    // Half way to the camera, it is twice as far from the screen's centre.
    Box near, flat;
    near.add(Point{380, 270, 250});
    near.add(Point{390, 280, 250});
    EXPECT(upright.flatten(near, map.inverse(), flat) && is(flat.rect(), 380, -290, 20, 20));
    near.add(Point{0, 0, 600});
    EXPECT(!upright.flatten(near, map.inverse(), flat) && !upright.misses(near));

    toClip[3] = 0.5f;
    EXPECT(!Projection(toClip, 1920, 1280).isAffine());
}

static void aViewportSuitsALayerThatItHolds() {
    pp_layer layer = PP_INIT(pp_layer);
    layer.viewport = pp_viewport{-100, -50, 960, 640};
    layer.wide_viewport = pp_viewport{-580, -370, 1920, 1280};
    layer.clip_transform[0] = layer.clip_transform[1] = 0.5f;
    layer.scissor = pp_pixel_rect{0, 0, 64, 64};
    const Affine map = toImage(layer);
    EXPECT(map.a == 480 && map.d == 320 && map.x == 380 && map.y == 270 && suitsViewport(layer));
    layer.scissor.x = 800;
    EXPECT(!suitsViewport(layer));
    layer.scissor.x = 0;
    layer.clip_transform[2] = 0.3f / 960;
    EXPECT(!suitsViewport(layer));
}

static bool holds(const Polygon &polygon, float x, float y) {
    size_t onLeft = 0;
    for (size_t index = 0; index < polygon.size(); ++index) {
        const float *from = polygon[index].values, *to = polygon[(index + 1) % polygon.size()].values;
        onLeft += double(to[0] - from[0]) * (y - from[1]) > double(to[1] - from[1]) * (x - from[0]);
    }
    return polygon.size() >= 3 && (onLeft == 0 || onLeft == polygon.size());
}

static void aCutTriangleCoversWhatAScissorWouldLeave() {
    std::mt19937 random(1);
    const auto corner = [&] {
        const float x = random() % 4001 / 100.f - 10.003f, y = random() % 4001 / 100.f - 10.007f;
        return Corner{{x, y, 0, 2 * x + y, x - y, 0, 0, 0, 255}};
    };
    int covered = 0;
    for (int round = 0; round < 500; ++round) {
        const Polygon whole{corner(), corner(), corner()};
        Polygon cut = whole;
        cut.cutTo(pp_pixel_rect{2, 3, 12, 10});
        for (size_t index = 0; index < cut.size(); ++index) {
            const float *at = cut[index].values;
            EXPECT(isNear(at[Corner::U], 2 * at[Corner::X] + at[Corner::Y]) && at[Corner::ALPHA] == 255);
        }
        for (int pixel = 0; pixel < 16 * 16; ++pixel) {
            const float x = pixel % 16 + 0.5f, y = pixel / 16 + 0.5f;
            const bool isCovered = holds(whole, x, y) && x > 2 && x < 14 && y > 3 && y < 13;
            EXPECT(holds(cut, x, y) == isCovered);
            covered += isCovered;
        }
    }
    EXPECT(covered > 5000);
}

struct Base {
    virtual ~Base() = default;
    virtual int before() const { return 1; }
    virtual int visit() const { return 2; }
};
struct Plain : Base {
    int visit() const override { return 0; }
};
struct Hooked : Base {
    int visit() const override { return 100 + before(); }
};
struct Protocol {
    virtual ~Protocol() = default;
    virtual int other() const = 0;
};
struct Derived : Base, Protocol {
    explicit Derived(int &destroyed) : _destroyed(destroyed) {}
    ~Derived() override { ++_destroyed; }
    int before() const override { return 3; }
    int visit() const override { return 4; }
    int other() const override { return 5; }
    virtual int after() const { return 6; }
    int &_destroyed;
};

static void aHookChangesOneFunctionOfOneObject() {
    const Plain plain;
    const Hooked hooked;
    VirtualHook hook(&plain, &hooked);
    int destroyed = 0;
    // As in a game, the caller does not know what it has been given.
    Base *volatile first = new Derived(destroyed), *volatile second = new Derived(destroyed);
    Base &object = *first;
    const VirtualHook::Table table = hook.install(first);
    EXPECT(first->visit() == 103 && second->visit() == 4 && typeid(object) == typeid(Derived));
    EXPECT(dynamic_cast<Protocol *>(first)->other() == 5 && dynamic_cast<Derived *>(first)->after() == 6);
    hook.restore(first, table);
    EXPECT(first->visit() == 4);
    hook.install(second);
    delete first;
    delete second;
    EXPECT(destroyed == 2);
}

int main() {
    boxesGrowAndTurn();
    mapsComposeAndInvert();
    boxesReachTheScreen();
    aViewportSuitsALayerThatItHolds();
    aCutTriangleCoversWhatAScissorWouldLeave();
    aHookChangesOneFunctionOfOneObject();
}
