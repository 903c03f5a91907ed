// A scene that checks the Cocos2d-x node in the engine of the game that shows it. docs/cocos2dx.md says how to add it.

#ifndef PPGRAPH_CHECKS_HPP
#define PPGRAPH_CHECKS_HPP

#include <functional>
#include <string>

#include "cocos2d.h"

namespace pp {
namespace checks {

struct Options {
    // Any TrueType font of the game's.
    std::string font;
    // Only checks with this in their names run.
    std::string filter;
    // If it is set, each check's last frame and each frame that fails are saved in this folder.
    std::string pictures;
    // Is called at the end, with the number of checks that have failed.
    std::function<void(int failed)> onDone;
};

// It tells each result in the engine's log. The window must have 960x640 pixels or more, depth and stencil, and no
// multisampling. It changes the design resolution, the content scale and the clear colour.
cocos2d::Scene *createScene(const Options &options);

}  // namespace checks
}  // namespace pp

#endif
