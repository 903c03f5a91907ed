// Tells the engine's groups of commands apart, and takes the commands out of them.
//
// A group either clips what is in it, or draws it somewhere else, as a render texture or a grid does. Only the first kind can
// be looked into. A group says nothing of itself, but its callbacks have a type that names the class they are bound to.

#ifndef PPGRAPH_COCOS2DX_GROUPS_HPP
#define PPGRAPH_COCOS2DX_GROUPS_HPP

#include <algorithm>
#include <functional>
#include <utility>

#include "base/CCStencilStateManager.h"
#include "chain.hpp"

namespace pp {
namespace cocos {
namespace detail {

template <typename Class>
bool isBoundTo(const cocos2d::RenderCommand *command) {
    typedef decltype(std::bind(std::declval<void (Class::*)()>(), std::declval<Class *>())) Bound;
    return command->getType() == CALLBACK_TYPE &&
           static_cast<const Callback *>(command)->func.target_type() == typeid(Bound);
}

template <typename Visit>
void forEachSubQueue(int id, const Visit &visit) {
    for (int index = 0; index < SubQueue::QUEUE_COUNT; ++index) {
        const SubQueue kind = static_cast<SubQueue>(index);
        visit(renderQueue(id).getSubQueue(kind), kind);
    }
}

enum class Group { NONE, STENCIL, SCISSOR, OTHER_TARGET };

inline int queueOf(const cocos2d::RenderCommand *group) {
    return static_cast<const cocos2d::GroupCommand *>(group)->getRenderQueueID();
}

// What kind of group the command at an index is.
inline Group groupAt(const Commands &commands, size_t index) {
    if (commands[index]->getType() != cocos2d::RenderCommand::Type::GROUP_COMMAND) return Group::NONE;
    const auto isOfStencil = isBoundTo<cocos2d::StencilStateManager>;
    // In 4.0 the children of a ClippingNode have a group of their own, and so have those of a Layout with a scissor.
    if (PPGRAPH_COCOS_4 && index > 0 && index + 1 < commands.size() && isOfStencil(commands[index - 1]) &&
        isOfStencil(commands[index + 1]))
        return Group::STENCIL;
    Group group = Group::OTHER_TARGET;
    forEachSubQueue(queueOf(commands[index]), [&](const Commands &inside, SubQueue) {
        if (std::any_of(inside.rbegin(), inside.rend(), isOfStencil)) {
            group = Group::STENCIL;
        } else if (PPGRAPH_COCOS_4 && !inside.empty() && isBoundTo<cocos2d::ui::Layout>(inside.back())) {
            group = Group::SCISSOR;
        }
    });
    return group;
}

// Empties a queue, and the clipping groups in it, into a chain's steps. Any other group stays one command.
inline void takeCommands(int id, Chain &chain, bool isClipped = false) {
    renderQueue(id).sort();
    forEachSubQueue(id, [&](Commands &commands, SubQueue kind) {
        for (size_t index = 0; index < commands.size(); ++index) {
            cocos2d::RenderCommand &command = *commands[index];
            const Group group = groupAt(commands, index);
            chain.extent.usesStencil |= group == Group::STENCIL;
            if (group == Group::STENCIL || group == Group::SCISSOR) {
                takeCommands(queueOf(&command), chain, isClipped || group == Group::STENCIL);
                continue;
            }
            chain.extent.needsOwnImage |= group == Group::OTHER_TARGET;
            // Unless its node says otherwise, a command is taken to draw straight colour, as most do that are no sprites.
            const cocos2d::BlendFunc blend = blendOf(command, cocos2d::BlendFunc::ALPHA_NON_PREMULTIPLIED);
            chain.steps.push_back(Step{&command, Chain::of(command), kind, isClipped, blend});
        }
        commands.clear();
    });
}

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
