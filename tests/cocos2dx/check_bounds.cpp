// A layer holds all that its nodes draw, and little more, with nothing said.

#include "props.hpp"
#include "ui/CocosGUI.h"

#if COCOS2D_VERSION >= 0x00040000
#include "renderer/backend/Device.h"
#endif

using namespace cocos2d;
using namespace pp::checks;

static const ui::Widget::TextureResType FRAME = ui::Widget::TextureResType::PLIST;

CHECK(aSlidersThumbIsInside) {
    ui::Slider *slider = stage.add(ui::Slider::create(), 300, 300);
    slider->loadBarTexture(blockFrame(200, 10, Color3B::GRAY), FRAME);
    slider->loadSlidBallTextureNormal(blockFrame(40, 60, Color3B::RED), FRAME);
    slider->setPercent(100);
    expectTightLayer(stage, HERE, slider, 1);
}

CHECK(aPressedButtonIsInside) {
    ui::Button *button = stage.add(ui::Button::create(blockFrame(100, 40, Color3B::RED), "", "", FRAME), 300, 300);
    button->setZoomScale(0.5f);
    stage.touch({Vec2(300, 300)}, true);
    stage.play(3, 0.1f);
    stage.expectColor(HERE, stage.frame().at(370, 300), Color3B::RED);
    expectTightLayer(stage, HERE, button, 1);
    stage.letGo(Vec2(300, 300));
}

CHECK(aTextsShadowIsInside) {
    for (const std::string &font : {stage.font(), std::string("sans")}) {
        stage.clear();
        ui::Text *text = stage.add(ui::Text::create("Shadow", font, 40), 300, 300);
        text->enableShadow(Color4B::RED, Size(30, -30));
        expectTightLayer(stage, HERE, text, 70);
    }
}

CHECK(labelsAreInside) {
    const std::vector<std::function<void(Label *)>> styles = {
        [](Label *label) { label->enableOutline(Color4B::RED, 6); }, [](Label *label) { label->enableItalics(); },
        [](Label *label) {
            label->setDimensions(60, 50);
            label->enableWrap(false);
        },
        [](Label *label) { label->enableUnderline(); }, [](Label *label) { label->getLetter(2)->setPositionY(120); }};
    for (const auto &style : styles) {
        stage.clear();
        Label *label = stage.add(Label::createWithTTF("Jump fly", stage.font(), 40), 300, 300);
        style(label);
        expectTightLayer(stage, HERE, label, 40, 10);
    }
}

CHECK(aWrappedLetterIsStillDrawn) {
    Label *label = stage.add(Label::createWithTTF("Jump", stage.font(), 40), 300, 300);
    Sprite *letter = label->getLetter(1);
    const Picture plain = stage.frame();
    EffectNode::wrap(letter, {outline()});
    stage.expectSame(HERE, stage.frame(), plain);
}

CHECK(particlesAreInside) {
    for (auto type : {ParticleSystem::PositionType::FREE, ParticleSystem::PositionType::GROUPED}) {
        for (bool isAdditive : {false, true}) {
            stage.clear();
            ParticleSystem *fire = stage.add(ParticleFire::create(), 300, 200);
            fire->setTexture(block(8, 8, Color3B::WHITE)->getTexture());
            fire->setEmissionRate(10);
            fire->setPositionType(type);
            fire->setBlendAdditive(isAdditive);
            stage.play(5, 0.1f);
            fire->setPositionX(400);
            stage.play(5, 0.1f);
            fire->unscheduleUpdate();
            expectTightLayer(stage, HERE, fire, 2, 100);
        }
    }
}

CHECK(aDrawNodeIsInside) {
    DrawNode *node = stage.add(disc(40, Color4F(1, 0, 0, 0.5f)), 300, 300);
    node->drawSegment(Vec2(-100, 0), Vec2(0, 90), 6, Color4F::GREEN);
    node->drawLine(Vec2(0, -70.5f), Vec2(120, -70.5f), Color4F::WHITE);
    expectTightLayer(stage, HERE, node, 5, 10);
}

