// ppgraph for Cocos2d-x 3.x, and for 4.0 on OpenGL. C++11; link with libppgraph.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
//     using namespace pp::cocos;
//     auto node = EffectNode::create({Effect::createWithFiles("wave.frag"), Effect::createBuiltin("grayscale")});
//     node->addChild(gameLayer);
//     scene->addChild(node);
//     node->runAction(cocos2d::FadeOut::create(2));
//
// Like the engine's own classes, these are for its main thread.

#ifndef PPGRAPH_COCOS2DX_HPP
#define PPGRAPH_COCOS2DX_HPP

#include "ppgraph_cocos2dx/effect.hpp"
#include "ppgraph_cocos2dx/extent.hpp"
#include "ppgraph_cocos2dx/sprite.hpp"

namespace pp {
namespace cocos {

// Draws its children through a chain of effects, and then applies its displayed opacity, once.
//
// The chain's bounds are the node's content size if that is set, and otherwise those of what is inside it.
class EffectNode : public detail::Measured {
public:
    // Effects that failed to load, and so are null, are left out.
    static EffectNode *create(std::initializer_list<Effect *> effects = {}) {
        EffectNode *node = new EffectNode();
        node->init();
        node->autorelease();
        for (Effect *effect : effects) node->addEffect(effect);
        return node;
    }

    // Puts an effect node in a node's place, with that node inside it, and moves the node's opacity to it. The node
    // keeps its transform and its actions, and the effects move, turn and scale with it.
    static EffectNode *wrap(cocos2d::Node *node, std::initializer_list<Effect *> effects = {}) {
        EffectNode *wrapper = create(effects);
        wrapper->_subject = node;
        wrapper->setOpacity(node->getOpacity());
        wrapper->setGlobalZOrder(node->getGlobalZOrder());
        wrapper->setCameraMask(node->getCameraMask(), false);
        if (cocos2d::Node *parent = node->getParent()) {
            parent->sortAllChildren();
            const cocos2d::Vector<cocos2d::Node *> siblings = parent->getChildren();
            node->removeFromParentAndCleanup(false);
            parent->addChild(wrapper, node->getLocalZOrder());
            // Among equals the latest arrival is drawn last, so those that came after the node arrive again.
            for (ssize_t index = siblings.getIndex(node) + 1; index < siblings.size(); ++index) {
                parent->reorderChild(siblings.at(index), siblings.at(index)->getLocalZOrder());
            }
        }
        wrapper->addChild(node);
        node->setOpacity(255);
        return wrapper;
    }

    void addEffect(Effect *effect) {
        if (effect) _effects.pushBack(effect);
    }

    // In the order that they run. Insert, erase and swap at any time.
    cocos2d::Vector<Effect *> &getEffects() { return _effects; }
    // If any of these is enabled, the children are drawn over what lies behind the bounds, passed through them.
    cocos2d::Vector<Effect *> &getBackdropEffects() { return _backdrop; }

    // How the result meets what is behind it. Additive particles need PP_BLEND_ADD.
    void setBlend(pp_blend blend) { _blend = blend; }
    // Makes the bounds the whole viewport, with blurs reading its mirror image and shaders its clamped edge.
    void setCoversScreen(bool covers) { _coversScreen = covers; }
    // Hides the result, at the depth of the node's origin, behind what is nearer.
    void setDepthTest(bool test) { _depthTest = test; }
    // Gives the children a layer with depth and stencil in which every pixel is where it is in the window. The
    // engine's own nodes get what they need unasked; this is for others that set scissors or use those buffers.
    void setFullLayer(bool full) { _fullLayer = full; }

    // Opacity never cascades from here, or it would apply twice.
    void setCascadeOpacityEnabled(bool) override {}

