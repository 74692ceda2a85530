#include "common/base/files.h"

#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_with(int cause)
{
    errno = cause;
    return false;
}

void gt_read_line(const char *path, char *line, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    line[fd < 0 ? 0 : gt_read_at(fd, line, size - 1, 0)] = '\0';
    line[strcspn(line, "\n")] = '\0';
    if (fd >= 0)
        close(fd);
}

uint64_t gt_process_status(uint64_t pid, int field)
{
    char path[64];
    char status[1024];
    gt_format(path, sizeof path, pid ? "/proc/%llu/stat" : "/proc/self/stat",
              (unsigned long long)pid);
    gt_read_line(path, status, sizeof status);
    /* Field 2 is the name, in brackets, which may itself hold spaces and brackets. */
    const char *at = strrchr(status, ')');
    for (int passed = 2; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    uint64_t value = 0;
    return at && gt_parse_scaled(at + 1, 1, &value) ? value : 0;
}

size_t gt_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t step = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (step > 0)
            done += (size_t)step;
        else if (step == 0 || errno != EINTR)
            break;
    }
    return done;
}

bool gt_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t step = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (step > 0)
            done += (size_t)step;
        else if (step == 0)
            return fail_with(ENOSPC);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

int gt_open_regular(const char *path, uint64_t *size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        errno = EINVAL;
        return -1;
    }
    *size = (uint64_t)status.st_size;
    return fd;
}

bool gt_read_file(const char *path, uint64_t limit, gt_bytes *contents)
{
    uint64_t size;
    int fd = gt_open_regular(path, &size);
    if (fd < 0)
        return false;
    bool fits = size <= limit && gt_vec_reserve(contents, size);
    contents->count = fits ? gt_read_at(fd, contents->items, size, 0) : 0;
    close(fd);
    return fits || fail_with(EFBIG);
}

bool gt_replace_file(const char *path, const void *bytes, size_t size)
{
    char draft[PATH_MAX];
    if (!gt_format(draft, sizeof draft, "%s.%d.part", path, (int)getpid()))
        return fail_with(ENAMETOOLONG);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    bool written = gt_write_at(fd, bytes, size, 0);
    if (close(fd) == 0 && written && rename(draft, path) == 0)
        return true;
    int cause = errno;
    unlink(draft);
    return fail_with(cause);
}

bool gt_make_folders(const char *path)
{
    char partial[PATH_MAX];
    if (!gt_format(partial, sizeof partial, "%s/", path))
        return fail_with(ENAMETOOLONG);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(partial, F_OK) != 0 && mkdir(partial, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

bool gt_absolute_path(const char *path, char absolute[PATH_MAX])
{
    char here[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(here, sizeof here))
        return false;
    const char *separator = here[0] && here[1] ? "/" : "";
    if (!gt_format(absolute, PATH_MAX, "%s%s%s", here, separator, path))
        return fail_with(ENAMETOOLONG);
    for (size_t end = strlen(absolute); end > 1 && absolute[end - 1] == '/'; end--)
        absolute[end - 1] = '\0';
    return true;
}

void gt_parent_path(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        slash[slash == path] = '\0';
}