CHECK(otherClassesAreInside) {
    Sprite *sprite = monster();
    SpriteBatchNode *batch = stage.add(SpriteBatchNode::createWithTexture(sprite->getTexture()), 300, 300);
    batch->addChild(sprite);
    expectTightLayer(stage, "SpriteBatchNode", batch, 12);
    stage.clear();

    ui::Scale9Sprite *panel =
        stage.add(ui::Scale9Sprite::createWithSpriteFrameName(blockFrame(30, 30, Color3B::RED)), 300, 300);
    panel->setContentSize(Size(200, 100));
    expectTightLayer(stage, "Scale9Sprite", panel, 1);
    stage.clear();

    LabelAtlas *digits = new LabelAtlas();
    digits->initWithString("0123", monsterFrame(0)->getTexture(), 48, 48, '0');
    stage.add(digits, 300, 300)->release();
    expectTightLayer(stage, "LabelAtlas", digits, 12);
    stage.clear();

    MotionStreak *streak =
        stage.add(MotionStreak::create(10, 1, 20, Color3B::RED, block(8, 8, Color3B::WHITE)->getTexture()), 100, 100);
    for (int step = 0; step < 5; ++step) {
        streak->setPosition(100.f + 30 * step, 100);
        stage.play(1, 0.1f);
    }
    expectTightLayer(stage, "MotionStreak", streak, 2);
}

CHECK(tileMapsAreInside) {
    const std::vector<unsigned char> white(4 * 32 * 32, 255);
    Image image;
    image.initWithRawData(white.data(), static_cast<ssize_t>(white.size()), 32, 32, 8);
    image.saveToFile(FileUtils::getInstance()->getWritablePath() + "ppgraph_tile.png");
    const std::string file = writeFile("map.tmx", R"(
        <map version="1.0" orientation="orthogonal" width="3" height="2" tilewidth="32" tileheight="32">
          <tileset firstgid="1" name="tiles" tilewidth="32" tileheight="32">
            <image source="ppgraph_tile.png" width="32" height="32"/>
          </tileset>
          <layer name="ground" width="3" height="2"><data encoding="csv">1,0,1,0,1,0</data></layer>
        </map>)");
#if COCOS2D_VERSION >= 0x00040000
    typedef FastTMXTiledMap FastMap;
#else
    typedef experimental::TMXTiledMap FastMap;
#endif
    expectTightLayer(stage, "TMXTiledMap", stage.add(TMXTiledMap::create(file), 300, 300), 1);
    stage.clear();
    expectTightLayer(stage, "the fast one", stage.add(FastMap::create(file), 300, 300), 1);
}

// A class of a game's own, whose command tells nothing of where it draws.
class Smudge : public Node {
public:
    Smudge() : _disc(disc(30, Color4F::RED)) { autorelease(); }
    void draw(Renderer *renderer, const Mat4 &transform, uint32_t flags) override {
        _disc->draw(renderer, transform, flags);
    }

private:
    RefPtr<DrawNode> _disc;
};

CHECK(anUnknownClassIsNeverCut) {
    Smudge *smudge = stage.add(new Smudge(), 300, 300);
    smudge->addChild(block(10, 10, Color3B::BLUE));
    expectSameInLayer(stage, HERE, smudge, 4);
}

CHECK(aCallbackTellsBounds) {
    EffectNode *wrapper = EffectNode::wrap(stage.add(new Smudge(), 300, 300));
    EffectNode::setBoundsCallback([](Node &node, Rect &bounds) {
        bounds = Rect(-30, -30, 60, 60);
        return dynamic_cast<Smudge *>(&node) != nullptr;
    });
    stage.expectRect(HERE, boundsOf(stage, wrapper), Rect(270, 270, 60, 60));
    EffectNode::setBoundsCallback(nullptr);
}

CHECK(aContentSizeFixesBoundsWhereTheNodeIs) {
    EffectNode *wrapper = EffectNode::wrap(stage.add(block(40, 40, Color3B::RED), 300, 200));
    wrapper->setContentSize(Size(100, 60));
    stage.expectRect(HERE, boundsOf(stage, wrapper), Rect(280, 180, 100, 60));
    wrapper->setBounds(Rect(-10, -10, 60, 60));
    stage.expectRect(HERE, boundsOf(stage, wrapper), Rect(270, 170, 60, 60));
    EXPECT(wrapper->getBounds().equals(Rect(-10, -10, 60, 60)));
    wrapper->getWrapped()->setPosition(500, 400);
    stage.expectRect("moved", boundsOf(stage, wrapper), Rect(470, 370, 60, 60));
}

