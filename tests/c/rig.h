// What the C tests share: a context on the samples' host, under validation, and checks that end the program.

#ifndef RIG_H
#define RIG_H

#include <ppgraph.h>

#include "host.h"

#ifdef __cplusplus
extern "C" {
#endif

#define RIG_SIDE 64

typedef struct rig {
    struct host host;
    pp_context *ctx;
    pp_image target;
    // Its left half is red, and its right half transparent.
    pp_image texture;
    host_image texture_memory;
    pp_mode mode;
    // All white.
    host_rect white;
    // What the log has heard, on all threads.
    int errors, warnings;
} rig;

#define CHECK(condition) ((condition) ? (void)0 : rig_fail(__FILE__, __LINE__, #condition))
#define OK(call) rig_expect(__FILE__, __LINE__, #call, call, PP_OK, "")
// The call gives this result, and a last error that starts with the call's name and has these words.
#define FAILS(call, result, words) rig_expect(__FILE__, __LINE__, #call, call, PP_ERROR_##result, words)
// A pixel is within one level of this colour.
#define PIXEL(self, x, y, r, g, b) rig_expect_pixel(__FILE__, __LINE__, self, x, y, r, g, b)

void rig_fail(const char *file, int line, const char *what);
void rig_expect(const char *file, int line, const char *call, pp_result result, pp_result wanted, const char *words);
void rig_expect_pixel(const char *file, int line, const rig *self, uint32_t x, uint32_t y, int r, int g, int b);

void rig_create(rig *self, pp_context_flags flags);
void rig_destroy(rig *self);
pp_vulkan_desc rig_vulkan_desc(const rig *self);
pp_vulkan_image_desc rig_image_desc(const rig *self, host_image image);
// An instance of a built-in effect, with one parameter set unless that is null.
pp_instance rig_instance(rig *self, const char *effect, const char *parameter, float value);
pp_shader_source rig_source(const char *name, const char *text);

// A frame in the rig's mode, that starts black and can be read back.
pp_frame_desc rig_frame_desc(const rig *self);
// Begins the command buffer, and such a frame.
void rig_begin(rig *self);
// Records the root of a hosted frame, in the host's own pass.
pp_result rig_record_root(rig *self);
// Ends the frame, and runs it.
void rig_end(rig *self);
// Runs a frame that has been ended, and reads it back.
void rig_show(rig *self);
// Submits the command buffer as it is, and retires its frames.
void rig_submit(rig *self);
// A pp_draw_fn for a host_rect. It draws nothing into a layer that the host's pipeline does not suit.
void rig_draw_rect(const pp_layer *layer, void *rect);
// White in a chain, over these bounds or all, as a whole frame.
void rig_show_chain(rig *self, const pp_chain_desc *desc, float opacity);
// Draws white at 0.5 in 0.5, and checks every pixel.
void rig_check_next_frame(rig *self);

#ifdef __cplusplus
}
#endif

#endif
