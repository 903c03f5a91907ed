// Render textures, scaled and letterboxed windows, and a lost context.

#include "props.hpp"

using namespace cocos2d;
using namespace pp::checks;

// Translucent, so that anything that is drawn twice shows.
static void addGlowingMonsters(Stage &stage) {
    for (int index = 0; index < 3; ++index) {
        Sprite *sprite = stage.add(monster(), 100.f + 100 * index, 100);
        sprite->setOpacity(150);
        if (index > 0)
            sprite->addChild(index == 1 ? static_cast<Node *>(block(10, 10, Color3B::RED)) : disc(8, Color4F::RED));
        EffectNode::wrap(sprite, {outline(), glow()});
    }
    stage.add(EffectNode::create({glow()}), 400, 100)->addChild(monster());
}

CHECK(aScreenshotCompositesEachChainOnce) {
    addGlowingMonsters(stage);
    const Picture direct = stage.frame();
    const RefPtr<RenderTexture> texture = screenSizedTexture();
    beginOnBackground(*texture);
    stage.scene().visit();
    texture->end();
    stage.expectSame("the window", stage.frame(), direct);
    stage.clear();
    stage.add(spriteOf(*texture));
    stage.expectSame("the texture", stage.frame(), direct);
}

CHECK(aSmallRenderTextureHoldsAChain) {
    addGlowingMonsters(stage);
    const Picture direct = stage.frame();
    const RefPtr<RenderTexture> texture = RenderTexture::create(500, 200);
    beginOnBackground(*texture);
    stage.root().visit();
    texture->end();
    stage.root().setVisible(false);
    stage.play();
    stage.root().setVisible(true);
    stage.clear();
    stage.add(spriteOf(*texture));
    stage.expectSame(HERE, stage.frame(), direct);
}

CHECK(theRendererMayBeRunAtOnce) {
    addGlowingMonsters(stage);
    const Picture direct = stage.frame();
    const RefPtr<RenderTexture> texture = screenSizedTexture();
    for (int time = 0; time < 3; ++time) {
        beginOnBackground(*texture);
        stage.root().visit();
        texture->end();
        Director::getInstance()->getRenderer()->render();
    }
    stage.clear();
    stage.add(spriteOf(*texture));
    stage.expectSame(HERE, stage.frame(), direct);
}

CHECK(aWrappedSceneGoesThroughTransitions) {
    const std::vector<std::function<Scene *(Scene *)>> transitions = {
        [](Scene *scene) { return TransitionSlideInL::create(1, scene); },
        [](Scene *scene) { return TransitionCrossFade::create(1, scene); },
        [](Scene *scene) { return TransitionFadeTR::create(1, scene); }};
    for (const auto &transition : transitions) {
        Picture pictures[2];
        for (bool hasEffects : {false, true}) {
            Scene *scene = Scene::create();
            Node *wall = block(1200, 400, hasEffects ? Color3B::RED : Color3B::GREEN);
            wall->setPosition(480, 320);
            scene->addChild(wall);
            if (hasEffects) EffectNode::wrap(wall, {Effect::createBuiltin("invert")});
            if (hasEffects) EffectNode::wrap(scene, {builtin("tint", "color", {1, 1, 0})});
            Director::getInstance()->pushScene(transition(scene));
            stage.play(6, 0.1f);
            pictures[hasEffects] = stage.frame();
            stage.play(10, 0.1f);
            stage.expectColor(HERE, stage.frame().at(480, 320), Color3B::GREEN);
            Director::getInstance()->popScene();
            stage.play(2);
        }
        EXPECT(pictures[0].changesFrom(stage.empty(), 2).count > 1000);
        stage.expectSame(HERE, pictures[1], pictures[0]);
    }
}

CHECK(aBrushIsStampedTwiceInOneFrame) {
    const RefPtr<Sprite> brush = block(20, 20, Color3B::RED);
    brush->addChild(block(10, 10, Color3B::GREEN));
    EffectNode::wrap(brush, {Effect::createBuiltin("invert")});
    const RefPtr<RenderTexture> texture = screenSizedTexture();
    beginOnBackground(*texture);
    for (float x : {100.f, 200.f}) {
        brush->setPosition(x, 100);
        brush->visit();
    }
    texture->end();
    stage.add(spriteOf(*texture));
    const Picture picture = stage.frame();
    for (int x : {100, 200}) {
        stage.expectColor(HERE, picture.at(x + 5, 105), Color3B(0, 255, 255));
        stage.expectColor(HERE, picture.at(x - 12, 88), Color3B::MAGENTA);
    }
}

CHECK(aChainReadsWhatWasJustDrawnToATexture) {
    RenderTexture *texture = stage.add(RenderTexture::create(100, 100), 300, 300);
    const RefPtr<Sprite> paint = block(200, 200, Color3B::RED);
    EffectNode::wrap(paint, {Effect::createBuiltin("invert")});
    EffectNode::wrap(texture, {builtin("tint", "color", {1, 1, 0})});
    texture->begin();
    paint->visit();
    texture->end();
    stage.expectColor(HERE, stage.frame().at(300, 300), Color3B::GREEN);
}

CHECK(aNodeMayVisitAnotherThatIsNoChild) {
    // As a transition does with its scenes.
    struct Host : Node {
        RefPtr<Node> guest;
        void draw(Renderer *renderer, const Mat4 &transform, uint32_t flags) override {
            guest->visit(renderer, transform, flags);
        }
    };
    Host *host = new Host();
    host->guest = block(40, 40, Color3B::RED);
    EffectNode::wrap(host->guest, {Effect::createBuiltin("invert")});
    stage.add(host, 300, 300)->release();
    stage.expectColor(HERE, stage.frame().at(300, 300), Color3B(0, 255, 255));
    expectSameInLayer(stage, HERE, host);
}

CHECK(aScaledAndLetterboxedWindowNeedsNothingSaid) {
    Director &director = *Director::getInstance();
    const Size window = director.getOpenGLView()->getFrameSize();
    director.getOpenGLView()->setDesignResolutionSize(window.width / 2 - 80, window.height / 2,
                                                      ResolutionPolicy::SHOW_ALL);
    director.setContentScaleFactor(2);
    Node *group = stage.add(Node::create(), 10, 100);
    group->addChild(disc(40, Color4F::RED));
    group->addChild(block(30, 30, Color3B::GREEN));
    expectSameInLayer(stage, HERE, group, 4)->unwrap();
    ClippingRectangleNode *clip = ClippingRectangleNode::create(Rect(50, 0, 20, 20));
    clip->addChild(block(400, 100, Color3B::BLUE));
    group->addChild(clip);
    expectSameInLayer(stage, "with a scissor", group, 4);
    stage.clear();

    // Lengths are in points.
    const Picture empty = stage.empty();
    EffectNode::wrap(stage.add(block(40, 40, Color3B::RED), 100, 100), {builtin("drop_shadow", "offset", {10, 0})});
    stage.expectRect(HERE, stage.frame().changesFrom(empty, 2).box, Rect(260, 180, 60, 40));
}

// On Android this event also has the engine make its textures again, which it may not while the context lives.
#if CC_TARGET_PLATFORM != CC_PLATFORM_ANDROID
CHECK(chainsAreDrawnAfterTheRendererIsRecreated) {
    addGlowingMonsters(stage);
    const Picture before = stage.frame();
    Director::getInstance()->getEventDispatcher()->dispatchCustomEvent(EVENT_RENDERER_RECREATED);
    stage.expectSame(HERE, stage.frame(), before);
}
#endif
