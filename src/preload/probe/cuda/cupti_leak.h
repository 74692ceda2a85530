/* Some releases of CUPTI keep memory for every kernel launched, which can end a long job. */
#pragma once

/* Says so once, when the loss has grown large enough to matter. Any thread may call this. */
void gt_count_launch_for_cupti_leak(void);
