// The node that draws through effects.

#ifndef PPGRAPH_COCOS2DX_EFFECT_NODE_HPP
#define PPGRAPH_COCOS2DX_EFFECT_NODE_HPP

#include <initializer_list>
#include <utility>
#include <vector>

#include "attachment.hpp"
#include "capture.hpp"
#include "warm.hpp"

namespace pp {
namespace cocos {

// Draws its children, or a node that it wraps, through a chain of effects, and then applies opacity, once.
class EffectNode : public detail::Wrapper {
public:
    // Effects that failed to load, and so are null, are left out.
    static EffectNode *create(std::initializer_list<Effect *> effects = {}) {
        EffectNode *node = new EffectNode();
        node->init();
        node->autorelease();
        for (Effect *effect : effects) node->addEffect(effect);
        return node;
    }

    // Gives a node effects, which move, turn and scale with it. The node stays where it is, and owns the result.
    //
    // If the node has no parent, the result may be added to one in its place, and then has the node as its child.
    static EffectNode *wrap(cocos2d::Node *node, std::initializer_list<Effect *> effects = {}) {
        EffectNode *wrapper = create(effects), *inner = dynamic_cast<EffectNode *>(node);
        if (inner && !inner->_isAttached) inner = nullptr;
        wrapper->_subject = inner ? inner->_subject : node;
        wrapper->_isAttached = true;
        detail::Attachment::attach(*wrapper->_subject, *wrapper, inner);
        return wrapper;
    }

    // What wrap() has returned for a node, or null. Of several, it is the outermost.
    static EffectNode *of(cocos2d::Node *node) {
        if (const detail::Attachment *attachment = detail::Attachment::of(*node))
            return static_cast<EffectNode *>(attachment->wrappers().front());
        EffectNode *parent = dynamic_cast<EffectNode *>(node->getParent());
        return parent && parent->_subject == node ? parent : nullptr;
    }

    // Takes these effects off the wrapped node, from its next visit on.
    void unwrap() {
        if (_isAttached) {
            detail::Attachment::of(*_subject)->detach(*this);
        } else {
            // It stays in the tree, as a plain parent.
            _style.effects.clear();
            _style.backdrop.clear();
        }
        onDetached();
    }

    // The wrapped node, or null.
    cocos2d::Node *getWrapped() const { return _subject; }

    void addEffect(Effect *effect) {
        if (effect) _style.effects.pushBack(effect);
    }

    // In the order that they run. Insert, erase and swap at any time.
    cocos2d::Vector<Effect *> &getEffects() { return _style.effects; }
    // If any of these is enabled, the content is drawn over what lies behind the bounds, passed through them.
    cocos2d::Vector<Effect *> &getBackdropEffects() { return _style.backdrop; }

    // The first of either list with this name, or null.
    Effect *getEffect(const std::string &name) const {
        for (const cocos2d::Vector<Effect *> *list : {&_style.effects, &_style.backdrop}) {
            for (Effect *effect : *list) {
                if (effect->getName() == name) return effect;
            }
        }
        return nullptr;
    }

    // How the result meets what is behind it.
    void setBlend(pp_blend blend) { _style.blend = blend; }
    pp_blend getBlend() const { return _style.blend; }

    // Fixes the bounds, in the points of the wrapped node, or else of this one. An empty rectangle has them measured
    // again.
    void setBounds(const cocos2d::Rect &bounds) { _style.bounds = boxOf(bounds); }
    cocos2d::Rect getBounds() const { return rectOf(_style.bounds); }
    // The same, from the origin of those points.
    void setContentSize(const cocos2d::Size &size) override {
        cocos2d::Node::setContentSize(size);
        setBounds(cocos2d::Rect(cocos2d::Vec2::ZERO, size));
    }

    // Makes the bounds the whole viewport, with blurs reading its mirror image and shaders its clamped edge.
    void setCoversScreen(bool covers) { _style.coversScreen = covers; }
    bool coversScreen() const { return _style.coversScreen; }

    // Cuts the result to a rectangle in the same points as the bounds.
    void setClip(const cocos2d::Rect &clip) { _style.clip = detail::boxOf(clip); }
    void removeClip() { _style.clip = detail::Box(); }
    cocos2d::Rect getClip() const { return rectOf(_style.clip); }

    // Rounds the corners of the clip, or of the bounds if there is none: from the top left, clockwise.
    void setClipRadius(float radius) { setClipRadii(cocos2d::Vec4(radius, radius, radius, radius)); }
    void setClipRadii(const cocos2d::Vec4 &radii) { _style.clipRadii = radii; }
    const cocos2d::Vec4 &getClipRadii() const { return _style.clipRadii; }

