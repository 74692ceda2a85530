/* What any code inside someone else's process needs: hooks, messages, threads, wake-ups. */
#pragma once

#include "common/base/macros.h"

#include <limits.h>
#include <stdatomic.h>

#define GT_EXPORT __attribute__((visibility("default")))

/* Initial-exec storage needs no allocation at first use, so a signal handler may read it. */
#define GT_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

typedef void (*gt_function)(void);

/* dlsym for functions. Returns NULL if there is none, and leaves no dlerror behind. */
gt_function gt_find_function(void *library, const char *name);
/* Gives the path of the first loaded library whose file name matches, as by gt_matches. */
bool gt_find_loaded(const char *patterns, char path[PATH_MAX]);
/* The definition that one of our hooks hides, looked up once. Keeps errno. */
gt_function gt_next_function(_Atomic(gt_function) *cache, const char *name);

/* Once standard error is closed, its descriptor goes to the next file that the program opens. */
void gt_note_standard_error(void);
bool gt_has_standard_error(void);

/* Prints "gputrace: ..." as one line on standard error. Keeps errno. */
GT_PRINTF(1) void gt_say(const char *format, ...);

/* True on the library's own threads, which are never traced. */
extern GT_THREAD_LOCAL bool gt_is_helper_thread;

/* Starts a detached thread that takes none of the program's signals. */
bool gt_start_helper(const char *name, void (*run)(void));
/* A helper calls this after each piece of work. */
void gt_count_helper_cpu(void);
uint64_t gt_helper_cpu_ns(void);

/* Wakes threads without a lock. These keep errno and are safe in a signal handler. */
struct gt_bell {
    _Atomic uint32_t rings;
};

void gt_bell_ring(struct gt_bell *bell);
/* Returns once rings differs from seen, after timeout_ns, or early for no reason. */
void gt_bell_wait(struct gt_bell *bell, uint32_t seen, uint64_t timeout_ns);
/* The same, but never early. Returns whether it rang. */
bool gt_bell_rings_within(struct gt_bell *bell, uint32_t seen, uint64_t timeout_ns);
