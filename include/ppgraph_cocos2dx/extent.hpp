// Where a subtree of nodes draws, and where that is on the screen. Part of ppgraph_cocos2dx.hpp.

#ifndef PPGRAPH_COCOS2DX_EXTENT_HPP
#define PPGRAPH_COCOS2DX_EXTENT_HPP

#include <algorithm>
#include <cmath>
#include <typeinfo>

#include "engine.hpp"

namespace pp {
namespace cocos {
namespace detail {

struct Box {
    bool empty = true;
    cocos2d::Vec3 low, high;

    static Box of(float left, float bottom, float right, float top) {
        Box box;
        box.add(cocos2d::Vec3(left, bottom, 0));
        box.add(cocos2d::Vec3(right, top, 0));
        return box;
    }

    cocos2d::Vec3 corner(int index) const {
        return cocos2d::Vec3(index & 1 ? high.x : low.x, index & 2 ? high.y : low.y, index & 4 ? high.z : low.z);
    }

    void add(const cocos2d::Vec3 &point) {
        if (empty) low = high = point;
        empty = false;
        // The parentheses keep the macros of windows.h away.
        low.set((std::min)(low.x, point.x), (std::min)(low.y, point.y), (std::min)(low.z, point.z));
        high.set((std::max)(high.x, point.x), (std::max)(high.y, point.y), (std::max)(high.z, point.z));
    }

    void add(const Box &box, const cocos2d::Mat4 &transform) {
        for (int index = 0; !box.empty && index < (box.low.z == box.high.z ? 4 : 8); ++index) {
            cocos2d::Vec3 point = box.corner(index);
            transform.transformPoint(&point);
            add(point);
        }
    }

    bool isFlat() const { return low.z == 0 && high.z == 0; }
};

// What is known about the drawing of a subtree, in one node's coordinates.
struct Extent {
    Box bounds;
    // Where the effects of the chains inside reach.
    Box spill;
    bool drawsAnything = false;
    // Something draws where no one can tell.
    bool unbounded = false;
    bool usesDepthOrStencil = false;
    // Something sets a scissor or a viewport in the window's pixels.
    bool usesWindowPixels = false;

    void addFlags(const Extent &other) {
        drawsAnything |= other.drawsAnything;
        unbounded |= other.unbounded;
        usesDepthOrStencil |= other.usesDepthOrStencil;
        usesWindowPixels |= other.usesWindowPixels;
    }
};

// A node that has measured its own subtree when it was visited.
class Measured : public cocos2d::Node {
public:
    virtual void addExtentTo(Extent &extent, const cocos2d::Mat4 &transform) const = 0;
};

template <typename Kind>
Kind *as(cocos2d::Node &node) {
    return dynamic_cast<Kind *>(&node);
}

// Where a node itself draws, in its own coordinates. False if that cannot be told.
inline bool findOwnBox(cocos2d::Node &node, Box &box) {
    using namespace cocos2d;
    const Size &size = node.getContentSize();
    Sprite *sprite = as<Sprite>(node);
    if (sprite && !sprite->getBatchNode()) {
        const auto &triangles = sprite->getPolygonInfo().triangles;
        for (int index = 0; index < static_cast<int>(triangles.vertCount); ++index)
            box.add(triangles.verts[index].vertices);
        return true;
    }
    if (Label *label = as<Label>(node)) {
        // Italics, accents, outlines and shadows all leave a label's box.
        const Size shadow = label->isShadowEnabled() ? label->getShadowOffset() : Size::ZERO;
        const float line = size.height / static_cast<float>((std::max)(1, label->getStringNumLines()));
        const float margin = line / 4 + (std::max)(0.f, static_cast<float>(label->getOutlineSize())) +
                             (std::max)(std::fabs(shadow.width), std::fabs(shadow.height));
        box = Box::of(-margin, -margin, size.width + margin, size.height + margin);
        return true;
    }
#if PPGRAPH_COCOS_3D
    if (Sprite3D *model = as<Sprite3D>(node)) {
        for (Mesh *mesh : model->getMeshes()) {
            // The box of a skinned mesh is that of one pose.
            if (mesh->getSkin()) return false;
            box.add(mesh->getAABB()._min);
            box.add(mesh->getAABB()._max);
        }
        return true;
    }
#endif
    if (as<ParticleSystem>(node) || as<DrawNode>(node) || as<NodeGrid>(node)) return false;
    const bool hasChildren = !node.getChildren().empty();
    const bool hasSize = size.width > 0 && size.height > 0;
    // A Layer has the window's size, whatever is in it.
    const bool onlyGroups = hasChildren && (!hasSize || (as<Layer>(node) && !as<LayerColor>(node)));
    if (onlyGroups) return true;
    if (hasSize) box = Box::of(0, 0, size.width, size.height);
    return hasSize;
}

inline void addNeeds(cocos2d::Node &node, Extent &extent) {
    using namespace cocos2d;
    // The widgets of cocos2d::ui are protected nodes, and the scroll views of the extensions are layers.
    const bool mayClip =
        as<ProtectedNode>(node) || (as<Layer>(node) && typeid(node) != typeid(Layer) && !node.getChildren().empty());
    extent.usesWindowPixels |=
        mayClip || as<ClippingRectangleNode>(node) || as<NodeGrid>(node) || as<RenderTexture>(node);
    extent.usesDepthOrStencil |= mayClip || as<ClippingNode>(node);
#if PPGRAPH_COCOS_3D
    extent.usesDepthOrStencil |= as<Sprite3D>(node) || as<BillBoard>(node);
#endif
}

inline void measure(cocos2d::Node &node, const cocos2d::Mat4 &transform, Extent &extent);

inline void measureWithChildren(cocos2d::Node &node, const cocos2d::Mat4 &transform, Extent &extent) {
    if (typeid(node) != typeid(cocos2d::Node)) {
        addNeeds(node, extent);
        if (isSeenByCamera(node)) {
            Box box;
            const bool known = findOwnBox(node, box);
            extent.unbounded |= !known;
            extent.drawsAnything |= !known || !box.empty;
            extent.bounds.add(box, transform);
        }
    }
    for (cocos2d::Node *child : node.getChildren())
        measure(*child, transform * child->getNodeToParentTransform(), extent);
}

// Adds a subtree to `extent`. `transform` leads from the node's coordinates to the extent's.
inline void measure(cocos2d::Node &node, const cocos2d::Mat4 &transform, Extent &extent) {
    if (!node.isVisible()) return;
    if (const Measured *measured = as<Measured>(node)) return measured->addExtentTo(extent, transform);
#if PPGRAPH_COCOS_3D
    if (as<cocos2d::BillBoard>(node)) {
        // It turns about its anchor point, so it stays within a sphere.
        const cocos2d::Vec3 anchor(node.getAnchorPointInPoints().x, node.getAnchorPointInPoints().y, 0);
        Extent own;
        measureWithChildren(node, cocos2d::Mat4::IDENTITY, own);
        extent.addFlags(own);
        own.bounds.add(own.spill, cocos2d::Mat4::IDENTITY);
        if (own.bounds.empty) return;
        float radius = 0, scale = 0;
        for (int index = 0; index < 8; ++index) radius = (std::max)(radius, own.bounds.corner(index).distance(anchor));
        for (int axis = 0; axis < 3; ++axis) scale = (std::max)(scale, cocos2d::Vec3(transform.m + 4 * axis).length());
        cocos2d::Vec3 centre = anchor;
        transform.transformPoint(&centre);
        extent.bounds.add(centre - cocos2d::Vec3::ONE * (radius * scale));
        return extent.bounds.add(centre + cocos2d::Vec3::ONE * (radius * scale));
    }
#endif
    measureWithChildren(node, transform, extent);
}

// As in CSS: (u, v) goes to (a u + c v + x, b u + d v + y).
struct Affine {
    double a, b, c, d, x, y;

