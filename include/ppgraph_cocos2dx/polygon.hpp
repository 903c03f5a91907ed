// Cuts triangles to a rectangle, as a scissor would, so that those of many layers can be one draw. It needs no engine.

#ifndef PPGRAPH_COCOS2DX_POLYGON_HPP
#define PPGRAPH_COCOS2DX_POLYGON_HPP

#include <algorithm>
#include <cstddef>

#include "../ppgraph.h"

namespace pp {
namespace cocos {
namespace detail {

// A corner in an image's pixels, with all that is interpolated across its triangle.
struct Corner {
    enum { X, Y, Z, U, V, RED, GREEN, BLUE, ALPHA, COUNT };
    float values[COUNT];
};

// A convex polygon that starts as a triangle.
class Polygon {
public:
    Polygon(const Corner &first, const Corner &second, const Corner &third) : _corners{first, second, third} {}

    void cutTo(const pp_pixel_rect &rect) {
        const float left = static_cast<float>(rect.x), bottom = static_cast<float>(rect.y);
        cut(Corner::X, left, 1);
        cut(Corner::X, left + static_cast<float>(rect.width), -1);
        cut(Corner::Y, bottom, 1);
        cut(Corner::Y, bottom + static_cast<float>(rect.height), -1);
    }

    size_t size() const { return _size; }
    const Corner &operator[](size_t index) const { return _corners[index]; }

private:
    // Each side of the rectangle adds one corner at most. There is room to spare for a sliver that rounding has bent.
    enum { MOST = 12 };

    // Keeps what lies on the `side` of `limit` along an axis, as Sutherland and Hodgman do.
    void cut(int axis, float limit, float side) {
        const auto isInside = [&](const Corner &corner) { return (corner.values[axis] - limit) * side >= 0; };
        if (std::all_of(_corners, _corners + _size, isInside)) return;
        const Polygon whole = *this;
        _size = 0;
        for (size_t index = 0; index < whole._size && _size + 2 <= MOST; ++index) {
            const Corner &from = whole[index], &to = whole[(index + 1) % whole._size];
            if (isInside(from)) _corners[_size++] = from;
            if (isInside(from) == isInside(to)) continue;
            // Two triangles run along their common edge in opposite ways, and must cut it at the very same point.
            _corners[_size++] = isInside(from) ? crossing(from, to, axis, limit) : crossing(to, from, axis, limit);
        }
    }

    static Corner crossing(const Corner &inside, const Corner &outside, int axis, float limit) {
        const float share = (limit - inside.values[axis]) / (outside.values[axis] - inside.values[axis]);
        Corner corner;
        for (int index = 0; index < Corner::COUNT; ++index)
            corner.values[index] = inside.values[index] + share * (outside.values[index] - inside.values[index]);
        corner.values[axis] = limit;
        return corner;
    }

    Corner _corners[MOST];
    size_t _size = 3;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
