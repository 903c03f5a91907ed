// Two helpers for Vulkan's calls.

#ifndef VK_HPP
#define VK_HPP

#include "host.h"

// Any failure ends the program.
#define VK(call) host_check(call, #call)

template <typename Info> Info tagged(VkStructureType type) {
    Info info = {};
    info.sType = type;
    return info;
}

#endif
