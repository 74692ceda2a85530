/* What kind of program this process runs, as far as its file and its libraries show. */
#pragma once

#include "common/base/macros.h"

#include <limits.h>

struct gt_program {
    char path[PATH_MAX];
    const char *name;
    bool is_system; /* in /bin, /sbin, /usr/bin or /usr/sbin */
    bool is_shell;
    bool is_launcher;
    bool is_daemon;    /* a launcher's agent on a node, or a profiler's */
    bool is_cuda_tool; /* a profiler or debugger that starts the program and takes CUDA */
};

void gt_program_identify(struct gt_program *program);
/* Whether it is written in Fortran or holds device code. */
bool gt_program_is_solver(void);
/* False for the system's plain tools, whose environment is left as it is. */
bool gt_program_may_use_gpu(const struct gt_program *program);

/* The absolute path of this library, or "". */
const char *gt_library_path(void);
/* Names of programs that only start another one. */
bool gt_is_wrapper_name(const char *name);
