#include "preload/record/task.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "preload/record/names.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_OUTPUTS = 32,
    /* New files get the lowest free numbers, so a long gap ends the search, short of our own. */
    MAX_FD = 512,
    MAX_GAP = 16,
};

static GT_VEC(uint64_t) inherited;
static uint64_t start_ns;

static void visit_written_files(void (*visit)(int fd, const struct stat *status, void *context),
                                void *context)
{
    for (int fd = 0, gap = 0; fd < MAX_FD && gap < MAX_GAP; fd++) {
        struct stat status;
        int flags = fcntl(fd, F_GETFL);
        gap = flags < 0 ? gap + 1 : 0;
        /* Ranks may share a log that each appends to. */
        if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY && !(flags & O_APPEND) &&
            fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink)
            visit(fd, &status, context);
    }
}

static void note_inherited(int fd, const struct stat *status, void *unused)
{
    (void)fd;
    (void)unused;
    gt_vec_add(&inherited, status->st_ino);
}

uint64_t gt_task_start(void)
{
    char text[PATH_MAX];
    /* Files are stamped by this clock, which lags the precise one. */
    start_ns = gt_clock_ns(CLOCK_REALTIME_COARSE);
    visit_written_files(note_inherited, NULL);
    uint64_t hash = gt_hash_text(getcwd(text, sizeof text) ? text : "", 0);
    uint64_t size;
    int fd = gt_open_regular("/proc/self/cmdline", &size);
    if (fd >= 0) {
        hash = gt_hash_bytes(text, gt_read_at(fd, text, sizeof text, 0), hash);
        close(fd);
    }
    return hash;
}

/* Fortran opens its input for writing too, and MPI's own files are mapped, not written in turn. */
static bool is_output(const struct stat *status, off_t position)
{
    GT_EACH (inode, &inherited)
        if (*inode == status->st_ino)
            return false;
    uint64_t changed_ns = (uint64_t)status->st_mtim.tv_sec * GT_SECOND + status->st_mtim.tv_nsec;
    return changed_ns >= start_ns && (position > 0 || status->st_size == 0);
}

static bool is_lock_file(const char *name)
{
    return gt_same(name, "lock") || strstr(name, ".lock") || gt_ends_with(name, "_lock");
}

static bool read_name(int fd, char name[PATH_MAX])
{
    char link[32];
    gt_format(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, name, PATH_MAX - 1);
    name[length > 0 ? length : 0] = '\0';
    return length > 0 && !strstr(name, "/ompi.") && !strstr(name, "/pmix") &&
           !strstr(name, "/prte.") && !is_lock_file(gt_base_name(name));
}

static void note_output(int fd, const struct stat *status, void *context)
{
    struct gt_snapshot *snapshot = context;
    char name[PATH_MAX];
    off_t position = lseek(fd, 0, SEEK_CUR);
    if (position < 0 || !is_output(status, position))
        return;
    GT_EACH (output, &snapshot->outputs) {
        if (output->inode == status->st_ino) {
            output->position = gt_max(output->position, (uint64_t)position);
            return;
        }
    }
    if (snapshot->outputs.count < MAX_OUTPUTS && read_name(fd, name))
        gt_vec_add(
            &snapshot->outputs,
            ((struct gt_output_row){ gt_intern_text(name), status->st_ino, (uint64_t)position }));
}

void gt_task_describe(struct gt_snapshot *snapshot)
{
    /* Asking about a file can cost a shared file system a round trip, so ask ever less often. */
    static uint64_t turn;
    turn++;
    if (snapshot->process.world_size > 1 && (turn <= 16 || (turn & (turn - 1)) == 0))
        visit_written_files(note_output, snapshot);
}
