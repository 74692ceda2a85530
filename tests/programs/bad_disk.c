/*
 * Preloaded behind gputrace, makes the disk under its runs misbehave while a file exists: one
 * named stall holds up every change, and one named quota makes every file's growth fail.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_under_runs(const char *path)
{
    return strstr(path, "gputrace-runs") != NULL;
}

static void stall(const char *path)
{
    while (is_under_runs(path) && access("stall", F_OK) == 0)
        usleep(10000);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */

int mkdir(const char *path, mode_t mode)
{
    stall(path);
    return (int)syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

int rmdir(const char *path)
{
    stall(path);
    return (int)syscall(SYS_unlinkat, AT_FDCWD, path, AT_REMOVEDIR);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off_t offset)
{
    char entry[32];
    char file[1024] = "";
    (void)snprintf(entry, sizeof entry, "/proc/self/fd/%d", fd);
    (void)!readlink(entry, file, sizeof file - 1);
    stall(file);
    struct stat status;
    if (is_under_runs(file) && access("quota", F_OK) == 0 && fstat(fd, &status) == 0 &&
        offset + (off_t)size > status.st_size) {
        errno = EDQUOT;
        return -1;
    }
    return syscall(SYS_pwrite64, fd, bytes, size, offset);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
