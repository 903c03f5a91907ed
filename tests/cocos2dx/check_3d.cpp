// Models, perspective and cameras.

#include "props.hpp"

using namespace cocos2d;
using namespace pp::checks;

// A pyramid that points at the camera, 100 points wide and high.
static Sprite3D *pyramid(const Color3B &color) {
    Sprite3D *model =
        Sprite3D::create(writeFile("pyramid.obj",
                                   "v -50 -50 0\nv 50 -50 0\nv 50 50 0\nv -50 50 0\nv 0 0 100\nvt 0.5 0.5\n"
                                   "f 1/1 2/1 5/1\nf 2/1 3/1 5/1\nf 3/1 4/1 5/1\nf 4/1 1/1 5/1\n"));
    model->setTexture(block(8, 8, color)->getTexture());
    return model;
}

CHECK(modelsHideEachOtherInALayer) {
    Node *group = stage.add(Node::create(), 300, 300), *second = pyramid(Color3B::BLUE);
    second->setPosition3D(Vec3(30, 0, -20));
    group->addChild(pyramid(Color3B::RED));
    group->addChild(second);
    expectTightLayer(stage, HERE, group, 60, 20);
}

CHECK(aBillboardIsInside) {
    BillBoard *board = stage.add(BillBoard::createWithTexture(block(60, 60, Color3B::RED)->getTexture()), 200, 200);
    expectTightLayer(stage, HERE, board, 10, 20);
}

CHECK(aTiltedNodeIsInside) {
    Sprite *card = stage.add(block(200, 200, Color3B::RED), 300, 300);
    card->setRotation3D(Vec3(0, 50, 0));
    expectTightLayer(stage, HERE, card, 2, 20);
}

CHECK(aChainHidesBehindAModel) {
    stage.add(pyramid(Color3B::RED), 480, 320);
    Sprite *card = stage.add(block(200, 200, Color3B::BLUE), 480, 320);
    card->setPositionZ(-10);
    EffectNode *wrapper = EffectNode::wrap(card, {Effect::createBuiltin("invert")});
    stage.expectColor(HERE, stage.frame().at(480, 320), Color3B::YELLOW);
    wrapper->setDepthTest(true);
    const Picture picture = stage.frame();
    stage.expectColor(HERE, picture.at(480, 320), Color3B::RED);
    stage.expectColor(HERE, picture.at(560, 320), Color3B::YELLOW);
}

CHECK(eachCameraDrawsItsOwnChains) {
    Camera *camera = Camera::create();
    camera->setCameraFlag(CameraFlag::USER1);
    camera->setDepth(1);
    camera->setPositionX(camera->getPositionX() - 100);
    stage.root().addChild(camera);
    const unsigned short masks[] = {1, 2, 3};
    for (unsigned short mask : masks) {
        Sprite *sprite = stage.add(monster(), 200, 100.f * mask);
        sprite->setCameraMask(mask);
        sprite->setColor(Color3B::ORANGE);
    }
    const Picture direct = stage.frame();
    for (Node *node : stage.root().getChildren()) {
        if (node != camera) EffectNode::wrap(node, {identity()});
    }
    stage.expectSame(HERE, stage.frame(), direct);
}

CHECK(aChainFollowsAMovingCamera) {
    Sprite *sprite = stage.add(block(40, 40, Color3B::RED), 3000, 300);
    EffectNode *wrapper = EffectNode::wrap(sprite, {Effect::createBuiltin("invert")});
    stage.play(2);
    Camera *camera = stage.scene().getDefaultCamera();
    camera->setPositionX(camera->getPositionX() + 2700);
    stage.expectColor(HERE, stage.frame().at(300, 300), Color3B(0, 255, 255));
    wrapper->unwrap();
    stage.expectColor(HERE, stage.frame().at(300, 300), Color3B::RED);
}
