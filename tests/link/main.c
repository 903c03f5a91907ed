// The library is the header's, and a refusal comes back with its message.

#include <ppgraph.h>
#include <string.h>

int main(void) {
    pp_context *ctx;
    pp_result result = pp_context_create_vulkan(NULL, NULL, &ctx);
    return pp_abi_version() != PP_ABI_VERSION || result >= 0 || !strstr(pp_last_error(), "pp_context_create_vulkan");
}
