/* Files and folders. Whatever returns false leaves the cause in errno. */
#pragma once

#include "common/base/vec.h"

#include <limits.h>

/* Reads a small file's first line, or "" if it cannot. */
void gt_read_line(const char *path, char *line, size_t size);

/* A numeric field of /proc/PID/stat, numbered as in proc(5), or 0. pid 0 is this process. */
uint64_t gt_process_status(uint64_t pid, int field);

/* Reads until size bytes or the end of the file. Returns how many came. */
size_t gt_read_at(int fd, void *bytes, size_t size, uint64_t offset);
bool gt_write_at(int fd, const void *bytes, size_t size, uint64_t offset);

/* Opens a regular file to read. Returns -1 for anything else, and never blocks on a pipe. */
int gt_open_regular(const char *path, uint64_t *size);
/* Replaces the contents with the file's. Fails with EFBIG past the limit. */
bool gt_read_file(const char *path, uint64_t limit, gt_bytes *contents);
/* Readers see the old file or the new one, and a link at path is replaced, not followed. */
bool gt_replace_file(const char *path, const void *bytes, size_t size);

/* As mkdir -p. */
bool gt_make_folders(const char *path);
/* Puts the working directory before a relative path, and drops trailing slashes. */
bool gt_absolute_path(const char *path, char absolute[PATH_MAX]);
/* Cuts the last component off. */
void gt_parent_path(char *path);
