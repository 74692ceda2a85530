#include "common/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool gt_fail(struct gt_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool gt_format(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length >= 0 && (size_t)length < size;
}

bool gt_same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool gt_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool gt_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && gt_same(text + length - strlen(suffix), suffix);
}

bool gt_matches(const char *text, const char *patterns)
{
    while (*patterns) {
        size_t length = strcspn(patterns, " ");
        bool is_prefix = length > 0 && patterns[length - 1] == '*';
        if (strncmp(text, patterns, length - is_prefix) == 0 && (is_prefix || !text[length]))
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

const char *gt_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

const char *gt_parse_scaled(const char *text, uint64_t scale, uint64_t *value)
{
    if (!is_digit(text[*text == '.']))
        return NULL;
    uint64_t whole = 0;
    for (; is_digit(*text); text++)
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, *text - '0', &whole))
            return NULL;

    uint64_t fraction = 0;
    if (*text == '.') {
        const char *first = ++text;
        while (is_digit(*text))
            text++;
        for (const char *digit = text; digit > first; digit--)
            fraction = (fraction + (uint64_t)(digit[-1] - '0') * scale) / 10;
    }
    if (__builtin_mul_overflow(whole, scale, value) ||
        __builtin_add_overflow(*value, fraction, value))
        return NULL;
    return text;
}

bool gt_parse_count(const char *text, uint64_t *value)
{
    return text && text[strspn(text, "0123456789")] == '\0' && gt_parse_scaled(text, 1, value);
}
