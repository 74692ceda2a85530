/* gputrace doctor */
#include "command.h"

#include "common/base/cupti_search.h"
#include "common/base/files.h"
#include "common/base/options.h"
#include "common/base/search_path.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    OLDEST_DRIVER = 11080
};

static const uint64_t little_room = 256 * GT_MIB;

struct checkup {
    struct gt_screen screen;
    struct gt_config config;
    void *driver;
    int driver_version;
    size_t problems;
};

static void found(struct checkup *checkup, const char *part, const char *text)
{
    gt_paragraph(&checkup->screen, GT_STYLE_PLAIN, gt_stringf("  ok  %-10s ", part), text);
}

static void missing(struct checkup *checkup, const char *part, const char *text)
{
    checkup->problems++;
    gt_paragraph(&checkup->screen, GT_STYLE_WARNING, gt_stringf("  --  %-10s ", part), text);
}

/* The first line of a command's output that holds the word, or NULL. */
static const char *line_of(const char *command, const char *word)
{
    /* NOLINTNEXTLINE(cert-env33-c): the commands are constants. */
    FILE *output = popen(gt_stringf("%s </dev/null 2>/dev/null", command), "r");
    const char *result = NULL;
    for (char line[4096]; output && fgets(line, sizeof line, output);) {
        const char *start = line + strspn(line, " \t");
        if (!result && strstr(line, word))
            result = gt_substring(start, strcspn(start, "\n"));
    }
    if (output)
        pclose(output);
    return result;
}

/* Relative folders would run what lies in the working directory, and the library is not wanted. */
static void prepare_for_commands(void)
{
    const char *absolute = "";
    for (const char *rest = getenv("PATH"); rest && *rest; rest += strspn(rest, ":")) {
        size_t length = strcspn(rest, ":");
        if (rest[0] == '/')
            absolute = gt_stringf("%s%s%.*s", absolute, *absolute ? ":" : "", (int)length, rest);
        rest += length;
    }
    setenv("PATH", *absolute ? absolute : "/nonexistent", true);
    setenv("GPUTRACE_MODE", "off", true);
}

static void check_library(struct checkup *checkup)
{
    const char *library = gt_find_library();
    if (library)
        found(checkup, "library", library);
    else
        missing(
            checkup, "library",
            "libgputrace.so is not beside this program or in its prefix; install gputrace again");
    if (checkup->config.mode == GT_MODE_OFF)
        missing(checkup, "mode", "GPUTRACE_MODE is off, so nothing would be traced; unset it");
}

static void check_mpi(struct checkup *checkup)
{
    const char *open_mpi = line_of("mpirun --version", "Open MPI)");
    const char *version = open_mpi ? open_mpi : line_of("mpichversion", "Version:");
    version = version ? version : line_of("mpirun --version", "");
    if (!version) {
        missing(checkup, "MPI",
                "no mpirun is on PATH; load your MPI module. Programs started by srun, or without "
                "MPI, are traced all the same");
        return;
    }
    found(checkup, "MPI", version);
    const char *setting =
        open_mpi ? line_of("ompi_info --parsable --all", "mpi_built_with_cuda_support:value")
                 : line_of("mpichversion", "configure:");
    if (setting && (gt_ends_with(setting, ":true") || strstr(setting, "-with-cuda")))
        found(checkup, "MPI+CUDA", "built with CUDA support");
    else if (setting)
        missing(checkup, "MPI+CUDA",
                "built without CUDA support; load an MPI with it to pass device buffers");
    else
        missing(checkup, "MPI+CUDA",
                "this MPI does not say whether it takes device buffers; see its manual");
}

/* Every driver call here takes up to three words, and returns 0 for success. */
static int call_driver(const struct checkup *checkup, const char *name, void *first,
                       intptr_t second, intptr_t third)
{
    union {
        void *address;
        int (*call)(void *, intptr_t, intptr_t);
    } function = { dlsym(checkup->driver, name) };
    return function.address ? function.call(first, second, third) : -1;
}

static void check_gpus(struct checkup *checkup)
{
    int count = 0;
    char name[256] = "";
    int error = call_driver(checkup, "cuInit", NULL, 0, 0);
    call_driver(checkup, "cuDeviceGetCount", &count, 0, 0);
    call_driver(checkup, "cuDeviceGetName", name, sizeof name, 0);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    const char *filter = visible ? gt_stringf(", with CUDA_VISIBLE_DEVICES='%s'", visible) : "";
    if (count)
        found(checkup, "GPUs", gt_stringf("%d x %s%s", count, name, filter));
    else
        missing(checkup, "GPUs",
                gt_stringf("none is visible (CUDA error %d)%s; ask for one, as with srun --gpus=1",
                           error, filter));
}

