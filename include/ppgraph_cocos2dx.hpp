// ppgraph for Cocos2d-x 3.x, and for 4.0 on OpenGL. C++11; link with libppgraph.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
//     using namespace pp::cocos;
//     EffectNode::wrap(monster, {Effect::createBuiltin("outline"), Effect::createWithFiles("wave.frag")});
//     monster->runAction(cocos2d::FadeOut::create(2));
//
// Like the engine's own classes, these are for its main thread.
//
// A visit is captured (capture.hpp): its commands are taken out of the engine's queue and measured. When the renderer
// comes to the first chain, all on that target are described as one frame (frames.hpp), whose callbacks run those
// commands.

#ifndef PPGRAPH_COCOS2DX_HPP
#define PPGRAPH_COCOS2DX_HPP

#include "ppgraph_cocos2dx/effect.hpp"
#include "ppgraph_cocos2dx/effect_node.hpp"
#include "ppgraph_cocos2dx/transition.hpp"
#include "ppgraph_cocos2dx/tween.hpp"

#endif
