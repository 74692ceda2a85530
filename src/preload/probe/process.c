#include "preload/probe/process.h"

#include "common/base/misspelling.h"
#include "preload/probe/cuda/other_tools.h"
#include "preload/probe/cuda/readiness.h"
#include "preload/probe/job.h"
#include "preload/probe/launcher.h"
#include "preload/probe/program.h"
#include "preload/probe/run_folder.h"
#include "preload/probe/sampler.h"
#include "preload/probe/summary.h"
#include "preload/record/facts.h"
#include "preload/record/recorder.h"
#include "preload/record/timeline.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

static struct gt_program program;
static struct gt_job job;
static struct gt_config config;
static struct gt_timebase timebase;
static struct gt_process at_load;
static struct gt_run_folder folder;
static char *const *command_line;
static pid_t owner_pid; /* a forked child inherits our exit handler, but not the run */
static bool awaits_ranks;
static bool has_recorded;
static _Atomic bool is_aborting;

const struct gt_config *gt_process_config(void)
{
    return &config;
}

bool gt_process_speaks_for_job(void)
{
    return job.rank == 0;
}

/* The wrong value is removed, so that the processes that this one starts do not repeat the line. */
static void reject_setting(const struct gt_option *option, const char *text)
{
    if (gt_process_speaks_for_job())
        gt_say("%s=%.80s is not accepted: it must be %s; using %s", option->variable, text,
               option->accepted, option->fallback);
    unsetenv(option->variable);
}

/* They stay in the environment, as the program may have a use for them. */
static void name_unknown_settings(void)
{
    bool found_any = false;
    for (char **entry = environ; entry && *entry; entry++) {
        if (!gt_is_unknown_setting(*entry))
            continue;
        const struct gt_option *meant = gt_setting_meant(*entry);
        int length = (int)strcspn(*entry, "=");
        if (meant)
            gt_say("%.*s is not a setting; did you mean %s?", length, *entry, meant->variable);
        else
            gt_say("%.*s is not a setting; 'gputrace run --help' lists them", length, *entry);
        found_any = true;
    }
    if (found_any)
        setenv(GT_TOLD_VARIABLE, "1", true);
}

static void read_settings_aloud(void)
{
    gt_config_from_environment(&config, reject_setting);
    if (gt_process_speaks_for_job() && !getenv(GT_TOLD_VARIABLE))
        name_unknown_settings();
}

/* For this process and those that it starts. */
static void step_aside(const struct gt_error *error)
{
    if (gt_process_speaks_for_job())
        gt_say("%s. Running untraced", error->message);
    config.mode = GT_MODE_OFF;
    setenv("GPUTRACE_MODE", "off", true);
}

/* Stays the same across exec, as when mpirun turns into prterun. */
static void format_owner(char *owner, size_t size)
{
    struct utsname system = { 0 };
    uname(&system);
    gt_format(owner, size, "%d@%s", (int)getpid(), system.nodename);
}

static bool join_inherited_run(void)
{
    char owner[128];
    const char *path = getenv(GT_RUN_VARIABLE);
    const char *inherited_owner = getenv(GT_OWNER_VARIABLE);
    if (!path || path[0] != '/' || !gt_format(folder.path, sizeof folder.path, "%s", path))
        return false;
    format_owner(owner, sizeof owner);
    folder.is_ours = inherited_owner && gt_same(inherited_owner, owner);
    return true;
}

static bool find_run(const char *label, struct gt_error *error)
{
    if (!join_inherited_run()) {
        uint64_t identity = program.is_launcher ? 0 : gt_launch_identity();
        awaits_ranks = identity != 0;
        if (!gt_run_folder_open(&folder, config.runs_dir, label, identity, error))
            return false;
        char owner[128];
        format_owner(owner, sizeof owner);
        setenv(GT_RUN_VARIABLE, folder.path, true);
        setenv(GT_OWNER_VARIABLE, folder.is_ours ? owner : "", true);
    }
    owner_pid = folder.is_ours ? getpid() : 0;
    return true;
}

