// Counts the calls of OpenGL that the engine and the library make.

#ifndef PPGRAPH_CHECKS_GL_CALLS_HPP
#define PPGRAPH_CHECKS_GL_CALLS_HPP

#include "stage.hpp"

// It stands in for functions of the driver's, which takes the dynamic linker of desktop Linux.
#define PPGRAPH_COUNTS_GL_CALLS (CC_TARGET_PLATFORM == CC_PLATFORM_LINUX)

namespace pp {
namespace checks {

struct GlCalls {
    // `gets` has glIsEnabled too, and the library's glGetError, but not that of a debug build of the engine.
    int binds = 0, gets = 0, draws = 0, links = 0;
};

// Those that are made while a function runs.
GlCalls countGlCalls(const std::function<void()> &run);

// Has the library load OpenGL again, through the counters. It forgets all that it has compiled and kept.
void startCountingGlCalls();

}  // namespace checks
}  // namespace pp

#endif
