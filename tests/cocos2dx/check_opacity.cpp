// Opacity applies once, after the effects.

#include "props.hpp"
#include "ui/CocosGUI.h"

using namespace cocos2d;
using namespace pp::checks;

// Expects that with the opacity of `faded` at each step, the stage is its opaque picture at that opacity.
static void expectFadesAsOne(Stage &stage, const char *place, Node *faded) {
    const Picture empty = stage.empty(), opaque = stage.frame();
    stage.expect(place, opaque.changesFrom(empty, 2).count > 100, "the node is seen");
    for (int opacity : {100, 0, 255}) {
        faded->setOpacity(static_cast<uint8_t>(opacity));
        stage.expectSame(place, stage.frame(), opaque.over(empty, opacity / 255.f));
        stage.expect(place, faded->getOpacity() == opacity, "the node has kept its opacity");
    }
}

CHECK(fadeOutTakesTheOutlineAndTheGlowWithIt) {
    Sprite *sprite = stage.add(monster(), 100, 100);
    EffectNode::wrap(sprite, {outline(), glow()});
    const Picture empty = stage.empty(), opaque = stage.frame();
    sprite->runAction(FadeOut::create(0.2f));
    stage.play();
    const Picture half = stage.frame(0.1f);
    EXPECT(std::abs(sprite->getOpacity() - 127) <= 1);
    stage.expectSame(HERE, half, opaque.over(empty, 0.5f));
    stage.expectSame(HERE, stage.frame(0.15f), empty);
}

CHECK(aNodeThatIsWrappedWhileInvisibleFadesIn) {
    Sprite *sprite = stage.add(monster(), 100, 100);
    EffectNode::wrap(sprite, {outline(), glow()});
    const Picture opaque = stage.frame();
    stage.clear();
    sprite = stage.add(monster(), 100, 100);
    sprite->setOpacity(0);
    EffectNode::wrap(sprite, {outline(), glow()});
    sprite->runAction(FadeIn::create(0.1f));
    stage.play(3, 0.1f);
    stage.expectSame(HERE, stage.frame(), opaque);
}

CHECK(everyClassFadesOnce) {
    const std::vector<std::pair<const char *, std::function<Node *()>>> makers = {
        {"Sprite", monster},
        {"DrawNode", [] { return disc(30, Color4F::RED); }},
        {"LayerColor", [] { return LayerColor::create(Color4B::RED, 50, 50); }},
        {"Label", [&] { return Label::createWithTTF("Fade", stage.font(), 40); }},
        {"system Label", [] { return Label::createWithSystemFont("Fade", "", 40); }},
        {"Button",
         [] {
             return ui::Button::create(blockFrame(60, 40, Color3B::RED), "", "", ui::Widget::TextureResType::PLIST);
         }},
        {"Text", [&] { return ui::Text::create("Fade", stage.font(), 40); }},
        {"ProgressTimer", [] {
             ProgressTimer *timer = ProgressTimer::create(block(60, 60, Color3B::RED));
             timer->setPercentage(75);
             return timer;
         }}};
    for (const auto &maker : makers) {
        stage.clear();
        Node *node = stage.add(maker.second(), 100, 100);
        EffectNode::wrap(node, {outline()});
        expectFadesAsOne(stage, maker.first, node);
    }
}

CHECK(childrenFadeWithTheirWrappedParent) {
    for (bool cascades : {false, true}) {
        stage.clear();
        Sprite *sprite = stage.add(monster(), 100, 100);
        sprite->addChild(block(40, 40, Color3B::RED));
        sprite->setCascadeOpacityEnabled(cascades);
        EffectNode::wrap(sprite, {outline()});
        expectFadesAsOne(stage, HERE, sprite);
    }
}

CHECK(aCascadingParentFadesAChainOnce) {
    stage.root().setCascadeOpacityEnabled(true);
    EffectNode::wrap(stage.add(monster(), 100, 100), {outline(), glow()});
    stage.add(EffectNode::create({outline()}), 200, 100)->addChild(monster());
    expectFadesAsOne(stage, HERE, &stage.root());
}

CHECK(aWrapperFadesToo) {
    expectFadesAsOne(stage, HERE, EffectNode::wrap(stage.add(monster(), 100, 100), {outline()}));
    const Picture empty = stage.empty();
    EffectNode::of(stage.root().getChildren().at(0))->runAction(FadeOut::create(0.1f));
    stage.play(3, 0.1f);
    stage.expectSame(HERE, stage.frame(), empty);
}

CHECK(twoWrappersFadeOnce) {
    Sprite *sprite = stage.add(monster(), 100, 100);
    EffectNode::wrap(EffectNode::wrap(sprite, {outline()}), {glow()});
    expectFadesAsOne(stage, HERE, sprite);
}

CHECK(nestedChainsEachFadeOnce) {
    Sprite *outer = stage.add(block(40, 40, Color3B::BLUE), 100, 100), *inner = monster();
    outer->setCascadeOpacityEnabled(true);
    outer->addChild(inner);
    EffectNode::wrap(outer, {glow()});
    EffectNode::wrap(inner, {outline()});
    inner->setOpacity(150);
    expectFadesAsOne(stage, HERE, outer);
    EXPECT(inner->getDisplayedOpacity() == 150);
}
