/* The frame of a web page: one file that holds its style, its script and its data. */
#pragma once

#include "report/export/json_writer.h"
#include "report/export/terminal.h"

enum gt_page_script {
    GT_SCRIPT_RUN,
    GT_SCRIPT_COMPARISON,
};

struct gt_document {
    const char *title;
    enum gt_page_script script;
    /* Prints one JSON value, which the script draws. */
    void (*print_data)(FILE *stream, const void *subject);
    /* Prints what a reader without scripts sees instead, such as in a mail's preview. */
    void (*print_text)(struct gt_screen *screen, const void *subject);
    const void *subject;
};

void gt_print_document(FILE *stream, const struct gt_document *document);

/* The member "states": each one's key, label and headline. */
void gt_json_states(struct gt_json *json);
/* Bytes as a string in base64. */
void gt_json_packed(struct gt_json *json, const char *key, const gt_bytes *bytes);
