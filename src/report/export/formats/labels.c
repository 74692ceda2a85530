#include "report/export/formats/labels.h"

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
        at = is_valid && !iswcntrl((wint_t)code) ? mempcpy(at, name, bytes)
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
