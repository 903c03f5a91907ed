// A wrapped node stays where it is, and the game's code goes on working.

#include <chrono>

#include "props.hpp"
#include "ui/CocosGUI.h"

#if CC_TARGET_PLATFORM == CC_PLATFORM_LINUX
#include <unistd.h>
#endif

using namespace cocos2d;
using namespace pp::checks;

static Effect *invert() { return Effect::createBuiltin("invert"); }
static const Color3B CYAN(0, 255, 255);

CHECK(aWrappedNodeIsFoundAsBefore) {
    Sprite *sprite = stage.add(block(40, 40, Color3B::RED), 100, 100);
    sprite->setName("hero");
    sprite->setTag(7);
    EffectNode *wrapper = EffectNode::wrap(sprite, {invert()});
    stage.expectColor(HERE, stage.frame().at(100, 100), CYAN);
    EXPECT(stage.root().getChildByName("hero") == sprite && stage.root().getChildByTag(7) == sprite);
    EXPECT(sprite->getParent() == &stage.root() && stage.root().getChildrenCount() == 1 &&
           sprite->getChildrenCount() == 0);
    Node *node = sprite;
    EXPECT(typeid(*node) == typeid(Sprite) && dynamic_cast<TextureProtocol *>(node) == sprite);
    EXPECT(EffectNode::of(sprite) == wrapper && wrapper->getWrapped() == sprite);
}

CHECK(removeSelfLeavesNothingBehind) {
    const RefPtr<Effect> effect = invert();
    for (int index = 0; index < 200; ++index) {
        Sprite *sprite = stage.add(monster(), 30.f + index % 20 * 45, 30.f + index / 20 * 60);
        EffectNode::wrap(sprite, {effect})->runAction(RepeatForever::create(DelayTime::create(1)));
        sprite->runAction(Sequence::create(DelayTime::create(0.1f), RemoveSelf::create(), nullptr));
    }
    stage.play(5, 0.1f);
    EXPECT(stage.root().getChildrenCount() == 0);
    EXPECT(effect->getReferenceCount() == 1);
}

CHECK(aWrapperRemovesItsNode) {
    EffectNode *wrapper = EffectNode::wrap(stage.add(monster(), 100, 100), {invert()});
    wrapper->runAction(Sequence::create(FadeOut::create(0.1f), RemoveSelf::create(), nullptr));
    stage.play(4, 0.1f);
    EXPECT(stage.root().getChildrenCount() == 0);
}

CHECK(localZOrderHolds) {
    Sprite *red = stage.add(block(40, 40, Color3B::RED), 100, 100);
    stage.add(block(40, 40, Color3B::BLUE), 120, 100);
    EffectNode::wrap(red, {invert()});
    stage.expectColor(HERE, stage.frame().at(110, 100), Color3B::BLUE);
    red->setLocalZOrder(1);
    stage.expectColor(HERE, stage.frame().at(110, 100), CYAN);
}

CHECK(globalZOrderHolds) {
    Sprite *red = stage.add(block(40, 40, Color3B::RED), 100, 100), *hat = block(20, 20, Color3B::GREEN);
    Sprite *blue = stage.add(block(40, 80, Color3B::BLUE), 120, 100);
    hat->setPosition(30, 50);
    red->addChild(hat);
    EffectNode::wrap(red, {invert()});
    red->setGlobalZOrder(1);
    Picture picture = stage.frame();
    stage.expectColor(HERE, picture.at(110, 100), CYAN);
    stage.expectColor(HERE, picture.at(110, 130), Color3B::BLUE);
    blue->setGlobalZOrder(2);
    hat->setGlobalZOrder(3);
    picture = stage.frame();
    stage.expectColor(HERE, picture.at(110, 100), Color3B::BLUE);
    stage.expectColor(HERE, picture.at(110, 130), Color3B::MAGENTA);
}

CHECK(normalizedPositionsHold) {
    stage.root().setContentSize(Size(400, 200));
    Sprite *sprite = stage.add(block(20, 20, Color3B::RED));
    sprite->setNormalizedPosition(Vec2(0.5f, 0.5f));
    EffectNode::wrap(sprite, {invert()});
    stage.expectColor(HERE, stage.frame().at(200, 100), CYAN);
    stage.root().setContentSize(Size(800, 600));
    stage.expectColor(HERE, stage.frame().at(400, 300), CYAN);
}

