// Effects' values, time and tweens, and the settings of a chain.

#include "props.hpp"

using namespace cocos2d;
using namespace pp::checks;
using pp::cocos::EffectTween;

CHECK(effectsRunInTheirOrderWhileTheyAreOn) {
    Effect *invert = Effect::createBuiltin("invert");
    EffectNode *node = stage.add(EffectNode::create({invert, nullptr, builtin("tint", "color", {1, 1, 0})}), 100, 100);
    node->addChild(block(40, 40, Color3B::RED));
    stage.expectColor(HERE, stage.frame().at(100, 100), Color3B::GREEN);
    node->getEffects().swap(0, 1);
    stage.expectColor(HERE, stage.frame().at(100, 100), Color3B(0, 255, 255));
    invert->setEnabled(false);
    stage.expectColor(HERE, stage.frame().at(100, 100), Color3B::RED);
}

CHECK(shadersComeFromFilesAndStrings) {
    const std::string fragment =
        "varying vec2 v_texCoord; uniform sampler2D u_other; uniform float u_green;\n"
        "void main() { gl_FragColor = texture2D(u_other, v_texCoord) + vec4(0.0, u_green, 0.0, 0.0); }";
    const std::string vertex =
        "attribute vec4 a_position; attribute vec2 a_texCoord; varying vec2 v_texCoord;\n"
        "void main() { gl_Position = CC_PMatrix * a_position; v_texCoord = a_texCoord; }";
    float x = 0;
    for (Effect *effect :
         {Effect::createWithStrings(fragment), Effect::createWithStrings(fragment, vertex),
          Effect::createWithFiles(writeFile("other.frag", fragment), writeFile("other.vert", vertex))}) {
        effect->set("u_green", 1);
        effect->setTexture("u_other",
                           paintTexture(8, 8, [](int, int y) { return y < 4 ? Color4B::RED : Color4B::BLUE; }));
        EffectNode::wrap(stage.add(block(40, 40, Color3B::WHITE), x += 100, 100), {effect});
    }
    const Picture picture = stage.frame();
    for (int column : {100, 200, 300}) {
        stage.expectColor(HERE, picture.at(column, 115), Color3B::YELLOW);
        stage.expectColor(HERE, picture.at(column, 85), Color3B(0, 255, 255));
    }
    EXPECT(!Effect::createWithStrings("no shader") && !Effect::createWithFiles("no file") &&
           !Effect::createBuiltin("no effect"));
}

CHECK(gettersTellWhatWasSet) {
    Effect *effect = builtin("outline", "color", {1, 0, 0.5f, 1});
    EXPECT(effect->get("color") == std::vector<float>({1, 0, 0.5f, 1}) && effect->getFloat("width") == 2);
    EXPECT(effect->get("no parameter").empty() && effect->findParameter("color")->count == 4);
    Effect *clone = effect->clone();
    clone->set("width", 5);
    EXPECT(clone->getFloat("width") == 5 && effect->getFloat("width") == 2 &&
           clone->get("color") == effect->get("color"));
    EffectNode *node = stage.add(EffectNode::create({effect}));
    node->setBlend(PP_BLEND_SCREEN);
    EXPECT(node->getEffect("outline") == effect && !node->getEffect("glow") && node->getBlend() == PP_BLEND_SCREEN);

    Texture2D *mask = monsterFrame(0)->getTexture();
    node->setMask(mask);
    node->setClip(Rect(1, 2, 3, 4));
    node->setResolution(0.5f);
    EXPECT(node->getMask() == mask && node->getClip().equals(Rect(1, 2, 3, 4)) && node->getResolution() == 0.5f);
    const std::vector<std::pair<void (EffectNode::*)(bool), bool (EffectNode::*)() const>> switches = {
        {&EffectNode::setCoversScreen, &EffectNode::coversScreen},
        {&EffectNode::setKept, &EffectNode::isKept},
        {&EffectNode::setSnapped, &EffectNode::isSnapped},
        {&EffectNode::setDepthTest, &EffectNode::hasDepthTest},
        {&EffectNode::setFullLayer, &EffectNode::hasFullLayer}};
    for (const auto &calls : switches) {
        EXPECT(!(node->*calls.second)());
        (node->*calls.first)(true);
        EXPECT((node->*calls.second)());
    }
}

CHECK(aTweenMovesAParameter) {
    Effect *flash = builtin("flash", "amount", {0});
    Sprite *sprite = stage.add(block(40, 40, Color3B::BLACK), 100, 100);
    EffectNode::wrap(sprite, {flash});
    EffectTween *tween = EffectTween::create(0.2f, flash, "amount", 1);
    sprite->runAction(Sequence::create(tween, tween->reverse(), nullptr));
    stage.play();
    for (int level : {128, 255, 128, 0}) {
        const uint8_t grey = static_cast<uint8_t>(level);
        stage.expectColor(HERE, stage.frame(0.1f).at(100, 100), Color3B(grey, grey, grey));
    }
    sprite->runAction(EaseBackOut::create(EffectTween::create(0.2f, flash, "color", {0, 1, 0})));
    stage.play(4, 0.1f);
    EXPECT(flash->get("color") == std::vector<float>({0, 1, 0}));
}

