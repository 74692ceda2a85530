#include "preload/probe/run_folder.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/hash.h"
#include "preload/probe/job.h"
#include "preload/record/patience.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_leap_year(unsigned year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

/* In UTC and by hand: libc's conversions would fix the time zone before the program has set it. */
static void format_time(char *text, size_t size)
{
    static const unsigned month_days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
    uint64_t now = gt_clock_ns(CLOCK_REALTIME) / GT_SECOND;
    unsigned day = (unsigned)(now / 86400);
    unsigned second = (unsigned)(now % 86400);
    unsigned year = 1970;
    unsigned month = 0;
    while (day >= month_days[month] + (month == 1 && is_leap_year(year))) {
        day -= month_days[month] + (month == 1 && is_leap_year(year));
        month = (month + 1) % 12;
        year += month == 0;
    }
    gt_format(text, size, "%04u%02u%02u-%02u%02u%02u", year, month + 1, day + 1, second / 3600,
              second / 60 % 60, second % 60);
}

/* The program's name and Slurm's job id, in characters that any shell takes unquoted. */
static void format_label(char *label, size_t size, const char *program)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-+";
    char job[32];
    gt_slurm_job_id(job, sizeof job);
    gt_format(label, size, "%.40s%s%s", program + strspn(program, ".-"), job[0] ? "-job" : "", job);
    for (char *c = label; *c; c++)
        if (!strchr(plain, *c))
            *c = '_';
}

static int missing_folders(const char *path)
{
    char partial[PATH_MAX];
    int missing = 0;
    gt_format(partial, sizeof partial, "%s", path);
    for (; partial[1] && access(partial, F_OK) != 0; gt_parent_path(partial))
        missing++;
    return missing;
}

/* Returns true if the folder exists afterwards, whoever made it. */
static bool make(struct gt_run_folder *folder, const char *runs_dir, const char *name)
{
    char parent[PATH_MAX];
    if (!gt_absolute_path(runs_dir, parent))
        return false;
    errno = ENAMETOOLONG;
    if (!gt_format(folder->path, sizeof folder->path - NAME_MAX, "%s/%s", parent, name))
        return false;
    folder->made_parents = missing_folders(parent);
    /* A launcher that saw no rank may remove the parent between these two steps. */
    for (int attempt = 0; attempt < 3 && !folder->is_ours; attempt++) {
        folder->is_ours = gt_make_folders(parent) && mkdir(folder->path, 0777) == 0;
        if (errno != ENOENT)
            break;
    }
    return folder->is_ours || errno == EEXIST;
}

static bool cannot_write(struct gt_error *error, const char *runs_dir)
{
    return gt_fail(error, "cannot write in %s: %s; set GPUTRACE_DIR to a writable folder", runs_dir,
                   strerror(errno));
}

static bool create(struct gt_run_folder *folder, const char *runs_dir, const char *program,
                   struct gt_error *error)
{
    char label[96];
    char time[32];
    format_label(label, sizeof label, program);
    format_time(time, sizeof time);
    for (int number = 1; !folder->is_ours; number++) {
        char name[NAME_MAX];
        gt_format(name, sizeof name, number > 1 ? "%s-%s-%d" : "%s-%s", label, time, number);
        if (!make(folder, runs_dir, name))
            return cannot_write(error, runs_dir);
    }
    return true;
}

/* Ports and process ids come round again, and with them an identity. */
static bool ended_long_ago(const struct gt_run_folder *folder)
{
    const uint64_t long_ago_s = 60;
    char path[PATH_MAX];
    struct stat status;
    return gt_format(path, sizeof path, "%s/summary.txt", folder->path) &&
           stat(path, &status) == 0 &&
           (uint64_t)status.st_mtime + long_ago_s < gt_clock_ns(CLOCK_REALTIME) / GT_SECOND;
}

/* Anyone who can write beside it may have foreseen the name. */
static bool is_planted(const struct gt_run_folder *folder)
{
    struct stat status;
    return lstat(folder->path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static bool share(struct gt_run_folder *folder, const char *runs_dir, uint64_t identity,
                  struct gt_error *error)
{
    /*
     * Ranks may run different programs and start in different seconds, so neither is in the name.
     */
    char label[96];
    char name[NAME_MAX];
    format_label(label, sizeof label, "run");
    do {
        gt_format(name, sizeof name, "%s-%012llx", label, (unsigned long long)(identity >> 16));
        identity = gt_hash_pair(identity, 0);
        if (!make(folder, runs_dir, name))
            return cannot_write(error, runs_dir);
    } while (!folder->is_ours && (is_planted(folder) || ended_long_ago(folder)));
    return true;
}

/* A name that ends in a launch's identity is enough, and its ranks may each have another path. */
uint64_t gt_run_folder_key(const struct gt_run_folder *folder)
{
    const char *ending = strrchr(folder->path, '-');
    return ending && strlen(ending) == strlen("-0123456789ab") ? 0 : gt_hash_text(folder->path, 0);
}

/* What the thread that waits for the disk works on. */
static struct {
    struct gt_run_folder folder;
    const char *runs_dir;
    const char *program;
    uint64_t identity;
    struct gt_error error;
    bool has_worked;
} errand;

static void open_folder(void)
{
    errand.has_worked =
        errand.identity ? share(&errand.folder, errand.runs_dir, errand.identity, &errand.error)
                        : create(&errand.folder, errand.runs_dir, errand.program, &errand.error);
}

bool gt_run_folder_open(struct gt_run_folder *folder, const char *runs_dir, const char *program,
                        uint64_t identity, struct gt_error *error)
{
    errand.runs_dir = runs_dir;
    errand.program = program;
    errand.identity = identity;
    if (!gt_finishes_in_time(open_folder))
        return gt_fail(error, "%s does not answer; set GPUTRACE_DIR to another folder", runs_dir);
    *folder = errand.folder;
    *error = errand.error;
    return errand.has_worked;
}

static void remove_folder(void)
{
    errand.has_worked = rmdir(errand.folder.path) == 0;
    for (int level = 0; errand.has_worked && level < errand.folder.made_parents; level++) {
        gt_parent_path(errand.folder.path);
        rmdir(errand.folder.path);
    }
}

enum gt_folder_state gt_run_folder_remove_if_empty(const struct gt_run_folder *folder)
{
    errand.folder = *folder;
    if (!gt_finishes_in_time(remove_folder))
        return GT_FOLDER_STALLED;
    return errand.has_worked ? GT_FOLDER_REMOVED : GT_FOLDER_IN_USE;
}
