#include "report/export/formats/formats.h"

const struct gt_export_format gt_export_formats[] = {
    { "perfetto", "json", gt_write_perfetto, .is_text = true, .needs_timeline = true,
      .next = "open it at ui.perfetto.dev" },
    { 0 },
};
