// What a game may let go of between a visit and the renderer's run, and what is left once a scene has gone.

#include "props.hpp"

using namespace cocos2d;
using namespace pp::checks;

static const Color3B CYAN(0, 255, 255);

static Effect *invert() { return Effect::createBuiltin("invert"); }

// Visits the stage into a texture, calls `meanwhile` while those commands wait, and returns the texture's picture.
static Picture snapshot(Stage &stage, const std::function<void()> &meanwhile) {
    // A frame drains the autorelease pool, which would keep all alive.
    stage.play();
    const RefPtr<RenderTexture> texture = screenSizedTexture();
    beginOnBackground(*texture);
    stage.root().visit();
    texture->end();
    meanwhile();
    stage.play();
    stage.clear();
    stage.add(spriteOf(*texture));
    const Picture picture = stage.frame();
    stage.clear();
    return picture;
}

CHECK(aSnapshotHasTheEffectsThatAreTakenOffAfterIt) {
    const std::vector<std::pair<const char *, std::function<void(Node *)>>> ways = {
        {"unwrap", [](Node *node) { EffectNode::of(node)->unwrap(); }},
        {"removeAllComponents", [](Node *node) { node->removeAllComponents(); }}};
    for (const auto &way : ways) {
        Node *sprite = stage.add(block(40, 40, Color3B::RED), 100, 100);
        EffectNode::wrap(sprite, {invert()});
        stage.expectColor(way.first, snapshot(stage, [&] { way.second(sprite); }).at(100, 100), CYAN);
    }
}

CHECK(aSnapshotHasTheNodesThatAreRemovedAfterIt) {
    const RefPtr<Effect> effect = invert();
    EffectNode::wrap(stage.add(block(40, 40, Color3B::RED), 100, 100), {effect});
    stage.add(EffectNode::create({effect}), 200, 100)->addChild(disc(20, Color4F::RED));
    const Picture picture = snapshot(stage, [&] { stage.clear(); });
    for (int x : {100, 200}) stage.expectColor(HERE, picture.at(x, 100), CYAN);
    EXPECT(effect->getReferenceCount() == 1);
}

CHECK(aSnapshotHasTheTextureThatIsReplacedAfterIt) {
    const auto plain = [](const Color4B &color) { return paintTexture(40, 40, [=](int, int) { return color; }); };
    Sprite *sprite = stage.add(Sprite::createWithTexture(plain(Color4B::RED)), 100, 100);
    EffectNode::wrap(sprite, {invert()});
    stage.expectColor(HERE, snapshot(stage, [&] { sprite->setTexture(plain(Color4B::BLUE)); }).at(100, 100), CYAN);
}

CHECK(aNodeMayUnwrapItselfAsItIsVisited) {
    struct Shy : Node {
        void draw(Renderer *, const Mat4 &, uint32_t) override {
            if (EffectNode *wrapper = EffectNode::of(this)) wrapper->unwrap();
        }
    };
    Shy *shy = new Shy();
    shy->addChild(block(40, 40, Color3B::RED));
    stage.add(shy, 100, 100)->release();
    EffectNode::wrap(shy, {invert()});
    stage.expectColor(HERE, stage.frame().at(100, 100), CYAN);
    stage.expectColor(HERE, stage.frame().at(100, 100), Color3B::RED);
}

CHECK(aPooledNodeComesBackWithoutItsWrappersActions) {
    const RefPtr<Sprite> sprite = stage.add(block(40, 40, Color3B::RED), 100, 100);
    EffectNode *wrapper = EffectNode::wrap(sprite, {invert()});
    wrapper->runAction(Sequence::create(DelayTime::create(0.2f), Hide::create(), nullptr));
    wrapper->removeFromParent();
    stage.add(sprite.get(), 100, 100);
    stage.play(5, 0.1f);
    stage.expectColor(HERE, stage.frame().at(100, 100), CYAN);
}

CHECK(aReplacedSceneLetsGoOfItsEffects) {
    const RefPtr<Effect> effect = invert();
    const auto sceneOf = [&](const Color3B &color) {
        Scene *scene = Scene::create();
        Node *wall = block(400, 400, color);
        scene->addChild(wall);
        EffectNode::wrap(wall, {effect})->runAction(RepeatForever::create(DelayTime::create(1)));
        EffectNode::wrap(scene)->setKept(true);
        return scene;
    };
    Director &director = *Director::getInstance();
    director.pushScene(sceneOf(Color3B::RED));
    stage.play(8);
    stage.expectColor(HERE, stage.frame().at(100, 100), CYAN);
    director.replaceScene(sceneOf(Color3B::BLUE));
    stage.expectColor(HERE, stage.frame().at(100, 100), Color3B::YELLOW);
    EXPECT(effect->getReferenceCount() == 2);
    director.popScene();
    stage.play(2);
    EXPECT(effect->getReferenceCount() == 1);
}

// On Android this event also has the engine make its textures again, which it may not while the context lives.
#if CC_TARGET_PLATFORM != CC_PLATFORM_ANDROID
CHECK(aKeptResultIsDrawnAgainAfterTheRendererIsRecreated) {
    Sprite *lamp = stage.add(block(40, 40, Color3B::RED), 100, 100);
    lamp->addChild(disc(5, Color4F::BLUE));
    EffectNode::wrap(lamp, {invert(), glow()})->setKept(true);
    stage.play(8);
    lamp->setColor(Color3B::BLACK);
    stage.expectColor("kept", stage.frame().at(100, 100), CYAN);
    Director::getInstance()->getEventDispatcher()->dispatchCustomEvent(EVENT_RENDERER_RECREATED);
    stage.expectColor(HERE, stage.frame().at(100, 100), Color3B::WHITE);
}
#endif
