#include "common/base/search_path.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

#define VARIABLE "LD_LIBRARY_PATH"

static const char separators[] = ":;";

bool gt_search_path_is_relative(void)
{
    const char *entry = getenv(VARIABLE);
    if (!entry || !*entry)
        return false;
    while (*entry == '/' && entry[strcspn(entry, separators)])
        entry += strcspn(entry, separators) + 1;
    return *entry != '/';
}

char *gt_absolute_search_path(void)
{
    static char kept[32 * GT_KIB] = VARIABLE "=";
    size_t used = strlen(VARIABLE "=");
    for (const char *entry = getenv(VARIABLE); entry && *entry;) {
        size_t length = strcspn(entry, separators);
        if (*entry == '/' && gt_format(kept + used, sizeof kept - used, "%s%.*s",
                                       kept[used - 1] == '=' ? "" : ":", (int)length, entry))
            used += strlen(kept + used);
        entry += length + (entry[length] != '\0');
    }
    kept[used] = '\0';
    return kept;
}
