/*
 * NVTX ranges as phases. NVTX 3 lives in headers and has no symbols to interpose: each module
 * that uses it calls the entry point below to have its own table of functions filled in. The few
 * declarations of that fixed interface are made here, so that no CUDA toolkit is needed to build.
 */
#include "common/base/text.h"
#include "preload/probe/process.h"
#include "preload/record/thread.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

enum message_type {
    MESSAGE_ASCII = 1,
    MESSAGE_WIDE,
    MESSAGE_REGISTERED,
};

struct attributes {
    uint16_t version;
    uint16_t size;
    uint32_t category_colour_and_payload_type[5];
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

struct callback_export {
    size_t size;
    int (*get_table)(int module, gt_function ***table, unsigned *size);
};

enum {
    CALLBACK_EXPORT = 1,
    MODULE_CORE = 1,
    MODULE_CORE2 = 5,
    MAX_KEPT = 1 << 14,
};

/* A domain and a registered string are both just their text, which we keep for good. */
typedef const char *domain_handle;

static const char library_domains[] =
    "NCCL CCCL CUB Thrust cuBLAS* cuDNN* cuFFT* cuSPARSE* cuSOLVER* cuTENSOR* cuFile NVSHMEM UCX "
    "MPI TensorRT libcudf";

/* Start and End ranges are each a domain. */
static _Atomic uint64_t last_range = GT_RANGE_DOMAIN;

/* In UTF-8, whatever the program's locale. */
static const char *narrow(const wchar_t *wide, char text[GT_MAX_MARK_NAME + 1])
{
    size_t length = 0;
    for (; wide && *wide && length + 4 <= GT_MAX_MARK_NAME; wide++) {
        uint32_t code = (uint32_t)*wide & 0x1fffff;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        text[length++] = (char)((more ? 0xff80 >> more : 0) | code >> (6 * more));
        while (more-- > 0)
            text[length++] = (char)(0x80 | (code >> (6 * more) & 0x3f));
    }
    text[length] = '\0';
    return text;
}

static const char *message_of(const struct attributes *event, char text[GT_MAX_MARK_NAME + 1])
{
    if (!event || event->size < sizeof *event)
        return NULL;
    if (event->message_type == MESSAGE_WIDE)
        return narrow(event->message, text);
    bool is_text =
        event->message_type == MESSAGE_ASCII || event->message_type == MESSAGE_REGISTERED;
    return is_text ? event->message : NULL;
}

/* Equal names give one handle, as two modules that create the same domain expect. */
static const char *keep(const char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct gt_map kept;
    int saved_errno = errno;
    size_t length = text ? strnlen(text, GT_MAX_MARK_NAME) : 0;
    uint64_t key = gt_hash_bytes(text, length, 0);
    pthread_mutex_lock(&lock);
    const char *copy = (const char *)(uintptr_t)gt_map_get(&kept, key);
    if (!copy && length && kept.count < MAX_KEPT && (copy = strndup(text, length)) != NULL)
        gt_map_set(&kept, key, (uintptr_t)copy);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return copy ? copy : "";
}

static bool is_library(domain_handle domain)
{
    return domain && gt_matches(domain, library_domains);
}

static int push_in(domain_handle domain, const struct attributes *event)
{
    char text[GT_MAX_MARK_NAME + 1];
    return gt_mark_begin(message_of(event, text), (uintptr_t)domain, is_library(domain));
}

static int push_event(const struct attributes *event)
{
    return push_in(NULL, event);
}

static int push_ascii(const char *name)
{
    return gt_mark_begin(name, 0, false);
}

static int push_wide(const wchar_t *name)
{
    char text[GT_MAX_MARK_NAME + 1];
    return push_ascii(narrow(name, text));
}

static int pop_in(domain_handle domain)
{
    return gt_mark_end((uintptr_t)domain);
}

static int pop(void)
{
    return pop_in(NULL);
}

static uint64_t start(const char *name, domain_handle domain)
{
    uint64_t range = ++last_range;
    gt_mark_begin(name, range, is_library(domain));
    return range;
}

static uint64_t start_in(domain_handle domain, const struct attributes *event)
{
    char text[GT_MAX_MARK_NAME + 1];
    return start(message_of(event, text), domain);
}

static uint64_t start_event(const struct attributes *event)
{
    return start_in(NULL, event);
}

static uint64_t start_ascii(const char *name)
{
    return start(name, NULL);
}

static uint64_t start_wide(const wchar_t *name)
{
    char text[GT_MAX_MARK_NAME + 1];
    return start(narrow(name, text), NULL);
}

static void end(uint64_t range)
{
    if (range & GT_RANGE_DOMAIN)
        gt_mark_end_anywhere(range);
}

static void end_in(domain_handle domain, uint64_t range)
{
    (void)domain;
    end(range);
}

static const char *keep_wide(const wchar_t *name)
{
    char text[GT_MAX_MARK_NAME + 1];
    return keep(narrow(name, text));
}

static const char *register_ascii(domain_handle domain, const char *name)
{
    (void)domain;
    return keep(name);
}

static const char *register_wide(domain_handle domain, const wchar_t *name)
{
    (void)domain;
    return keep_wide(name);
}

/* By NVTX's module and callback numbers. NVTX makes the functions left unset do nothing. */
static const struct {
    int module;
    unsigned id;
    gt_function function;
} callbacks[] = {
    { MODULE_CORE, 4, (gt_function)start_event },
    { MODULE_CORE, 5, (gt_function)start_ascii },
    { MODULE_CORE, 6, (gt_function)start_wide },
    { MODULE_CORE, 7, (gt_function)end },
    { MODULE_CORE, 8, (gt_function)push_event },
    { MODULE_CORE, 9, (gt_function)push_ascii },
    { MODULE_CORE, 10, (gt_function)push_wide },
    { MODULE_CORE, 11, (gt_function)pop },
    { MODULE_CORE2, 2, (gt_function)start_in },
    { MODULE_CORE2, 3, (gt_function)end_in },
    { MODULE_CORE2, 4, (gt_function)push_in },
    { MODULE_CORE2, 5, (gt_function)pop_in },
    { MODULE_CORE2, 10, (gt_function)register_ascii },
    { MODULE_CORE2, 11, (gt_function)register_wide },
    { MODULE_CORE2, 12, (gt_function)keep },
    { MODULE_CORE2, 13, (gt_function)keep_wide },
};

GT_EXPORT int InitializeInjectionNvtx2(const void *(*get_export)(uint32_t id));

int InitializeInjectionNvtx2(const void *(*get_export)(uint32_t id))
{
    gt_process_wake();
    const struct callback_export *export = get_export(CALLBACK_EXPORT);
    if (!export || export->size < sizeof *export)
        return 0;
    for (size_t i = 0; i < GT_COUNT(callbacks); i++) {
        gt_function **table = NULL;
        unsigned size = 0;
        if (export->get_table(callbacks[i].module, &table, &size) && callbacks[i].id < size &&
            table[callbacks[i].id])
            *table[callbacks[i].id] = callbacks[i].function;
    }
    return 1;
}
