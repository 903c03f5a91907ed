// Effects load and warm up on worker threads while frames record, and two contexts run side by side.

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "rig.h"

#define WORKERS 2
#define LOADS 6

typedef struct worker {
    rig *test;
    int number;
    pthread_t thread;
    pp_instance made[LOADS];
    // How many of those the recording thread may use.
    int ready;
} worker;

static int level_of(const worker *self, int load) {
    return 10 + 20 * load + 5 * self->number;
}

static void *load_effects(void *argument) {
    worker *self = argument;
    pp_context *ctx = self->test->ctx;
    for (int load = 0; load < LOADS; load++) {
        char text[128], missing[32];
        snprintf(text, sizeof text, "void main() { gl_FragColor = vec4(%d.0 / 255.0, 0.0, 0.0, 1.0); }", level_of(self, load));
        snprintf(missing, sizeof missing, "missing-%d-%d", self->number, load);
        pp_effect effect;
        CHECK(pp_effect_create_builtin(ctx, missing, &effect) == PP_ERROR_INVALID_ARGUMENT);
        OK(pp_effect_create_shader(ctx, &PP_DESC(pp_shader_desc, .fragment = rig_source("level.fsh", text)), &effect));
        OK(pp_instance_create(ctx, effect, &self->made[load]));
        OK(pp_effect_destroy(ctx, effect));
        OK(pp_warm_chain(ctx, &PP_DESC(pp_chain_desc, .effects = &self->made[load], .effect_count = 1),
                         &PP_DESC(pp_warm_desc, .parent.color = PP_FORMAT_RGBA8_UNORM)));
        // The last error is still this thread's own.
        CHECK(strstr(pp_last_error(), missing));
        __atomic_store_n(&self->ready, load + 1, __ATOMIC_RELEASE);
    }
    return NULL;
}

static void *end_frame(void *ctx) {
    FAILS(pp_frame_end(ctx), INVALID_STATE, "second thread");
    return NULL;
}

static void draw_while_another_thread_calls(const pp_layer *layer, void *ctx) {
    pthread_t thread;
    (void)layer;
    CHECK(pthread_create(&thread, NULL, end_frame, ctx) == 0 && pthread_join(thread, NULL) == 0);
}

static void *record_frames(void *argument) {
    rig *test = argument;
    worker workers[WORKERS];
    for (int number = 0; number < WORKERS; number++) {
        workers[number] = (worker){.test = test, .number = number};
        CHECK(pthread_create(&workers[number].thread, NULL, load_effects, &workers[number]) == 0);
    }
    for (int turn = 0; turn < WORKERS * LOADS; turn++) {
        worker *from = &workers[turn % WORKERS];
        int load = turn / WORKERS;
        while (__atomic_load_n(&from->ready, __ATOMIC_ACQUIRE) <= load) rig_check_next_frame(test);
        rig_show_chain(test, &PP_DESC(pp_chain_desc, .effects = &from->made[load], .effect_count = 1), 1);
        PIXEL(test, 32, 32, level_of(from, load), 0, 0);
    }
    for (int number = 0; number < WORKERS; number++) CHECK(pthread_join(workers[number].thread, NULL) == 0);

    rig_begin(test);
    OK(pp_draw(test->ctx, draw_while_another_thread_calls, test->ctx));
    rig_end(test);
    rig_check_next_frame(test);
    // Each log has heard its own context's errors, and no others.
    CHECK(test->errors == WORKERS * LOADS + 1);
    return NULL;
}

int main(void) {
    static rig tests[2];
    pthread_t threads[2];
    for (int index = 0; index < 2; index++) rig_create(&tests[index], 0);
    tests[1].mode = PP_MODE_INLINE;
    for (int index = 0; index < 2; index++) CHECK(pthread_create(&threads[index], NULL, record_frames, &tests[index]) == 0);
    for (int index = 0; index < 2; index++) CHECK(pthread_join(threads[index], NULL) == 0);
    for (int index = 0; index < 2; index++) rig_destroy(&tests[index]);
    return 0;
}
