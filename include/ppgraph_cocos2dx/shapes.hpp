// Where each of the engine's classes of node draws, in its own coordinates.

#ifndef PPGRAPH_COCOS2DX_SHAPES_HPP
#define PPGRAPH_COCOS2DX_SHAPES_HPP

#include <cmath>
#include <functional>
#include <typeinfo>
#include <unordered_map>

#include "engine.hpp"
#include "geometry.hpp"

namespace pp {
namespace cocos {
namespace detail {

// The engine's class that a node's is derived from, as far as that matters here.
enum class Kind {
    GROUP,
    SPRITE,
    LABEL,
    DRAW_NODE,
    LAYER_COLOR,
    SPRITE_BATCH,
    PARTICLE_BATCH,
    PROGRESS_TIMER,
    MOTION_STREAK,
    RENDER_TEXTURE,
    MODEL,
    BILLBOARD,
    CLIPPING_RECTANGLE,
    LAYOUT,
    WIDGET,
    LAYER,
    OTHER
};

struct NodeMembers : cocos2d::ProtectedNode {
    using cocos2d::Node::_modelViewTransform;
    using cocos2d::Node::_position;
    using cocos2d::Node::_transformDirty;
    using cocos2d::Node::_transformUpdated;
    using cocos2d::ProtectedNode::_protectedChildren;
};

template <typename Class>
bool is(const cocos2d::Node &node) {
    return dynamic_cast<const Class *>(&node) != nullptr;
}

// Each comes before any class that it is derived from.
inline Kind findKind(const cocos2d::Node &node) {
    using namespace cocos2d;
    if (typeid(node) == typeid(Node) || typeid(node) == typeid(Layer) || typeid(node) == typeid(Scene) ||
        typeid(node) == typeid(Menu) || is<Container>(node) || is<ClippingNode>(node) || is<ParticleSystemQuad>(node))
        return Kind::GROUP;
#if PPGRAPH_COCOS_3D
    if (is<Camera>(node)) return Kind::GROUP;
    if (is<BillBoard>(node)) return Kind::BILLBOARD;
    if (is<Sprite3D>(node)) return Kind::MODEL;
    if (is<ui::Layout>(node)) return Kind::LAYOUT;
#endif
    if (is<Sprite>(node)) return Kind::SPRITE;
    if (is<Label>(node)) return Kind::LABEL;
    if (is<DrawNode>(node)) return Kind::DRAW_NODE;
    if (is<LayerColor>(node)) return Kind::LAYER_COLOR;
    if (is<SpriteBatchNode>(node)) return Kind::SPRITE_BATCH;
    if (is<ParticleBatchNode>(node)) return Kind::PARTICLE_BATCH;
    if (is<ProgressTimer>(node)) return Kind::PROGRESS_TIMER;
    if (is<MotionStreak>(node)) return Kind::MOTION_STREAK;
    if (is<RenderTexture>(node)) return Kind::RENDER_TEXTURE;
    if (is<ClippingRectangleNode>(node)) return Kind::CLIPPING_RECTANGLE;
    if (is<ProtectedNode>(node)) return Kind::WIDGET;
    return is<Layer>(node) ? Kind::LAYER : Kind::OTHER;
}

// Casts are slow, and every node of a chain is asked in every frame.
inline Kind kindOf(const cocos2d::Node &node) {
    static std::unordered_map<const std::type_info *, Kind> known;
    const auto found = known.find(&typeid(node));
    return found != known.end() ? found->second : known[&typeid(node)] = findKind(node);
}

inline Box boxOf(const cocos2d::Rect &rect) {
    return Box::of(rect.getMinX(), rect.getMinY(), rect.getMaxX(), rect.getMaxY());
}

inline Box contentBoxOf(const cocos2d::Node &node) {
    const cocos2d::Size &size = node.getContentSize();
    return size.width > 0 && size.height > 0 ? Box::of(0, 0, size.width, size.height) : Box();
}

inline Box boxOf(const cocos2d::V3F_C4B_T2F *vertices, size_t count) {
    Box box;
    for (size_t index = 0; index < count; ++index)
        box.add(Point{vertices[index].vertices.x, vertices[index].vertices.y, vertices[index].vertices.z});
    return box;
}

inline Box boxOf(const cocos2d::TrianglesCommand &command) {
    return boxOf(command.getVertices(), static_cast<size_t>(command.getVertexCount()));
}

// A trimmed frame counts with all that was trimmed off, so that patterns stay put through an animation.
inline Box boxOf(const cocos2d::Sprite &sprite) {
    Box box = contentBoxOf(sprite);
    // The vertices of a label's letter are in the label's coordinates.
    if (sprite.getTextureAtlas()) return box;
    const auto &triangles = sprite.getPolygonInfo().triangles;
    box.add(boxOf(triangles.verts, static_cast<size_t>(triangles.vertCount)).rounded());
    return box;
}

// getQuads() would have them uploaded again.
inline Box boxOf(const cocos2d::TextureAtlas *atlas) {
    struct Members : cocos2d::TextureAtlas {
        using cocos2d::TextureAtlas::_quads;
    };
    if (!atlas || atlas->getTotalQuads() == 0) return Box();
    return boxOf(&(atlas->*&Members::_quads)->tl, 4 * static_cast<size_t>(atlas->getTotalQuads()));
}

// Italics, accents, outlines and shadows all leave a label's box. The shadow's offset is in the parent's points.
inline Box boxOf(cocos2d::Label &label) {
    struct Members : cocos2d::Label {
        using cocos2d::Label::_batchNodes;
    };
    const cocos2d::Size size = label.getContentSize();
    const cocos2d::Size shadow = label.isShadowEnabled() ? label.getShadowOffset() : cocos2d::Size::ZERO;
    const float scale = (std::max)(1e-3f, (std::min)(std::fabs(label.getScaleX()), std::fabs(label.getScaleY())));
    const float line = size.height / static_cast<float>((std::max)(1, label.getStringNumLines()));
    const float outline = (std::max)(0.f, static_cast<float>(label.getOutlineSize()));
    Box box = contentBoxOf(label).grown(line / 4 + outline);
    // Text may overflow the dimensions that it was given.
    for (cocos2d::SpriteBatchNode *page : label.*&Members::_batchNodes) box.add(boxOf(page->getTextureAtlas()));
    return box.grown(std::hypot(shadow.width, shadow.height) / scale);
}

// A sprite that its label draws. Older engines call it invisible all the same.
inline bool isLetter(const cocos2d::Node &node) {
    return node.getParent() && kindOf(*node.getParent()) == Kind::LABEL && kindOf(node) == Kind::SPRITE &&
           static_cast<const cocos2d::Sprite &>(node).getTextureAtlas();
}

struct DrawNodeMembers : cocos2d::DrawNode {
    static Box boxOf(const cocos2d::DrawNode &node) {
        typedef DrawNodeMembers Members;
        Box box, lines;
        for (int index = 0; index < node.*&Members::_bufferCount; ++index) box.add(at(node.*&Members::_buffer, index));
        for (int index = 0; index < node.*&Members::_bufferCountGLLine; ++index)
            lines.add(at(node.*&Members::_bufferGLLine, index));
        // Lines and points are as wide as they say in pixels, however the node is scaled.
        const float pixel = pointsInPixel(node);
        box.add(lines.grown((node.*&Members::_lineWidth / 2 + 1) * pixel));
        for (int index = 0; index < node.*&Members::_bufferCountGLPoint; ++index) {
            Box point;
            point.add(at(node.*&Members::_bufferGLPoint, index));
            box.add(point.grown(((node.*&Members::_bufferGLPoint)[index].texCoords.u / 2 + 1) * pixel));
        }
        return box;
    }

