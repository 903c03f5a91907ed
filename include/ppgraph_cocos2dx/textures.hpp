// The engine's textures, as pictures of the library's.

#ifndef PPGRAPH_COCOS2DX_TEXTURES_HPP
#define PPGRAPH_COCOS2DX_TEXTURES_HPP

#include <map>
#include <tuple>

#include "renderer.hpp"

namespace pp {
namespace cocos {
namespace detail {

// An import is only a name and a size, so it holds nothing alive. It is kept from frame to frame because a chain that
// read a new image each time would never be seen to stand still.
class Textures {
public:
    // All of a texture, filtered and wrapped as the engine would.
    pp_picture pictureOf(pp_context *context, cocos2d::Texture2D &texture) {
        pp_gl_texture_desc desc = PP_INIT(pp_gl_texture_desc);
        desc.name = textureName(texture);
        desc.width = static_cast<uint32_t>(texture.getPixelsWide());
        desc.height = static_cast<uint32_t>(texture.getPixelsHigh());
        Import &import = _imports[std::make_tuple(desc.name, desc.width, desc.height)];
        const unsigned frame = director().getTotalFrames();
        if (!import.image.id || import.frame != frame) import.sampling = samplingOf(desc.name);
        if (!import.image.id) pp_image_import_gl(context, &desc, &import.image);
        import.frame = frame;

        pp_picture picture = PP_INIT(pp_picture);
        picture.image = import.image;
        picture.flags = import.sampling;
        return picture;
    }

    void releaseUnused(pp_context *context) {
        const unsigned frame = director().getTotalFrames(), patience = 120;
        for (auto entry = _imports.begin(); entry != _imports.end();) {
            const bool isUnused = frame - entry->second.frame > patience;
            if (isUnused) pp_image_release(context, entry->second.image);
            entry = isUnused ? _imports.erase(entry) : std::next(entry);
        }
    }

    void releaseAll(pp_context *context) {
        for (const auto &entry : _imports) pp_image_release(context, entry.second.image);
        _imports.clear();
    }

private:
    struct Import {
        pp_image image;
        pp_picture_flags sampling;
        // The latest that has used it.
        unsigned frame;
    };

    // A Texture2D does not remember its parameters.
    static pp_picture_flags samplingOf(GLuint name) {
        GLint filter = 0, wrap = 0;
        bindTexture(name);
        glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, &filter);
        glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, &wrap);
        return (filter == GL_NEAREST ? PP_PICTURE_NEAREST : 0u) | (wrap == GL_REPEAT ? PP_PICTURE_REPEAT : 0u);
    }

    std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Import> _imports;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
