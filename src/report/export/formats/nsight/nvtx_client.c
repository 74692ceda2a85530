#include "report/export/formats/nsight/nvtx_client.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NVTX's numbers for its tables and calls. */
enum {
    VERSION = 3,
    CALLBACK_EXPORT = 1,
    VERSION_EXPORT = 3,
    MODULES = 7,
    MODULE_CORE = 1,
    MODULE_CORE2 = 5,
    CALLS_IN_MODULE = 16,
    NAME_THREAD = 14,
    REGISTER_STRING = 10,
    CREATE_DOMAIN = 12,

    PAYLOAD_MODULE = 2,
    PAYLOAD_COMPATIBILITY = 0x0104,
    PAYLOAD_CALLS = 63,
    REGISTER_SCHEMA = 0,
    SUBMIT_EVENT = 16,
};

typedef void (*function)(void);

static function calls[MODULES][CALLS_IN_MODULE];
static function payload_calls[PAYLOAD_CALLS];

static const struct {
    uint32_t size;
    uint16_t kind;
    uint16_t version;
    const void *next;
    uint64_t clock;
} raw_clock = { sizeof raw_clock, 2, 1, NULL, 15 };

const void *const gt_nvtx_raw_clock = &raw_clock;

/* The tool fills in the functions that it has, through a table of their addresses. */
static int get_table(int module, function ***table, unsigned *size)
{
    static function *places[MODULES][CALLS_IN_MODULE + 1];
    if (module <= 0 || module >= MODULES)
        return 0;
    for (int id = 1; id < CALLS_IN_MODULE; id++)
        places[module][id] = &calls[module][id];
    if (table)
        *table = places[module];
    if (size)
        *size = CALLS_IN_MODULE;
    return 1;
}

static void ignore_version(uint32_t version)
{
    (void)version;
}

static const void *get_export(uint32_t id)
{
    static const struct {
        size_t size;
        int (*get_table)(int, function ***, unsigned *);
    } callbacks = { sizeof callbacks, get_table };
    static const struct {
        size_t size;
        uint32_t version;
        uint32_t reserved;
        void (*take_version)(uint32_t);
    } version = { sizeof version, VERSION, 0, ignore_version };
    if (id == CALLBACK_EXPORT)
        return &callbacks;
    return id == VERSION_EXPORT ? &version : NULL;
}

static bool connect_payloads(int (*initialise)(void *module))
{
    /* The size and alignment of each of C's types, in NVTX's order, after the table's own. */
    static const uint16_t types[28][2] = {
        { 28, 4 },  { 1, 1 }, { 1, 1 }, { 2, 2 }, { 2, 2 }, { 4, 4 }, { 4, 4 },
        { 8, 8 },   { 8, 8 }, { 8, 8 }, { 8, 8 }, { 1, 1 }, { 1, 1 }, { 2, 2 },
        { 2, 2 },   { 4, 4 }, { 4, 4 }, { 8, 8 }, { 8, 8 }, { 4, 4 }, { 8, 8 },
        { 16, 16 }, { 8, 8 }, { 8, 8 }, { 4, 4 }, { 1, 1 }, { 2, 2 }, { 4, 4 },
    };
    static struct {
        size_t id;
        size_t count;
        function *calls;
    } segment = { 0, PAYLOAD_CALLS, payload_calls };
    static struct {
        uint16_t version;
        uint16_t size;
        uint16_t id;
        uint16_t compatibility;
        size_t segment_count;
        void *segments;
        function get_export;
        const void *types;
    } module = { VERSION, sizeof module, PAYLOAD_MODULE, PAYLOAD_COMPATIBILITY,
                 1,       &segment,      NULL,           types };
    return initialise && initialise(&module) && payload_calls[REGISTER_SCHEMA] &&
           payload_calls[SUBMIT_EVENT];
}

bool gt_nvtx_connect(struct gt_error *error)
{
    const char *path = getenv("NVTX_INJECTION64_PATH");
    void *tool = path ? dlopen(path, RTLD_LAZY) : NULL;
    int (*initialise)(const void *(*)(uint32_t)) =
        tool ? dlsym(tool, "InitializeInjectionNvtx2") : NULL;
    if (!initialise || !initialise(get_export) || !calls[MODULE_CORE2][CREATE_DOMAIN] ||
        !calls[MODULE_CORE2][REGISTER_STRING])
        return gt_fail(error, "nsys did not attach to NVTX");
    if (!connect_payloads(dlsym(tool, "InitializeInjectionNvtxExtension")))
        return gt_fail(error, "this nsys takes no finished NVTX events");
    return true;
}

void gt_nvtx_name_thread(const char *name)
{
    if (calls[MODULE_CORE][NAME_THREAD])
        ((void (*)(uint32_t, const char *))calls[MODULE_CORE][NAME_THREAD])(
            (uint32_t)syscall(SYS_gettid), name);
}

void *gt_nvtx_domain(const char *name)
{
    return ((void *(*)(const char *))calls[MODULE_CORE2][CREATE_DOMAIN])(name);
}

uint64_t gt_nvtx_string(void *domain, const char *text)
{
    return (uintptr_t)((void *(*)(void *, const char *))calls[MODULE_CORE2][REGISTER_STRING])(
        domain, text);
}

uint64_t gt_nvtx_schema(void *domain, const struct gt_nvtx_field *fields, size_t count, size_t size)
{
    enum {
        NAME_TO_SIZE = 0x7e,
        FIXED_SIZE = 1,
        PUSH_AND_POP = 2 << 3,
    };
    const struct {
        uint64_t given;
        const char *name;
        uint64_t type;
        uint64_t flags;
        const struct gt_nvtx_field *fields;
        size_t count;
        size_t size;
        uint64_t unused[3];
    } schema = { NAME_TO_SIZE, "range", FIXED_SIZE, PUSH_AND_POP, fields, count, size, { 0 } };
    return ((uint64_t(*)(void *, const void *))payload_calls[REGISTER_SCHEMA])(domain, &schema);
}

void gt_nvtx_submit(void *domain, uint64_t schema, const void *payload, size_t size)
{
    const struct {
        uint64_t schema;
        size_t size;
        const void *payload;
    } data = { schema, size, payload };
    ((void (*)(void *, const void *, size_t))payload_calls[SUBMIT_EVENT])(domain, &data, 1);
}