CHECK(patternsStayPutAcrossTrimmedFrames) {
    Texture2D *texture = block(64, 64, Color3B::WHITE)->getTexture();
    Sprite *sprite = stage.add(Sprite::create(), 300, 300);
    EffectNode::wrap(sprite, {shader("vec4(v_texCoord, 0.0, 1.0) * texture2D(CC_Texture0, v_texCoord).a")});
    const auto show = [&](const Rect &texels, bool isTurned, const Vec2 &offset) {
        sprite->setSpriteFrame(SpriteFrame::createWithTexture(texture, texels, isTurned, offset, Size(64, 64)));
        return stage.frame().at(305, 295);
    };
    const Color3B untrimmed = show(Rect(0, 0, 64, 64), false, Vec2::ZERO);
    stage.expectColor(HERE, untrimmed, Color3B(149, 145, 0));
    stage.expectColor(HERE, show(Rect(0, 0, 30, 40), false, Vec2(10, -8)), untrimmed);
    stage.expectColor(HERE, show(Rect(0, 0, 50, 20), true, Vec2(-6, 0)), untrimmed);
}

CHECK(aShadowReachesInFromOffScreen) {
    const std::vector<std::pair<const char *, std::function<Node *()>>> makers = {
        {"Sprite", monster},
        {"Sprite with a child",
         [] {
             Sprite *sprite = monster();
             sprite->addChild(block(10, 10, Color3B::RED));
             return sprite;
         }},
        {"DrawNode", [] { return disc(24, Color4F::RED); }},
        {"Label", [&] { return Label::createWithTTF("Hi", stage.font(), 40); }}};
    for (const auto &maker : makers) {
        stage.clear();
        Node *node = stage.add(maker.second(), 80, 300);
        Effect *shadow = builtin("drop_shadow", "offset", {70, 0});
        shadow->set("sigma", 2);
        EffectNode::wrap(node, {shadow});
        const Picture empty = stage.empty(), inside = stage.frame().movedLeft(120);
        node->setPositionX(-40);
        const Picture outside = stage.frame();
        stage.expect(maker.first, outside.changesFrom(empty, 2).count > 100, "the shadow is seen");
        stage.expect(maker.first, outside.changesFrom(inside, 2).box.getMinX() > 480,
                     "it is the shadow that it has on screen");
    }
}

CHECK(aBlurReachesInFromOffScreen) {
    for (bool hasChild : {false, true}) {
        stage.clear();
        Sprite *sprite = stage.add(block(40, 40, Color3B::WHITE), 98, 300);
        if (hasChild) sprite->addChild(block(10, 10, Color3B::RED));
        EffectNode::wrap(sprite, {builtin("blur", "sigma", {8})});
        const Picture empty = stage.empty(), inside = stage.frame().movedLeft(120);
        sprite->setPositionX(-22);
        const Picture outside = stage.frame();
        EXPECT(outside.changesFrom(empty, 2).count > 100);
        for (int x : {0, 5, 10}) stage.expectColor(HERE, outside.at(x, 300), inside.at(x, 300));
    }
}

#if COCOS2D_VERSION >= 0x00040000
CHECK(aShaderWithItsOwnNameForTheMatrixIsDrawnInPlace) {
    backend::Program *program = backend::Device::getInstance()->newProgram(
        "attribute vec4 a_position; uniform mat4 u_toClip; void main() { gl_Position = u_toClip * a_position; }",
        "void main() { gl_FragColor = vec4(1.0); }");
    backend::ProgramState *state = new backend::ProgramState(program);
    const Mat4 toClip = stage.scene().getDefaultCamera()->getViewProjectionMatrix();
    state->setUniform(state->getUniformLocation("u_toClip"), toClip.m, sizeof toClip.m);
    Sprite *sprite = stage.add(block(100, 100, Color3B::RED), 10, 300);
    sprite->setProgramState(state);
    state->release();
    program->release();
    expectSameInLayer(stage, HERE, sprite)->addEffect(builtin("drop_shadow", "offset", {70, 0}));
    const Picture picture = stage.frame();
    stage.expectColor(HERE, picture.at(58, 300), Color3B::WHITE);
    stage.expectColor(HERE, picture.at(125, 300), Color3B::BLACK);
}
#endif

CHECK(aShadowSpillsThroughTheChainAroundIt) {
    Node *group = stage.add(Node::create(), 300, 300);
    group->addChild(monster());
    EffectNode::wrap(group->getChildren().at(0), {builtin("drop_shadow", "offset", {60, 60})});
    expectSameInLayer(stage, HERE, group);
}
