#include "preload/probe/cuda/readiness.h"

#include "common/base/files.h"
#include "common/base/text.h"
#include "preload/probe/elf_sections.h"
#include "preload/record/facts.h"
#include "preload/record/names.h"

#include <link.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    MAX_IMAGES = 4096,
    FATBIN_PTX = 1,
};

static const uint32_t fatbin_magic = 0xba55ed50;

/* Libraries whose device code is not the program's. */
static const char foreign_folders[] = "/lib/* /lib64/* /usr/lib/* /usr/lib64/*";
static const char foreign_libraries[] =
    "libcu* libnv* libnccl* libnpp* libacc* libgomp* libmpi* libopen-* "
    "libuc* libhcoll* libfabric* libgputrace*";

struct fatbin_header {
    uint32_t magic;
    uint16_t version;
    uint16_t header_size;
    uint64_t size;
};

struct image_header {
    uint16_t kind;
    uint16_t version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unread[3];
    uint32_t architecture;
};

struct architectures {
    char text[256];
    size_t images;
    enum gt_offload offload;
};

static void add_architecture(struct architectures *list, const struct image_header *image)
{
    char word[32];
    size_t used = strlen(list->text);
    gt_format(word, sizeof word, "%s_%u", image->kind == FATBIN_PTX ? "compute" : "sm",
              image->architecture);
    if (!gt_matches(word, list->text))
        gt_format(list->text + used, sizeof list->text - used, "%s%s", used ? " " : "", word);
}

static void read_images(int fd, uint64_t at, uint64_t end, struct architectures *list)
{
    struct image_header image;
    for (; at < end && list->images < MAX_IMAGES &&
           gt_read_at(fd, &image, sizeof image, at) == sizeof image;
         at += image.header_size + image.size) {
        list->images++;
        add_architecture(list, &image);
    }
}

/* One container for each source file, each aligned to 8 bytes. */
static void read_fatbins(const struct gt_section *section, struct architectures *list)
{
    struct fatbin_header header;
    for (uint64_t at = 0;
         at < section->size && list->images++ < MAX_IMAGES &&
         gt_read_at(section->fd, &header, sizeof header, section->offset + at) == sizeof header &&
         header.magic == fatbin_magic;
         at += (header.header_size + header.size + 7) / 8 * 8) {
        uint64_t first = section->offset + at + header.header_size;
        read_images(section->fd, first, first + header.size, list);
    }
}

static bool holds_device_code(const struct gt_section *section, void *context)
{
    struct architectures *list = context;
    if (gt_same(section->name, ".nv_fatbin")) {
        read_fatbins(section, list);
        return true;
    }
    /* GCC lists offloaded functions even where it had no compiler for them; only this is proof. */
    if (gt_same(section->name, ".dynstr") &&
        gt_section_has_string(section, "GOMP_offload_register*")) {
        list->offload =
            gt_section_has_string(section, "GOACC_*") ? GT_OFFLOAD_OPENACC : GT_OFFLOAD_OPENMP;
        return gt_format(list->text, sizeof list->text, "PTX");
    }
    return gt_matches(section->name, "__nv_relfatbin .llvm.offloading");
}

static void note_file(const char *path)
{
    struct architectures list = { 0 };
    if (!gt_find_section(path, holds_device_code, &list))
        return;
    struct gt_device_code code = { gt_intern_text(gt_base_name(path)), gt_intern_text(list.text),
                                   list.offload };
    struct gt_facts *facts = gt_facts_lock();
    gt_vec_add(&facts->device_code, code);
    gt_facts_unlock();
}

static int note_library(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    const char *path = info->dlpi_name;
    if (strchr(path, '/') && !gt_matches(path, foreign_folders) &&
        !gt_matches(gt_base_name(path), foreign_libraries))
        note_file(path);
    return 0;
}

static bool is_set_to(const char *variable, const char *value)
{
    const char *actual = getenv(variable);
    return actual && strcasecmp(actual, value) == 0;
}

static const char *obstacle(void)
{
    if (is_set_to("CUDA_VISIBLE_DEVICES", "") || is_set_to("CUDA_VISIBLE_DEVICES", "-1") ||
        is_set_to("CUDA_VISIBLE_DEVICES", "NoDevFiles"))
        return "CUDA_VISIBLE_DEVICES hides every GPU";
    if (is_set_to("ACC_DEVICE_TYPE", "host"))
        return "ACC_DEVICE_TYPE is host";
    if (is_set_to("OMP_TARGET_OFFLOAD", "disabled"))
        return "OMP_TARGET_OFFLOAD is disabled";
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0
               ? ""
               : "the node has no NVIDIA driver";
}

void gt_note_gpu_readiness(const char *program_path)
{
    uint64_t job_gpus = 0;
    note_file(program_path);
    dl_iterate_phdr(note_library, NULL);
    gt_parse_count(getenv("SLURM_GPUS_ON_NODE"), &job_gpus);
    struct gt_cuda *cuda = &gt_facts_lock()->cuda;
    cuda->no_gpu_text = gt_intern_text(obstacle());
    cuda->job_gpus = job_gpus;
    gt_facts_unlock();
}