CHECK(aMenuItemIsLaidOutAndTapped) {
    int taps = 0;
    MenuItem *item =
        MenuItemSprite::create(block(80, 40, Color3B::RED), block(80, 40, Color3B::GREEN), [&](Ref *) { ++taps; });
    Menu *menu =
        stage.add(Menu::create(item, MenuItemSprite::create(block(80, 40, Color3B::BLUE), nullptr), nullptr), 200, 200);
    EffectNode::wrap(item, {invert()});
    menu->alignItemsVerticallyWithPadding(20);
    stage.expectColor(HERE, stage.frame().at(200, 230), CYAN);
    stage.touch({Vec2(200, 230)}, true);
    stage.expectColor(HERE, stage.frame().at(200, 230), Color3B::MAGENTA);
    stage.letGo(Vec2(200, 230));
    EXPECT(taps == 1);
}

CHECK(aParallaxChildMovesAtItsRate) {
    ParallaxNode *parallax = stage.add(ParallaxNode::create());
    Sprite *hill = block(20, 20, Color3B::RED);
    parallax->addChild(hill, 0, Vec2(0.5f, 1), Vec2(100, 100));
    EffectNode::wrap(hill, {invert()});
    parallax->setPosition(200, 0);
    stage.expectColor(HERE, stage.frame().at(200, 100), CYAN);
}

static ui::Button *button() {
    return ui::Button::create(blockFrame(100, 50, Color3B::RED), "", "", ui::Widget::TextureResType::PLIST);
}

CHECK(aListItemIsLaidOutAndClipped) {
    ui::ListView *list = stage.add(ui::ListView::create(), 100, 100);
    list->setContentSize(Size(100, 130));
    list->setScrollBarEnabled(false);
    for (int index = 0; index < 4; ++index) list->pushBackCustomItem(button());
    ui::Widget *item = list->getItem(2);
    EffectNode::wrap(item, {invert()});
    Picture picture = stage.frame();
    EXPECT(list->getItems().size() == 4 && list->getIndex(item) == 2);
    stage.expectColor(HERE, picture.at(150, 140), Color3B::RED);
    stage.expectColor(HERE, picture.at(150, 110), CYAN);
    stage.expectColor(HERE, picture.at(150, 90), Stage::BACKGROUND);
    list->removeItem(0);
    stage.expectColor(HERE, stage.frame().at(150, 140), CYAN);
}

CHECK(aScrollViewIsDraggedFromAWrappedButton) {
    ui::ScrollView *view = stage.add(ui::ScrollView::create(), 100, 100);
    view->setContentSize(Size(200, 300));
    view->setInnerContainerSize(Size(200, 900));
    view->setInertiaScrollEnabled(false);
    ui::Button *handle = button();
    handle->setPosition(Vec2(100, 650));
    view->addChild(handle);
    EffectNode::wrap(handle, {invert()});
    stage.expectColor(HERE, stage.frame().at(200, 150), CYAN);
    stage.touch({Vec2(200, 150), Vec2(200, 200), Vec2(200, 250), Vec2(200, 300)});
    EXPECT(view->getInnerContainerPosition().y > -500);
    stage.expectColor(HERE, stage.frame().at(200, 300), CYAN);
}

CHECK(aSpriteInABatchIsStillDrawn) {
    Sprite *sprite = block(40, 40, Color3B::RED);
    SpriteBatchNode *batch = stage.add(SpriteBatchNode::createWithTexture(sprite->getTexture()), 100, 100);
    batch->addChild(sprite);
    EffectNode::wrap(sprite, {invert()});
    stage.expectColor(HERE, stage.frame().at(100, 100), Color3B::RED);
    EffectNode::wrap(batch, {invert()});
    stage.expectColor(HERE, stage.frame().at(100, 100), CYAN);
    // Out of the batch, its own effects show.
    const RefPtr<Sprite> held(sprite);
    sprite->removeFromParent();
    stage.add(sprite, 200, 100);
    stage.expectColor(HERE, stage.frame().at(200, 100), CYAN);
}