    static Point at(const cocos2d::V2F_C4B_T2F *vertices, int index) {
        return Point{vertices[index].vertices.x, vertices[index].vertices.y, 0};
    }

    // A whole number, so that it does not change with each turn of the node.
    static float pointsInPixel(const cocos2d::DrawNode &node) {
        const float *m = (node.*&DrawNodeMembers::_modelViewTransform).m;
        const float scale = (std::min)(std::hypot(m[0], m[1]), std::hypot(m[4], m[5]));
        return std::ceil(0.99f / (std::max)(1e-3f, scale * director().getOpenGLView()->getScaleX()));
    }
};

struct MotionStreakMembers : cocos2d::MotionStreak {
    static Box boxOf(const cocos2d::MotionStreak &streak) {
        Box box;
        const cocos2d::Vec2 *vertices = streak.*&MotionStreakMembers::_vertices;
        const unsigned points = streak.*&MotionStreakMembers::_nuPoints;
        for (unsigned index = 0; points > 1 && index < 2 * points; ++index)
            box.add(Point{vertices[index].x, vertices[index].y, 0});
        return box;
    }
};

#if PPGRAPH_COCOS_3D
// False for a skinned model, whose meshes' boxes are those of one pose.
inline bool findBox(const cocos2d::Sprite3D &model, Box &box) {
    for (const cocos2d::Mesh *mesh : model.getMeshes()) {
        if (mesh->getSkin()) return false;
        for (const cocos2d::Vec3 &corner : {mesh->getAABB()._min, mesh->getAABB()._max})
            box.add(Point{corner.x, corner.y, corner.z});
    }
    return true;
}
#endif

// Whether a class's getBoundingBox() is in the node's own coordinates, as Spine's is from 3.8 on. Nothing says so, so
// the first node of each class is moved for a moment, past any override of setPosition().
inline bool reportsInOwnCoordinates(cocos2d::Node &node) {
    static std::unordered_map<const std::type_info *, bool> known;
    const auto found = known.find(&typeid(node));
    if (found != known.end()) return found->second;
    const auto boxAt = [&](const cocos2d::Vec2 &position) {
        node.*&NodeMembers::_position = position;
        node.*&NodeMembers::_transformDirty = node.*&NodeMembers::_transformUpdated = true;
        return node.getBoundingBox();
    };
    const cocos2d::Vec2 position = node.*&NodeMembers::_position;
    const cocos2d::Rect moved = boxAt(position + cocos2d::Vec2(64, 64));
    return known[&typeid(node)] = boxAt(position).equals(moved);
}

// What a class with no content size says in getBoundingBox(), as skeletons do. That should be in the parent's
// coordinates, but older Spine leaves out the rotation, so this holds both readings.
inline Box reportedBoxOf(cocos2d::Node &node) {
    const cocos2d::Rect rect = node.getBoundingBox();
    if (!(rect.size.width > 0 && rect.size.height > 0) || node.getScaleX() == 0 || node.getScaleY() == 0) return Box();
    if (reportsInOwnCoordinates(node)) return boxOf(rect);
    cocos2d::Mat4 unturned;
    unturned.scale(1 / node.getScaleX(), 1 / node.getScaleY(), 1);
    unturned.translate(-node.getPositionX(), -node.getPositionY(), 0);
    Box box = boxOf(rect).through(unturned.m);
    box.add(boxOf(rect).through(node.getParentToNodeTransform().m));
    return box.rounded();
}

// The game's own word on where a node draws. It returns false for a node that it knows nothing of.
typedef std::function<bool(cocos2d::Node &node, cocos2d::Rect &bounds)> BoundsCallback;

inline BoundsCallback &boundsCallback() {
    static BoundsCallback callback;
    return callback;
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
