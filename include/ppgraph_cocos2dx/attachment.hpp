// Puts effects around the visit of a node that stays where it is.

#ifndef PPGRAPH_COCOS2DX_ATTACHMENT_HPP
#define PPGRAPH_COCOS2DX_ATTACHMENT_HPP

#include <algorithm>

#include "library.hpp"
#include "shapes.hpp"
#include "virtual_hook.hpp"

namespace pp {
namespace cocos {
namespace detail {

// What an attachment holds.
class Wrapper : public Container {
public:
    // Passes a node's visit on to what is further in.
    struct Next {
        virtual void operator()(uint32_t flags) const = 0;

    protected:
        ~Next() = default;
    };

    virtual void visitAround(const Next &next, const cocos2d::Mat4 &parentTransform, uint32_t flags) = 0;
    virtual void onDetached() = 0;
};

// A component of the wrapped node, so that it goes when the node does. Its wrappers are in no tree, and run their
// actions while the node runs its own.
class Attachment final : public cocos2d::Component {
public:
    static Attachment *of(cocos2d::Node &node) { return static_cast<Attachment *>(node.getComponent(componentName())); }

    // The wrapper goes around `inner`, or if that is null, inside all that there are.
    static void attach(cocos2d::Node &node, Wrapper &wrapper, Wrapper *inner) {
        Attachment *attachment = of(node) ? of(node) : addTo(node);
        cocos2d::Vector<Wrapper *> &wrappers = attachment->_wrappers;
        wrappers.insert(inner ? wrappers.getIndex(inner) : wrappers.size(), &wrapper);
        attachment->checkPlace();
        if (node.isRunning()) wrapper.onEnter();
    }

    // The wrapper lives until the frame ends, since it is the one that calls this.
    void detach(Wrapper &wrapper) {
        holdForFrame(wrapper);
        _wrappers.eraseObject(&wrapper);
        if (wrapper.isRunning()) wrapper.onExit();
        if (_wrappers.empty()) _owner->removeComponent(componentName());
    }

    // The outermost first.
    const cocos2d::Vector<Wrapper *> &wrappers() const { return _wrappers; }

    void onEnter() override {
        checkPlace();
        for (Wrapper *wrapper : _wrappers) {
            if (!wrapper->isRunning()) wrapper->onEnter();
        }
    }

    void onExit() override {
        for (Wrapper *wrapper : _wrappers) {
            if (wrapper->isRunning()) wrapper->onExit();
        }
    }

    void onAdd() override { hookOwner(); }

    void onRemove() override {
        unhookOwner();
        onExit();
        for (Wrapper *wrapper : _wrappers) wrapper->onDetached();
        _wrappers.clear();
    }

private:
    struct Plain : cocos2d::Node {
        using cocos2d::Node::visit;
        void visit(cocos2d::Renderer *, const cocos2d::Mat4 &, uint32_t) override {}
    };

    struct Hooked : cocos2d::Node {
        using cocos2d::Node::visit;
        void visit(cocos2d::Renderer *renderer, const cocos2d::Mat4 &parentTransform, uint32_t flags) override {
            const cocos2d::RefPtr<Attachment> attachment(of(*this));
            Rest(*attachment, 0, renderer, parentTransform)(flags);
        }
    };

    // The wrappers from an index on, and then the node's own visit.
    struct Rest final : Wrapper::Next {
        Rest(Attachment &attachment, ssize_t index, cocos2d::Renderer *renderer, const cocos2d::Mat4 &parentTransform)
            : _attachment(attachment), _index(index), _renderer(renderer), _parentTransform(parentTransform) {}

        void operator()(uint32_t flags) const override {
            if (_index < _attachment._wrappers.size()) {
                const Rest rest(_attachment, _index + 1, _renderer, _parentTransform);
                return _attachment._wrappers.at(_index)->visitAround(rest, _parentTransform, flags);
            }
            _attachment.unhookOwner();
            _attachment._owner->visit(_renderer, _parentTransform, flags);
            // The visit may have taken the effects off.
            if (_attachment._owner) _attachment.hookOwner();
        }

        Attachment &_attachment;
        ssize_t _index;
        cocos2d::Renderer *_renderer;
        const cocos2d::Mat4 &_parentTransform;
    };

    static const std::string &componentName() {
        static const std::string &name = *new std::string("ppgraph");
        return name;
    }

    static VirtualHook &hook() {
        static VirtualHook *hook = nullptr;
        if (!hook) {
            const Plain plain;
            const Hooked hooked;
            hook = new VirtualHook(&plain, &hooked);
        }
        return *hook;
    }

    // Node::addComponent() would also have the node's update() called from then on.
    static Attachment *addTo(cocos2d::Node &node) {
        struct Members : cocos2d::Node {
            using cocos2d::Node::_componentContainer;
        };
        struct Components : cocos2d::ComponentContainer {
            explicit Components(cocos2d::Node *owner) : cocos2d::ComponentContainer(owner) {}
        };
        cocos2d::ComponentContainer *&components = node.*&Members::_componentContainer;
        if (!components) components = new cocos2d::ComponentContainer(Components(&node));
        Attachment *attachment = new Attachment();
        attachment->setName(componentName());
        components->add(attachment);
        attachment->release();
        return attachment;
    }

    void hookOwner() {
        if (PPGRAPH_VIRTUAL_HOOKS) _table = hook().install(_owner);
    }

    void unhookOwner() {
        if (PPGRAPH_VIRTUAL_HOOKS) hook().restore(_owner, _table);
    }

    void checkPlace() const {
        if (!PPGRAPH_VIRTUAL_HOOKS)
            Library::log(PP_LOG_WARNING, "this build cannot hook a node's visit: put the node inside an EffectNode");
        if (isLetter(*_owner))
            Library::log(PP_LOG_WARNING, "a letter shows no effects, since its Label draws it: wrap the label");
        for (const cocos2d::Node *above = _owner->getParent(); above; above = above->getParent()) {
            if (kindOf(*above) == Kind::SPRITE_BATCH || kindOf(*above) == Kind::PARTICLE_BATCH)
                Library::log(PP_LOG_WARNING,
                             "a node under a SpriteBatchNode or a ParticleBatchNode shows no effects, since "
                             "the batch draws it: wrap the batch, or take the node out of it");
        }
    }

    cocos2d::Vector<Wrapper *> _wrappers;
    VirtualHook::Table _table = nullptr;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
