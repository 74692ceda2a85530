#include "report/export/html/document.h"

#include "report/export/html/page_assets.h"

#include <string.h>

/* The browser itself then keeps the page off the network. */
static const char policy[] =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

struct buffer {
    FILE *stream;
    char *text;
    size_t size;
};

static FILE *open_buffer(struct buffer *buffer)
{
    buffer->stream = open_memstream(&buffer->text, &buffer->size);
    if (!buffer->stream)
        gt_on_out_of_memory();
    return buffer->stream;
}

/* Only "<" can start markup. ampersand is NULL inside a script, where "&" means nothing. */
static void put_buffer(FILE *stream, struct buffer *buffer, const char *less, const char *ampersand)
{
    if (fclose(buffer->stream) != 0)
        gt_on_out_of_memory();
    for (const char *at = buffer->text; *at;) {
        size_t plain = strcspn(at, ampersand ? "<&" : "<");
        fwrite(at, 1, plain, stream);
        at += plain;
        if (*at)
            fputs(*at++ == '<' ? less : ampersand, stream);
    }
    free(buffer->text);
}

void gt_print_document(FILE *stream, const struct gt_document *document)
{
    struct buffer buffer;
    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n<title>gputrace: ",
            policy);
    gt_put(&(struct gt_screen){ .stream = open_buffer(&buffer) }, GT_STYLE_PLAIN, document->title);
    put_buffer(stream, &buffer, "&lt;", "&amp;");

    fputs("</title>\n<style>\n" GT_PAGE_STYLE "</style>\n</head>\n<body>\n<main id=\"page\">\n"
          "<p>The charts need JavaScript: open this file in a web browser.</p>\n<pre>",
          stream);
    document->print_text(&(struct gt_screen){ .stream = open_buffer(&buffer) }, document->subject);
    put_buffer(stream, &buffer, "&lt;", "&amp;");

    fputs("</pre>\n</main>\n<div id=\"tooltip\" role=\"tooltip\" hidden></div>\n"
          "<script id=\"data\" type=\"application/json\">",
          stream);
    document->print_data(open_buffer(&buffer), document->subject);
    put_buffer(stream, &buffer, "\\u003c", NULL);

    fprintf(stream, "</script>\n<script type=\"module\">\n%s%s</script>\n</body>\n</html>\n",
            GT_SHARED_SCRIPT,
            document->script == GT_SCRIPT_RUN ? GT_RUN_SCRIPT : GT_COMPARISON_SCRIPT);
}

void gt_json_states(struct gt_json *json)
{
    gt_json_open(json, "states", '[', true);
    for (int state = 0; state < GT_STATE_COUNT; state++) {
        gt_json_open(json, NULL, '{', true);
        gt_json_text(json, "key", gt_states[state].key);
        gt_json_text(json, "label", gt_states[state].label);
        gt_json_integer(json, "headline", gt_states[state].headline);
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
}

void gt_json_packed(struct gt_json *json, const char *key, const gt_bytes *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = gt_allocate(bytes->count / 3 * 4 + 4);
    char *at = text;
    uint32_t bits = 0;
    int bit_count = 0;
    GT_EACH (byte, bytes) {
        bits = bits << 8 | *byte;
        for (bit_count += 8; bit_count >= 6; bit_count -= 6)
            *at++ = digits[bits >> (bit_count - 6) & 63];
    }
    if (bit_count)
        *at = digits[bits << (6 - bit_count) & 63];
    gt_json_plain_text(json, key, text);
    free(text);
}
