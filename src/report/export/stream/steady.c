#include "report/export/stream/steady.h"

#include "report/export/stream/stream.h"

enum {
    BINS = 1 << 16
};

struct histogram {
    uint64_t from_ns;
    uint64_t bin_ns;
    uint64_t first_ns;
    uint64_t last_ns;
    uint64_t starts[BINS];
};

static void count_span(void *context, const struct gt_span *span)
{
    struct histogram *histogram = context;
    uint64_t bin = (span->start_ns - histogram->from_ns) / histogram->bin_ns;
    histogram->starts[gt_min(bin, BINS - 1)]++;
    histogram->first_ns = gt_min(histogram->first_ns, span->start_ns);
    histogram->last_ns = gt_max(histogram->last_ns, span->end_ns);
}

static size_t bin_of_span(const struct histogram *histogram, uint64_t number)
{
    size_t bin = 0;
    for (uint64_t seen = 0; bin < BINS - 1 && (seen += histogram->starts[bin]) <= number; bin++)
        continue;
    return bin;
}

/* Grows the window from one bin, on both sides in turn. */
static struct gt_steady_window grow(const struct histogram *histogram, size_t first,
                                    uint64_t most_ns, uint64_t most_spans)
{
    uint64_t bin_ns = histogram->bin_ns;
    size_t lowest = bin_of_span(histogram, 0);
    size_t highest = gt_min((histogram->last_ns - histogram->from_ns) / bin_ns, BINS - 1);
    size_t middle = first;
    size_t last = first;
    uint64_t spans = histogram->starts[first];
    while ((first > lowest || last < highest) && (last - first + 2) * bin_ns <= most_ns) {
        bool goes_back = first > lowest && (last == highest || middle - first < last - middle);
        spans += histogram->starts[goes_back ? first - 1 : last + 1];
        if (spans > most_spans)
            break;
        first -= goes_back;
        last += !goes_back;
    }
    uint64_t from_ns = histogram->from_ns + first * bin_ns;
    return (struct gt_steady_window){ from_ns,
                                      from_ns + gt_min((last - first + 1) * bin_ns, most_ns),
                                      true };
}

struct gt_steady_window gt_steady_window(const struct gt_run *run, uint64_t most_ns,
                                         uint64_t most_spans)
{
    struct histogram *histogram = gt_allocate(sizeof *histogram);
    histogram->from_ns = run->from_ns;
    histogram->first_ns = UINT64_MAX;
    /* A power of ten, so that the window's ends are round numbers to type. */
    for (histogram->bin_ns = 1; histogram->bin_ns <= (run->to_ns - run->from_ns) / BINS;)
        histogram->bin_ns *= 10;
    uint64_t count =
        gt_stream(run, run->from_ns, run->to_ns,
                  (struct gt_stream_listener){ .on_span = count_span, .context = histogram });
    struct gt_steady_window window = { run->from_ns, run->to_ns, false };
    if (count) {
        window.from_ns = histogram->first_ns;
        window.to_ns = gt_min(histogram->last_ns + 1, run->to_ns);
    }
    if (count > most_spans || gt_excess(window.to_ns, window.from_ns) > most_ns)
        window = grow(histogram, bin_of_span(histogram, run->request->from_ns ? 0 : count / 2),
                      most_ns, most_spans);
    window.to_ns = gt_min(window.to_ns, run->to_ns);
    free(histogram);
    return window;
}
