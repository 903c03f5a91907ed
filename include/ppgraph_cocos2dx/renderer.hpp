// What differs between the renderers of Cocos2d-x 3 and 4.

#ifndef PPGRAPH_COCOS2DX_RENDERER_HPP
#define PPGRAPH_COCOS2DX_RENDERER_HPP

#include "engine.hpp"

#if PPGRAPH_COCOS_4
#include "renderer_4.hpp"
#else
#include "renderer_3.hpp"
#endif

#endif