    using cocos2d::Node::visit;
    void visit(cocos2d::Renderer *renderer, const cocos2d::Mat4 &parentTransform, uint32_t parentFlags) override {
        if (!_visible) return;
        if (_subject && _subject->getParent() != this) _subject = nullptr;
        const uint32_t flags = processParentFlags(parentTransform, parentFlags) | _skippedFlags;
        _space = _subject ? _subject->getNodeToParentTransform() : cocos2d::Mat4::IDENTITY;
        _spaceToWorld = parentTransform * getNodeToParentTransform() * _space;
        _opacity = _displayedOpacity / 255.f;
        _source = findLoneSprite();
        if (_opacity == 0 || _source) {
            // The children are not visited, and must learn later that they have moved.
            _skippedFlags = flags & FLAGS_DIRTY_MASK;
            measure();
            if (_opacity == 0) return;
        }

        // The content has a group of its own, so that no global Z order takes a child out from between the two calls.
        _whole.init(_globalZOrder);
        renderer->addCommand(&_whole);
        renderer->pushGroup(_whole.getRenderQueueID());
        renderer->addCommand(&_begin);
        if (!_source) {
            _content.init(0);
            renderer->addCommand(&_content);
            renderer->pushGroup(_content.getRenderQueueID());
            cocos2d::Node::visit(renderer, parentTransform, flags);
            renderer->popGroup();
            _skippedFlags = 0;
            measure();
        }
        renderer->addCommand(&_end);
        renderer->popGroup();
    }

protected:
    EffectNode() {
        _begin.init(0);
        _begin.func = [this] { beginChain(); };
        _end.init(0);
        _end.func = [this] { endChain(); };
        setCascadeColorEnabled(true);
    }

private:
    // The frame that the outermost node has opened.
    struct Frame {
        EffectNode *innermost = nullptr;
        pp_target target;
        pp_layer_format format;
        GLint viewport[4];
    };

    static Frame &frame() {
        static Frame open;
        return open;
    }

    // The sprite that is all of the content, if the chain can read it straight from its texture.
    cocos2d::Sprite *findLoneSprite() const {
        if (_children.size() != 1 || !_backdrop.empty() || _coversScreen || hasOwnBounds()) return nullptr;
        cocos2d::Node &child = *_children.at(0);
        if (typeid(child) != typeid(cocos2d::Sprite) || !child.isVisible() || !detail::isSeenByCamera(child))
            return nullptr;
        if (&child != _subject && !detail::isUpright(child.getNodeToParentTransform())) return nullptr;
        cocos2d::Sprite &sprite = static_cast<cocos2d::Sprite &>(child);
        return detail::Projection(_spaceToWorld, 1, 1).isAffine() && detail::isPlainQuad(sprite) ? &sprite : nullptr;
    }

    bool hasOwnBounds() const { return _contentSize.width > 0 && _contentSize.height > 0; }

    void measure() {
        _extent = detail::Extent();
        const cocos2d::Mat4 toSpace = _subject ? _space.getInversed() : cocos2d::Mat4::IDENTITY;
        for (cocos2d::Node *child : _children) {
            detail::measure(*child,
                            child == _subject ? cocos2d::Mat4::IDENTITY : toSpace * child->getNodeToParentTransform(),
                            _extent);
        }
        if (hasOwnBounds()) {
            _extent.unbounded = false;
            _extent.bounds = detail::Box();
            _extent.bounds.add(detail::Box::of(0, 0, _contentSize.width, _contentSize.height), toSpace);
        }
        _extent.unbounded |= _coversScreen;
        _extent.drawsAnything |=
            (hasOwnBounds() || _coversScreen) && !_backdrop.empty() && detail::isSeenByCamera(*this);
        _extent.usesDepthOrStencil |= _fullLayer;
        _extent.usesWindowPixels |= _fullLayer;
    }

    // It counts at any opacity, or a fade would move the bounds of the chains around it.
    void addExtentTo(detail::Extent &outer, const cocos2d::Mat4 &transform) const override {
        outer.addFlags(_extent);
        outer.usesDepthOrStencil |= _depthTest;
        if (_extent.bounds.empty) return;
        outer.bounds.add(_extent.bounds, transform * _space);
        detail::Box region = _extent.bounds;
        region.add(_extent.spill, cocos2d::Mat4::IDENTITY);
        for (const Effect *effect : _effects) {
            const pp_sides reach = effect->getReach();
            region.low -= cocos2d::Vec3(reach.left, reach.bottom, 0);
            region.high += cocos2d::Vec3(reach.right, reach.top, 0);
        }
        if (region.low != _extent.bounds.low || region.high != _extent.bounds.high) {
            outer.spill.add(region, transform * _space);
        }
    }

