#include "selection.h"

#include "common/base/options.h"

#include <signal.h>
#include <string.h>

static const char *parse_time(const char *text, uint64_t *ns)
{
    return gt_parse_time(text, ns) ? NULL : "seconds into the run, such as 1.5 or 200ms";
}

static const char *set_from(const struct gt_flag *flag, const char *value, void *request)
{
    (void)flag;
    return parse_time(value, &((struct gt_request *)request)->from_ns);
}

static const char *set_to(const struct gt_flag *flag, const char *value, void *request)
{
    (void)flag;
    return parse_time(value, &((struct gt_request *)request)->to_ns);
}

static const char *set_ranks(const struct gt_flag *flag, const char *value, void *settings)
{
    (void)flag;
    struct gt_request *request = settings;
    do {
        size_t length = strcspn(value, ",");
        size_t dash = gt_min(strcspn(value, "-"), length);
        size_t second = dash < length ? dash + 1 : 0;
        struct gt_rank_span span;
        if (!gt_parse_count(gt_substring(value, dash), &span.first) ||
            !gt_parse_count(gt_substring(value + second, length - second), &span.last) ||
            span.last < span.first)
            return "a list such as 0-3,8";
        gt_vec_add(&request->ranks, span);
        value += length;
    } while (*value++);
    return NULL;
}

const struct gt_flag gt_selection_flags[] = {
    { "from", "SECONDS", "start this far into the run", set_from, NULL },
    { "to", "SECONDS", "end this far into the run", set_to, NULL },
    { "ranks", "LIST", "only these ranks, such as 0-3,8", set_ranks, NULL },
    { 0 },
};

struct gt_request gt_whole_run(void)
{
    return (struct gt_request){ .to_ns = UINT64_MAX };
}

bool gt_open_selection(const struct gt_command *command, char **operands,
                       struct gt_request *request, struct gt_run *run)
{
    if (operands[0] && operands[1])
        gt_wrong_usage(command, gt_stringf("one run at a time, but '%s' is a second", operands[1]));
    if (request->from_ns >= request->to_ns)
        gt_wrong_usage(command, "--to must be later than --from");
    /* Past `ulimit -f`, saving the names should fail and not end the report. */
    (void)signal(SIGXFSZ, SIG_IGN);
    struct gt_config config;
    struct gt_error error;
    gt_config_from_environment(&config, NULL);
    request->path = gt_string(operands[0] ? operands[0] : config.runs_dir);
    if (gt_run_open(run, request, &error))
        return true;
    gt_complain(error.message);
    return false;
}

void gt_tell_of_damage(const struct gt_run *run)
{
    GT_EACH (note, &run->notes)
        if (note->is_damage)
            gt_complain(note->text);
}
