#include "what_if.h"

#include <math.h>
#include <string.h>

static const uint64_t millionths = 1000000;

/* Returns 0 for anything else. */
static double parse_speedup(const char *text)
{
    uint64_t scaled = 0;
    if (gt_matches(text, "free instant inf"))
        return INFINITY;
    const char *rest = gt_parse_scaled(text, millionths, &scaled);
    bool is_sound = rest && (!*rest || gt_same(rest, "x")) && scaled >= millionths / 1000;
    return is_sound ? (double)scaled / (double)millionths : 0;
}

const char *gt_add_what_if(const struct gt_flag *flag, const char *value, void *request)
{
    (void)flag;
    const char *sign = strrchr(value, '=');
    struct gt_what_if what_if = { .name = gt_substring(value, sign ? (size_t)(sign - value) : 0),
                                  .speedup = sign ? parse_speedup(sign + 1) : 0 };
    if (!what_if.name[0] || what_if.speedup == 0)
        return "NAME=K for a phase or kernel K times faster, transfers=free or network=instant";
    /* With a number, these two may be the names of phases. */
    if (isinf(what_if.speedup) && gt_matches(what_if.name, "transfers transfer"))
        what_if.subject = GT_WHAT_IF_TRANSFERS;
    if (isinf(what_if.speedup) && gt_same(what_if.name, "network"))
        what_if.subject = GT_WHAT_IF_NETWORK;
    gt_vec_add(&((struct gt_request *)request)->what_ifs, what_if);
    return NULL;
}