    // Opens a frame on the framebuffer that is bound.
    static bool beginFrame(pp_context *context) {
        Frame &open = frame();
        const GLint *viewport = open.viewport;
        glGetIntegerv(GL_VIEWPORT, open.viewport);
        // Nothing is drawn outside the viewport, so the framebuffer may as well end with it.
        pp_gl_framebuffer_desc framebuffer = PP_INIT(pp_gl_framebuffer_desc);
        framebuffer.width = static_cast<uint32_t>((std::max)(1, viewport[0] + viewport[2]));
        framebuffer.height = static_cast<uint32_t>((std::max)(1, viewport[1] + viewport[3]));
        if (pp_target_import_gl(context, &framebuffer, &open.target) != PP_OK) return false;

        cocos2d::Director *director = cocos2d::Director::getInstance();
        pp_frame_desc desc = PP_INIT(pp_frame_desc);
        desc.mode = PP_MODE_INLINE;
        // The engine's own CC_Time.
        desc.time = director->getTotalFrames() * static_cast<double>(director->getAnimationInterval());
        desc.target = open.target;
        desc.viewport = pp_viewport{static_cast<float>(viewport[0]), static_cast<float>(viewport[1]),
                                    static_cast<float>(viewport[2]), static_cast<float>(viewport[3])};
        if (pp_frame_begin(context, &desc) != PP_OK) {
            pp_target_release(context, &open.target);
            return false;
        }
        open.format = layerOf(context).format;
        return true;
    }

    static pp_layer layerOf(pp_context *context) {
        pp_layer layer = PP_INIT(pp_layer);
        pp_frame_layer(context, &layer);
        return layer;
    }

    pp_layer_format layerFormat() const {
        pp_layer_format format = frame().format;
        if (format.color != PP_FORMAT_RGBA8_SRGB && format.color != PP_FORMAT_RGBA16_FLOAT)
            format.color = PP_FORMAT_RGBA8_UNORM;
        if (!_extent.usesDepthOrStencil) {
            format.depth = PP_FORMAT_NONE;
        } else if (format.depth == PP_FORMAT_NONE) {
            format.depth = PP_FORMAT_DEPTH24_STENCIL8;
        }
        return format;
    }

    // Finds the chain's units, and its bounds in them. False if it has to cover the screen.
    bool locate(const detail::Projection &projection, pp_rect &bounds, pp_sides &spill) {
        const bool affine = projection.isAffine();
        const double pixelsInPoint = frame().viewport[2] / cocos2d::Director::getInstance()->getWinSize().width;
        _toPixels = affine ? projection.affine() : detail::Affine{pixelsInPoint, 0, 0, pixelsInPoint, 0, 0};
        if (_extent.unbounded || _extent.bounds.empty) return false;
        detail::Box box = _extent.bounds;
        if (!affine || !box.isFlat() || !_extent.spill.isFlat()) {
            // Perspective does not act on the reach of the chains inside, so there is no telling where that ends.
            box = detail::Box();
            if (!_extent.spill.empty || !projection.flatten(_extent.bounds, _toPixels.inverse(), box)) return false;
        }
        detail::Box region = box;
        region.add(_extent.spill, cocos2d::Mat4::IDENTITY);
        bounds = pp_rect{box.low.x, -box.high.y, box.high.x - box.low.x, box.high.y - box.low.y};
        spill = pp_sides{box.low.x - region.low.x, region.high.y - box.high.y, region.high.x - box.high.x,
                         box.low.y - region.low.y};
        return true;
    }

