#include "report/export/formats/labels.h"

#include "report/export/terminal.h"

#include <inttypes.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

const char *gt_label(const char *name)
{
    static const char replacement[] = "\xef\xbf\xbd";
    char label[GT_LABEL_BYTES];
    char *at = label;
    while (*name && at < label + sizeof label - 8) {
        mbstate_t state = { 0 };
        wchar_t code = 0;
        size_t bytes = mbrtowc(&code, name, strnlen(name, MB_CUR_MAX), &state);
        bool is_valid = bytes <= MB_CUR_MAX && code <= 0x10ffff;
        at = is_valid && !iswcntrl((wint_t)code) && !gt_reorders_text(code)
                 ? mempcpy(at, name, bytes)
                 : stpcpy(at, replacement);
        name += is_valid ? bytes : 1;
    }
    if (*name)
        at = stpcpy(at, "...");
    return at == label ? "(unnamed)" : gt_substring(label, (size_t)(at - label));
}

const char *gt_rank_label(const struct gt_rank *rank)
{
    const struct gt_process *process = &rank->data.process;
    return gt_label(
        gt_stringf("rank %" PRIu64 " on %s", process->rank, gt_text_of(rank, process->host_text)));
}

uint32_t gt_span_colour(const struct gt_span *span)
{
    static const uint32_t by_state[GT_STATE_COUNT] = {
        [GT_GPU_COMPUTE] = 0x00af87,   [GT_HOST_COMPUTE] = 0x5fafd7, [GT_TRANSFER] = 0xffaf00,
        [GT_COMMUNICATION] = 0xd75f00, [GT_STARTUP] = 0x8a8a8a,      [GT_IO] = 0x005faf,
        [GT_CUDA_OVERHEAD] = 0xd787af,
    };
    return 0xff000000 | (gt_is_phase_span(span) ? 0xbcbcd7 : by_state[span->state]);
}

const char *gt_row_label(const struct gt_span *span)
{
    static const char *const parts[GT_ROWS_IN_LANE] = { "phases", "MPI", "CUDA" };
    const struct gt_span_lane *lane = span->lane;
    const char *part = parts[gt_row_of(span) % GT_ROWS_IN_LANE];
    if (lane->kind != GT_LANE_THREAD)
        return lane->name;
    return lane->is_lead ? part : gt_stringf("%s %s", lane->name, part);
}
