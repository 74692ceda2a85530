#include "report/analyse/gpu.h"
#include "report/analyse/places.h"
#include "report/export/gpu.h"

#include <inttypes.h>

static void put_sides(struct gt_json *json, const char *key, const uint32_t sides[3])
{
    gt_json_open(json, key, '[', true);
    for (int i = 0; i < 3; i++)
        gt_json_integer(json, NULL, sides[i]);
    gt_json_close(json, ']');
}

void gt_put_shape(struct gt_json *json, const struct gt_row *kernel)
{
    if (!kernel->shape_ns)
        return;
    put_sides(json, "grid", kernel->shape.grid);
    put_sides(json, "block", kernel->shape.block);
    gt_json_integer(json, "registers", kernel->shape.registers);
    gt_json_integer(json, "shared_bytes", kernel->shape.shared_bytes);
}

void gt_put_gpu_efficiency(struct gt_json *json, const struct gt_gpu_efficiency *efficiency)
{
    if (!efficiency->is_known)
        return;
    gt_json_real(json, "gpu_balance", efficiency->balance);
    gt_json_real(json, "gpu_transfer", efficiency->transfer);
    gt_json_real(json, "gpu_orchestration", efficiency->orchestration);
}

static void put_devices(struct gt_json *json, const struct gt_run *run, const struct gt_rank *rank)
{
    gt_json_open(json, "devices", '[', false);
    GT_EACH (device, &rank->data.devices) {
        gt_json_open(json, NULL, '{', true);
        gt_json_text(json, "uuid", gt_text_of(rank, device->uuid_text));
        gt_json_text(json, "name", gt_text_of(rank, device->name_text));
        gt_json_integer(json, "peak_bytes", device->peak_bytes);
        if (device->multiprocessors) {
            struct gt_device_load load = gt_device_load(run, rank, device);
            gt_json_text(json, "architecture", gt_stringf("sm_%" PRIu64, device->capability));
            gt_json_integer(json, "multiprocessors", device->multiprocessors);
            gt_json_integer(json, "memory_bytes", device->memory_bytes);
            gt_json_seconds(json, "compute_s", load.compute_ns);
            gt_json_seconds(json, "transfer_s", load.transfer_ns);
        }
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
    gt_json_open(json, "visible_devices", '[', true);
    GT_EACH (device, &rank->data.visible_devices)
        gt_json_text(json, NULL, gt_text_of(rank, device->uuid_text));
    gt_json_close(json, ']');
}

static void put_errors(struct gt_json *json, const struct gt_run *run, const struct gt_rank *rank)
{
    gt_cuda_errors errors = gt_find_cuda_errors(run, rank);
    gt_json_open(json, "errors", '[', false);
    GT_EACH (error, &errors) {
        gt_json_open(json, NULL, '{', true);
        gt_json_integer(json, "code", error->code);
        gt_json_text(json, "name", error->name);
        gt_json_integer(json, "count", error->count);
        gt_json_text(json, "call", gt_text_of(rank, gt_path_of(rank, error->path)->name));
        gt_json_text(json, "where", gt_where(run, rank, error->path));
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
    gt_vec_release(&errors);
}

static void put_code(struct gt_json *json, const struct gt_rank *rank)
{
    gt_json_open(json, "code", '[', false);
    GT_EACH (code, &rank->data.device_code) {
        gt_json_open(json, NULL, '{', true);
        gt_json_text(json, "file", gt_text_of(rank, code->file_text));
        gt_json_text(json, "architectures", gt_text_of(rank, code->architectures_text));
        gt_json_close(json, '}');
    }
    gt_json_close(json, ']');
}

/* Creating contexts and loading code are the CUDA calls whose state is start-up. */
static void put_startup(struct gt_json *json, const struct gt_rank *rank)
{
    uint64_t context_ns = 0;
    uint64_t loading_ns = 0;
    GT_EACH (path, &rank->data.names.paths)
        if (path->kind == GT_PATH_CUDA_CALL && path->state == GT_STARTUP)
            *(gt_loads_code(rank, path) ? &loading_ns : &context_ns) +=
                rank->data.totals.paths.items[path - rank->data.names.paths.items].elapsed_ns;
    gt_json_seconds(json, "context_s", context_ns);
    gt_json_seconds(json, "loading_s", loading_ns);
    gt_json_seconds(json, "jit_s", gt_sum_remarks(rank, GT_REMARK_JIT).elapsed_ns);
}

void gt_put_gpu_of_rank(struct gt_json *json, const struct gt_run *run, const struct gt_rank *rank)
{
    const struct gt_cuda *cuda = &rank->data.cuda;
    put_devices(json, run, rank);
    if (!cuda->driver_version && !rank->data.device_code.count) {
        gt_json_text(json, "gpu", NULL);
        return;
    }
    gt_json_open(json, "gpu", '{', false);
    gt_json_integer(json, "driver_version", cuda->driver_version);
    gt_json_text(json, "cupti", cuda->cupti_text ? gt_text_of(rank, cuda->cupti_text) : NULL);
    if (cuda->mpi_support)
        gt_json_boolean(json, "cuda_aware_mpi", cuda->mpi_support == GT_YES);
    else
        gt_json_text(json, "cuda_aware_mpi", NULL);
    put_code(json, rank);
    put_startup(json, rank);
    put_errors(json, run, rank);
    gt_json_integer(json, "gpu_faults", gt_sum_remarks(rank, GT_REMARK_GPU_FAULTS).count);
    gt_json_integer(json, "host_faults", gt_sum_remarks(rank, GT_REMARK_HOST_FAULTS).count);
    gt_json_integer(json, "dropped_records", rank->data.process.gpu_dropped_records);
    gt_json_integer(json, "untimed_records", rank->data.process.gpu_untimed_records);
    gt_json_integer(json, "orphan_records", cuda->orphan_records);
    gt_json_integer(json, "wrapped_ids", cuda->wrapped_ids);
    gt_json_close(json, '}');
}
