// The nodes that an effect node draws beside its content, as its mask or as textures of its effects.

#ifndef PPGRAPH_COCOS2DX_SIDES_HPP
#define PPGRAPH_COCOS2DX_SIDES_HPP

#include <array>
#include <string>

#include "effect.hpp"

namespace pp {
namespace cocos {
namespace detail {

// Each has the side layer whose number is one more than its index. Like the stencil of a ClippingNode they are in no
// tree, and run their actions while their effect node runs its own.
class Sides {
public:
    enum { COUNT = 8 };

    cocos2d::Node *at(size_t index) const { return _slots[index].node.get(); }

    // Here and below, a null `effect` stands for the mask.
    cocos2d::Node *get(const Effect *effect, const std::string &name) const {
        const size_t index = find(effect, name);
        return index < COUNT ? at(index) : nullptr;
    }

    // A null `node` takes it away. False if there is no room, or no such texture.
    bool set(Effect *effect, const std::string &name, cocos2d::Node *node, pp_picture_flags flags, bool isRunning) {
        size_t index = find(effect, name);
        for (size_t free = 0; index == COUNT && free < COUNT; ++free) {
            if (!at(free)) index = free;
        }
        if (index == COUNT) {
            if (node) Library::log(PP_LOG_WARNING, "an effect node has room for 8 nodes as its mask and textures");
            return !node;
        }
        const Slot slot = {node, effect, name, flags};
        if (node && effect && !nameTexture(slot, index)) return false;
        cocos2d::Node *old = at(index);
        if (old && old != node) {
            if (old->isRunning()) old->onExit();
            old->cleanup();
        }
        _slots[index] = node ? slot : Slot();
        if (isRunning) enter();
        return true;
    }

    // The mask; its `side_layer` is 0 if that is no node.
    pp_picture mask() const {
        const size_t index = find(nullptr, "");
        return index < COUNT ? pictureOf(_slots[index], index) : PP_INIT(pp_picture);
    }

    // Other nodes may share the effects, and number their layers otherwise.
    void nameTextures() const {
        for (size_t index = 0; index < COUNT; ++index) {
            if (_slots[index].effect.get()) nameTexture(_slots[index], index);
        }
    }

    void enter() const {
        for (const Slot &slot : _slots) {
            if (!slot.node.get() || slot.node->isRunning()) continue;
            slot.node->onEnter();
            slot.node->onEnterTransitionDidFinish();
        }
    }

    void exit() const {
        for (const Slot &slot : _slots) {
            if (slot.node.get() && slot.node->isRunning()) slot.node->onExit();
        }
    }

    void cleanup() const {
        for (const Slot &slot : _slots) {
            if (slot.node.get()) slot.node->cleanup();
        }
    }

private:
    struct Slot {
        cocos2d::RefPtr<cocos2d::Node> node;
        cocos2d::RefPtr<Effect> effect;
        std::string name;
        pp_picture_flags flags;
    };

    // COUNT if there is none.
    size_t find(const Effect *effect, const std::string &name) const {
        size_t index = 0;
        while (index < COUNT && !(at(index) && _slots[index].effect.get() == effect && _slots[index].name == name))
            ++index;
        return index;
    }

    static pp_picture pictureOf(const Slot &slot, size_t index) {
        pp_picture picture = PP_INIT(pp_picture);
        picture.side_layer = index + 1;
        picture.flags = slot.flags;
        return picture;
    }

    static bool nameTexture(const Slot &slot, size_t index) {
        const pp_picture picture = pictureOf(slot, index);
        return pp_instance_set_texture(Effect::context(), slot.effect->getInstance(), slot.name.c_str(), &picture) ==
               PP_OK;
    }

    std::array<Slot, COUNT> _slots = {};
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
