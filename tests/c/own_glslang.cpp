// An engine links its own glslang beside the static library, and each of the two runs its own copy.

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/build_info.h>

#include "rig.h"

static bool engine_parses(const char *text) {
    glslang::TShader shader(EShLangFragment);
    shader.setStrings(&text, 1);
    return shader.parse(GetDefaultResources(), 100, false, EShMsgDefault);
}

static void library_draws_green(rig &test) {
    pp_shader_desc shader = PP_INIT(pp_shader_desc);
    shader.fragment = rig_source("green.fsh", "void main() { gl_FragColor = vec4(0.0, 1.0, 0.0, 1.0); }");
    pp_effect effect;
    pp_instance green;
    OK(pp_effect_create_shader(test.ctx, &shader, &effect));
    OK(pp_instance_create(test.ctx, effect, &green));
    pp_chain_desc chain = PP_INIT(pp_chain_desc);
    chain.effects = &green;
    chain.effect_count = 1;
    rig_show_chain(&test, &chain, 1);
    PIXEL(&test, 32, 32, 0, 255, 0);
}

int main() {
    glslang::Version version = glslang::GetVersion();
    CHECK(version.major == GLSLANG_VERSION_MAJOR && version.minor == GLSLANG_VERSION_MINOR);

    rig test;
    rig_create(&test, 0);
    CHECK(glslang::InitializeProcess());
    CHECK(engine_parses("#version 450\nvoid main() {}"));
    library_draws_green(test);
    CHECK(!engine_parses("#version 450\nvoid main() { unknown(); }"));
    // With one copy, this would free the library's tables too.
    glslang::FinalizeProcess();
    library_draws_green(test);
    rig_destroy(&test);
}
