// The nodes and effects that checks are made of. None needs a file of the game's.

#ifndef PPGRAPH_CHECKS_PROPS_HPP
#define PPGRAPH_CHECKS_PROPS_HPP

#include "ppgraph_cocos2dx.hpp"
#include "stage.hpp"

namespace pp {
namespace checks {

using pp::cocos::Effect;
using pp::cocos::EffectNode;

// `paint` gives premultiplied texels, with y pointing down.
cocos2d::Texture2D *paintTexture(int width, int height, const std::function<cocos2d::Color4B(int x, int y)> &paint);

// An opaque rectangle. Like the next ones, it is anchored at its centre.
cocos2d::Sprite *block(int width, int height, const cocos2d::Color3B &color);
// The name in the SpriteFrameCache of such a rectangle, for widgets.
std::string blockFrame(int width, int height, const cocos2d::Color3B &color);
// One of the four 48x48 frames of a walk, which share a texture. It has a soft edge and no symmetry.
cocos2d::SpriteFrame *monsterFrame(int index);
cocos2d::Sprite *monster();
// 64x64, opaque, and black but for its middle. It is drawn additively.
cocos2d::Sprite *flare();
cocos2d::DrawNode *disc(float radius, const cocos2d::Color4F &color);

cocos2d::RefPtr<cocos2d::RenderTexture> screenSizedTexture();
void beginOnBackground(cocos2d::RenderTexture &texture);
// It shows the texture upright, and is anchored at its corner.
cocos2d::Sprite *spriteOf(cocos2d::RenderTexture &texture);

// The path of a new file in the game's writable folder.
std::string writeFile(const std::string &name, const std::string &text);

Effect *builtin(const std::string &name, const std::string &parameter, std::initializer_list<float> value);
Effect *outline();
Effect *glow();
// A shader for GLProgram that gives this GLSL expression.
Effect *shader(const std::string &color);
// It changes nothing, but needs a layer.
Effect *identity();

// The box on the screen of a wrapped node's bounds.
cocos2d::Rect boundsOf(Stage &stage, EffectNode *wrapper);

// Expects that the stage looks the same once a node on it is drawn through a layer, and returns the node's wrapper.
EffectNode *expectSameInLayer(Stage &stage, const char *place, cocos2d::Node *node, int strays = 0);
// Also that the layer is no more than `slack` points wider on any side than what the node, alone on the stage, draws.
void expectTightLayer(Stage &stage, const char *place, cocos2d::Node *node, float slack, int strays = 0);

}  // namespace checks
}  // namespace pp

#endif
