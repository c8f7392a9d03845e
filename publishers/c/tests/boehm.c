// An allocating program on the Boehm collector, in the mode `normal`, `incremental`, `aborted` or
// `forked`. Prints its pid and three counts of libgc's own, then waits for its standard input to
// close.

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GC_THREADS
#include <gc.h>
#include <tenured-boehm.h>

typedef struct tree {
    struct tree *left, *right;
} tree;

static tree *volatile long_lived;
static unsigned long world_stops;
static int checks_left;

static tree *grow(int depth) {
    tree *node = GC_MALLOC(sizeof *node);
    if (depth > 0) {
        node->left = grow(depth - 1);
        node->right = grow(depth - 1);
    }
    return node;
}

static void *churn(void *unused) {
    for (int round = 0; round < 150; round++) {
        grow(12);
    }
    return unused;
}

static void GC_CALLBACK count_world_stops(GC_EventType event) {
    world_stops += event == GC_EVENT_POST_STOP_WORLD;
}

static int GC_CALLBACK give_up_soon(void) {
    return checks_left-- <= 0;
}

// Gives up ever later: before START, then before the world stops, then in the middle of marking.
static unsigned long abort_collections(void) {
    unsigned long aborted = 0;
    for (int patience = 0; patience < 100000; patience = patience * 3 / 2 + 1) {
        checks_left = patience;
        aborted += !GC_try_to_collect(give_up_soon);
    }
    // The last word is a START with nothing after it, which must not show as a pause in progress.
    grow(12);
    checks_left = 1;
    return aborted + !GC_try_to_collect(give_up_soon);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "normal";
    GC_set_handle_fork(1);
    GC_INIT();
    long_lived = grow(16);
    if (strcmp(mode, "incremental") == 0) {
        GC_enable_incremental();
        GC_set_time_limit(0);
        if (!GC_is_incremental_mode()) {
            return 2;
        }
    }
    GC_set_on_collection_event(count_world_stops);
    if (strcmp(mode, "forked") == 0) {
        tenured_boehm_start();
        if (fork() > 0) {
            return wait(NULL) < 0;
        }
        GC_gcollect();
    }

    const GC_word collections_before = GC_get_gc_no();
    world_stops = 0;
    if (tenured_boehm_start() != TENURED_OK || tenured_boehm_start() != TENURED_OK) {
        return 1;
    }
    pthread_t second;
    pthread_create(&second, NULL, churn, NULL);
    churn(NULL);
    pthread_join(second, NULL);
    const unsigned long aborted = strcmp(mode, "aborted") == 0 ? abort_collections() : 0;

    const unsigned long collections = GC_get_gc_no() - collections_before;
    printf("%ld %lu %lu %lu\n", (long)getpid(), collections, world_stops, aborted);
    fflush(stdout);
    return getchar() == EOF ? 0 : 1;
}
