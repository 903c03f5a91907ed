// A game layer, then a colour cycle, then grey. Put the two shaders into the game's Resources folder.

#include "ppgraph_cocos2dx.hpp"

using pp::cocos::Effect;
using pp::cocos::EffectNode;

cocos2d::Scene *createScene(cocos2d::Node *gameLayer) {
    Effect *cycle = Effect::createWithFiles("color_cycle.frag");
    Effect *grey = Effect::createWithFiles("grey.frag");
    if (cycle) cycle->set("period", 4);

    EffectNode *effects = EffectNode::create({cycle, grey});
    effects->setName("effects");
    effects->setCoversScreen(true);
    effects->addChild(gameLayer);

    cocos2d::Scene *scene = cocos2d::Scene::create();
    scene->addChild(effects);
    return scene;
}
