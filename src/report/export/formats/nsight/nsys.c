#include "report/export/formats/nsight/nsys.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "report/analyse/strings.h"
#include "report/export/progress.h"

#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool put_setting(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    return file && (fputs(text, file) < 0) + (fclose(file) != 0) == 0;
}

/*
 * A report holds the environment of every process that nsys can look into, tokens and all. From
 * a user namespace of its own, as the same user, it can look into none but its children.
 */
static bool isolate(void)
{
    const char *user = gt_stringf("%u %u 1", geteuid(), geteuid());
    const char *group = gt_stringf("%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWUSER) == 0 && put_setting("/proc/self/uid_map", user) &&
           put_setting("/proc/self/setgroups", "deny") && put_setting("/proc/self/gid_map", group);
}

/* In a child, since there is no way back from a namespace that turns out to be useless. */
static bool can_isolate(const struct gt_nsys *nsys)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(!isolate() || access(nsys->scratch, W_OK) != 0 || access(nsys->program, X_OK) != 0);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static _Noreturn void become(const struct gt_nsys *nsys, const char *const *arguments)
{
    const char *libraries = getenv("LD_LIBRARY_PATH");
    /* The importers do not find their own libraries. */
    if (arguments[0] != nsys->program)
        libraries = gt_stringf("%s:%s", nsys->importer_folder, libraries ? libraries : "/usr/lib");
    const char *environment[] = { "PATH=/usr/bin:/bin",
                                  "LC_ALL=C.UTF-8",
                                  gt_stringf("HOME=%s", nsys->scratch),
                                  gt_stringf("TMPDIR=%s",
                                             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp"),
                                  libraries ? gt_stringf("LD_LIBRARY_PATH=%s", libraries) : NULL,
                                  NULL };
    if ((!nsys->is_isolated || isolate()) && chdir(nsys->scratch) == 0 &&
        freopen("/dev/null", "r", stdin) && freopen("log", "w", stdout) &&
        dup2(STDOUT_FILENO, STDERR_FILENO) >= 0)
        execve(arguments[0], (char *const *)arguments, (char *const *)environment);
    dprintf(STDERR_FILENO, "%s\n", strerror(errno));
    _exit(127);
}

static const char *read_log(const struct gt_nsys *nsys)
{
    gt_bytes log = { 0 };
    bool has_log = gt_read_file(gt_stringf("%s/log", nsys->scratch), 64 * GT_MIB, &log);
    const char *text = has_log && log.count ? gt_substring((char *)log.items, log.count) : "";
    gt_vec_release(&log);
    return text;
}

/* Our own complaint if there is one, else the last line that is not a progress bar. */
static const char *telling_line(const char *log)
{
    const char *told = "it printed nothing";
    for (size_t length; *log; log += length + (log[length] != '\0')) {
        length = strcspn(log, "\r\n");
        const char *line = gt_substring(log, length);
        if (gt_starts_with(line, "gputrace: "))
            return line + strlen("gputrace: ");
        if (line[strspn(line, " \t")] && !strchr(line, '%'))
            told = line + strspn(line, " \t");
    }
    return told;
}

bool gt_run_nsight_program(struct gt_nsys *nsys, const char *const *arguments, const char *product,
                           uint64_t expected_ns, struct gt_error *error)
{
    const char *name = gt_base_name(arguments[0]);
    if (arguments[0] == nsys->program)
        name = gt_stringf("nsys %s", arguments[1]);
    uint64_t start_ns = gt_clock_ns(GT_CLOCK);
    pid_t child = fork();
    if (child < 0)
        return gt_fail(error, "cannot start %s: %s", name, strerror(errno));
    if (child == 0)
        become(nsys, arguments);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        double part = (double)(gt_clock_ns(GT_CLOCK) - start_ns) / (double)expected_ns;
        gt_show_progress(name, part < 0.99 ? part : 0.99);
        struct timespec pause = gt_timespec(10 * GT_MILLISECOND);
        nanosleep(&pause, NULL);
    }
    nsys->printed = read_log(nsys);
    if (status == 0 && (!product || access(gt_stringf("%s/%s", nsys->scratch, product), F_OK) == 0))
        return true;
    return gt_fail(error, "%s (%s) failed: %s. --format sqlite and --format nvtxt need no nsys",
                   name, arguments[0], telling_line(nsys->printed));
}

static const char *find_on_path(const char *name)
{
    const char *folders = getenv("PATH");
    for (size_t length; folders && *folders; folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");
        const char *path = gt_stringf("%.*s/%s", (int)length, folders, name);
        /* An empty or relative entry means the working directory, where anyone may have put one. */
        if (*folders == '/' && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

/* In NVIDIA's own layout, in Debian's, and behind the CUDA toolkit's script named nsys. */
static const char *find_importer(const struct gt_nsys *nsys)
{
    const char *const places[] = { "..", "../../../nsight-systems",
                                   gt_stringf("../nsight-systems-%s*", nsys->release) };
    char folder[PATH_MAX];
    const char *found = find_on_path("ImportNvtxt");
    if (realpath(nsys->program, folder)) {
        gt_parent_path(folder);
        for (size_t i = 0; i < GT_COUNT(places); i++) {
            glob_t matches = { 0 };
            if (glob(gt_stringf("%s/%s/host-linux-*/ImportNvtxt", folder, places[i]), 0, NULL,
                     &matches) == 0)
                found = gt_string(matches.gl_pathv[0]);
            globfree(&matches);
        }
    }
    if (!found || !realpath(found, folder))
        return NULL;
    gt_parent_path(folder);
    return gt_string(folder);
}

bool gt_find_nsys(struct gt_nsys *nsys, const char *scratch, struct gt_error *error)
{
    *nsys = (struct gt_nsys){ .program = find_on_path("nsys"), .scratch = scratch };
    if (!nsys->program)
        return gt_fail(error, "only NVIDIA's nsys can write a .nsys-rep, and it is not on PATH. "
                              "Install Nsight Systems (developer.nvidia.com/nsight-systems, or a "
                              "cuda or nsight module), or copy the run's folder to another machine "
                              "that has it and export there; it needs no GPU. --format sqlite, "
                              "html and perfetto need no nsys");
    nsys->is_isolated = can_isolate(nsys);
    const char *const arguments[] = { nsys->program, "--version", NULL };
    if (!gt_run_nsight_program(nsys, arguments, NULL, GT_SECOND, error))
        return false;
    const char *version = strstr(nsys->printed, "version ");
    version = version ? version + strlen("version ") : "";
    size_t length = strspn(version, "0123456789");
    length += version[length] == '.' ? 1 + strspn(version + length + 1, "0123456789") : 0;
    nsys->release = gt_substring(version, length);
    nsys->importer_folder = find_importer(nsys);
    return true;
}

bool gt_nsys_is_from(const struct gt_nsys *nsys, const char *release)
{
    return strverscmp(nsys->release, release) >= 0;
}