// Only here is the engine's log the standard output.
#if CC_TARGET_PLATFORM == CC_PLATFORM_LINUX
static std::string logOf(const std::function<void()> &run) {
    const std::string path = FileUtils::getInstance()->getWritablePath() + "ppgraph_log.txt";
    FILE *file = std::fopen(path.c_str(), "w");
    if (!file) return "";
    std::fflush(stdout);
    const int usual = dup(STDOUT_FILENO);
    dup2(fileno(file), STDOUT_FILENO);
    run();
    std::fflush(stdout);
    dup2(usual, STDOUT_FILENO);
    close(usual);
    std::fclose(file);
    return FileUtils::getInstance()->getStringFromFile(path);
}

CHECK(theLogSaysWhyASpriteInABatchHasNoEffects) {
    for (bool isWrappedFirst : {false, true}) {
        // A message is not repeated until others have pushed it out of the node's memory.
        logOf([&] {
            for (int index = 0; index < 20; ++index)
                Effect::createBuiltin(StringUtils::format("none %d %d", isWrappedFirst, index));
        });
        Sprite *sprite = monster();
        SpriteBatchNode *batch = stage.add(SpriteBatchNode::createWithTexture(sprite->getTexture()));
        const std::string told = logOf([&] {
            if (isWrappedFirst) EffectNode::wrap(sprite, {invert()});
            batch->addChild(sprite);
            if (!isWrappedFirst) EffectNode::wrap(sprite, {invert()});
        });
        EXPECT(told.find("under a SpriteBatchNode") != std::string::npos);
    }
}
#endif

CHECK(effectsComeOffAgain) {
    Sprite *sprite = stage.add(monster(), 100, 100);
    const Picture plain = stage.frame();
    const RefPtr<Effect> effect = outline();
    EffectNode::wrap(sprite, {effect});
    const Picture outlined = stage.frame();
    EXPECT(outlined.changesFrom(plain, 2).count > 100);
    EffectNode::wrap(sprite, {invert()})->unwrap();
    stage.expectSame(HERE, stage.frame(), outlined);
    EffectNode::of(sprite)->unwrap();
    stage.expectSame(HERE, stage.frame(), plain);
    EXPECT(!EffectNode::of(sprite) && effect->getReferenceCount() == 1);
}

CHECK(effectsFollowTheirNodeToAnotherParent) {
    const RefPtr<Sprite> sprite = block(40, 40, Color3B::RED);
    EffectNode *wrapper = EffectNode::wrap(sprite, {invert()});
    stage.add(sprite.get(), 100, 100);
    stage.expectColor(HERE, stage.frame().at(100, 100), CYAN);
    sprite->removeFromParent();
    stage.add(Node::create(), 200, 0)->addChild(sprite);
    stage.expectColor(HERE, stage.frame().at(300, 100), CYAN);
    wrapper->removeFromParent();
    EXPECT(!sprite->getParent());
}

CHECK(aWrapperMayBeAddedInItsNodesPlace) {
    Sprite *sprite = block(40, 40, Color3B::RED);
    sprite->setPosition(100, 0);
    stage.add(EffectNode::wrap(sprite, {invert()}), 0, 100);
    stage.expectColor(HERE, stage.frame().at(100, 100), CYAN);
    sprite->removeFromParent();
    EXPECT(stage.root().getChildrenCount() == 0);
}

CHECK(aWrappedNodeKeepsItsUpdates) {
    struct Ticker : Node {
        int ticks = 0;
        void update(float) override { ++ticks; }
    };
    Ticker *idle = new Ticker(), *busy = new Ticker();
    for (Ticker *ticker : {idle, busy}) stage.add(ticker)->release();
    busy->scheduleUpdate();
    for (Ticker *ticker : {idle, busy}) EffectNode::wrap(ticker, {invert()});
    stage.play();
    for (Ticker *ticker : {idle, busy}) EffectNode::of(ticker)->unwrap();
    stage.play();
    EXPECT(idle->ticks == 0 && busy->ticks == 2);
}

CHECK(wrappingManySiblingsIsQuick) {
    Effect *effect = invert();
    for (int index = 0; index < 2000; ++index) stage.add(monster());
    const auto start = std::chrono::steady_clock::now();
    for (Node *sibling : stage.root().getChildren()) EffectNode::wrap(sibling, {effect});
    const double milliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    log("  2,000 siblings took %.1f ms", milliseconds);
    EXPECT(milliseconds < 100);
}