static void check_driver(struct checkup *checkup)
{
    checkup->driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!checkup->driver) {
        missing(checkup, "driver",
                "there is no libcuda.so.1, so only MPI and the host would be traced; run this on a "
                "node with a GPU");
        return;
    }
    call_driver(checkup, "cuDriverGetVersion", &checkup->driver_version, 0, 0);
    const char *text = gt_stringf("for CUDA %d.%d", checkup->driver_version / 1000,
                                  checkup->driver_version % 1000 / 10);
    if (checkup->driver_version >= OLDEST_DRIVER)
        found(checkup, "driver", text);
    else
        missing(checkup, "driver", gt_stringf("%s; gputrace needs one for 11.8 or later", text));
    check_gpus(checkup);
}

static void check_cupti(struct checkup *checkup)
{
    enum {
        ANY_DRIVER = 20000
    };
    char path[PATH_MAX];
    uint32_t version;
    struct gt_error error;
    struct gt_cupti_search search = { checkup->config.cupti, "",
                                      checkup->driver_version ? checkup->driver_version
                                                              : ANY_DRIVER };
    void *library = gt_open_cupti(&search, &error);
    const char *tool = getenv("CUDA_INJECTION64_PATH");
    if (!GT_HAS_CUPTI_HEADERS)
        missing(
            checkup, "CUPTI",
            "gputrace was built without its headers; rebuild with -Dtoolkit set to a CUDA toolkit");
    else if (!library || !gt_vet_cupti(library, path, &version, &error))
        missing(checkup, "CUPTI", error.message);
    else if (tool && *tool && !strstr(tool, "libgputrace"))
        missing(checkup, "CUPTI",
                gt_stringf("%s would have it; unset CUDA_INJECTION64_PATH", tool));
    else
        found(checkup, "CUPTI", path);
}

static void check_tools(struct checkup *checkup)
{
    if (gt_search_path_is_relative())
        missing(checkup, "libunwind",
                "not used, so call paths come from a simpler unwinder; take the empty or relative "
                "entry out of LD_LIBRARY_PATH");
    else if (dlopen("libunwind.so.8", RTLD_LAZY))
        found(checkup, "libunwind", "libunwind.so.8");
    else
        missing(checkup, "libunwind",
                "not found, so call paths come from a simpler unwinder; install libunwind8");
    const char *nsys = line_of("nsys --version", "version");
    if (nsys)
        found(checkup, "nsys", nsys);
    else
        missing(checkup, "nsys", "not on PATH; only export --format nsight needs Nsight Systems");
}

static void check_folder(struct checkup *checkup)
{
    char folder[PATH_MAX] = "";
    char existing[PATH_MAX] = "";
    struct stat status = { 0 };
    struct statvfs disk = { 0 };
    gt_absolute_path(checkup->config.runs_dir, folder);
    gt_format(existing, sizeof existing, "%s/.", folder);
    while (stat(existing[0] ? existing : "/", &status) != 0 && errno == ENOENT && existing[0])
        gt_parent_path(existing);
    const char *nearest = existing[0] ? existing : "/";
    if (access(nearest, W_OK | X_OK) != 0 || statvfs(nearest, &disk) != 0) {
        missing(checkup, "folder",
                gt_stringf("%s: %s; set GPUTRACE_DIR to a folder that you can write", folder,
                           strerror(errno)));
        return;
    }
    uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (room < little_room)
        missing(
            checkup, "folder",
            gt_stringf("%s has only %s free; set GPUTRACE_DIR to another", folder, gt_size(room)));
    else
        found(checkup, "folder", gt_stringf("%s, with %s free", folder, gt_size(room)));
}

static void reject_setting(const struct gt_option *option, const char *text)
{
    gt_complain(gt_stringf("%s=%s is not accepted: it must be %s", option->variable, text,
                           option->accepted));
}

static int doctor(int count, char **arguments)
{
    static struct checkup checkup;
    char **operands = gt_parse_flags(&gt_doctor_command, count, arguments, NULL);
    if (operands[0])
        gt_wrong_usage(&gt_doctor_command, gt_stringf("unexpected argument '%s'", operands[0]));
    checkup.screen = gt_screen_on(stdout);
    gt_config_from_environment(&checkup.config, reject_setting);
    prepare_for_commands();
    check_library(&checkup);
    check_mpi(&checkup);
    check_driver(&checkup);
    check_cupti(&checkup);
    check_tools(&checkup);
    check_folder(&checkup);
    gt_end_line(&checkup.screen);
    gt_line(&checkup.screen,
            checkup.problems ? "The lines marked -- say what is missing." : "Nothing is missing.");
    return gt_finish_output();
}

const struct gt_command gt_doctor_command = {
    .name = "doctor",
    .operands = "",
    .purpose = "say what would be traced here, and what is missing",
    .details = "Checks the library, MPI and its CUDA support, the driver, the GPUs, CUPTI, "
               "libunwind, nsys and the "
               "output folder, and says what to do about each that is missing. Run it where the "
               "job would run.",
    .run = doctor,
};
