// Tells the engine's groups of commands apart, and takes the commands out of them.
//
// A group says nothing of itself, but its callbacks have a type that names the class they are bound to.

#ifndef PPGRAPH_COCOS2DX_GROUPS_HPP
#define PPGRAPH_COCOS2DX_GROUPS_HPP

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "chain.hpp"

namespace pp {
namespace cocos {
namespace detail {

inline const std::type_info &callbackType(const cocos2d::RenderCommand *command) {
    const bool isCallback = command->getType() == CALLBACK_TYPE;
    return isCallback ? static_cast<const Callback *>(command)->func.target_type() : typeid(void);
}

template <typename Class>
bool isBoundTo(const cocos2d::RenderCommand *command) {
    typedef decltype(std::bind(std::declval<void (Class::*)()>(), std::declval<Class *>())) Bound;
    return callbackType(command) == typeid(Bound);
}

template <typename Visit>
void forEachSubQueue(int id, const Visit &visit) {
    for (int index = 0; index < SubQueue::QUEUE_COUNT; ++index) {
        const SubQueue kind = static_cast<SubQueue>(index);
        visit(renderQueue(id).getSubQueue(kind), kind);
    }
}

inline int queueOf(const cocos2d::RenderCommand *group) {
    return static_cast<const cocos2d::GroupCommand *>(group)->getRenderQueueID();
}

enum class Group {
    NONE,
    // It draws a stencil, and then what that clips.
    STENCIL,
    // All in it goes to the target as it would have outside, but for the tests that are on.
    CLIPPED,
    RENDER_TEXTURE,
    // An active grid, which draws to a texture and then shows that, bent.
    GRID,
    UNKNOWN
};

#if PPGRAPH_COCOS_4

// Only an active grid has a group, and its callbacks are lambdas.
inline Group gridGroupOf(const cocos2d::RenderCommand *command) {
    if (isBoundTo<cocos2d::ui::Layout>(command)) return Group::CLIPPED;
    return std::strstr(callbackType(command).name(), "GridBase") ? Group::GRID : Group::UNKNOWN;
}

#else

// Any NodeGrid has a group, so this finds the node that its first command is a member of.
inline Group gridGroupOf(const cocos2d::RenderCommand *command) {
    struct Members : cocos2d::NodeGrid {
        using cocos2d::NodeGrid::_gridBeginCommand;
    };
    if (!isBoundTo<cocos2d::NodeGrid>(command)) return Group::UNKNOWN;
    const char *address = reinterpret_cast<const char *>(command);
    const cocos2d::NodeGrid *anywhere = reinterpret_cast<const cocos2d::NodeGrid *>(address);
    const ptrdiff_t offset = reinterpret_cast<const char *>(&(anywhere->*&Members::_gridBeginCommand)) - address;
    const cocos2d::GridBase *grid = reinterpret_cast<const cocos2d::NodeGrid *>(address - offset)->getGrid();
    return grid && grid->isActive() ? Group::GRID : Group::CLIPPED;
}

#endif

// What kind of group the command at an index is.
inline Group groupAt(const Commands &commands, size_t index) {
    if (commands[index]->getType() != cocos2d::RenderCommand::Type::GROUP_COMMAND) return Group::NONE;
    const auto isOfStencil = isBoundTo<cocos2d::StencilStateManager>;
    // In 4.0 the children of a ClippingNode have a group of their own.
    if (PPGRAPH_COCOS_4 && index > 0 && index + 1 < commands.size() && isOfStencil(commands[index - 1]) &&
        isOfStencil(commands[index + 1]))
        return Group::CLIPPED;
    Group group = Group::UNKNOWN;
    forEachSubQueue(queueOf(commands[index]), [&](const Commands &inside, SubQueue) {
        if (inside.empty() || group != Group::UNKNOWN) return;
        if (isOfStencil(inside.back())) {
            group = Group::STENCIL;
        } else {
            group =
                isBoundTo<cocos2d::RenderTexture>(inside.front()) ? Group::RENDER_TEXTURE : gridGroupOf(inside.front());
        }
    });
    return group;
}

// Empties a queue, and the groups in it, into a chain's steps.
class Taking {
public:
    // What draws to a render texture is no part of the chain, and goes to the renderer's current queue.
    static void take(int id, Chain &chain) { Taking(chain).takeQueue(id, Around()); }

private:
    // What the groups around a command do to it.
    struct Around {
        const cocos2d::RenderCommand *outermost = nullptr;
        bool isControl = false, mayBeClipped = false, isInGrid = false;
    };

