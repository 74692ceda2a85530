#include "report/export/formats/formats.h"

#include "report/analyse/kept.h"
#include "report/export/stream/stream.h"
#include "report/export/terminal.h"

#include <sys/mman.h>

#ifndef GT_HAVE_SQLITE
#define gt_write_sqlite NULL
#endif
#ifndef GT_HAVE_OTF2
#define gt_write_otf2 NULL
#endif

const struct gt_export_format gt_export_formats[] = {
    { "nsight", "nsys-rep", gt_write_nsight, .needs_timeline = true,
      .next = "open it with nsys-ui" },
    { "perfetto", "json", gt_write_perfetto, .is_text = true, .needs_timeline = true,
      .next = "open it at ui.perfetto.dev" },
    { "sqlite", "sqlite sqlite3 db", gt_write_sqlite, .needs_timeline = true,
      .next = "read it with nsys stats, nsys analyze or sqlite3",
      .library = "SQLite (libsqlite3-dev, or sqlite-devel)" },
    { "otf2", "otf2", gt_write_otf2, .needs_timeline = true, .makes_folder = true,
      .next = "open it with Vampir or otf2-print",
      .library = "OTF2 3.0 or later (libotf2-trace-dev, or otf2-devel)" },
    { "nvtxt", "nvtxt", gt_write_nvtxt, .is_text = true, .needs_timeline = true,
      .next = "add it to a report with ImportNvtxt --cmd merge --update_report_time" },
    { "html", "html htm", gt_write_html, .is_text = true, .shows_findings = true,
      .next = "open it in a web browser" },
    { 0 },
};

/* Shared with the process that writes. */
static uint64_t *exported;

bool gt_count_exported(uint64_t count, struct gt_error *error)
{
    *exported = count;
    return count || gt_fail(error, "the chosen ranks did nothing between --from and --to; "
                                   "`gputrace timeline` shows when each ran");
}

static bool can_export(const struct gt_export_format *format, const struct gt_run *run,
                       struct gt_error *error)
{
    if (!format->write)
        return gt_fail(error,
                       "this gputrace was built without %s; install that package and build again, "
                       "or choose another format",
                       format->library);
    return !format->needs_timeline || gt_has_timeline(run, error);
}

static void tell_what_is_missing(const struct gt_run *run)
{
    GT_EACH (rank, &run->ranks) {
        if (rank->data.process.timeline_end != GT_TIMELINE_WHOLE) {
            gt_complain(gt_stringf("%s %s", gt_rank_list(&rank->data.process.rank, 1),
                                   gt_explain_timeline(run, rank)));
            return;
        }
    }
}

bool gt_export(const struct gt_export_format *format, const char *path, struct gt_run *run)
{
    struct gt_error error;
    if (!can_export(format, run, &error) || (format->shows_findings && !gt_predict(run, &error))) {
        gt_complain(error.message);
        return false;
    }
    exported =
        mmap(NULL, sizeof *exported, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (exported == MAP_FAILED)
        gt_on_out_of_memory();
    if (!format->makes_folder && gt_refuse_folder(path))
        return false;
    if (!gt_write_output(path, format->is_text, format->write, run))
        return false;
    tell_what_is_missing(run);
    const char *what = *exported ? gt_stringf("%s to ", gt_counted(*exported, "range")) : "";
    if (!gt_same(path, "-"))
        gt_complain(gt_stringf("wrote %s%s; %s", what, path, format->next));
    return true;
}
