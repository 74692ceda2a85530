#include "common/base/misspelling.h"

#include <string.h>

enum {
    NAME_SIZE = 48,
    MOST_TYPOS = 2,
    SHORTEST_WORD = 3,
};

static const char prefix[] = "GPUTRACE_";

/* Our own, and what a site's module file sets to say where a package is installed. */
static const char other_uses[] = "INTERNAL_* TEST_* HOME ROOT PREFIX BASE VERSION BIN* LIB* INC*";

/* The name after the prefix, in capitals and with GPU_TRACE_ forgiven, or "" if it has none. */
static void read_name(const char *entry, char name[NAME_SIZE])
{
    char whole[NAME_SIZE];
    gt_format(whole, sizeof whole, "%.*s", (int)gt_min(strcspn(entry, "="), NAME_SIZE), entry);
    for (char *c = whole; *c; c++)
        if (*c >= 'a' && *c <= 'z')
            *c -= 'a' - 'A';
    bool is_ours = gt_matches(whole, "GPUTRACE_* GPU_TRACE_*");
    gt_format(name, NAME_SIZE, "%s", is_ours ? strstr(whole, "E_") + strlen("E_") : "");
}

bool gt_is_unknown_setting(const char *entry)
{
    for (const struct gt_option *option = gt_options; option->flag; option++)
        if (gt_starts_with(entry, option->variable) && entry[strlen(option->variable)] == '=')
            return false;
    char name[NAME_SIZE];
    read_name(entry, name);
    return name[0] && !gt_matches(name, other_uses);
}

/* Levenshtein's distance. */
static size_t count_typos(const char *typed, const char *meant)
{
    size_t row[NAME_SIZE];
    size_t length = strlen(typed);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *meant; meant++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (typed[i - 1] != *meant);
            diagonal = row[i];
            row[i] = gt_min(replaced, gt_min(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

/* As OUTPUT_DIR has one of DIR, and SAMPLE_RATE one of SAMPLE_HZ. */
static bool has_word_of(const char *typed, const char *meant)
{
    for (size_t length; *meant; meant += length + (meant[length] == '_')) {
        length = strcspn(meant, "_");
        if (length >= SHORTEST_WORD && memmem(typed, strlen(typed), meant, length))
            return true;
    }
    return false;
}

const struct gt_option *gt_setting_meant(const char *entry)
{
    char typed[NAME_SIZE];
    read_name(entry, typed);
    const struct gt_option *nearest = NULL;
    size_t fewest = SIZE_MAX;
    for (const struct gt_option *option = gt_options; option->flag; option++) {
        const char *name = option->variable + strlen(prefix);
        size_t typos = count_typos(typed, name);
        if (typos < fewest && (typos <= MOST_TYPOS || has_word_of(typed, name))) {
            nearest = option;
            fewest = typos;
        }
    }
    return nearest;
}
