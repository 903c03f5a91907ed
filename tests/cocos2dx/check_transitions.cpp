// Changes of scene through a shader.

#include "props.hpp"

using namespace cocos2d;
using namespace pp::checks;
using pp::cocos::EffectTransition;

// All that a texture could get wrong: which way is up, global Z order, scissors, stencils, straight alpha and chains.
static void furnish(Node &parent, const Color3B &color) {
    const auto add = [&](Node *node, float x, float y) {
        node->setPosition(x, y);
        parent.addChild(node);
        return node;
    };
    add(block(100, 60, color), 60, 40)->setGlobalZOrder(-1);
    add(block(30, 30, Color3B::WHITE), 70, 50)->setGlobalZOrder(1);
    add(LayerColor::create(Color4B(255, 255, 0, 100), 60, 80), 90, 20);
    add(ClippingRectangleNode::create(Rect(0, 0, 30, 50)), 200, 100)->addChild(block(200, 200, color));
    add(ClippingNode::create(block(40, 20, color)), 300, 200)->addChild(block(200, 200, color));
    EffectNode::wrap(add(monster(), 100, 250), {outline()});
}

static Scene *furnishedScene() {
    Scene *scene = Scene::create();
    furnish(*scene, Color3B::GREEN);
    return scene;
}

// Runs a transition of a second, and gives its picture halfway.
static Picture halfway(Stage &stage, EffectTransition *transition) {
    Director::getInstance()->pushScene(transition);
    // The first frames give its action no time, and a debug build of the engine takes no long steps.
    stage.play(3);
    stage.play(3, 0.125f);
    return stage.frame(0.125f);
}

// Gives the picture of the scene that the transition has led to, and goes back.
static Picture finish(Stage &stage, const Scene *scene) {
    stage.play(10, 0.125f);
    EXPECT(Director::getInstance()->getRunningScene() == scene);
    const Picture picture = stage.frame();
    Director::getInstance()->popScene();
    stage.play(2);
    return picture;
}

static void expectBothScenesAsTheyAre(Stage &stage) {
    furnish(stage.root(), Color3B::RED);
    const Picture before = stage.frame();
    for (bool showsNew : {false, true}) {
        Scene *scene = furnishedScene();
        const std::string read = showsNew ? "getToColor" : "getFromColor";
        Effect *effect = Effect::createWithStrings("vec4 transition(vec2 uv) { return " + read + "(uv); }");
        const Picture during = halfway(stage, EffectTransition::create(1, scene, effect));
        const Picture after = finish(stage, scene);
        EXPECT(after.changesFrom(before, 2).count > 1000);
        stage.expectSame(read.c_str(), during, showsNew ? after : before);
    }
}

CHECK(aTransitionSeesBothScenesAsTheWindowShowsThem) { expectBothScenesAsTheyAre(stage); }

CHECK(aTransitionKeepsTheResolutionOfALetterboxedWindow) {
    GLView &view = *Director::getInstance()->getOpenGLView();
    const Size window = view.getFrameSize();
    view.setDesignResolutionSize(window.width / 2 - 80, window.height / 2, ResolutionPolicy::SHOW_ALL);
    stage.scene().onProjectionChanged(nullptr);
    expectBothScenesAsTheyAre(stage);
}

CHECK(aTransitionMovesItsProgress) {
    const std::string helper = writeFile("rise.glsl", "bool hasRisen(vec2 p) { return p.y < progress; }");
    const std::string include = "#include \"" + helper.substr(helper.rfind('/') + 1) + "\"\n";
    const std::string file = writeFile(
        "rise.frag", include + "vec4 transition(vec2 p) { return hasRisen(p) ? getToColor(p) : getFromColor(p); }");
    const Size window = Director::getInstance()->getWinSize();
    const int x = static_cast<int>(window.width / 2), y = static_cast<int>(window.height / 2);
    const auto run = [&](Effect *effect, const EffectTransition::Ease &ease) {
        Scene *scene = Scene::create();
        scene->addChild(LayerColor::create(Color4B::GREEN));
        EffectTransition *transition = EffectTransition::create(1, scene, effect);
        transition->setEase(ease);
        const Picture picture = halfway(stage, transition);
        stage.expectColor(HERE, finish(stage, scene).at(x, y), Color3B::GREEN);
        return picture;
    };

    const Picture risen = run(Effect::createWithFiles(file), nullptr);
    stage.expectColor(HERE, risen.at(x, y - 2), Color3B::GREEN);
    stage.expectColor(HERE, risen.at(x, y + 2), Stage::BACKGROUND);

    // The square of a half is a quarter.
    const Picture pushed = run(builtin("push", "degrees", {0}), [](ActionInterval *a) { return EaseIn::create(a, 2); });
    stage.expectColor(HERE, pushed.at(x / 2 - 2, y), Color3B::GREEN);
    stage.expectColor(HERE, pushed.at(x / 2 + 2, y), Stage::BACKGROUND);

    stage.expectColor("with no effect", run(nullptr, nullptr).at(x, y), Color3B(20, 158, 40));
}

CHECK(aTransitionKeepsScissorsInPlaceInAWindowWithNoBorder) {
    GLView &view = *Director::getInstance()->getOpenGLView();
    const Size window = view.getFrameSize();
    view.setDesignResolutionSize(window.width / 2 + 80, window.height / 2, ResolutionPolicy::NO_BORDER);
    stage.scene().onProjectionChanged(nullptr);
    expectBothScenesAsTheyAre(stage);
}
