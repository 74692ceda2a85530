/* Streams JSON. key is a member's name inside an object, and NULL inside an array. */
#pragma once

#include "common/base/macros.h"

#include <stdio.h>

struct gt_json {
    FILE *stream;
    int depth;
    int flat_from; /* at this depth and below, everything goes on one line; 0 for none */
    bool needs_comma;
};

/* bracket is '{' or '['. A flat object or array is written on one line. */
void gt_json_open(struct gt_json *json, const char *key, char bracket, bool is_flat);
void gt_json_close(struct gt_json *json, char bracket);

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
void gt_json_text(struct gt_json *json, const char *key, const char *text);
/* For long text in which nothing needs escaping. */
void gt_json_plain_text(struct gt_json *json, const char *key, const char *text);
void gt_json_integer(struct gt_json *json, const char *key, uint64_t value);
void gt_json_real(struct gt_json *json, const char *key, double value);
/* Nanoseconds, written exactly as seconds. */
void gt_json_seconds(struct gt_json *json, const char *key, uint64_t ns);
void gt_json_boolean(struct gt_json *json, const char *key, bool value);
