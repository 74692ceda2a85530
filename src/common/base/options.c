#include "common/base/options.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_SAMPLE_HZ = 10000
};

static const char off_words[] = "off 0 no false none";
static const char on_words[] = "on 1 yes true";
/* A job script saved on Windows leaves a carriage return after each value. */
static const char blanks[] = " \t\r\n";

/* Whether text is one of the words, in any case. ASCII only, whatever the program's locale. */
static bool is_word(const char *text, const char *words)
{
    char lower[16];
    if (!gt_format(lower, sizeof lower, "%s", text))
        return false;
    for (char *c = lower; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    return gt_matches(lower, words);
}

/* A shell leaves a ~ in quotes alone, and nobody wants a folder of that name. */
static bool parse_path(const char *text, void *field)
{
    char path[PATH_MAX];
    const char *home = gt_matches(text, "~ ~/*") ? getenv("HOME") : NULL;
    return gt_format(path, sizeof path, "%s%s", home ? home : "", text + (home != NULL)) &&
           path[0] && gt_format(field, PATH_MAX, "%s", path);
}

static bool parse_mode(const char *text, void *field)
{
    enum gt_mode *mode = field;
    if (is_word(text, "trace") || is_word(text, on_words))
        *mode = GT_MODE_TRACE;
    else if (is_word(text, "profile"))
        *mode = GT_MODE_PROFILE;
    else if (is_word(text, off_words))
        *mode = GT_MODE_OFF;
    else
        return false;
    return true;
}

static bool parse_switch(const char *text, void *field)
{
    if (!is_word(text, on_words) && !is_word(text, off_words))
        return false;
    *(bool *)field = is_word(text, on_words);
    return true;
}

static bool parse_size(const char *text, void *field)
{
    static const char *const units[] = { "b", "k kb kib", "m mb mib", "g gb gib", "t tb tib" };
    if (is_word(text, "auto")) {
        *(uint64_t *)field = GT_SIZE_AUTOMATIC;
        return true;
    }
    for (size_t power = 0; power < GT_COUNT(units); power++) {
        uint64_t bytes;
        const char *unit = gt_parse_scaled(text, UINT64_C(1) << (10 * power), &bytes);
        if (unit && (!*unit || is_word(unit + strspn(unit, " "), units[power]))) {
            *(uint64_t *)field = bytes;
            return true;
        }
    }
    return false;
}

static bool parse_rate(const char *text, void *field)
{
    uint64_t hz = 0;
    if (!is_word(text, off_words) && !(gt_parse_count(text, &hz) && hz <= MAX_SAMPLE_HZ))
        return false;
    *(uint64_t *)field = hz;
    return true;
}

bool gt_parse_time(const char *text, uint64_t *ns)
{
    static const struct {
        const char *names;
        uint64_t ns;
    } units[] = {
        { "s", GT_SECOND },          { "ms", GT_MILLISECOND },  { "us", GT_MICROSECOND },
        { "m min", 60 * GT_SECOND }, { "h", 3600 * GT_SECOND },
    };
    for (size_t i = 0; i < GT_COUNT(units); i++) {
        const char *unit = gt_parse_scaled(text, units[i].ns, ns);
        if (unit && *ns < INT64_MAX &&
            (!*unit || gt_matches(unit + strspn(unit, " "), units[i].names)))
            return true;
    }
    return false;
}

/* A blank end is left as it is. */
static bool parse_window_end(const char *text, size_t length, uint64_t *ns)
{
    char word[64];
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    return !length ||
           (gt_format(word, sizeof word, "%.*s", (int)length, text) && gt_parse_time(word, ns));
}

static bool parse_window(const char *text, void *field)
{
    struct gt_window_setting window = { GT_WINDOW_TIMED, 0, UINT64_MAX };
    const char *dots = strstr(text, "..");
    if (is_word(text, "api"))
        window.kind = GT_WINDOW_API;
    else if (is_word(text, "all"))
        window.kind = GT_WINDOW_WHOLE;
    else if (!dots || gt_same(text, "..") || dots[2] == '.' ||
             !parse_window_end(text, (size_t)(dots - text), &window.from_ns) ||
             !parse_window_end(dots + 2, strlen(dots + 2), &window.to_ns) ||
             window.from_ns >= window.to_ns)
        return false;
    *(struct gt_window_setting *)field = window;
    return true;
}

#define FIELD(member) offsetof(struct gt_config, member)

const struct gt_option gt_options[] = {
    { .flag = "dir",
      .variable = "GPUTRACE_DIR",
      .placeholder = "FOLDER",
      .fallback = "gputrace-runs",
      .accepted = "a folder's path",
      .help = "where runs go; each run gets a new folder inside",
      .parse = parse_path,
      .offset = FIELD(runs_dir) },
    { .flag = "mode",
      .variable = "GPUTRACE_MODE",
      .placeholder = "trace|profile|off",
      .fallback = "trace",
      .accepted = "trace, profile or off",
      .help = "trace keeps totals and a timeline, profile only totals",
      .parse = parse_mode,
      .offset = FIELD(mode) },
    { .flag = "summary",
      .variable = "GPUTRACE_SUMMARY",
      .placeholder = "on|off",
      .fallback = "on",
      .accepted = "on or off",
      .help = "print the summary on standard error at exit",
      .parse = parse_switch,
      .offset = FIELD(summary) },
    { .flag = "max-size",
      .variable = "GPUTRACE_MAX_SIZE",
      .placeholder = "SIZE",
      .fallback = "auto",
      .accepted = "a size such as 500K, 64M or 1.5G, or auto",
      .help = "cap on one rank's timeline; auto is 256M, less where the job would pass 16G",
      .parse = parse_size,
      .offset = FIELD(max_bytes) },
    { .flag = "window",
      .variable = "GPUTRACE_WINDOW",
      .placeholder = "WHEN",
      .fallback = "all",
      .accepted = "a stretch of the run such as 60s..90s or 5m.., or api or all",
      .help = "when the timeline is kept: 60s..90s, or api for between cudaProfilerStart and Stop "
              "or MPI_Pcontrol(1) and (0); totals always cover the whole run",
      .parse = parse_window,
      .offset = FIELD(window) },
    { .flag = "sample-hz",
      .variable = "GPUTRACE_SAMPLE_HZ",
      .placeholder = "RATE",
      .fallback = "250",
      .accepted = "a whole number from 0 to 10000",
      .help = "samples of each thread per second of its CPU time; 0 turns sampling off",
      .parse = parse_rate,
      .offset = FIELD(sample_hz) },
    { .flag = "call-paths",
      .variable = "GPUTRACE_CALL_PATHS",
      .placeholder = "on|off",
      .fallback = "on",
      .accepted = "on or off",
      .help = "unwind the stack; off keeps only the innermost function of a call or sample",
      .parse = parse_switch,
      .offset = FIELD(call_paths) },
    { .flag = "cupti",
      .variable = "GPUTRACE_CUPTI",
      .placeholder = "PATH",
      .fallback = "auto",
      .accepted = "a libcupti.so or a toolkit's folder, or auto",
      .help = "the CUPTI to use, unless the program has loaded its own",
      .parse = parse_path,
      .offset = FIELD(cupti) },
    { 0 },
};

bool gt_option_apply(const struct gt_option *option, const char *text, struct gt_config *config)
{
    char value[PATH_MAX];
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length > 0 && strchr(blanks, text[length - 1]))
        length--;
    return length < sizeof value && gt_format(value, sizeof value, "%.*s", (int)length, text) &&
           option->parse(value, (char *)config + option->offset);
}

void gt_config_defaults(struct gt_config *config)
{
    for (const struct gt_option *option = gt_options; option->flag; option++)
        gt_option_apply(option, option->fallback, config);
}

void gt_config_from_environment(struct gt_config *config,
                                void (*reject)(const struct gt_option *option, const char *text))
{
    gt_config_defaults(config);
    for (const struct gt_option *option = gt_options; option->flag; option++) {
        const char *text = getenv(option->variable);
        if (text && text[strspn(text, blanks)] && !gt_option_apply(option, text, config) && reject)
            reject(option, text);
    }
}

uint64_t gt_config_timeline_cap(const struct gt_config *config, uint64_t ranks)
{
    if (config->max_bytes != GT_SIZE_AUTOMATIC)
        return config->max_bytes;
    return gt_min(256 * GT_MIB, 16 * GT_GIB / gt_max(ranks, 1));
}
