#include "preload/probe/cuda/devices.h"

#include "preload/record/facts.h"
#include "preload/record/names.h"

#include <stdatomic.h>
#include <string.h>

enum {
    MAX_DEVICES = 64
};

/* In nvidia-smi's spelling. Every rank may see its GPU as device 0, so this is what tells them
 * apart. */
static uint32_t intern_uuid(const CUuuid *uuid)
{
    char text[48] = "GPU";
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        gt_format(text + strlen(text), 4, starts_group ? "-%02x" : "%02x", (uint8_t)uuid->bytes[i]);
    }
    return gt_intern_text(text);
}

static uint64_t attribute(CUdevice ordinal, CUdevice_attribute name)
{
    int value = 0;
    gt_cupti.cuDeviceGetAttribute(&value, name, ordinal);
    return (uint64_t)value;
}

static bool describe(CUdevice ordinal, struct gt_device *device)
{
    CUuuid uuid;
    char name[256];
    size_t memory_bytes = 0;
    if (gt_cupti.cuDeviceGetUuid_v2(&uuid, ordinal) != CUDA_SUCCESS ||
        gt_cupti.cuDeviceGetName(name, sizeof name, ordinal) != CUDA_SUCCESS)
        return false;
    gt_cupti.cuDeviceTotalMem_v2(&memory_bytes, ordinal);
    *device = (struct gt_device){
        .ordinal = (uint64_t)ordinal,
        .uuid_text = intern_uuid(&uuid),
        .name_text = gt_intern_text(name),
        .multiprocessors = attribute(ordinal, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .capability = 10 * attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        .memory_bytes = memory_bytes,
    };
    return true;
}

static void note_visible_devices(void)
{
    int count = 0;
    struct gt_device device;
    gt_cupti.cuDeviceGetCount(&count);
    for (CUdevice ordinal = 0; ordinal < count && ordinal < MAX_DEVICES; ordinal++) {
        if (describe(ordinal, &device)) {
            struct gt_facts *facts = gt_facts_lock();
            gt_vec_add(&facts->visible_devices, device);
            gt_facts_unlock();
        }
    }
}

bool gt_note_current_device(void)
{
    static _Atomic bool has_listed;
    CUdevice ordinal;
    struct gt_device described;
    if (!atomic_exchange(&has_listed, true))
        note_visible_devices();
    if (gt_cupti.cuCtxGetDevice(&ordinal) != CUDA_SUCCESS || !describe(ordinal, &described))
        return false;
    struct gt_device *device = gt_facts_device(gt_facts_lock(), described.ordinal);
    if (device) {
        described.peak_bytes = device->peak_bytes;
        *device = described;
    }
    gt_facts_unlock();
    return true;
}
