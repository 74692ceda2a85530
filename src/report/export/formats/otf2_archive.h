/* An OTF2 archive on disk: its files, its memory and its errors. */
#pragma once

#include "report/export/output.h"

#include <otf2/otf2.h>

/*
 * A path that ends in .otf2 is the anchor file, with the rest beside it. Any other is a folder
 * that holds traces.otf2, as Score-P's do. Returns NULL rather than replace what is not OTF2's.
 */
OTF2_Archive *gt_otf2_open(const struct gt_output *output, struct gt_error *error);
/* Fails if any call has, since the archive was opened. */
bool gt_otf2_close(OTF2_Archive *archive, const struct gt_output *output, struct gt_error *error);
