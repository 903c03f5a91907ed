// Boxes, and how they reach the screen. It needs no engine: a matrix is 16 floats, column after column.

#ifndef PPGRAPH_COCOS2DX_GEOMETRY_HPP
#define PPGRAPH_COCOS2DX_GEOMETRY_HPP

#include <algorithm>
#include <cmath>

#include "../ppgraph.h"

namespace pp {
namespace cocos {
namespace detail {

struct Point {
    float x, y, z;

    Point through(const float *m) const {
        return Point{m[0] * x + m[4] * y + m[8] * z + m[12], m[1] * x + m[5] * y + m[9] * z + m[13],
                     m[2] * x + m[6] * y + m[10] * z + m[14]};
    }
};

// In a node's coordinates, where y points up.
struct Box {
    bool empty = true;
    Point low = {0, 0, 0}, high = {0, 0, 0};

    static Box of(float left, float bottom, float right, float top) {
        Box box;
        box.add(Point{left, bottom, 0});
        box.add(Point{right, top, 0});
        return box;
    }

    Point corner(int index) const {
        return Point{index & 1 ? high.x : low.x, index & 2 ? high.y : low.y, index & 4 ? high.z : low.z};
    }

    void add(const Point &point) {
        if (empty) low = high = point;
        empty = false;
        // The parentheses keep the macros of windows.h away.
        low = Point{(std::min)(low.x, point.x), (std::min)(low.y, point.y), (std::min)(low.z, point.z)};
        high = Point{(std::max)(high.x, point.x), (std::max)(high.y, point.y), (std::max)(high.z, point.z)};
    }

    void add(const Box &box) {
        if (box.empty) return;
        add(box.low);
        add(box.high);
    }

    Box through(const float *matrix) const {
        Box box;
        for (int index = 0; !empty && index < (low.z == high.z ? 4 : 8); ++index)
            box.add(corner(index).through(matrix));
        return box;
    }

    Box grown(float margin) const {
        if (empty) return *this;
        Box box = *this;
        box.low = Point{low.x - margin, low.y - margin, low.z};
        box.high = Point{high.x + margin, high.y + margin, high.z};
        return box;
    }

    // For a box that has been to the world and back. Its rounding errors change as the node moves, and would take a row
    // of pixels more, or make a kept result look stale.
    Box rounded() const {
        const auto round = [](float value) { return std::floor(value * 256 + 0.5f) / 256; };
        Box box = *this;
        box.low = Point{round(low.x), round(low.y), round(low.z)};
        box.high = Point{round(high.x), round(high.y), round(high.z)};
        return box;
    }

    bool isFlat() const { return low.z == 0 && high.z == 0; }

    // In a chain's units, where y points down.
    pp_rect rect() const { return pp_rect{low.x, -high.y, high.x - low.x, high.y - low.y}; }
};

// As in CSS: (u, v) goes to (a u + c v + x, b u + d v + y).
struct Affine {
    double a, b, c, d, x, y;

    static Affine scale(double factor) { return Affine{factor, 0, 0, factor, 0, 0}; }

    // That of a flat map is flat too.
    Affine inverse() const {
        const double determinant = a * d - b * c, by = determinant == 0 ? 0 : 1 / determinant;
        return Affine{d * by, -b * by, -c * by, a * by, (c * y - d * x) * by, (b * x - a * y) * by};
    }

    Affine then(const Affine &next) const {
        return Affine{next.a * a + next.c * b, next.b * a + next.d * b,          next.a * c + next.c * d,
                      next.b * c + next.d * d, next.a * x + next.c * y + next.x, next.b * x + next.d * y + next.y};
    }

    pp_transform narrow() const {
        return pp_transform{static_cast<float>(a), static_cast<float>(b), static_cast<float>(c),
                            static_cast<float>(d), static_cast<float>(x), static_cast<float>(y)};
    }
};

// How a node's coordinates reach the pixels of a viewport, which count from its top left.
class Projection {
public:
    Projection(const float *toClip, double width, double height)
        : _toPixels{width / 2, 0, 0, -height / 2, width / 2, height / 2} {
        std::copy(toClip, toClip + 16, _toClip);
    }

