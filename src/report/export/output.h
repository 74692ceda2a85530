/* Puts a finished file in place, or leaves everything as it was, however the writing ends. */
#pragma once

#include "common/base/text.h"

#include <stdio.h>

struct gt_output {
    const char *path;    /* where it will be, for messages */
    const char *folder;  /* the one that it will be in */
    const char *draft;   /* where to make it; whatever else is made beside it moves with it */
    const char *scratch; /* a folder that is thrown away */
    FILE *stream;        /* open on the draft, for a writer of text */
};

typedef bool gt_output_writer(const struct gt_output *output, void *context,
                              struct gt_error *error);

/* Whether path is a folder, which a single file must not replace. Tells so on standard error. */
bool gt_refuse_folder(const char *path);

/*
 * write runs in a child process, so that a crash or a signal leaves nothing behind either. Text
 * goes straight to "-", a pipe or a device. Tells of failure on standard error.
 */
bool gt_write_output(const char *path, bool is_text, gt_output_writer *write, void *context);