    // The texture's alpha, stretched over the bounds, scales the result. It is retained, and may be null.
    void setMask(cocos2d::Texture2D *mask) {
        if (getMaskNode()) setSide(nullptr, "", nullptr, 0);
        _style.mask = mask;
    }
    cocos2d::Texture2D *getMask() const { return _style.mask.get(); }

    // In its place, what a node draws. The node has no parent, is retained, and is placed as a child would be.
    void setMaskNode(cocos2d::Node *mask) {
        if (setSide(nullptr, "", mask, 0)) _style.mask = nullptr;
    }
    cocos2d::Node *getMaskNode() const { return _style.sides.get(nullptr, ""); }

    // Keeps what the mask would take away.
    void setMaskInverted(bool inverts) { _style.invertsMask = inverts; }
    bool isMaskInverted() const { return _style.invertsMask; }
    // What counts of the mask is its luminance times its alpha.
    void setMaskByLuminance(bool byLuminance) { _style.masksByLuminance = byLuminance; }
    bool isMaskByLuminance() const { return _style.masksByLuminance; }

    // Has a sampler of one of its effects read what such a node draws, with the coordinates of the effect's input.
    // `flags` may have PP_PICTURE_REPEAT and PP_PICTURE_NEAREST. False on failure.
    bool setTextureNode(Effect *effect, const std::string &name, cocos2d::Node *node, pp_picture_flags flags = 0) {
        return effect && setSide(effect, name, node, flags);
    }
    cocos2d::Node *getTextureNode(const Effect *effect, const std::string &name) const {
        return effect ? _style.sides.get(effect, name) : nullptr;
    }

    // What effects read outside the bounds.
    void setEdge(pp_edge edge) { _style.edge = edge; }
    pp_edge getEdge() const { return _style.edge; }

    // Captures and filters with this many pixels along each axis for one of the screen's, from 1/16 to 1.
    void setResolution(float resolution) { _style.resolution = cocos2d::clampf(resolution, 1.f / 16, 1); }
    float getResolution() const { return _style.resolution; }

    // Promises that the content stays as it is until markDirty(), so that its result can be drawn again in its place.
    void setKept(bool isKept) {
        if (isKept != _style.isKept) markDirty();
        _style.isKept = isKept;
    }
    bool isKept() const { return _style.isKept; }
    void markDirty() { ++_style.version; }

    // Moves the result by up to half a pixel, so that a kept one serves wherever the node slides.
    void setSnapped(bool snaps) { _style.snaps = snaps; }
    bool isSnapped() const { return _style.snaps; }

    // Hides the result, at the depth of the node's origin, behind what is nearer.
    void setDepthTest(bool test) { _style.depthTest = test; }
    bool hasDepthTest() const { return _style.depthTest; }

    // Gives the content, and any node that is a mask or a texture, a layer with depth and stencil in which every pixel
    // is where it is in the window. The engine's own nodes get what they need unasked; this is for others that set
    // scissors or use those buffers.
    void setFullLayer(bool full) { _style.fullLayer = full; }
    bool hasFullLayer() const { return _style.fullLayer; }

    // Compiles the shaders that these effects need, those that are off too. It must not be called while the renderer
    // runs.
    void warm() {
        cocos2d::Node *lone = _subject ? _subject : _children.size() == 1 ? _children.at(0) : nullptr;
        cocos2d::Sprite *sprite = dynamic_cast<cocos2d::Sprite *>(lone);
        detail::Warming::warm(_style, sprite ? sprite->getTexture() : nullptr);
    }

    // Is asked about every node inside effects. It gives the rectangle in which the node itself draws, in its own
    // points, or returns false to have it measured as usual.
    static void setBoundsCallback(std::function<bool(cocos2d::Node &node, cocos2d::Rect &bounds)> callback) {
        detail::boundsCallback() = std::move(callback);
    }

    // Opacity never cascades from here, or it would apply twice.
    void setCascadeOpacityEnabled(bool) override {}

    void onEnter() override {
        detail::Wrapper::onEnter();
        _style.sides.enter();
    }
    void onExit() override {
        _style.sides.exit();
        detail::Wrapper::onExit();
    }
    void cleanup() override {
        _style.sides.cleanup();
        detail::Wrapper::cleanup();
    }

