// The OpenGL calls of the C ABI, on OpenGL ES with no window.

#include <stdio.h>
#include <stdlib.h>

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>
#include <ppgraph.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

enum { SIDE = 16 };

static void fail(int line, const char *condition) {
    fprintf(stderr, "line %d: %s; the last error is: %s\n", line, condition, pp_last_error());
    exit(1);
}

// Destroys the current context, if there is one, and makes a new one current.
static void new_gl_context(void) {
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_ES2_BIT,
                             EGL_RED_SIZE,     8,               EGL_STENCIL_SIZE,    8,
                             EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, SIDE, EGL_HEIGHT, SIDE, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    EGLConfig config;
    EGLint count = 0;
    EXPECT(eglInitialize(display, NULL, NULL) && eglChooseConfig(display, wanted, &config, 1, &count) && count == 1);
    if (eglGetCurrentContext()) eglDestroyContext(display, eglGetCurrentContext());
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    EXPECT(eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, EGL_NO_CONTEXT, version)));
}

static pp_gl_function find_gl_function(const char *name, void *calls) {
    if (calls) ++*(int *)calls;
    return eglGetProcAddress(name);
}

static pp_gl_texture_desc red_texture(void) {
    const unsigned char red[] = {255, 0, 0, 255};
    pp_gl_texture_desc desc = PP_DESC(pp_gl_texture_desc, .width = 1, .height = 1);
    glGenTextures(1, &desc.name);
    glBindTexture(GL_TEXTURE_2D, desc.name);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, red);
    return desc;
}

// Draws a chain that makes the top half cyan, compiling nothing.
static pp_result draw(pp_context *ctx, pp_mode mode, pp_target target, const pp_chain_desc *chain) {
    const pp_frame_flags flags = PP_FRAME_CLEAR_COLOR | PP_FRAME_FORBID_COMPILING;
    EXPECT(pp_frame_begin(ctx, &PP_DESC(pp_frame_desc, .mode = mode, .target = target, .flags = flags)) == PP_OK);
    EXPECT(pp_chain_begin(ctx, chain, 1) == PP_OK);
    const pp_result chain_ended = pp_chain_end(ctx), frame_ended = pp_frame_end(ctx);
    if (chain_ended != PP_OK || frame_ended != PP_OK) return chain_ended != PP_OK ? chain_ended : frame_ended;

    unsigned char rows[2][4];
    glReadPixels(4, SIDE / 2 - 1, 1, 2, GL_RGBA, GL_UNSIGNED_BYTE, rows);
    EXPECT(glGetError() == GL_NO_ERROR);
    EXPECT(rows[0][1] == 0 && rows[1][0] == 0 && rows[1][1] == 255 && rows[1][2] == 255);
    return PP_OK;
}

static void draw_monster(void) {
    glClearColor(1, 1, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT);
}

static pp_instance create_blur(pp_context *ctx) {
    pp_effect effect;
    pp_instance blur;
    EXPECT(pp_effect_create_builtin(ctx, "blur", &effect) == PP_OK && pp_instance_create(ctx, effect, &blur) == PP_OK);
    EXPECT(pp_instance_set(ctx, blur, "sigma", &(float){0.5f}, 1) == PP_OK);
    return blur;
}

// The listing of docs/opengl.md.
static void draws_as_the_manual_does(uint32_t width, uint32_t height, pp_rect box) {
    glClearColor(0, 0, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);

    pp_context *ctx;
    pp_context_create_gl(&PP_DESC(pp_gl_desc, .get_proc_address = find_gl_function), NULL, &ctx);

    pp_instance blur = create_blur(ctx);
    pp_frame_desc frame = PP_DESC(pp_frame_desc, .mode = PP_MODE_INLINE);
    pp_target_import_gl(ctx, &PP_DESC(pp_gl_framebuffer_desc, .width = width, .height = height), &frame.target);

    pp_frame_begin(ctx, &frame);
        pp_chain_begin(ctx, &PP_DESC(pp_chain_desc, .effects = &blur, .effect_count = 1, .bounds = &box), 0.5f);
            draw_monster(); // the layer's framebuffer, viewport and scissor are already set
        pp_chain_end(ctx);
    pp_frame_end(ctx);

    unsigned char row[SIDE][4];
    glReadPixels(0, SIDE / 2, SIDE, 1, GL_RGBA, GL_UNSIGNED_BYTE, row);
    EXPECT(abs(row[SIDE / 4][0] - 128) <= 1 && row[SIDE / 2][0] > 0 && row[SIDE - 1][0] == 0);
    EXPECT(pp_context_destroy(ctx) == PP_OK);
}

