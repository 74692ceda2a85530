/* Takes its input as the value of every setting, and as an entry of the environment. */
#include "common/base/misspelling.h"

#include <stdlib.h>
#include <string.h>

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void try_value(const struct gt_option *option, const char *text)
{
    static struct gt_config config;
    static struct gt_config before;
    gt_config_defaults(&config);
    memcpy(&before, &config, sizeof config);
    bool is_accepted = gt_option_apply(option, text, &config);
    require(is_accepted || memcmp((char *)&config, (char *)&before, sizeof config) == 0);
    require(config.mode <= GT_MODE_PROFILE && config.sample_hz <= 10000);
    require(config.runs_dir[0] && strnlen(config.runs_dir, PATH_MAX) < PATH_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = strndup((const char *)bytes, size);
    for (const struct gt_option *option = gt_options; option->flag; option++)
        try_value(option, text);
    const struct gt_option *meant = gt_is_unknown_setting(text) ? gt_setting_meant(text) : NULL;
    require(!meant || !gt_starts_with(text, meant->variable) ||
            text[strlen(meant->variable)] != '=');
    free(text);
    return 0;
}
