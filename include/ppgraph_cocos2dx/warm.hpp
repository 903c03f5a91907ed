// Compiles what a style needs, so that its first frame does not.

#ifndef PPGRAPH_COCOS2DX_WARM_HPP
#define PPGRAPH_COCOS2DX_WARM_HPP

#include <vector>

#include "sprite.hpp"
#include "target.hpp"

namespace pp {
namespace cocos {
namespace detail {

class Warming {
public:
    // `sprite` is the texture of a sprite that the chain may come to read directly, or null.
    static void warm(const Style &style, cocos2d::Texture2D *sprite) {
        pp_context *context = Effect::context();
        if (!context) return;
        // Copies have no history to spoil, and can be switched on.
        Style copy = style;
        bool isAnyOff = false;
        for (cocos2d::Vector<Effect *> *list : {&copy.effects, &copy.backdrop}) {
            for (ssize_t index = 0; index < list->size(); ++index) {
                Effect *clone = list->at(index)->clone();
                if (!clone) return;
                isAnyOff |= !clone->isEnabled();
                list->replace(index, clone);
            }
        }
        warmAsItIs(context, copy, sprite);
        if (!isAnyOff) return;
        for (Effect *effect : copy.effects) effect->setEnabled(true);
        for (Effect *effect : copy.backdrop) effect->setEnabled(true);
        warmAsItIs(context, copy, sprite);
    }

private:
    static void warmAsItIs(pp_context *context, const Style &style, cocos2d::Texture2D *sprite) {
        // Before its first frame, 4.0 has no viewport.
        applyTarget();
        const cocos2d::Size size = director().getOpenGLView()->getFrameSize();
        const FrameDesc frame(
            context, pp_pixel_rect{0, 0, static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height)});
        std::vector<pp_instance> instances;
        StyledDesc desc(style, instances);
        const pp_rect square = {0, 0, 64, 64};
        if (!style.coversScreen) desc.bounds = &square;
        if (!style.clip.empty) desc.clip = &square;
        desc.format = layerFormat(frame.root_format, false);
        warmChain(context, frame, desc);
        if (!sprite || style.coversScreen || style.hasBackdrop()) return;
        Source source;
        source.texture = sprite;
        source.flags = sprite->hasPremultipliedAlpha() ? 0 : PP_PICTURE_STRAIGHT_ALPHA;
        const pp_picture picture = pictureOf(source);
        desc.source = &picture;
        warmChain(context, frame, desc);
    }

    static void warmChain(pp_context *context, const FrameDesc &frame, const pp_chain_desc &desc) {
        pp_warm_desc place = PP_INIT(pp_warm_desc);
        place.parent = frame.root_format;
        pp_warm_chain(context, &desc, &place);
        pp_warm_finish_gl(context, UINT32_MAX, nullptr);
        // Drivers put some of their compiling off until a program's first draw. This one is too faint to change a
        // pixel.
        if (!frame.begin()) return;
        pp_chain_begin(context, &desc, 1e-4f);
        if (!desc.source)
            pp_draw(
                context, [](const pp_layer *, void *) {}, nullptr);
        pp_chain_end(context);
        pp_frame_end(context);
    }
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