// Turns on tests that pass the left half of the lower half.
static void clip_to_a_quarter(const pp_layer *layer, void *user) {
    (void)layer, (void)user;
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, SIDE / 2, SIDE);
    glClearStencil(3);
    glClear(GL_STENCIL_BUFFER_BIT);
    glScissor(0, 0, SIDE, SIDE / 2);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_EQUAL, 3, 0xff);
}

static void fill(const pp_layer *layer, void *user) {
    (void)layer, (void)user;
    draw_monster();
}

static void add_white_chain(pp_context *ctx, float opacity) {
    EXPECT(pp_chain_begin(ctx, &PP_INIT(pp_chain_desc), opacity) == PP_OK && pp_draw(ctx, fill, NULL) == PP_OK);
    EXPECT(pp_chain_end(ctx) == PP_OK);
}

static void clear_all(void) {
    glDisable(GL_SCISSOR_TEST);
    glDisable(GL_STENCIL_TEST);
    glClearColor(0, 0, 0, 1);
    glClearStencil(0);
    glClear(GL_COLOR_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
}

static void expect_quarter(int inside, int outside) {
    unsigned char pixels[2][2][4];
    glReadPixels(SIDE / 2 - 1, SIDE / 2 - 1, 2, 2, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (int index = 0; index < 4; ++index) EXPECT(abs(pixels[index / 2][index % 2][0] - (index ? outside : inside)) <= 1);
    EXPECT(glGetError() == GL_NO_ERROR);
}

static void composites_obey_the_tests_that_an_engine_has_on(pp_context *ctx, pp_target target) {
    pp_frame_desc frame = PP_DESC(pp_frame_desc, .mode = PP_MODE_HOSTED, .root_size = {SIDE, SIDE});
    EXPECT(pp_target_format(ctx, &target, &frame.root_format) == PP_OK && frame.root_format.depth != PP_FORMAT_NONE);
    clear_all();
    EXPECT(pp_frame_begin(ctx, &frame) == PP_OK);
    add_white_chain(ctx, 0.5f);
    EXPECT(pp_frame_end_part(ctx) == PP_OK);
    add_white_chain(ctx, 0.5f);
    EXPECT(pp_frame_end(ctx) == PP_OK);
    clip_to_a_quarter(NULL, NULL);
    EXPECT(pp_frame_record_part(ctx, NULL, NULL) == PP_OK);
    EXPECT(glIsEnabled(GL_SCISSOR_TEST) && glIsEnabled(GL_STENCIL_TEST));
    expect_quarter(128, 0);
    glDisable(GL_SCISSOR_TEST);
    glDisable(GL_STENCIL_TEST);
    EXPECT(pp_frame_record_part(ctx, NULL, NULL) == PP_OK);
    expect_quarter(191, 128);

    // The same inside a layer, where a draw turns them on.
    for (int inherits = 0; inherits < 2; ++inherits) {
        frame.flags = inherits ? PP_FRAME_INHERITS_GL_TESTS : 0;
        clear_all();
        EXPECT(pp_frame_begin(ctx, &frame) == PP_OK);
        EXPECT(pp_chain_begin(ctx, &PP_DESC(pp_chain_desc, .flags = PP_CHAIN_OWN_IMAGE), 1) == PP_OK);
        EXPECT(pp_draw(ctx, clip_to_a_quarter, NULL) == PP_OK);
        add_white_chain(ctx, 0.5f);
        EXPECT(pp_chain_end(ctx) == PP_OK && pp_frame_end(ctx) == PP_OK && pp_frame_record_root(ctx, NULL) == PP_OK);
        expect_quarter(128, inherits ? 0 : 128);
    }
}

int main(void) {
    int calls = 0;
    const pp_gl_desc gl = PP_DESC(pp_gl_desc, .get_proc_address = find_gl_function, .user = &calls);
    pp_context *ctx;
    EXPECT(pp_context_create_gl(&PP_INIT(pp_gl_desc), NULL, &ctx) == PP_ERROR_INVALID_ARGUMENT && !ctx);
    EXPECT(pp_context_create_gl(&gl, NULL, &ctx) == PP_ERROR_INVALID_STATE && calls > 0);
    new_gl_context();
    EXPECT(pp_context_create_gl(&gl, NULL, &ctx) == PP_OK);

    const uint32_t window = 0;
    pp_target target;
    EXPECT(pp_target_import_gl(ctx, &PP_INIT(pp_gl_framebuffer_desc), &target) == PP_ERROR_INVALID_ARGUMENT);
    EXPECT(pp_target_import_gl(ctx, &PP_DESC(pp_gl_framebuffer_desc, .width = SIDE, .height = SIDE, .name = &window),
                               &target) == PP_OK);
    pp_picture picture = PP_INIT(pp_picture);
    pp_gl_texture_desc texture = red_texture();
    EXPECT(pp_image_import_gl(ctx, &PP_INIT(pp_gl_texture_desc), &picture.image) == PP_ERROR_INVALID_ARGUMENT);
    EXPECT(pp_image_import_gl(ctx, &texture, &picture.image) == PP_OK);
    EXPECT(pp_image_replace_gl(ctx, target.color.image, &texture) == PP_ERROR_INVALID_ARGUMENT);

    pp_effect effect;
    pp_instance invert;
    const float all = 1;
    EXPECT(pp_effect_create_builtin(ctx, "invert", &effect) == PP_OK &&
           pp_instance_create(ctx, effect, &invert) == PP_OK);
    EXPECT(pp_instance_set(ctx, invert, "amount", &all, 1) == PP_OK);
    float amount = 0;
    EXPECT(pp_instance_get(ctx, invert, "amount", &amount, 2) == PP_ERROR_INVALID_ARGUMENT);
    EXPECT(pp_instance_get(ctx, invert, "amount", &amount, 1) == PP_OK && amount == all);
    const pp_rect top = {0, 0, SIDE, SIDE / 2};
    const pp_chain_desc chain =
        PP_DESC(pp_chain_desc, .effects = &invert, .effect_count = 1, .bounds = &top, .source = &picture);

    uint32_t left = 0;
    EXPECT(pp_warm_chain(ctx, &chain, &PP_DESC(pp_warm_desc, .parent = {.color = PP_FORMAT_RGB8_UNORM})) == PP_OK);
    EXPECT(draw(ctx, PP_MODE_PLANNED, target, &chain) == PP_ERROR_NOT_WARM);
    EXPECT(pp_warm_finish_gl(ctx, 0, &left) == PP_OK && left > 0);
    EXPECT(pp_warm_finish_gl(ctx, left, NULL) == PP_OK);
    EXPECT(draw(ctx, PP_MODE_PLANNED, target, &chain) == PP_OK);

    composites_obey_the_tests_that_an_engine_has_on(ctx, target);

    // The context is lost in the middle of a frame.
    EXPECT(pp_frame_begin(ctx, &PP_DESC(pp_frame_desc, .mode = PP_MODE_INLINE, .target = target)) == PP_OK);
    new_gl_context();
    EXPECT(pp_context_rebuild_gl(ctx, &gl) == PP_OK);
    EXPECT(draw(ctx, PP_MODE_INLINE, target, &chain) == PP_ERROR_INVALID_HANDLE);
    texture = red_texture();
    EXPECT(pp_image_replace_gl(ctx, picture.image, &texture) == PP_OK);
    EXPECT(draw(ctx, PP_MODE_INLINE, target, &chain) == PP_OK);

    EXPECT(pp_target_release(ctx, &target) == PP_OK && pp_target_release(ctx, &target) == PP_ERROR_INVALID_HANDLE);
    EXPECT(pp_context_destroy(ctx) == PP_OK && glGetError() == GL_NO_ERROR);
    draws_as_the_manual_does(SIDE, SIDE, (pp_rect){0, 0, SIDE / 2, SIDE});
    return 0;
}