/* A value that another tool has set is kept. */
static void offer_injection(void)
{
    if (!gt_library_path()[0] || gt_is_preloaded_with_cuda_tool())
        return;
    setenv("CUDA_INJECTION64_PATH", gt_library_path(), false);
    setenv("NVTX_INJECTION64_PATH", gt_library_path(), false);
    if (!getenv("KOKKOS_PROFILE_LIBRARY"))
        setenv("KOKKOS_TOOLS_LIBS", gt_library_path(), false);
}

static bool is_interactive_launch(void)
{
    for (char *const *word = command_line; word && *word; word++)
        if (gt_matches(*word, "--pty --pty=*"))
            return true;
    return false;
}

static void become_launcher(void)
{
    struct gt_error error;
    const char *label = gt_launched_program(command_line);
    read_settings_aloud();
    unsetenv(GT_CLAIM_VARIABLE);
    if (!is_interactive_launch() && !find_run(label ? label : "run", &error))
        step_aside(&error);
    else
        gt_launcher_pass_on(program.name);
}

void gt_process_cannot_trace_cuda(const char *cause)
{
    uint32_t text = gt_intern_text(cause);
    gt_facts_lock()->process.gpu_problem_text = text;
    gt_facts_unlock();
    if (gt_process_speaks_for_job())
        gt_say("CUDA is not traced: %s", cause);
}

static void become_rank(enum gt_rank_reason reason)
{
    struct gt_error error;
    read_settings_aloud();
    struct gt_recorder_setup setup = { .config = &config,
                                       .timebase = &timebase,
                                       .folder = folder.path,
                                       .program = program.name,
                                       .process = at_load };
    setup.process.rank = job.rank;
    setup.process.world_size = job.size;
    setup.process.reason = reason;
    if (!find_run(program.name, &error)) {
        step_aside(&error);
        return;
    }
    setup.process.run_key = gt_run_folder_key(&folder);
    offer_injection();
    char claimant[128];
    format_owner(claimant, sizeof claimant);
    setenv(GT_CLAIM_VARIABLE, claimant, true);
    setup.process.sample_period_ns = gt_sampler_start(&config, &setup.thread_hooks);
    has_recorded = gt_recorder_start(&setup, &error);
    if (!has_recorded) {
        step_aside(&error);
        return;
    }
    gt_note_gpu_readiness(program.path);
    gt_note_other_cuda_tools();
}

static bool is_command_of_run(void)
{
    uint64_t pid;
    return gt_parse_count(getenv(GT_COMMAND_VARIABLE), &pid) && pid == (uint64_t)getpid();
}

/* A claim made before this process's own exec, as by numactl, passes to the new program. */
static bool is_claimed_by_another(void)
{
    char self[128];
    const char *claimant = getenv(GT_CLAIM_VARIABLE);
    format_owner(self, sizeof self);
    return claimant && !gt_same(claimant, self);
}

static enum gt_rank_reason reason_at_load(void)
{
    if (program.is_system || program.is_shell || program.is_daemon)
        return GT_NOT_A_RANK;
    if (gt_program_is_solver())
        return GT_RANK_SOLVER;
    if (is_command_of_run() || (job.has_rank && !is_claimed_by_another()))
        return GT_RANK_LAUNCHED;
    return GT_NOT_A_RANK;
}

