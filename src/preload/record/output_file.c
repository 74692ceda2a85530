#include "preload/record/output_file.h"

#include "common/base/files.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Out of the way of programs that expect particular low numbers, and under the usual limit. */
static const int high_fd = 900;

static int open_high(const char *path, int flags)
{
    int fd = open(path, O_CLOEXEC | O_NOFOLLOW | flags, 0666);
    int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, high_fd);
    if (moved < 0)
        return fd;
    close(fd);
    return moved;
}

/* The run's folder has a name that others could foresee, so a link in its place is refused. */
static bool make_folder_of(const char *path)
{
    char folder[PATH_MAX];
    struct stat status;
    gt_format(folder, sizeof folder, "%s", path);
    gt_parent_path(folder);
    if (!gt_make_folders(folder) || lstat(folder, &status) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode);
}

static bool adopt(struct gt_output_file *file, int fd)
{
    struct stat status;
    file->fd = fd;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return false;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return true;
}

bool gt_output_make_again(struct gt_output_file *file)
{
    return adopt(
        file, make_folder_of(file->path) ? open_high(file->path, O_WRONLY | O_CREAT | O_EXCL) : -1);
}

bool gt_output_create(struct gt_output_file *file, const char *stem, const char *suffix)
{
    errno = ENAMETOOLONG;
    return gt_format(file->path, sizeof file->path, "%s%s", stem, suffix) &&
           gt_output_make_again(file);
}

static bool is_ours(const struct gt_output_file *file, struct stat *status)
{
    return fstat(file->fd, status) == 0 && status->st_dev == file->device &&
           status->st_ino == file->inode;
}

static bool input_is_open(const struct gt_output_file *file)
{
    struct stat status;
    return file->inode && is_ours(file, &status);
}

void gt_input_open(struct gt_output_file *file, const char *path)
{
    if (input_is_open(file))
        close(file->fd);
    adopt(file, open_high(path, O_RDONLY));
}

const char *gt_input_read(const struct gt_output_file *file, char *text, size_t size)
{
    text[input_is_open(file) ? gt_read_at(file->fd, text, size - 1, 0) : 0] = '\0';
    return text;
}

void gt_output_discard(struct gt_output_file *file)
{
    int cause = errno;
    unlink(file->path);
    close(file->fd);
    file->fd = -1;
    errno = cause;
}

int gt_output_fd(struct gt_output_file *file)
{
    struct stat status;
    if (is_ours(file, &status)) {
        if (status.st_nlink > 0)
            return file->fd;
        /* It has been deleted, and gives its space back only now. */
        close(file->fd);
    }
    file->fd = open_high(file->path, O_WRONLY | O_NONBLOCK);
    if (file->fd >= 0 && !is_ours(file, &status)) {
        close(file->fd);
        file->fd = -1;
        errno = ESTALE;
    }
    return file->fd;
}

bool gt_output_disk_is_low(struct gt_output_file *file)
{
    struct statvfs disk;
    if (fstatvfs(file->fd, &disk) != 0 || disk.f_blocks == 0)
        return false;
    uint64_t reserve = gt_min(256 * GT_MIB, disk.f_blocks * disk.f_frsize / 20);
    return disk.f_bavail * disk.f_frsize < reserve;
}

uint64_t gt_output_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}
