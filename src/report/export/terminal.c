#include "report/export/terminal.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

/* Of the 256 colours, those nearest to Okabe and Ito's, which colour-blind readers tell apart. */
static const char *const style_codes[] = {
    [GT_GPU_COMPUTE] = "38;5;36",    [GT_HOST_COMPUTE] = "38;5;74", [GT_TRANSFER] = "38;5;214",
    [GT_COMMUNICATION] = "38;5;166", [GT_STARTUP] = "38;5;245",     [GT_IO] = "38;5;25",
    [GT_CUDA_OVERHEAD] = "38;5;175", [GT_STYLE_BOLD] = "1",         [GT_STYLE_WARNING] = "33",
};

struct glyph {
    size_t bytes;
    size_t columns;
    bool is_printable;
};

bool gt_reorders_text(wchar_t code)
{
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static struct glyph glyph_at(const char *text)
{
    mbstate_t state = { 0 };
    wchar_t code;
    size_t bytes = mbrtowc(&code, text, strnlen(text, MB_CUR_MAX), &state);
    if (bytes == 0 || bytes > MB_CUR_MAX)
        return (struct glyph){ 1, 1, false };
    int columns = gt_reorders_text(code) ? -1 : wcwidth(code);
    return (struct glyph){ bytes, columns < 0 ? 1 : (size_t)columns, columns >= 0 };
}

struct gt_screen gt_screen_on(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool is_refused = no_colour || (terminal && gt_same(terminal, "dumb"));
    return (struct gt_screen){ stream, !is_refused && isatty(fileno(stream)), 0 };
}

void gt_put(struct gt_screen *screen, enum gt_style style, const char *text)
{
    if (!screen->stream)
        return;
    bool is_styled = screen->has_colour && style != GT_STYLE_PLAIN;
    if (is_styled)
        fprintf(screen->stream, "\033[%sm", style_codes[style]);
    while (*text) {
        struct glyph glyph = glyph_at(text);
        fwrite(glyph.is_printable ? text : "?", 1, glyph.is_printable ? glyph.bytes : 1,
               screen->stream);
        text += glyph.bytes;
    }
    if (is_styled)
        fputs("\033[0m", screen->stream);
}

void gt_end_line(struct gt_screen *screen)
{
    if (screen->stream)
        fputc('\n', screen->stream);
    screen->lines++;
}

void gt_line(struct gt_screen *screen, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    gt_put(screen, GT_STYLE_PLAIN, text);
    gt_end_line(screen);
}

size_t gt_width(const char *text)
{
    size_t columns = 0;
    for (; *text; text += glyph_at(text).bytes)
        columns += glyph_at(text).columns;
    return columns;
}

/* How many bytes of text fit in width columns. */
static size_t bytes_within(const char *text, size_t width)
{
    size_t bytes = 0;
    while (text[bytes] && glyph_at(text + bytes).columns <= width) {
        width -= glyph_at(text + bytes).columns;
        bytes += glyph_at(text + bytes).bytes;
    }
    return bytes;
}

/* The last space in the first length + 1 bytes that does not part a figure from its unit. */
static const char *last_break(const char *text, size_t length)
{
    const char *space = memrchr(text, ' ', length + 1);
    if (!space || space == text || !isdigit((unsigned char)space[-1]))
        return space;
    const char *next = gt_substring(space + 1, strcspn(space + 1, " .,;:)/"));
    const char *earlier = memrchr(text, ' ', (size_t)(space - text));
    return earlier && gt_matches(next, "ns us ms s B kB MB GB TB") ? earlier : space;
}

void gt_paragraph(struct gt_screen *screen, enum gt_style style, const char *prefix,
                  const char *text)
{
    size_t indent = gt_width(prefix);
    do {
        size_t length = bytes_within(text, GT_SCREEN_WIDTH - indent);
        const char *space = text[length] ? last_break(text, length) : NULL;
        if (space && space > text)
            length = (size_t)(space - text);
        gt_put(screen, style, prefix);
        gt_put(screen, style, gt_substring(text, length));
        gt_end_line(screen);
        text += length + strspn(text + length, " ");
        prefix = gt_stringf("%*s", (int)indent, "");
    } while (*text);
}

void gt_complain(const char *text)
{
    struct gt_screen screen = { .stream = stderr };
    gt_line(&screen, "gputrace: %s", text);
}

const char *gt_fit(const char *text, size_t width)
{
    if (gt_width(text) <= width)
        return text;
    return gt_stringf("%.*s..", (int)bytes_within(text, gt_excess(width, 2)), text);
}

/* Just past the first "::" outside template arguments, or NULL. */
static const char *inner_scope(const char *name)
{
    for (int depth = 0; *name; name++) {
        depth += (*name == '<') - (*name == '>');
        if (depth == 0 && gt_starts_with(name, "::"))
            return name + strlen("::");
    }
    return NULL;
}

const char *gt_without_namespaces(const char *name)
{
    while (inner_scope(name) && inner_scope(inner_scope(name)))
        name = inner_scope(name);
    return name;
}

const char *gt_fit_name(const char *name, size_t width)
{
    const size_t least_class_width = 8;
    if (gt_width(name) <= width)
        return name;
    name = gt_without_namespaces(name);
    const char *member = inner_scope(name);
    if (!member || gt_width(name) <= width)
        return gt_fit(name, width);
    size_t class_width = gt_excess(width, gt_width(member) + strlen("::"));
    if (class_width < least_class_width)
        return gt_fit(member, width);
    const char *class = gt_substring(name, (size_t)(member - name) - strlen("::"));
    return gt_stringf("%s::%s", gt_fit(class, class_width), member);
}

const char *gt_percent(uint64_t part, uint64_t whole)
{
    if (!part || !whole)
        return "-";
    double percent = 100 * (double)part / (double)whole;
    return percent < 0.5 ? "<1%" : gt_stringf("%.0f%%", percent);
}