CHECK(timeFollowsPauseAndTimeScale) {
    EffectNode::wrap(stage.add(block(40, 40, Color3B::WHITE), 100, 100),
                     {shader("vec4(fract(CC_Time.y), 0.0, 0.0, 1.0)")});
    stage.play(2);
    // How many 255ths of a second pass for the effect in a tenth of a second.
    const auto step = [&] {
        const int before = stage.frame().at(100, 100).r;
        return (stage.frame(0.1f).at(100, 100).r - before + 255) % 255;
    };
    Director &director = *Director::getInstance();
    EXPECT(std::abs(step() - 25) <= 1);
    director.getScheduler()->setTimeScale(3);
    EXPECT(std::abs(step() - 76) <= 1);
    director.getScheduler()->setTimeScale(1);
    director.pause();
    EXPECT(step() == 0);
    director.resume();
    EXPECT(std::abs(step() - 25) <= 1);
}

CHECK(aClipAndAMaskCutTheResult) {
    const Picture empty = stage.empty();
    EffectNode *wrapper = EffectNode::wrap(stage.add(block(100, 100, Color3B::RED), 300, 300), {glow()});
    wrapper->setClip(Rect(10, 20, 30, 40));
    stage.expectRect(HERE, stage.frame().changesFrom(empty, 0).box, Rect(260, 270, 30, 40));
    wrapper->removeClip();
    wrapper->getEffects().clear();
    wrapper->setMask(
        paintTexture(100, 100, [](int x, int y) { return x < 50 && y < 20 ? Color4B::WHITE : Color4B(0, 0, 0, 0); }));
    stage.expectRect(HERE, stage.frame().changesFrom(empty, 2).box, Rect(250, 330, 50, 20));
}

CHECK(aLowerResolutionLosesOnlyDetail) {
    Node *group = stage.add(Node::create(), 300, 300);
    group->addChild(Sprite::createWithTexture(
        paintTexture(64, 64, [](int x, int) { return x % 2 ? Color4B::WHITE : Color4B::BLACK; })));
    EffectNode *wrapper = EffectNode::wrap(group, {identity()});
    for (bool isBatched : {true, false}) {
        if (!isBatched) group->addChild(disc(10, Color4F::RED));
        wrapper->setResolution(1);
        const Picture empty = stage.empty(), full = stage.frame();
        EXPECT(difference(full.at(320, 320), full.at(321, 320)) == 255);
        wrapper->setResolution(0.5f);
        const Picture half = stage.frame();
        stage.expectColor(HERE, half.at(320, 320), Color3B(128, 128, 128));
        stage.expectRect(HERE, half.changesFrom(empty, 2).box, Rect(268, 268, 64, 64), 1);
    }
}

CHECK(aKeptNodeIsDrawnAgainOnceItIsDirty) {
    Node *panel = stage.add(Node::create(), 300, 300);
    Sprite *lamp = block(40, 40, Color3B::WHITE), *inner = monster();
    inner->setPosition(60, 0);
    panel->addChild(lamp);
    panel->addChild(inner);
    EffectNode::wrap(inner, {outline()});
    EffectNode *wrapper = EffectNode::wrap(panel, {glow()});
    const Picture live = stage.frame();
    wrapper->setKept(true);
    stage.play(8);
    lamp->setColor(Color3B::RED);
    stage.expectSame("kept", stage.frame(), live);
    panel->setPositionX(200);
    stage.expectSame("moved", stage.frame(), live.movedLeft(100));
    wrapper->markDirty();
    stage.expectColor(HERE, stage.frame().at(200, 300), Color3B::RED);
}

CHECK(aSnappedNodeStaysKeptAsItSlides) {
    Sprite *lamp = stage.add(block(40, 40, Color3B::WHITE), 300.3f, 300);
    lamp->addChild(disc(10, Color4F::BLUE));
    EffectNode *wrapper = EffectNode::wrap(lamp, {glow()});
    wrapper->setKept(true);
    wrapper->setSnapped(true);
    stage.play(8);
    const Picture kept = stage.frame();
    lamp->setColor(Color3B::RED);
    lamp->setPositionX(289.8f);
    stage.expectSame(HERE, stage.frame(), kept.movedLeft(10));
}

CHECK(aNodeThatCoversTheScreenPaintsAllOfIt) {
    EffectNode *node = stage.add(EffectNode::create());
    node->addChild(monster());
    node->setCoversScreen(true);
    stage.expectRect(HERE, boundsOf(stage, node), Rect(0, 0, Picture::WIDTH, Picture::HEIGHT));
}
