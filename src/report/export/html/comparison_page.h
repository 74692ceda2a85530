/* The web page of a comparison. */
#pragma once

#include "report/export/output.h"

/* Its context is the const struct gt_comparison. */
gt_output_writer gt_write_comparison_page;