    double determinant() const { return a * d - b * c; }

    Affine inverse() const {
        const double scale = determinant() == 0 ? 0 : 1 / determinant();
        return Affine{d * scale, -b * scale, -c * scale, a * scale, (c * y - d * x) * scale, (b * x - a * y) * scale};
    }

    pp_transform narrow() const {
        return pp_transform{static_cast<float>(a), static_cast<float>(b), static_cast<float>(c),
                            static_cast<float>(d), static_cast<float>(x), static_cast<float>(y)};
    }

    Affine then(const Affine &next) const {
        return Affine{next.a * a + next.c * b, next.b * a + next.d * b,          next.a * c + next.c * d,
                      next.b * c + next.d * d, next.a * x + next.c * y + next.x, next.b * x + next.d * y + next.y};
    }
};

// How a node's coordinates reach the viewport's pixels, which count from the top left.
class Projection {
public:
    Projection(const cocos2d::Mat4 &modelView, double width, double height)
        : _toClip(cocos2d::Director::getInstance()->getMatrix(cocos2d::MATRIX_STACK_TYPE::MATRIX_STACK_PROJECTION) *
                  modelView),
          _toPixels{width / 2, 0, 0, -height / 2, width / 2, height / 2} {}

    // Whether the node's plane faces the camera, so that perspective does not bend it.
    bool isAffine() const {
        const float *m = _toClip.m;
        return m[15] > 0 && std::fabs(m[3]) + std::fabs(m[7]) <= 1e-7f * m[15];
    }

    // From a chain's units, which are the node's with y pointing down.
    Affine affine() const {
        const float *m = _toClip.m;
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
        return _toClip.m[15] > 0 ? cocos2d::clampf(_toClip.m[14] / _toClip.m[15] / 2 + 0.5f, 0, 1) : 0;
    }

    // The box as the camera sees it, in the units that `fromPixels` leads to, with y turned up again. False if
    // some of it is behind the camera.
    bool flatten(const Box &box, const Affine &fromPixels, Box &flat) const {
        const Affine map = _toPixels.then(fromPixels);
        for (int index = 0; index < 8; ++index) {
            const cocos2d::Vec3 corner = box.corner(index);
            const cocos2d::Vec4 clip = _toClip * cocos2d::Vec4(corner.x, corner.y, corner.z, 1);
            if (!(clip.w > 0)) return false;
            const Affine point = Affine{0, 0, 0, 0, clip.x / clip.w, clip.y / clip.w}.then(map);
            flat.add(cocos2d::Vec3(static_cast<float>(point.x), static_cast<float>(-point.y), 0));
        }
        return true;
    }

private:
    cocos2d::Mat4 _toClip;
    Affine _toPixels;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
