#include "report/export/output.h"

#include "common/base/files.h"
#include "report/export/progress.h"
#include "report/export/terminal.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct job {
    struct gt_output output;
    bool is_text;
    gt_output_writer *write;
    void *context;
};

static bool complain_of(const char *path, const char *cause)
{
    gt_complain(gt_stringf("cannot write %s: %s", path, cause));
    return false;
}

static bool write_draft(struct job *job)
{
    struct gt_output *output = &job->output;
    struct gt_error error;
    if (job->is_text && !output->stream && !(output->stream = fopen(output->draft, "we")))
        return complain_of(output->path, strerror(errno));
    bool is_written = job->write(output, job->context, &error);
    gt_end_progress();
    if (!is_written)
        gt_complain(error.message);
    if (output->stream && (ferror(output->stream) | fclose(output->stream)) && is_written)
        return complain_of(output->path, strerror(errno));
    return is_written;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static int is_made(const struct dirent *entry)
{
    return !gt_matches(entry->d_name, ". ..");
}

/* A writer that makes a folder has checked that the one in its way may go. */
static bool move_one(const struct job *job, const char *from, const char *to)
{
    const char *replaced = gt_stringf("%s/replaced", job->output.scratch);
    if (rename(from, to) == 0)
        return true;
    if ((errno != ENOTEMPTY && errno != EEXIST) || rename(to, replaced) != 0)
        return complain_of(to, strerror(errno));
    if (rename(from, to) == 0)
        return true;
    complain_of(to, strerror(errno));
    (void)rename(replaced, to);
    return false;
}

static bool move_into_place(const struct job *job, const char *drafts, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(drafts, &entries, is_made, alphasort);
    bool is_moved = count > 0 || complain_of(job->output.path, "nothing was made");
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        is_moved = is_moved && move_one(job, gt_stringf("%s/%s", drafts, name),
                                        gt_stringf("%s/%s", folder, name));
        free(entries[i]);
    }
    free((void *)entries);
    return is_moved;
}

/* The child leads a process group, so that a signal also ends the programs that it started. */
static bool write_in_child(struct job *job, const sigset_t *awaited, int *signal_number)
{
    pid_t child = fork();
    if (child < 0)
        return complain_of(job->output.path, strerror(errno));
    setpgid(child, 0);
    if (child == 0) {
        sigprocmask(SIG_UNBLOCK, awaited, NULL);
        (void)signal(SIGTTOU, SIG_IGN);
        (void)signal(SIGXFSZ, SIG_IGN);
        _exit(!write_draft(job));
    }
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(awaited, NULL);
        if (number > 0 && number != SIGCHLD)
            kill(-child, *signal_number = number);
    }
    if (WIFSIGNALED(status) && !*signal_number)
        complain_of(job->output.path, strsignal(WTERMSIG(status)));
    return status == 0 && !*signal_number;
}

static sigset_t awaited_signals(void)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    (void)signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < GT_COUNT(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&awaited, numbers[i]);
    }
    return awaited;
}

static bool write_beside(struct job *job)
{
    char folder[PATH_MAX];
    char scratch[PATH_MAX];
    /* Through a link, it is the file behind it that is replaced. */
    if (!realpath(job->output.path, folder) && !gt_absolute_path(job->output.path, folder))
        return complain_of(job->output.path, strerror(errno));
    const char *name = gt_string(gt_base_name(folder));
    gt_parent_path(folder);
    sigset_t awaited = awaited_signals();
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    if (!gt_format(scratch, sizeof scratch, "%s/.gputrace-XXXXXX", folder) || !mkdtemp(scratch))
        return complain_of(job->output.path, strerror(errno));

    const char *drafts = gt_stringf("%s/drafts", scratch);
    int signal_number = 0;
    job->output.folder = gt_string(folder);
    job->output.scratch = gt_string(scratch);
    job->output.draft = gt_stringf("%s/%s", drafts, name);
    bool is_written =
        (mkdir(drafts, 0777) == 0 || complain_of(job->output.path, strerror(errno))) &&
        write_in_child(job, &awaited, &signal_number) && move_into_place(job, drafts, folder);
    remove_tree(scratch);
    sigprocmask(SIG_UNBLOCK, &awaited, NULL);
    if (signal_number)
        (void)raise(signal_number);
    return is_written;
}

bool gt_refuse_folder(const char *path)
{
    struct stat status;
    bool is_folder =
        gt_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
    if (is_folder)
        complain_of(path, "it is a folder; name a file");
    return is_folder;
}

bool gt_write_output(const char *path, bool is_text, gt_output_writer *write, void *context)
{
    struct job job = { { .path = path, .draft = path }, is_text, write, context };
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (gt_same(path, "-") || gt_same(path, "/dev/stdout"))
        job.output.stream = stdout;
    else if (is_text && gt_refuse_folder(path))
        return false;
    else if (!exists || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
        return write_beside(&job);
    return is_text ? write_draft(&job) : complain_of(path, "this format needs a regular file");
}