    void setParent(cocos2d::Node *parent) override {
        cocos2d::Node::setParent(parent);
        if (!parent || !_isAttached || _subject->getParent()) return;
        detail::Attachment::of(*_subject)->detach(*this);
        _isAttached = false;
        addChild(_subject);
    }

    // For the result of wrap(), it is the wrapped node that has a parent to leave.
    void removeFromParentAndCleanup(bool cleanup) override {
        if (!_isAttached || _parent) return cocos2d::Node::removeFromParentAndCleanup(cleanup);
        // An action that is stopped may have had the last hold on the wrapped node, and so on this one.
        const cocos2d::RefPtr<cocos2d::Node> subject(_subject);
        if (cleanup) this->cleanup();
        subject->removeFromParentAndCleanup(cleanup);
    }

    // A node that has taken the place of the one that it wraps leaves with it.
    void removeChild(cocos2d::Node *child, bool cleanup = true) override {
        const bool isSubject = child && child == _subject && !_isAttached;
        if (isSubject) _subject = nullptr;
        cocos2d::Node::removeChild(child, cleanup);
        if (!isSubject || !_children.empty()) return;
        detail::holdForFrame(*this);
        removeFromParentAndCleanup(cleanup);
    }

    void removeAllChildrenWithCleanup(bool cleanup) override {
        if (!_isAttached) _subject = nullptr;
        cocos2d::Node::removeAllChildrenWithCleanup(cleanup);
    }

    using cocos2d::Node::visit;
    void visit(cocos2d::Renderer *renderer, const cocos2d::Mat4 &parentTransform, uint32_t flags) override {
        if (!_visible || _isAttached) return;
        drawThrough(*this, parentTransform, flags,
                    [&](uint32_t own) { cocos2d::Node::visit(renderer, parentTransform, own); });
    }

protected:
    EffectNode() { setCascadeColorEnabled(true); }
    // Their actions would hold the side nodes for ever.
    ~EffectNode() override { _style.sides.cleanup(); }

private:
    static detail::Box boxOf(const cocos2d::Rect &rect) {
        return rect.size.width > 0 && rect.size.height > 0 ? detail::boxOf(rect) : detail::Box();
    }

    static cocos2d::Rect rectOf(const detail::Box &box) {
        return cocos2d::Rect(box.low.x, box.low.y, box.high.x - box.low.x, box.high.y - box.low.y);
    }

    void visitAround(const Next &next, const cocos2d::Mat4 &parentTransform, uint32_t flags) override {
        // A node that is wrapped while its children enter has told its components already, and is not running yet.
        if (_subject->isRunning() && !_running) onEnter();
        if (!_children.empty() || !getNodeToParentTransform().isIdentity())
            detail::Library::log(PP_LOG_WARNING,
                                 "the result of wrap() is in no tree: move the wrapped node, and add to that");
        _subject->isVisible() ? drawThrough(*_subject, parentTransform, flags, next) : next(flags);
    }

    // The style stays as it is, for the visits that still wait for the renderer.
    void onDetached() override {
        // Its actions would hold it for ever.
        if (_isAttached) cleanup();
        _isAttached = false;
        _subject = nullptr;
    }

    bool setSide(Effect *effect, const std::string &name, cocos2d::Node *node, pp_picture_flags flags) {
        markDirty();
        return _style.sides.set(effect, name, node, flags, _running);
    }

    bool needsLayer() const {
        if (!_style.changesNothing() || !_visible || _displayedOpacity != 255) return true;
        // What overlaps must fade as a group, but nothing overlaps in a lone sprite.
        return _subject && detail::opacityOf(*_subject) < 1 &&
               !(typeid(*_subject) == typeid(cocos2d::Sprite) && _subject->getChildren().empty());
    }

    template <typename Visit>
    void drawThrough(cocos2d::Node &root, const cocos2d::Mat4 &parentTransform, uint32_t flags, const Visit &visit) {
        const bool hadLayer = _hasLayer;
        _hasLayer = needsLayer();
        // Sprites have not been culled in a layer, and look again only when they are told that they have moved.
        if (!_hasLayer) return visit(hadLayer ? flags | FLAGS_TRANSFORM_DIRTY : flags);
        _capture(_style, *this, root, _subject, parentTransform, [&] { visit(flags); });
    }

    detail::Style _style;
    detail::Capture _capture;
    // The wrapped node. It owns this one if `_isAttached`, and is its child otherwise.
    cocos2d::Node *_subject = nullptr;
    bool _isAttached = false, _hasLayer = false;
};

}  // namespace cocos
}  // namespace pp

#endif
