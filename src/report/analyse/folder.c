#include "report/analyse/folder.h"

#include "common/format/totals_file.h"
#include "report/analyse/strings.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static gt_paths list(const char *folder, const char *suffix)
{
    gt_paths paths = { 0 };
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.' && gt_ends_with(entries[i]->d_name, suffix))
            gt_vec_add(&paths, gt_stringf("%s/%s", folder, entries[i]->d_name));
        free(entries[i]);
    }
    free((void *)entries);
    return paths;
}

gt_paths gt_list_totals(const char *folder)
{
    return list(folder, GT_TOTALS_SUFFIX);
}

/*
 * When the run began, or 0 if the folder holds none. The files say, because reporting on a run or
 * copying it changes the times that the file system keeps.
 */
static uint64_t start_of_run(const char *folder)
{
    gt_paths files = gt_list_totals(folder);
    struct gt_snapshot snapshot = { 0 };
    struct gt_error ignored;
    struct stat status;
    uint64_t start = 0;
    if (files.count && gt_totals_read(files.items[0], &snapshot, &ignored) != GT_TOTALS_UNREADABLE)
        start = snapshot.process.origin_real_ns;
    else if (files.count && stat(files.items[0], &status) == 0)
        start = (uint64_t)status.st_mtime * GT_SECOND + (uint64_t)status.st_mtim.tv_nsec;
    gt_snapshot_release(&snapshot);
    gt_vec_release(&files);
    return start;
}

static const char *newest_run_in(const char *folder)
{
    gt_paths candidates = list(folder, "");
    const char *newest = NULL;
    uint64_t newest_start = 0;
    GT_EACH (candidate, &candidates) {
        uint64_t start = start_of_run(*candidate);
        if (start && start >= newest_start) {
            newest = *candidate;
            newest_start = start;
        }
    }
    gt_vec_release(&candidates);
    return newest;
}

const char *gt_find_run(const char *path, struct gt_error *error)
{
    static const char way_out[] = "pass the folder that the summary named";
    DIR *folder = opendir(path);
    if (!folder) {
        gt_fail(error, "%s: %s; %s", path[0] ? path : "''", strerror(errno), way_out);
        return NULL;
    }
    closedir(folder);
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    path = gt_substring(path, length);

    gt_paths files = gt_list_totals(path);
    const char *run = files.count ? path : newest_run_in(path);
    gt_vec_release(&files);
    if (!run)
        gt_fail(error, "%s: not a run, and there is no run inside it; %s", path, way_out);
    return run;
}
