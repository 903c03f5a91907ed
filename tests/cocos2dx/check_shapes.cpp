// Round corners, nodes as masks and as textures, and repeating.

#include "props.hpp"

using namespace cocos2d;
using namespace pp::checks;

static Node *placed(Node *node, float x, float y) {
    node->setPosition(Vec2(x, y));
    return node;
}

static Effect *showsOther(const std::string &uv) {
    return Effect::createWithStrings("varying vec2 v_texCoord; uniform sampler2D u_other;\n"
                                     "void main() { gl_FragColor = texture2D(u_other, " +
                                     uv + "); }");
}

CHECK(cornersAreRoundedFromTheTopLeft) {
    EffectNode *wrapper = EffectNode::wrap(stage.add(block(100, 100, Color3B::RED), 300, 300));
    wrapper->setClipRadii(Vec4(30, 0, 0, 10));
    const Picture picture = stage.frame();
    stage.expectColor(HERE, picture.at(255, 344), Stage::BACKGROUND);
    stage.expectColor(HERE, picture.at(349, 349), Color3B::RED);
    stage.expectColor(HERE, picture.at(250, 250), Stage::BACKGROUND);
    stage.expectColor(HERE, picture.at(255, 255), Color3B::RED);
    wrapper->setClipRadius(999);
    EXPECT(wrapper->getClipRadii() == Vec4(999, 999, 999, 999));
    stage.expectColor(HERE, stage.frame().at(340, 340), Stage::BACKGROUND);
}

CHECK(aNodeMasksAndRunsItsActions) {
    const Picture empty = stage.empty();
    EffectNode *wrapper = EffectNode::wrap(stage.add(block(100, 100, Color3B::RED), 300, 300));
    const RefPtr<Node> spot(placed(block(20, 40, Color3B::GREEN), 20, 30));
    wrapper->setMaskNode(spot.get());
    EXPECT(wrapper->getMaskNode() == spot.get() && spot->isRunning());
    stage.expectRect(HERE, stage.frame().changesFrom(empty, 0).box, Rect(260, 260, 20, 40));
    spot->runAction(MoveBy::create(0.1f, Vec2(50, 0)));
    stage.play(3, 0.1f);
    stage.expectRect(HERE, stage.frame().changesFrom(empty, 0).box, Rect(310, 260, 20, 40));

    wrapper->setMaskInverted(true);
    const Picture inverted = stage.frame();
    stage.expectColor(HERE, inverted.at(320, 280), Stage::BACKGROUND);
    stage.expectColor(HERE, inverted.at(300, 280), Color3B::RED);
    wrapper->setMaskByLuminance(true);
    spot->setColor(Color3B::BLACK);
    stage.expectColor(HERE, stage.frame().at(320, 280), Color3B::RED);
    stage.clear();
    EXPECT(!spot->isRunning());
}

CHECK(aMaskMayHaveEffectsAndBeKept) {
    EffectNode *node = stage.add(EffectNode::create(), 300, 300);
    node->addChild(block(100, 100, Color3B::RED));
    node->addChild(placed(block(10, 10, Color3B::RED), 40, 40));
    Node *spot = Node::create(), *patch = placed(block(30, 30, Color3B::WHITE), -35, -35);
    spot->addChild(disc(25, Color4F::WHITE));
    spot->addChild(patch);
    patch->setOpacity(0);
    EffectNode::wrap(spot, {builtin("blur", "sigma", {4})});
    node->setMaskNode(spot);
    const Picture drawn = stage.frame();
    stage.expectColor(HERE, drawn.at(300, 300), Color3B::RED);
    stage.expectColor(HERE, drawn.at(345, 345), Stage::BACKGROUND);
    EXPECT(difference(drawn.at(325, 300), Color3B::RED) > 40 && difference(drawn.at(325, 300), Stage::BACKGROUND) > 40);

    node->setKept(true);
    stage.play(8);
    patch->setOpacity(255);
    stage.expectSame(HERE, stage.frame(), drawn);
    node->markDirty();
    stage.expectColor(HERE, stage.frame().at(265, 265), Color3B::RED);
}

CHECK(aNodeIsATextureOfAnEffectOrOfABackdrop) {
    const Picture empty = stage.empty();
    for (bool isBackdrop : {false, true}) {
        stage.clear();
        EffectNode *node = stage.add(EffectNode::create(), 200, 200);
        node->setContentSize(Size(100, 100));
        if (!isBackdrop) node->addChild(placed(block(10, 10, Color3B::RED), 50, 50));
        Effect *effect = showsOther("v_texCoord * 2.0");
        (isBackdrop ? node->getBackdropEffects() : node->getEffects()).pushBack(effect);
        Node *other = placed(block(40, 20, Color3B::BLUE), 20, 90);
        EXPECT(!node->setTextureNode(effect, "no texture", other) && node->setTextureNode(effect, "u_other", other));
        EXPECT(node->getTextureNode(effect, "u_other") == other);
        stage.expectRect(HERE, stage.frame().changesFrom(empty, 2).box, Rect(200, 290, 20, 10));
        node->setTextureNode(effect, "u_other", other, PP_PICTURE_REPEAT);
        stage.expectRect(HERE, stage.frame().changesFrom(empty, 2).box, Rect(200, 240, 70, 60));
    }
}

CHECK(anEdgeRepeats) {
    Node *group = stage.add(Node::create(), 300, 300);
    group->addChild(placed(block(50, 50, Color3B::RED), -25, 0));
    group->addChild(placed(block(50, 50, Color3B::BLUE), 25, 0));
    EffectNode *wrapper = EffectNode::wrap(group, {shader("texture2D(CC_Texture0, v_texCoord + vec2(3.5, 0.0))")});
    wrapper->setEdge(PP_EDGE_REPEAT);
    const Picture picture = stage.frame();
    stage.expectColor(HERE, picture.at(275, 300), Color3B::BLUE);
    stage.expectColor(HERE, picture.at(325, 300), Color3B::RED);
}
