/* A .nsys-rep. The format is closed, so NVIDIA's programs write it, by one of two routes. */
#include "common/base/files.h"
#include "report/export/formats/formats.h"
#include "report/export/formats/nsight/nsys.h"
#include "report/export/formats/nsight/spool.h"
#include "report/export/progress.h"
#include "report/export/stream/steady.h"
#include "report/export/terminal.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A replay takes as long as what it shows, and nsys then needs some time for each range. */
static const uint64_t most_replay_ns = 30 * GT_SECOND;
static const uint64_t most_replay_ranges = 2000000;
static const uint64_t ns_per_range = 10 * GT_MICROSECOND;
static const uint64_t start_up_ns = 2 * GT_SECOND;

#define PROFILE(name) "profile", "--trace=nvtx", "--sample=none", "--cpuctxsw=none", "-o", name

static bool cannot_write(const struct gt_nsys *nsys, struct gt_error *error)
{
    return gt_fail(error, "cannot write in %s: %s", nsys->scratch, strerror(errno));
}

static bool close_file(const struct gt_nsys *nsys, FILE *file, struct gt_error *error)
{
    return (ferror(file) | fclose(file)) == 0 || cannot_write(nsys, error);
}

static FILE *open_file(const struct gt_nsys *nsys, const char *name)
{
    return fopen(gt_stringf("%s/%s", nsys->scratch, name), "we");
}

static const char *seconds(uint64_t ns)
{
    return gt_stringf("%.10g", (double)ns / (double)GT_SECOND);
}

/* A window whose end is given is replayed whatever that takes. */
static struct gt_steady_window choose_window(const struct gt_run *run)
{
    bool is_given = run->request->to_ns != UINT64_MAX;
    struct gt_steady_window window = gt_steady_window(run, is_given ? UINT64_MAX : most_replay_ns,
                                                      is_given ? UINT64_MAX : most_replay_ranges);
    if (window.is_part)
        gt_complain(gt_stringf(
            "nsys takes events only as they happen, so of this run's %s the report has %s of "
            "steady state: --from %s --to %s. Give those flags to choose another window, of any "
            "length",
            gt_duration(run->to_ns), gt_duration(window.to_ns - window.from_ns),
            seconds(window.from_ns), seconds(window.to_ns)));
    return window;
}

/* Adds up the third column of nvtx_sum: how often each name occurs. */
static uint64_t count_ranges(const char *table)
{
    uint64_t total = 0;
    for (const char *line = table; line; line = strchr(line + 1, '\n')) {
        const char *at = line + (*line == '\n');
        uint64_t values[3] = { 0 };
        for (int column = 0; column < 3 && at; column++) {
            at = gt_parse_scaled(at, 1, &values[column]);
            at = at && *at == ',' ? at + 1 : NULL;
        }
        total += at ? values[2] : 0;
    }
    return total;
}

/* nsys drops what it does not like without a word. */
static bool check_count(struct gt_nsys *nsys, uint64_t count, struct gt_error *error)
{
    const char *const stats[] = { nsys->program,  "stats",           "--report=nvtx_sum",
                                  "--format=csv", "report.nsys-rep", NULL };
    if (!gt_run_nsight_program(nsys, stats, NULL, start_up_ns + count * ns_per_range, error))
        return false;
    uint64_t found = count_ranges(nsys->printed);
    return found == count ||
           gt_fail(error,
                   "nsys %s kept %s of %s. Releases 2025.3 and 2026.1 are known to keep all; "
                   "--format sqlite needs no nsys",
                   nsys->release, gt_grouped(found), gt_counted(count, "range"));
}

static bool make_by_replay(struct gt_nsys *nsys, const struct gt_run *run, struct gt_error *error)
{
    char self[PATH_MAX];
    struct gt_steady_window window = choose_window(run);
    FILE *spool = realpath("/proc/self/exe", self) ? open_file(nsys, "spool") : NULL;
    if (!spool)
        return cannot_write(nsys, error);
    uint64_t count = gt_spool(spool, run, window.from_ns, window.to_ns);
    const char *const profile[] = { nsys->program, PROFILE("report"),      self,
                                    "export",      "--submit-spool=spool", NULL };
    uint64_t expected_ns = start_up_ns + window.to_ns - window.from_ns + count * ns_per_range;
    return close_file(nsys, spool, error) && gt_count_exported(count, error) &&
           gt_run_nsight_program(nsys, profile, "report.nsys-rep", expected_ns, error) &&
           check_count(nsys, count, error);
}

/*
 * A report that the importer creates from nothing crashes the viewer, so it gets one to add to.
 * The viewer shows the name of this one.
 */
static bool make_empty_report(struct gt_nsys *nsys, struct gt_error *error)
{
    const char *const profile[] = { nsys->program, PROFILE("gputrace"), "/bin/true", NULL };
    const char *const finish[] = { gt_stringf("%s/QdstrmImporter", nsys->importer_folder),
                                   "-i",
                                   "gputrace.qdstrm",
                                   "-o",
                                   "gputrace.nsys-rep",
                                   NULL };
    /* Debian's nsys does not find the program that finishes a report. */
    return gt_run_nsight_program(nsys, profile, NULL, start_up_ns, error) &&
           (access(gt_stringf("%s/gputrace.nsys-rep", nsys->scratch), F_OK) == 0 ||
            gt_run_nsight_program(nsys, finish, "gputrace.nsys-rep", start_up_ns, error));
}

static bool make_by_import(struct gt_nsys *nsys, const struct gt_run *run, struct gt_error *error)
{
    const char *const merge[] = { gt_stringf("%s/ImportNvtxt", nsys->importer_folder),
                                  "--cmd=merge",
                                  "--update_report_time",
                                  "--input=gputrace.nsys-rep",
                                  "--nvtxt=run.nvtxt",
                                  "--output=report.nsys-rep",
                                  NULL };
    FILE *text = open_file(nsys, "run.nvtxt");
    if (!text)
        return cannot_write(nsys, error);
    uint64_t count = gt_print_nvtxt(text, run);
    return close_file(nsys, text, error) && gt_count_exported(count, error) &&
           make_empty_report(nsys, error) &&
           gt_run_nsight_program(nsys, merge, "report.nsys-rep", start_up_ns + count * ns_per_range,
                                 error);
}

bool gt_write_nsight(const struct gt_output *output, void *context, struct gt_error *error)
{
    struct gt_nsys nsys;
    if (!gt_find_nsys(&nsys, output->scratch, error))
        return false;
    bool imports = !gt_nsys_is_from(&nsys, "2025.3") && nsys.importer_folder;
    if (!(imports ? make_by_import : make_by_replay)(&nsys, context, error))
        return false;
    if (rename(gt_stringf("%s/report.nsys-rep", nsys.scratch), output->draft) != 0)
        return cannot_write(&nsys, error);
    if (!nsys.is_isolated)
        gt_complain("this system allows no user namespace, so nsys has stored the environments of "
                    "your other processes in the report; mind that before you share it");
    return true;
}