    void beginChain() {
        pp_context *context = _extent.drawsAnything ? Effect::context() : nullptr;
        if (!context) return;
        cocos2d::Renderer &renderer = *cocos2d::Director::getInstance()->getRenderer();
        detail::Redirection::apply(renderer);
        _outer = frame().innermost;
        if (_outer && detail::glInteger(GL_FRAMEBUFFER_BINDING) != _outer->_framebuffer) {
            return detail::Library::log(PP_LOG_WARNING,
                                        "an EffectNode inside a grid or render texture that is inside "
                                        "another EffectNode has no effect",
                                        nullptr);
        }
        if (!_outer && !beginFrame(context)) return;
        frame().innermost = this;

        pp_chain_desc desc = PP_INIT(pp_chain_desc);
        const detail::Projection projection(_spaceToWorld, frame().viewport[2], frame().viewport[3]);
        pp_rect bounds;
        if (locate(projection, bounds, desc.spill)) desc.bounds = &bounds;
        const pp_transform transform = (_outer ? _toPixels.then(_outer->_toPixels.inverse()) : _toPixels).narrow();
        desc.transform = &transform;

        _instances.clear();
        for (const Effect *effect : _effects) _instances.push_back(effect->prepareForFrame());
        for (const Effect *effect : _backdrop) _instances.push_back(effect->prepareForFrame());
        desc.effects = _instances.data();
        desc.effect_count = static_cast<uint32_t>(_effects.size());
        desc.backdrop = _instances.data() + _effects.size();
        desc.backdrop_count = static_cast<uint32_t>(_backdrop.size());

        pp_picture picture;
        if (_source) {
            picture = detail::pictureOf(*_source);
            desc.source = &picture;
        }
        const pp_depth_test depthTest = {PP_COMPARE_LESS_OR_EQUAL, projection.depth()};
        const pp_format parentDepth = _depthTest ? layerOf(context).format.depth : PP_FORMAT_NONE;
        if (parentDepth != PP_FORMAT_NONE && parentDepth != PP_FORMAT_STENCIL8) desc.depth_test = &depthTest;
        desc.flags = _extent.usesWindowPixels ? PP_CHAIN_OWN_IMAGE : 0;
        desc.format = layerFormat();
        desc.blend = _blend;
        desc.name = _name.c_str();
        // A chain that fails is open all the same, and draws nothing.
        pp_chain_begin(context, &desc, _opacity);
        if (_source) return;

        _framebuffer = detail::glInteger(GL_FRAMEBUFFER_BINDING);
        if (_extent.usesDepthOrStencil) detail::fillStencil();
        // Scissoring nodes take it that no test is on but their own.
        if (_extent.usesWindowPixels && layerOf(context).scissor.width > 0) glDisable(GL_SCISSOR_TEST);
        _redirection.enter(renderer);
        if (!_outer) detail::keepAlphaLinear(renderer, _content);
    }

    void endChain() {
        if (frame().innermost != this) return;
        pp_context *context = Effect::context();
        if (!_source) _redirection.leave(*cocos2d::Director::getInstance()->getRenderer());
        pp_chain_end(context);
        frame().innermost = _outer;
        if (_outer) return;
        pp_frame_end(context);
        pp_target_release(context, &frame().target);
        detail::Library::get().releaseBorrowed();
        if (!_source) detail::restoreBlending();
    }

    cocos2d::Vector<Effect *> _effects, _backdrop;
    pp_blend _blend = PP_BLEND_NORMAL;
    bool _coversScreen = false, _depthTest = false, _fullLayer = false;
    // The wrapped child, whose coordinates the chain has.
    cocos2d::RefPtr<cocos2d::Node> _subject;
    uint32_t _skippedFlags = 0;

    // From the latest visit, for the commands.
    cocos2d::GroupCommand _whole;
    detail::ContentGroup _content;
    detail::Callback _begin, _end;
    cocos2d::Mat4 _space, _spaceToWorld;
    detail::Extent _extent;
    cocos2d::Sprite *_source = nullptr;
    float _opacity = 1;

    // While the chain is open.
    EffectNode *_outer = nullptr;
    detail::Affine _toPixels = {1, 0, 0, 1, 0, 0};
    GLint _framebuffer = 0;
    detail::Redirection _redirection;
    std::vector<pp_instance> _instances;
};

}  // namespace cocos
}  // namespace pp

#endif
