/* Text for a terminal. Everything passes through here, so no name can carry a control code. */
#pragma once

#include "report/analyse/run.h"

#include <stdio.h>

enum {
    GT_SCREEN_WIDTH = 80,
    GT_SCREEN_LINES = 40,
};

enum gt_style {
    /* The states' colours come first, numbered as enum gt_state. */
    GT_STYLE_BOLD = GT_STATE_COUNT,
    GT_STYLE_WARNING,
    GT_STYLE_PLAIN,
};

struct gt_screen {
    FILE *stream; /* NULL only counts lines */
    bool has_colour;
    size_t lines;
};

/* Colour only on a terminal, and never under NO_COLOR. */
struct gt_screen gt_screen_on(FILE *stream);

void gt_put(struct gt_screen *screen, enum gt_style style, const char *text);
void gt_end_line(struct gt_screen *screen);
GT_PRINTF(2) void gt_line(struct gt_screen *screen, const char *format, ...);
/* Wraps text to the screen after the prefix, with later lines indented as far. */
void gt_paragraph(struct gt_screen *screen, enum gt_style style, const char *prefix,
                  const char *text);
/* Writes "gputrace: text" on standard error. */
void gt_complain(const char *text);

/* Whether a character would break a line or turn the text after it round. */
bool gt_reorders_text(wchar_t code);
/* The columns that text takes up. */
size_t gt_width(const char *text);
/* Cuts text to at most width columns, marking the cut. */
const char *gt_fit(const char *text, size_t width);
/* The same for a name, which loses its outer namespaces before its own letters. */
const char *gt_fit_name(const char *name, size_t width);

/* A function with at most its class. */
const char *gt_without_namespaces(const char *name);

/* "38%", "<1%", or "-" for nothing. */
const char *gt_percent(uint64_t part, uint64_t whole);
