#include "preload/probe/launcher.h"

#include "common/base/options.h"
#include "common/base/vec.h"
#include "preload/probe/program.h"
#include "preload/record/runtime.h"

#include <string.h>
#include <sys/stat.h>

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & 0111);
}

static bool is_command(const char *word)
{
    if (is_executable(word))
        return true;
    const char *folders = strchr(word, '/') ? NULL : getenv("PATH");
    while (folders && *folders) {
        char path[PATH_MAX];
        int length = (int)strcspn(folders, ":");
        if (gt_format(path, sizeof path, "%.*s/%s", length, folders, word) && is_executable(path))
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

/* Only a label for the run's folder, so a guess does no harm. */
const char *gt_launched_program(char *const *arguments)
{
    for (char *const *word = arguments; word && word[0] && word[1]; word++)
        if (word[1][0] != '-' && !gt_is_wrapper_name(gt_base_name(word[1])) && is_command(word[1]))
            return gt_base_name(word[1]);
    return NULL;
}

/* A bare or relative name may mean nothing in the ranks' directory or on their nodes. */
static void make_preload_absolute(void)
{
    const char *library = gt_library_path();
    const char *rest = getenv("LD_PRELOAD");
    GT_VEC(char) list = { 0 };
    bool is_whole = library[0] && !strpbrk(library, ": ");
    while (is_whole && rest && *rest) {
        char entry[PATH_MAX];
        size_t length = strcspn(rest, ": ");
        gt_format(entry, sizeof entry, "%.*s", (int)length, rest);
        const char *kept = gt_starts_with(gt_base_name(entry), "libgputrace.") ? library : entry;
        rest += length + strspn(rest + length, ": ");
        is_whole =
            gt_vec_append(&list, kept, strlen(kept)) && gt_vec_add(&list, *rest ? ':' : '\0');
    }
    if (is_whole && list.count)
        setenv("LD_PRELOAD", list.items, true);
    gt_vec_release(&list);
}

/* Over ssh, Open MPI forwards only the variables with this prefix. */
#define FORWARDED "OMPI_"

static void copy_variable(const char *name, const char *from_prefix, const char *to_prefix)
{
    char from[64];
    char to[64];
    gt_format(from, sizeof from, "%s%s", from_prefix, name);
    gt_format(to, sizeof to, "%s%s", to_prefix, name);
    const char *value = getenv(from);
    if (value)
        setenv(to, value, to_prefix[0] != '\0');
}

static void copy_settings(const char *from_prefix, const char *to_prefix)
{
    for (const struct gt_option *option = gt_options; option->flag; option++)
        copy_variable(option->variable, from_prefix, to_prefix);
    copy_variable(GT_RUN_VARIABLE, from_prefix, to_prefix);
}

/*
 * Starts Open MPI's daemons on other nodes under the library, so that their ranks inherit it.
 * Adding -x would be simpler, but it aborts the job where a site sets mca_base_env_list.
 */
static void preload_daemons(const char *variable, const char *daemon)
{
    static const char shell_safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+/-@,=";
    const char *library = gt_library_path();
    const char *agent = getenv(variable);
    char preloaded[2 * PATH_MAX];
    if (library[0] && !library[strspn(library, shell_safe)] && !(agent && strstr(agent, library)) &&
        gt_format(preloaded, sizeof preloaded, "env LD_PRELOAD=%s %s", library,
                  agent && *agent ? agent : daemon))
        setenv(variable, preloaded, true);
}

void gt_launcher_pass_on(const char *launcher)
{
    make_preload_absolute();
    /* Hydra and srun forward everything, and Open MPI uses srun inside a Slurm job. */
    if (!gt_matches(launcher, "orterun prte prterun mpirun mpirun.openmpi mpiexec.openmpi"))
        return;
    copy_settings("", FORWARDED);
    if (getenv("SLURM_JOB_ID"))
        return;
    preload_daemons("OMPI_MCA_orte_launch_agent", "orted");
    preload_daemons("PRTE_MCA_prte_launch_agent", "prted");
}

void gt_launcher_take_settings(void)
{
    if (getenv("OMPI_COMM_WORLD_RANK") && !getenv(GT_RUN_VARIABLE))
        copy_settings(FORWARDED, "");
}

void gt_launcher_explain_no_ranks(char *const *arguments)
{
    for (char *const *word = arguments; word && *word; word++) {
        bool drops_environment = gt_starts_with(*word, "--export=") && !strstr(*word, "ALL");
        if (gt_starts_with(*word, "LD_PRELOAD=") || gt_matches(*word, "-genvnone -envnone") ||
            drops_environment) {
            gt_say("no rank was traced: '%s' keeps the library from the ranks; add %s to their "
                   "LD_PRELOAD",
                   *word, gt_library_path());
            return;
        }
    }
}
