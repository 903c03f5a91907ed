// Keeps Spine's own batch from carrying triangles into a layer or out of one.
//
// In Cocos2d-x 3, a skeleton with two-colour tint leaves its triangles for its next sibling to draw, if that is one
// too.

#ifndef PPGRAPH_COCOS2DX_SPINE_HPP
#define PPGRAPH_COCOS2DX_SPINE_HPP

#include <cstring>
#include <typeinfo>

#include "engine.hpp"

#if !PPGRAPH_COCOS_4 && defined(__has_include)
#if __has_include(<spine/v3/SkeletonTwoColorBatch.h>)
#include <spine/v3/SkeletonTwoColorBatch.h>
#define PPGRAPH_SPINE_BATCHES
#elif __has_include(<spine/SkeletonTwoColorBatch.h>)
#include <spine/SkeletonTwoColorBatch.h>
#define PPGRAPH_SPINE_BATCHES
#endif
#endif

namespace pp {
namespace cocos {
namespace detail {

// Has the skeleton that was queued last, if any, draw all that the batch holds.
inline void endSpineBatch() {
#ifdef PPGRAPH_SPINE_BATCHES
    cocos2d::RenderQueue &queue = renderQueue((renderer().*&RendererMembers::_commandGroupStack).top());
    for (int index = 0; index < SubQueue::QUEUE_COUNT; ++index) {
        const Commands &commands = queue.getSubQueue(static_cast<SubQueue>(index));
        cocos2d::RenderCommand *last = commands.empty() ? nullptr : commands.back();
        // The name and an inline member are all that is used, so a game need not link with Spine.
        if (last && std::strstr(typeid(*last).name(), "TwoColorTrianglesCommand"))
            static_cast<spine::TwoColorTrianglesCommand *>(last)->setForceFlush(true);
    }
#endif
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
