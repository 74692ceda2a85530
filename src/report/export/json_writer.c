#include "report/export/json_writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* In ASCII alone, so that the file is as harmless on a terminal as in a parser. */
static void put_code(FILE *stream, uint32_t code)
{
    if (code == '"' || code == '\\')
        fprintf(stream, "\\%c", (char)code);
    else if (code >= ' ' && code < 0x7f)
        fputc((int)code, stream);
    else if (code < 0x10000)
        fprintf(stream, "\\u%04x", code);
    else
        fprintf(stream, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
}

static void put_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        mbstate_t state = { 0 };
        wchar_t code = 0;
        size_t bytes = mbrtowc(&code, text, strnlen(text, MB_CUR_MAX), &state);
        bool is_valid = bytes <= MB_CUR_MAX && code <= 0x10ffff;
        put_code(stream, is_valid ? (uint32_t)code : 0xfffd);
        text += is_valid ? bytes : 1;
    }
    fputc('"', stream);
}

static void begin_value(struct gt_json *json, const char *key)
{
    if (json->needs_comma)
        fputs(json->flat_from ? ", " : ",", json->stream);
    if (!json->flat_from && json->depth)
        fprintf(json->stream, "\n%*s", 2 * json->depth, "");
    if (key)
        fprintf(json->stream, "\"%s\": ", key);
    json->needs_comma = true;
}

void gt_json_open(struct gt_json *json, const char *key, char bracket, bool is_flat)
{
    begin_value(json, key);
    fputc(bracket, json->stream);
    json->depth++;
    json->needs_comma = false;
    if (is_flat && !json->flat_from)
        json->flat_from = json->depth;
}

void gt_json_close(struct gt_json *json, char bracket)
{
    if (!json->flat_from && json->needs_comma)
        fprintf(json->stream, "\n%*s", 2 * (json->depth - 1), "");
    if (json->flat_from == json->depth)
        json->flat_from = 0;
    fputc(bracket, json->stream);
    json->needs_comma = true;
    if (--json->depth == 0)
        fputc('\n', json->stream);
}

void gt_json_text(struct gt_json *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        put_string(json->stream, text);
    else
        fputs("null", json->stream);
}

void gt_json_plain_text(struct gt_json *json, const char *key, const char *text)
{
    begin_value(json, key);
    fprintf(json->stream, "\"%s\"", text);
}

void gt_json_integer(struct gt_json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    fprintf(json->stream, "%" PRIu64, value);
}

void gt_json_real(struct gt_json *json, const char *key, double value)
{
    begin_value(json, key);
    if (isfinite(value))
        fprintf(json->stream, "%.12g", value);
    else
        fputs("null", json->stream);
}

void gt_json_seconds(struct gt_json *json, const char *key, uint64_t ns)
{
    begin_value(json, key);
    fprintf(json->stream, ns ? "%" PRIu64 ".%09" PRIu64 : "%" PRIu64 ".%" PRIu64, ns / GT_SECOND,
            ns % GT_SECOND);
}

void gt_json_boolean(struct gt_json *json, const char *key, bool value)
{
    begin_value(json, key);
    fputs(value ? "true" : "false", json->stream);
}
