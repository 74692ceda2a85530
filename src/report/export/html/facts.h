/* All that a page says of a span apart from its times. Most spans share theirs with many others. */
#pragma once

#include "report/export/json_writer.h"
#include "report/export/stream/stream.h"

struct gt_page_facts {
    const struct gt_run *run;
    struct gt_map ids;
    gt_bytes packed;
    struct gt_map text_ids;
    GT_VEC(const char *) texts;
    struct gt_map blamed_paths; /* these two give a bit for each finding */
    struct gt_map blamed_phases;
};

void gt_page_facts_init(struct gt_page_facts *facts, const struct gt_run *run);
/* A bit for each finding of which the span is an instance. */
uint32_t gt_findings_of(const struct gt_page_facts *facts, const struct gt_span *span);
/* Numbered from 0. */
uint64_t gt_page_fact(struct gt_page_facts *facts, const struct gt_span *span);
/* The members "texts" and "facts". */
void gt_json_page_facts(struct gt_json *json, const struct gt_page_facts *facts);
void gt_page_facts_release(struct gt_page_facts *facts);
