// Loses a context on purpose, to show that LeakSanitizer sees the library's leaks in the other tests.

#include "rig.h"

int main(void) {
    static rig test;
    rig_create(&test, 0);
    pp_vulkan_desc vulkan = rig_vulkan_desc(&test);
    pp_context *lost;
    for (int count = 0; count < 2; count++) OK(pp_context_create_vulkan(&vulkan, NULL, &lost));
    return 0;
}
