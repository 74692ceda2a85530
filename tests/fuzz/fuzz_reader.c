/*
 * Writes its input out as a run, and makes every report of it. Payloads are given sound frames
 * here, so that a mutation gets past the checksums and into the analysis.
 */
#include "parts.h"

#include "common/base/files.h"
#include "common/format/timeline_file.h"
#include "common/format/totals_file.h"
#include "report/analyse/binary.h"
#include "report/analyse/symbols.h"
#include "report/export/comparison.h"
#include "report/export/csv.h"
#include "report/export/formats/formats.h"
#include "report/export/json.h"
#include "report/export/stream/stream.h"
#include "report/export/text.h"

#include <fcntl.h>
#include <ftw.h>
#include <locale.h>
#include <unistd.h>

enum {
    MAX_RANKS = 8
};

static const char *folder;
static FILE *nowhere;

/* The rank that parts are being added to. */
static struct {
    size_t number;
    uint64_t owner;
    uint64_t chunks;
} rank;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */

/* The input names the binaries, and must not have this machine's files opened. */
struct gt_binary *__wrap_gt_binary_open(const struct gt_binary_identity *identity)
{
    (void)identity;
    return NULL;
}

/* The real one tells the process that would be waiting for the export. */
bool __wrap_gt_count_exported(uint64_t count, struct gt_error *error)
{
    (void)error;
    return count > 0;
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int open_for_rank(const char *suffix, int flags)
{
    return open(gt_stringf("%s/rank%zu%s", folder, rank.number, suffix), O_WRONLY | O_CREAT | flags,
                0600);
}

static void append_to(const char *suffix, const uint8_t *bytes, size_t size)
{
    int fd = open_for_rank(suffix, O_APPEND);
    gt_write_at(fd, bytes, size, 0);
    close(fd);
}

static gt_bytes framed(struct gt_frame frame, const uint8_t *payload, size_t size)
{
    gt_bytes bytes = { 0 };
    gt_vec_resize(&bytes, sizeof frame);
    gt_vec_append(&bytes, payload, size);
    gt_frame_seal(frame, bytes.items, bytes.count);
    return bytes;
}

static void add_snapshot(const uint8_t *payload, size_t size)
{
    struct gt_snapshot snapshot = { 0 };
    gt_snapshot_decode(payload, size, &snapshot);
    rank.number = (rank.number + 1) % MAX_RANKS;
    rank.owner = snapshot.process.origin_real_ns;
    rank.chunks = 0;
    gt_snapshot_release(&snapshot);

    struct gt_totals_writer writer = { .size_limit = 2 * size + 16 * GT_KIB };
    gt_bytes bytes = framed((struct gt_frame){ .type = GT_FRAME_SNAPSHOT }, payload, size);
    int fd = open_for_rank(GT_TOTALS_SUFFIX, O_TRUNC);
    gt_totals_write(&writer, fd, &bytes);
    close(fd);
    gt_vec_release(&bytes);
    gt_vec_release(&writer.on_disk[0]);
}

static void add_chunk(const uint8_t *payload, size_t size)
{
    struct gt_frame frame = { .type = GT_FRAME_EVENTS,
                              .owner = rank.owner,
                              .sequence = ++rank.chunks,
                              .last_ns = INT64_MAX };
    gt_bytes bytes = framed(frame, payload, size);
    append_to(GT_TIMELINE_SUFFIX, bytes.items, bytes.count);
    gt_vec_release(&bytes);
}

static void add_symbols(const uint8_t *payload, size_t size)
{
    gt_bytes bytes = framed((struct gt_frame){ .type = GT_FRAME_SYMBOLS }, payload, size);
    gt_replace_file(gt_stringf("%s/" GT_SYMBOLS_FILE, folder), bytes.items, bytes.count);
    gt_vec_release(&bytes);
}

static void add_part(uint8_t kind, const uint8_t *bytes, size_t size)
{
    if (kind == 'S') {
        add_snapshot(bytes, size);
    } else if (kind == 'C') {
        add_chunk(bytes, size);
    } else if (kind == 'N') {
        add_symbols(bytes, size);
    } else if (kind == 's') {
        rank.number = (rank.number + 1) % MAX_RANKS;
        append_to(GT_TOTALS_SUFFIX, bytes, size);
    } else {
        append_to(GT_TIMELINE_SUFFIX, bytes, size);
    }
}

static void write_run(const uint8_t *bytes, size_t size)
{
    rank.number = rank.owner = rank.chunks = 0;
    for (struct part part = { .bytes = bytes }; next_part(&part, bytes + size);)
        add_part(part.kind, part.bytes, part.size);
}

static void print_reports(const struct gt_run *run)
{
    struct gt_screen screen = { .stream = nowhere };
    gt_print_summary(&screen, run);
    gt_print_report(&screen, run);
    gt_print_timeline(&screen, run, GT_SCREEN_WIDTH);
    gt_print_json(nowhere, run);
    gt_print_csv(nowhere, run);
}

static void compare_with_itself(const struct gt_run *run)
{
    struct gt_run runs[] = { *run, *run };
    struct gt_comparison comparison = { 0 };
    struct gt_screen screen = { .stream = nowhere };
    gt_compare(&comparison, runs, GT_COUNT(runs), false);
    gt_print_comparison(&screen, &comparison);
    gt_print_comparison_json(nowhere, &comparison);
}

/* Format 0 is Nsight's, which another program writes, so that number stands for the reports. */
static void write_out(struct gt_run *run, size_t number)
{
    const struct gt_export_format *format = gt_export_formats;
    while (format->name && format < gt_export_formats + number)
        format++;
    const char *path = gt_stringf("%s/export.otf2", folder);
    struct gt_output output = { path, folder, path, folder, nowhere };
    struct gt_error error;
    if (number == 0)
        print_reports(run);
    else if (!format->name)
        compare_with_itself(run);
    else if (format->write && (!format->needs_timeline || gt_has_timeline(run, &error)))
        format->write(&output, run, &error);
}

/* The reporter leaves its model to the exit. These are the large parts; the rest is let go. */
static void release(struct gt_run *run)
{
    GT_EACH (each, &run->ranks) {
        gt_snapshot_release(&each->data);
        gt_vec_release(&each->paths);
        gt_vec_release(&each->phases);
    }
    gt_vec_release(&run->ranks);
    gt_vec_release(&run->phases);
}

static void report(uint8_t choice)
{
    static struct gt_rank_span first_rank;
    struct gt_request request = { .path = folder,
                                  .from_ns = choice & 1 ? 100 * GT_MILLISECOND : 0,
                                  .to_ns = choice & 2 ? 2 * GT_SECOND : UINT64_MAX,
                                  .ranks = { &first_rank, choice & 4 ? 1 : 0, 1 },
                                  .phase = choice & 8 ? "main" : NULL,
                                  .is_brief = choice & 16 };
    struct gt_run run;
    struct gt_error error;
    if (gt_run_open(&run, &request, &error) && gt_predict(&run, &error))
        write_out(&run, choice >> 5);
    release(&run);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!nowhere) {
        gt_on_out_of_memory = abort;
        setlocale(LC_CTYPE, "C.UTF-8");
        nowhere = fopen("/dev/null", "w");
        folder = gt_stringf("run-%d", (int)getpid());
    }
    if (size == 0 || !gt_make_folders(folder))
        return 0;
    write_run(bytes, size);
    report(bytes[0]);
    nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    return 0;
}
