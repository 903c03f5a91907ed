// Skeletons. Leave this file out of a game that has no Spine runtime.

#include <spine/spine-cocos2dx.h>

#include "props.hpp"

using namespace cocos2d;
using namespace pp::checks;

// A body, and an arm that swings out by 100 points in a second.
static spine::SkeletonAnimation *skeleton() {
    const std::vector<unsigned char> white(4 * 16 * 16, 255);
    Image image;
    image.initWithRawData(white.data(), static_cast<ssize_t>(white.size()), 16, 16, 8);
    image.saveToFile(FileUtils::getInstance()->getWritablePath() + "ppgraph_limb.png", false);
    const std::string atlas =
        writeFile("limb.atlas",
                  "\nppgraph_limb.png\nsize: 16,16\nformat: RGBA8888\nfilter: Linear,Linear\nrepeat: none\n"
                  "limb\n  rotate: false\n  xy: 0, 0\n  size: 16, 16\n  orig: 16, 16\n  offset: 0, 0\n  index: -1\n");
    const std::string attachments =
        R"({"body": {"limb": {"width": 40, "height": 80}}, "arm": {"limb": {"width": 60, "height": 10}}})";
    // The runtime in C++ came with the format of 3.8.
#ifdef Spine_Skeleton_h
    const std::string skins = R"([{"name": "default", "attachments": )" + attachments + "}]";
#else
    const std::string skins = R"({"default": )" + attachments + "}";
#endif
    const std::string json = writeFile("limb.json", R"({
        "bones": [{"name": "root"}, {"name": "arm", "parent": "root", "y": 20}],
        "slots": [{"name": "body", "bone": "root", "attachment": "limb", "color": "ff4040ff"},
                  {"name": "arm", "bone": "arm", "attachment": "limb"}],
        "animations": {"swing": {"bones": {"arm": {"translate": [{"time": 0, "x": 0, "y": 0}, {"time": 1, "x": 100, "y": 0}]}}}},
        "skins": )" + skins + "}");
    spine::SkeletonAnimation *node = spine::SkeletonAnimation::createWithJsonFile(json, atlas);
    node->setAnimation(0, "swing", false);
    return node;
}

CHECK(aSkeletonIsInsideAsItMoves) {
    spine::SkeletonAnimation *node = stage.add(skeleton(), 300, 300);
    stage.play();
    expectTightLayer(stage, HERE, node, 1);
    stage.play(12, 0.1f);
    stage.expectColor(HERE, stage.frame().at(420, 320), Color3B::WHITE);
    expectTightLayer(stage, HERE, node, 1);
    Sprite *hat = block(20, 20, Color3B::BLUE);
    hat->setPosition(0, 60);
    node->addChild(hat);
    expectTightLayer(stage, "with a child", node, 1);
    node->setRotation(90);
    node->setScale(-2, 2);
    expectTightLayer(stage, "turned and mirrored", node, 1);
}

CHECK(aTintedSkeletonIsInside) {
    spine::SkeletonAnimation *node = stage.add(skeleton(), 300, 300);
    node->setTwoColorTint(true);
    node->addChild(block(20, 20, Color3B::BLUE));
    stage.play(12, 0.1f);
    expectTightLayer(stage, HERE, node, 1);
}

CHECK(tintedSkeletonsStayInTheirOwnLayers) {
    for (int wrapped = 0; wrapped < 3; ++wrapped) {
        stage.clear();
        // The first lies across the screen's edge.
        for (float x : {0.f, 200.f, 400.f}) stage.add(skeleton(), x, 300)->setTwoColorTint(true);
        // In 4.0, Spine's new commands for this draw nothing in their first frame, effects or none.
        stage.play();
        expectSameInLayer(stage, HERE, stage.root().getChildren().at(wrapped));
    }
}

CHECK(aSkeletonFadesOnce) {
    spine::SkeletonAnimation *node = stage.add(skeleton(), 300, 300);
    EffectNode::wrap(node, {outline()});
    const Picture empty = stage.empty(), opaque = stage.frame();
    node->setOpacity(102);
    stage.expectSame(HERE, stage.frame(), opaque.over(empty, 0.4f));
}

CHECK(skeletonsKeepTheirOwnVertices) {
    std::vector<Node *> nodes;
    for (int index = 0; index < 20; ++index)
        nodes.push_back(stage.add(skeleton(), 50.f + index % 5 * 170, 80.f + index / 5 * 140));
    const Picture direct = stage.frame();
    for (size_t index = 0; index < nodes.size(); index += 2) EffectNode::wrap(nodes[index], {identity()});
    stage.expectSame(HERE, stage.frame(), direct);
}
