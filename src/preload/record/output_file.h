/* A file of ours in a process that may close or reuse any descriptor, or change directory. */
#pragma once

#include "common/base/macros.h"

#include <limits.h>
#include <sys/types.h>

struct gt_output_file {
    char path[PATH_MAX];
    int fd;
    dev_t device;
    ino_t inode;
};

/* Never opens a file or link that is already there. On failure errno says why. */
bool gt_output_create(struct gt_output_file *file, const char *stem, const char *suffix);
/* The same, under the name that it had before it was deleted. */
bool gt_output_make_again(struct gt_output_file *file);
/* Removes a file that has just been made. Keeps errno. */
void gt_output_discard(struct gt_output_file *file);
/* A descriptor that is still this file's, reopened if need be, or -1: ENOENT if it is deleted. */
int gt_output_fd(struct gt_output_file *file);
/* The same for a file that is only read, which is not reopened. It closes the one before. */
void gt_input_open(struct gt_output_file *file, const char *path);
/* Returns text, filled from the start of the file, or empty if the descriptor has been lost. */
const char *gt_input_read(const struct gt_output_file *file, char *text, size_t size);
/* Whether the file system has so little room that the program's own output is at risk. */
bool gt_output_disk_is_low(struct gt_output_file *file);
/* The size past which a write would raise SIGXFSZ. */
uint64_t gt_output_size_limit(void);
