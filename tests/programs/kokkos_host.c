/* Drives a tool as Kokkos does: it opens KOKKOS_TOOLS_LIBS and looks the hooks up by name. */
#include "support.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

struct tool_settings {
    bool requires_global_fencing;
    bool padding[255];
};

static void *tool;

static void *hook(const char *prefix, const char *name)
{
    char symbol[64];
    (void)snprintf(symbol, sizeof symbol, "kokkosp_%s%s", prefix, name);
    void *address = dlsym(tool, symbol);
    REQUIRE(address);
    return address;
}

static void run_kernel(const char *pattern, const char *label)
{
    uint64_t id = 0;
    ((void (*)(const char *, uint32_t, uint64_t *))hook("begin_", pattern))(label, 0, &id);
    ((void (*)(uint64_t))hook("end_", pattern))(id);
}

int main(void)
{
    const char *library = getenv("KOKKOS_TOOLS_LIBS");
    REQUIRE(library);
    tool = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
    REQUIRE(tool);
    struct tool_settings settings = { .requires_global_fencing = true };
    ((void (*)(uint32_t, struct tool_settings *))hook("request_", "tool_settings"))(1, &settings);
    print_value("fences", settings.requires_global_fencing);

    run_kernel("parallel_for", "Kokkos::View::initialization [x] via memset");
    ((void (*)(const char *))hook("push_", "profile_region"))("solve");
    for (int i = 0; i < 3; i++) {
        run_kernel("parallel_for", "axpy");
        run_kernel("parallel_reduce", "dot");
    }
    /* Without a label, the name is that of the lambda's type. */
    run_kernel("parallel_scan", "Z4mainEUliE0_");
    ((void (*)(void))hook("pop_", "profile_region"))();
    return 0;
}
