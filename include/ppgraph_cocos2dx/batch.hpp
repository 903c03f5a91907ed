// Draws the triangles of many layers of one image at once.
//
// Each layer has its own viewport and scissor, which would take a draw each. So the vertices are moved to the image's
// pixels and cut to the scissor here, and the engine gets one command for each run of one material.

#ifndef PPGRAPH_COCOS2DX_BATCH_HPP
#define PPGRAPH_COCOS2DX_BATCH_HPP

#include <vector>

#include "chain.hpp"
#include "polygon.hpp"

namespace pp {
namespace cocos {
namespace detail {

// Whether a command is triangles whose place on the screen follows from their vertices, with no perspective among them.
inline bool isFlatTriangles(cocos2d::RenderCommand &command, const cocos2d::Mat4 &toClip) {
    cocos2d::TrianglesCommand *triangles = asTriangles(command);
    if (!triangles || command.is3D() || !hasPlainShader(*triangles) || !Projection(toClip.m, 1, 1).isAffine())
        return false;
    const cocos2d::V3F_C4B_T2F *vertices = triangles->getVertices();
    return std::all_of(vertices, vertices + triangles->getVertexCount(),
                       [](const cocos2d::V3F_C4B_T2F &vertex) { return vertex.vertices.z == 0; });
}

class Batch {
public:
    // Adds a step that isFlatTriangles(). All layers until the next draw() must be of one image.
    void add(const Step &step, const cocos2d::Mat4 &toClip, const cocos2d::BlendFunc &alpha, const pp_layer &layer) {
        cocos2d::TrianglesCommand &command = *asTriangles(*step.command);
        const bool isAlike = _material && !command.isSkipBatching() &&
                             command.getMaterialID() == _material->getMaterialID() && alpha == _alpha;
        if (!isAlike) draw();
        _material = &command;
        _color = step.blend;
        _alpha = alpha;
        _image = pp_pixel_rect{0, 0, layer.image_size[0], layer.image_size[1]};

        const float *m = toClip.m;
        const double w = m[15];
        const Affine map = Affine{m[0] / w, m[1] / w, m[4] / w, m[5] / w, m[12] / w, m[13] / w}.then(toImage(layer));
        const auto corner = [&](unsigned short index) {
            return cornerOf(command.getVertices()[index], map, m[14] / m[15]);
        };
        const unsigned short *indices = command.getIndices();
        for (size_t index = 0; index + 2 < static_cast<size_t>(command.getIndexCount()); index += 3) {
            Polygon polygon(corner(indices[index]), corner(indices[index + 1]), corner(indices[index + 2]));
            polygon.cutTo(layer.scissor);
            add(polygon);
        }
    }

    // Leaves the scissor test off, if there was anything to draw.
    void draw() {
        if (_indices.empty()) return;
        // A copy has the texture and the shader, and leaves the node's own command as it was.
        cocos2d::TrianglesCommand command(*_material);
        auto &triangles = command.*&TrianglesMembers::_triangles;
        triangles.verts = _vertices.data();
        triangles.indices = _indices.data();
        triangles.vertCount = static_cast<decltype(triangles.vertCount)>(_vertices.size());
        triangles.indexCount = static_cast<decltype(triangles.indexCount)>(_indices.size());
        command.*&TrianglesMembers::_mv = cocos2d::Mat4::IDENTITY;

        const float across = 2 / static_cast<float>(_image.width), up = 2 / static_cast<float>(_image.height);
        setViewport(_image);
        setScissor(false, _image);
        {
            Override pixels(cocos2d::Mat4(across, 0, 0, -1, 0, up, 0, -1, 0, 0, 1, 0, 0, 0, 0, 1),
                            Override::IN_PLACE_OF_PROJECTION);
            pixels.prepare(command, _color, _alpha);
            run(command);
        }
        _vertices.clear();
        _indices.clear();
    }

    // The nodes of the latest commands may be gone by the next frame.
    void finish() {
        draw();
        _material = nullptr;
    }

private:
    // Well within the renderer's buffers, and within 16 bits for the indices too.
    enum { MOST_VERTICES = 16384 };

    static Corner cornerOf(const cocos2d::V3F_C4B_T2F &vertex, const Affine &map, float depth) {
        const double x = vertex.vertices.x, y = vertex.vertices.y;
        const cocos2d::Color4B &color = vertex.colors;
        return Corner{{static_cast<float>(map.a * x + map.c * y + map.x),
                       static_cast<float>(map.b * x + map.d * y + map.y), depth, vertex.texCoords.u, vertex.texCoords.v,
                       static_cast<float>(color.r), static_cast<float>(color.g), static_cast<float>(color.b),
                       static_cast<float>(color.a)}};
    }

    void add(const Polygon &polygon) {
        if (polygon.size() < 3) return;
        if (_vertices.size() + polygon.size() > MOST_VERTICES) draw();
        const size_t first = _vertices.size();
        for (size_t index = 0; index < polygon.size(); ++index) {
            const float *values = polygon[index].values;
            const auto channel = [&](int which) { return static_cast<uint8_t>(values[which] + 0.5f); };
            cocos2d::V3F_C4B_T2F vertex;
            vertex.vertices.set(values[Corner::X], values[Corner::Y], values[Corner::Z]);
            vertex.texCoords = cocos2d::Tex2F(values[Corner::U], values[Corner::V]);
            vertex.colors = cocos2d::Color4B(channel(Corner::RED), channel(Corner::GREEN), channel(Corner::BLUE),
                                             channel(Corner::ALPHA));
            _vertices.push_back(vertex);
            if (index < 2) continue;
            for (size_t corner : {first, first + index - 1, first + index})
                _indices.push_back(static_cast<unsigned short>(corner));
        }
    }

    // The latest command that was added.
    cocos2d::TrianglesCommand *_material = nullptr;
    cocos2d::BlendFunc _color = cocos2d::BlendFunc::DISABLE, _alpha = cocos2d::BlendFunc::DISABLE;
    pp_pixel_rect _image = {0, 0, 0, 0};
    std::vector<cocos2d::V3F_C4B_T2F> _vertices;
    std::vector<unsigned short> _indices;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
