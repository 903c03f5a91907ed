// What a frame costs, counted at the calls of OpenGL.

#include "gl_calls.hpp"
#include "props.hpp"

#if PPGRAPH_COUNTS_GL_CALLS

using namespace cocos2d;
using namespace pp::checks;

// Cocos2d-x 4 binds its framebuffer for each draw of its own.
static const bool ENGINE_BINDS_FOR_EACH_DRAW = COCOS2D_VERSION >= 0x00040000;

static bool isDesktopGl() {
    return std::string(reinterpret_cast<const char *>(glGetString(GL_VERSION))).find("OpenGL ES") != 0;
}

static GlCalls steadyFrame(Stage &stage, const char *name) {
    stage.play(7, 0.05f);
    const GlCalls calls = countGlCalls([&] { stage.play(1, 0.05f); });
    log("  %s: %d framebuffer binds, %d glGet calls, %d draws", name, calls.binds, calls.gets, calls.draws);
    return calls;
}

// A ground, and 200 monsters on it that walk, turn round and sway.
struct World {
    World(Stage &stage, bool hasBars) : node(stage.add(Node::create())), crowd(Node::create()) {
        Sprite *ground = block(960, 640, Color3B(60, 50, 90));
        ground->setPosition(480, 320);
        node->addChild(ground);
        node->addChild(crowd);
        for (int index = 0; index < 200; ++index) {
            Vector<SpriteFrame *> frames;
            for (int frame = 0; frame < 4; ++frame) frames.pushBack(monsterFrame((index + frame) % 4));
            Sprite *sprite = monster();
            sprite->setPosition(35 + index % 20 * 46.3f, 40 + index / 20 * 58.f + index % 3 * 7);
            sprite->setFlippedX(index % 3 == 0);
            sprite->setRotation(index % 5 == 0 ? 10 : 0);
            sprite->runAction(RepeatForever::create(Animate::create(Animation::createWithSpriteFrames(frames, 0.1f))));
            MoveBy *step = MoveBy::create(1, Vec2(index % 7 - 3.f, index % 4 * 3.f));
            sprite->runAction(RepeatForever::create(Sequence::create(step, step->reverse(), nullptr)));
            crowd->addChild(sprite);
            monsters.push_back(sprite);
            if (!hasBars) continue;
            Sprite *bar = block(30, 4, Color3B::RED);
            bar->setPosition(sprite->getPosition() + Vec2(0, 24));
            crowd->addChild(bar);
        }
    }

    std::vector<Effect *> addEffects() const {
        std::vector<Effect *> effects;
        Effect *first = outline(), *second = glow();
        for (Sprite *sprite : monsters) {
            const Vector<Effect *> &own = EffectNode::wrap(sprite, {first->clone(), second->clone()})->getEffects();
            effects.insert(effects.end(), own.begin(), own.end());
        }
        return effects;
    }

    Node *node, *crowd;
    std::vector<Sprite *> monsters;
};

static void addMenu(Stage &stage) {
    stage.add(block(300, 260, Color3B(20, 20, 30)), 480, 320);
    float y = 460;
    for (const char *text : {"Resume", "Options", "Quit"})
        stage.add(Label::createWithTTF(text, stage.font(), 36), 480, y -= 70);
}

CHECK(aCrowdWithEffectsIsPlannedTogether) {
    startCountingGlCalls();
    const World world(stage, false);
    addMenu(stage);
    const GlCalls plain = steadyFrame(stage, "no effects");
    EXPECT(plain.draws > 0);
    world.crowd->setPositionX(2000);
    const GlCalls plainAway = steadyFrame(stage, "no effects, off screen");
    world.crowd->setPositionX(0);
    const Picture before = stage.frame();
    const std::vector<Effect *> effects = world.addEffects();
    EXPECT(stage.frame().changesFrom(before, 2).count > 100000);
    const GlCalls glowing = steadyFrame(stage, "an outline and a glow");
    EXPECT(glowing.binds > plain.binds && glowing.binds <= 30 && glowing.gets <= 150);
    // OpenGL ES 2.0 may have no instancing.
    if (isDesktopGl()) EXPECT(glowing.draws <= 300);

    world.crowd->setPositionX(2000);
    const GlCalls away = steadyFrame(stage, "off screen");
    EXPECT(away.binds == plainAway.binds && away.gets <= plainAway.gets + 10 && away.draws == plainAway.draws);
    world.crowd->setPositionX(0);

    for (Effect *effect : effects) effect->setEnabled(false);
    const GlCalls disabled = steadyFrame(stage, "disabled");
    EXPECT(disabled.binds == plain.binds && disabled.gets <= plain.gets + 10 && disabled.draws == plain.draws);
    for (Effect *effect : effects) effect->setEnabled(true);
    stage.frame();
}