    // Whether the node's plane faces the camera, so that perspective does not bend it.
    bool isAffine() const {
        const float *m = _toClip;
        return m[15] > 0 && std::fabs(m[3]) + std::fabs(m[7]) <= 1e-7f * m[15];
    }

    // From a chain's units, which are the node's with y pointing down.
    Affine affine() const {
        const float *m = _toClip;
        const double w = m[15];
        const Affine map = Affine{m[0] / w, m[1] / w, -m[4] / w, -m[5] / w, m[12] / w, m[13] / w}.then(_toPixels);
        // The projection's rounding must not turn whole pixels into almost whole ones.
        const auto snap = [](double value, double tolerance) {
            const double nearest = std::floor(value * 64 + 0.5) / 64;
            return std::fabs(value - nearest) < tolerance ? nearest : value;
        };
        return Affine{snap(map.a, 2e-6), snap(map.b, 2e-6), snap(map.c, 2e-6),
                      snap(map.d, 2e-6), snap(map.x, 2e-3), snap(map.y, 2e-3)};
    }

    // The window depth of the node's origin.
    float depth() const {
        return _toClip[15] > 0 ? (std::min)(1.f, (std::max)(0.f, _toClip[14] / _toClip[15] / 2 + 0.5f)) : 0;
    }

    // Adds the box as the camera sees it to `flat`, in the units that `fromPixels` leads to, with y turned up again.
    // False if some of it is behind the camera.
    bool flatten(const Box &box, const Affine &fromPixels, Box &flat) const {
        const Affine map = _toPixels.then(fromPixels);
        for (int index = 0; !box.empty && index < 8; ++index) {
            const Point corner = box.corner(index), clip = corner.through(_toClip);
            const double w = _toClip[3] * corner.x + _toClip[7] * corner.y + _toClip[11] * corner.z + _toClip[15];
            if (!(w > 0)) return false;
            const Affine point = Affine{0, 0, 0, 0, clip.x / w, clip.y / w}.then(map);
            flat.add(Point{static_cast<float>(point.x), static_cast<float>(-point.y), 0});
        }
        return true;
    }

    // Whether all of a box is certain to miss the viewport. An effect may draw a pixel or two past its reach.
    bool misses(const Box &box) const {
        Box pixels;
        if (!isAffine() || !flatten(box, Affine::scale(1), pixels)) return false;
        const pp_rect rect = pixels.grown(2).rect();
        return rect.x + rect.width < 0 || rect.y + rect.height < 0 || rect.x > 2 * _toPixels.x ||
               rect.y > 2 * _toPixels.y;
    }

private:
    float _toClip[16];
    Affine _toPixels;
};

// From the camera's normalized device coordinates to the pixels of a layer's image. Unlike the layer's viewport, it
// holds beyond the screen's edge, and need not be whole pixels.
inline Affine toImage(const pp_layer &layer) {
    const pp_viewport &wide = layer.wide_viewport;
    const float *clip = layer.clip_transform;
    const double across = wide.width / 2, up = wide.height / 2;
    return Affine{clip[0], 0, 0, clip[1], clip[2], clip[3]}.then(
        Affine{across, 0, 0, up, wide.x + across, wide.y + up});
}

// Whether a layer's ordinary viewport reaches all that the layer holds, and puts it in the same place.
inline bool suitsViewport(const pp_layer &layer) {
    const pp_viewport &view = layer.viewport;
    const pp_pixel_rect &held = layer.scissor;
    const Affine map = toImage(layer);
    // A chain that is snapped has moved by a part of a pixel, which OpenGL's viewports cannot.
    const bool isWhole =
        std::fabs(map.x - map.a - std::floor(view.x)) + std::fabs(map.y - map.d - std::floor(view.y)) < 0.004;
    const float left = static_cast<float>(held.x), bottom = static_cast<float>(held.y);
    return isWhole && left >= view.x && bottom >= view.y &&
           left + static_cast<float>(held.width) <= view.x + view.width &&
           bottom + static_cast<float>(held.height) <= view.y + view.height;
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
