// What is drawn through a layer looks as it does when it is drawn directly.

#include "props.hpp"
#include "ui/CocosGUI.h"

using namespace cocos2d;
using namespace pp::checks;

CHECK(anAdditiveFlareIsLight) {
    Sprite *sprite = stage.add(monster(), 300, 300), *light = flare();
    light->setPosition(50, 24);
    sprite->addChild(light);
    const Picture direct = stage.frame();
    EffectNode *wrapper = expectSameInLayer(stage, HERE, sprite);
    // Its square is no part of the silhouette either.
    wrapper->addEffect(outline());
    const Picture outlined = stage.frame();
    for (int x : {335, 355, 359}) stage.expectColor(HERE, outlined.at(x, 300), direct.at(x, 300));
    EXPECT(outlined.at(335, 300).r > Stage::BACKGROUND.r + 50);
}

CHECK(anAdditiveChainAdds) {
    Sprite *light = stage.add(flare(), 300, 300);
    const Picture direct = stage.frame();
    EffectNode::wrap(light, {identity()})->setBlend(PP_BLEND_ADD);
    stage.expectSame(HERE, stage.frame(), direct);
}

CHECK(mixedContentIsUnchanged) {
    Node *group = stage.add(Node::create(), 200, 200);
    group->addChild(LayerColor::create(Color4B(255, 0, 0, 100), 200, 100));
    group->addChild(Label::createWithTTF("Straight alpha", stage.font(), 40));
    group->addChild(disc(30, Color4F(0, 1, 0, 0.5f)));
    Sprite *straight = block(60, 60, Color3B::BLUE), *flipped = monster(), *raised = monster();
    straight->setBlendFunc(BlendFunc::ALPHA_NON_PREMULTIPLIED);
    straight->setOpacity(120);
    flipped->setFlippedX(true);
    flipped->setPosition(20, 20);
    raised->setGlobalZOrder(1);
    for (Node *child : {raised, straight, flipped}) group->addChild(child);
    // The engine draws this after the layer, with the blending that it thinks it has left on.
    stage.add(Label::createWithTTF("After", stage.font(), 40), 500, 200);
    expectSameInLayer(stage, HERE, group, 4);
}

CHECK(turnedAndFlippedSpritesAreUnchanged) {
    for (int way = 0; way < 4; ++way) {
        stage.clear();
        Sprite *sprite = stage.add(monster(), 300, 300);
        sprite->setFlippedX(way == 0);
        sprite->setFlippedY(way == 1);
        sprite->setRotation(way == 2 ? 90 : 0);
        sprite->setColor(way == 3 ? Color3B::ORANGE : Color3B::WHITE);
        expectSameInLayer(stage, HERE, sprite);
    }
}

CHECK(contentAcrossTheScreensEdgeIsUnchanged) {
    Node *group = stage.add(Node::create(), 5, 5);
    group->addChild(disc(100, Color4F::RED));
    group->addChild(monster());
    group->addChild(block(3000, 10, Color3B::GREEN));
    expectSameInLayer(stage, HERE, group, 4);
}

CHECK(spritesBetweenChainsKeepTheirOrder) {
    std::vector<Node *> monsters;
    for (int index = 0; index < 30; ++index) {
        monsters.push_back(stage.add(monster(), 100.f + index * 20, 300.f + index % 3 * 10));
        stage.add(index % 7 ? static_cast<Node *>(block(30, 6, Color3B::RED)) : disc(9, Color4F::BLUE),
                  110.f + index * 20, 305);
    }
    const Picture direct = stage.frame();
    for (Node *node : monsters) EffectNode::wrap(node, {identity()});
    stage.expectSame(HERE, stage.frame(), direct);
}

// Each clips what is added to it to about 100x100 points from its origin.
static std::vector<std::pair<const char *, std::function<Node *()>>> clippers() {
    const auto layout = [](ui::Layout *node, ui::Layout::ClippingType type) {
        node->setContentSize(Size(100, 100));
        node->setClippingType(type);
        node->setClippingEnabled(true);
        return node;
    };
    return {{"ClippingNode",
             [] {
                 Node *stencil = block(100, 100, Color3B::WHITE);
                 stencil->setPosition(50, 50);
                 return ClippingNode::create(stencil);
             }},
            {"ClippingRectangleNode", [] { return ClippingRectangleNode::create(Rect(0, 0, 100, 100)); }},
            {"Layout with a stencil", [=] { return layout(ui::Layout::create(), ui::Layout::ClippingType::STENCIL); }},
            {"Layout with a scissor", [=] { return layout(ui::Layout::create(), ui::Layout::ClippingType::SCISSOR); }},
            {"ScrollView", [=] { return layout(ui::ScrollView::create(), ui::Layout::ClippingType::STENCIL); }}};
}