CHECK(barsBetweenMonstersDoNotPartThem) {
    startCountingGlCalls();
    World(stage, true).addEffects();
    const GlCalls calls = steadyFrame(stage, "with a bar after each");
    // Each row is 20 overlaps deep, and the library binds again after each run of bars. A part for each would take 200.
    EXPECT(calls.binds < 100);
    if (isDesktopGl()) EXPECT(calls.draws <= 300);
    stage.frame();
}

CHECK(aFrozenWorldCostsOneDraw) {
    startCountingGlCalls();
    const World world(stage, false);
    world.addEffects();
    addMenu(stage);
    world.node->setVisible(false);
    const GlCalls menu = steadyFrame(stage, "the menu alone");
    world.node->setVisible(true);
    for (Sprite *sprite : world.monsters) sprite->pause();
    EffectNode *wrapper = EffectNode::wrap(world.node, {builtin("blur", "sigma", {4})});
    for (bool coversScreen : {false, true}) {
        wrapper->setCoversScreen(coversScreen);
        wrapper->setKept(false);
        const Picture live = stage.frame();
        wrapper->setKept(true);
        const GlCalls frozen = steadyFrame(stage, "frozen");
        EXPECT(frozen.binds <= 2 + (ENGINE_BINDS_FOR_EACH_DRAW ? menu.binds : 0));
        EXPECT(frozen.gets <= 100 && frozen.draws == menu.draws + 1);
        stage.expectSame(HERE, stage.frame(), live);
    }
}

CHECK(aLoneSpriteWithAColourEffectIsOneDraw) {
    startCountingGlCalls();
    const GlCalls none = steadyFrame(stage, "nothing");
    EffectNode::wrap(stage.add(monster(), 100, 100), {Effect::createBuiltin("grayscale")});
    EXPECT(steadyFrame(stage, "a grey sprite").draws == none.draws + 1);
}

CHECK(aWarmedNodeCompilesNothingLater) {
    for (bool hasChild : {false, true}) {
        startCountingGlCalls();
        stage.clear();
        const RefPtr<Sprite> sprite = monster();
        if (hasChild) sprite->addChild(block(10, 10, Color3B::RED));
        const RefPtr<Effect> flash = Effect::createBuiltin("flash");
        flash->setEnabled(false);
        EffectNode *wrapper = EffectNode::wrap(sprite, {flash, outline(), glow()});
        // What was warmed before outlasts a new context, and this is new.
        wrapper->addEffect(shader(StringUtils::format("texture2D(CC_Texture0, v_texCoord) * 0.9%d", hasChild)));
        const Picture empty = stage.empty();
        EXPECT(countGlCalls([&] { wrapper->warm(); }).links > 0);
        stage.add(sprite.get(), 100, 100);
        const GlCalls later = countGlCalls([&] {
            EXPECT(stage.frame().changesFrom(empty, 2).count > 1000);
            flash->setEnabled(true);
            stage.play();
            sprite->setRotation(30);
            sprite->setOpacity(100);
            sprite->setFlippedX(true);
            stage.play();
        });
        EXPECT(later.links == 0);
    }
}

CHECK(aWarmedPauseScreenCompilesNothingLater) {
    startCountingGlCalls();
    const World world(stage, false);
    world.addEffects();
    for (Sprite *sprite : world.monsters) sprite->pause();
    Effect *blur = builtin("blur", "sigma", {0});
    EffectNode *wrapper = EffectNode::wrap(world.node, {blur, shader("texture2D(CC_Texture0, v_texCoord) * 0.8")});
    wrapper->setCoversScreen(true);
    EXPECT(countGlCalls([&] {
               wrapper->warm();
               EffectNode::of(world.monsters[0])->warm();
           }).links > 0);
    wrapper->setKept(true);
    wrapper->runAction(pp::cocos::EffectTween::create(0.5f, blur, "sigma", 12));
    EXPECT(countGlCalls([&] { stage.play(14, 0.1f); }).links == 0);
}

#endif
