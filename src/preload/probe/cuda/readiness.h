/*
 * Whether the process could use a GPU: the device code that it holds, and what stands in its way.
 */
#pragma once

/* Call it once, when the process becomes a rank. It makes no CUDA call. */
void gt_note_gpu_readiness(const char *program_path);