CHECK(clippingWorksInsideAroundAndBetweenChains) {
    for (const auto &clipper : clippers()) {
        for (int wrapped = 1; wrapped < 8; ++wrapped) {
            stage.clear();
            Node *outer = stage.add(Node::create(), 200, 200), *clip = clipper.second(),
                 *inner = block(120, 60, Color3B::RED);
            inner->addChild(monster());
            inner->setPosition(70, 20);
            clip->addChild(inner);
            outer->addChild(clip);
            outer->addChild(block(20, 300, Color3B::GREEN));
            EffectNode::wrap(stage.add(monster(), 400, 400), {outline()});
            const Picture direct = stage.frame();
            stage.expectColor(clipper.first, direct.at(310, 220), Stage::BACKGROUND);
            if (wrapped & 1) EffectNode::wrap(outer, {identity()});
            if (wrapped & 2) EffectNode::wrap(clip, {identity()});
            if (wrapped & 4) EffectNode::wrap(inner, {identity()});
            stage.expectSame(StringUtils::format("%s, way %d", clipper.first, wrapped).c_str(), stage.frame(), direct);
        }
    }
}

CHECK(clippersNestAcrossAChain) {
    for (const auto &first : clippers()) {
        for (const auto &second : clippers()) {
            stage.clear();
            Node *outer = stage.add(first.second(), 200, 200), *inner = second.second();
            inner->setPosition(Vec2(20, 20));
            inner->setScale(0.5f);
            inner->addChild(block(400, 400, Color3B::RED));
            outer->addChild(inner);
            const Picture direct = stage.frame();
            EffectNode::wrap(inner, {identity()});
            stage.expectSame((std::string(second.first) + " in " + first.first).c_str(), stage.frame(), direct);
        }
    }
}

CHECK(aGridWorksInsideAndAroundAChain) {
    for (bool isInside : {true, false}) {
        stage.clear();
        NodeGrid *grid = stage.add(NodeGrid::create());
        Node *content = block(200, 200, Color3B::RED);
        content->setPosition(300, 300);
        grid->addChild(content);
        expectSameInLayer(stage, "idle", isInside ? grid : content)->unwrap();
        grid->runAction(Waves::create(1, Size(8, 8), 1, 20, true, true));
        stage.play(3, 0.1f);
        expectSameInLayer(stage, isInside ? "inside" : "around", isInside ? grid : content);
    }
}

CHECK(aBackdropFiltersWhatIsBehind) {
    EffectNode::wrap(stage.add(block(200, 200, Color3B::GREEN), 300, 300), {Effect::createBuiltin("invert")});
    stage.add(block(20, 200, Color3B::RED), 300, 300);
    EffectNode *glass = stage.add(EffectNode::create(), 250, 250);
    glass->setContentSize(Size(100, 50));
    glass->getBackdropEffects().pushBack(Effect::createBuiltin("invert"));
    stage.add(block(10, 10, Color3B::BLUE), 330, 280);
    EffectNode::wrap(stage.add(block(10, 10, Color3B::BLUE), 340, 260), {Effect::createBuiltin("invert")});
    const Picture picture = stage.frame();
    stage.expectColor(HERE, picture.at(260, 260), Color3B::GREEN);
    stage.expectColor(HERE, picture.at(300, 260), Color3B(0, 255, 255));
    stage.expectColor(HERE, picture.at(300, 310), Color3B::RED);
    stage.expectColor(HERE, picture.at(330, 280), Color3B::BLUE);
    stage.expectColor(HERE, picture.at(340, 260), Color3B::YELLOW);
}

CHECK(aBackdropIsClippedWithItsParent) {
    for (const auto &clipper : clippers()) {
        stage.clear();
        EffectNode *glass = EffectNode::create();
        glass->setContentSize(Size(200, 50));
        glass->getBackdropEffects().pushBack(Effect::createBuiltin("invert"));
        stage.add(block(400, 400, Color3B::BLUE), 200, 200);
        stage.add(clipper.second(), 200, 200)->addChild(glass);
        const Picture picture = stage.frame();
        stage.expectColor(clipper.first, picture.at(290, 220), Color3B::YELLOW);
        stage.expectColor(clipper.first, picture.at(310, 220), Color3B::BLUE);
    }
}

CHECK(aBlendModeReadsWhatIsBehind) {
    stage.add(block(100, 100, Color3B::WHITE), 300, 300);
    EffectNode::wrap(stage.add(block(40, 40, Color3B::RED), 300, 300))->setBlend(PP_BLEND_DIFFERENCE);
    stage.expectColor(HERE, stage.frame().at(300, 300), Color3B(0, 255, 255));
}