    explicit Taking(Chain &chain) : _chain(chain) {}

    void takeQueue(int id, const Around &around, Group kind = Group::NONE) {
        renderQueue(id).sort();
        forEachSubQueue(id, [&](Commands &commands, SubQueue queue) {
            const size_t stencilEnd = kind == Group::STENCIL ? endOfStencil(commands) : 0;
            for (size_t index = 0; index < commands.size(); ++index) {
                Around own = around;
                own.isControl |= index < stencilEnd;
                if (!own.outermost) own.outermost = commands[index];
                takeCommand(*commands[index], groupAt(commands, index), queue, own);
            }
            commands.clear();
        });
    }

    // The index after the callback that says that the stencil has been drawn, which is the last but one.
    static size_t endOfStencil(const Commands &commands) {
        if (commands.empty()) return 0;
        const auto found =
            std::find_if(commands.rbegin() + 1, commands.rend(), isBoundTo<cocos2d::StencilStateManager>);
        return static_cast<size_t>(commands.rend() - found);
    }

    void takeCommand(cocos2d::RenderCommand &command, Group group, SubQueue queue, Around around) {
        Extent &extent = _chain.extent;
        if (group == Group::RENDER_TEXTURE) return renderer().addCommand(&command);
        if (group != Group::NONE) {
            extent.usesStencil |= group == Group::STENCIL || group == Group::UNKNOWN;
            extent.hasGrid |= group == Group::GRID;
            extent.needsOwnImage |= group == Group::GRID || group == Group::UNKNOWN;
            around.mayBeClipped |= group == Group::STENCIL;
            around.isInGrid |= group == Group::GRID;
            return takeQueue(queueOf(&command), around, group);
        }
        Step step = {&command, Span{nullptr, 0, 0}, queue, around.outermost->getGlobalOrder(), around.isControl,
                     // Unless its node says otherwise it draws straight colour, as most do that are no sprites.
                     blendOf(command, cocos2d::BlendFunc::ALPHA_NON_PREMULTIPLIED), cocos2d::Mat4::IDENTITY};
        if (const Piece *piece = Piece::of(command)) return takeInner(piece->span, step, around);
        if (const cocos2d::TrianglesCommand *triangles = asTriangles(command)) {
            step.modelView = triangles->getModelView();
        } else {
            step.isControl |=
                isBoundTo<cocos2d::StencilStateManager>(&command) || isBoundTo<cocos2d::NodeGrid>(&command);
        }
        _chain.steps.push_back(step);
        OneShots::take(command);
    }

    void takeInner(const Span &inner, Step step, const Around &around) {
        if (around.isInGrid || around.isControl) return takePlainly(inner, step, around);
        _chain.extent.needsOwnImage |= around.mayBeClipped;
        step.command = nullptr;
        step.inner = inner;
        _chain.steps.push_back(step);
    }

    // A chain's result goes into its parent's layer, and so cannot go into a grid's texture or a stencil.
    void takePlainly(const Span &inner, const Step &place, const Around &around) {
        Library::log(PP_LOG_WARNING,
                     "effects inside an active grid or a stencil are left out if that is inside other effects");
        _chain.extent.usesStencil |= inner.chain->extent.usesStencil;
        for (size_t index = inner.first; index < inner.end; ++index) {
            Step step = inner.chain->steps[index];
            step.globalZ = place.globalZ;
            step.isControl |= around.isControl;
            step.command ? _chain.steps.push_back(step) : takePlainly(step.inner, place, around);
        }
    }

    Chain &_chain;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