static void decide(void)
{
    if (getauxval(AT_SECURE))
        return;
    gt_note_standard_error();
    gt_program_identify(&program);
    /* A shell has its own setenv, which is not ready yet. */
    if (!program.is_shell)
        gt_launcher_take_settings();
    gt_config_from_environment(&config, NULL);
    if (config.mode == GT_MODE_OFF)
        return;
    gt_timebase_start(&timebase);
    at_load.origin_real_ns = gt_clock_ns(CLOCK_REALTIME);
    at_load.cpu_ns = gt_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (program.is_cuda_tool)
        gt_withdraw_cuda_injection();
    else if (gt_program_may_use_gpu(&program))
        offer_injection();
    if (program.is_launcher) {
        become_launcher();
        return;
    }
    job = gt_job_from_environment();
    enum gt_rank_reason reason = reason_at_load();
    if (reason != GT_NOT_A_RANK)
        become_rank(reason);
    /* A rank that has run this program by exec has left its summary to it. */
    else if (join_inherited_run() && folder.is_ours)
        owner_pid = getpid();
}

void gt_process_wake(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static GT_THREAD_LOCAL bool is_deciding;
    /* Becoming a rank starts threads and loads libraries, which comes back through our hooks. */
    if (is_deciding)
        return;
    int saved_errno = errno;
    is_deciding = true;
    pthread_once(&once, decide);
    is_deciding = false;
    errno = saved_errno;
}

static void become_initialised_rank(void)
{
    /* Launchers and their daemons initialise CUDA too, to list the GPUs. */
    if (config.mode != GT_MODE_OFF && !program.is_launcher && !program.is_daemon &&
        !gt_names.paths.count)
        become_rank(GT_RANK_INITIALISED);
}

bool gt_process_becomes_rank(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    gt_process_wake();
    pthread_once(&once, become_initialised_rank);
    if (!gt_is_recording())
        return false;
    gt_facts_lock()->process.reason = GT_RANK_INITIALISED;
    gt_facts_unlock();
    return true;
}

void gt_process_set_rank(uint64_t rank, uint64_t world_size, bool was_spawned)
{
    struct gt_process *process = &gt_facts_lock()->process;
    process->rank = rank;
    process->world_size = world_size;
    process->spawned = was_spawned;
    gt_facts_unlock();
    gt_timeline_set_cap(gt_config_timeline_cap(&config, world_size));
}

void gt_process_aborting(void)
{
    is_aborting = true;
    gt_recorder_save();
}

/* glibc passes constructors the arguments of main. */
__attribute__((constructor)) static void on_load(int count, char **arguments)
{
    (void)count;
    command_line = arguments;
    gt_process_wake();
}

/* Whoever types `gputrace run -- python3 ...` expects to hear something. */
static bool was_passed_over(void)
{
    return config.mode != GT_MODE_OFF && config.summary && program.is_system &&
           !program.is_launcher && !gt_names.paths.count && is_command_of_run() &&
           gt_program_may_use_gpu(&program);
}

static void close_run(bool is_saved)
{
    bool is_owner = owner_pid == getpid();
    enum gt_folder_state state = is_saved ? GT_FOLDER_IN_USE : GT_FOLDER_STALLED;
    if (is_saved && is_owner && !has_recorded)
        state = gt_run_folder_remove_if_empty(&folder);
    if (state == GT_FOLDER_REMOVED)
        gt_launcher_explain_no_ranks(command_line);
    else if (state == GT_FOLDER_IN_USE && is_owner)
        gt_print_summary(folder.path, config.summary, awaits_ranks);
    else if (state == GT_FOLDER_STALLED && is_owner)
        gt_say("the run's end could not be saved in time; for the rest, run: gputrace report %s",
               folder.path);
}

/* An exit handler that runs after ours may call _exit. */
static void end_once(bool (*finish_recording)(bool is_complete))
{
    static _Atomic pid_t ended_pid;
    int saved_errno = errno;
    if (atomic_exchange(&ended_pid, getpid()) != getpid())
        close_run(finish_recording(!is_aborting));
    errno = saved_errno;
}

void gt_process_ends_abruptly(void)
{
    end_once(gt_recorder_finish_abruptly);
}

__attribute__((destructor)) static void on_exit_of_process(void)
{
    if (was_passed_over())
        gt_say("%s is one of the system's programs, so it is traced only once it initialises MPI "
               "or CUDA",
               program.path);
    end_once(gt_recorder_finish);
}
