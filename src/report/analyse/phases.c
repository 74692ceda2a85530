/* Maps each rank's raw paths onto one tree of named phases. */
#include "common/base/hash.h"
#include "report/analyse/hot_spots.h"
#include "report/analyse/kernel_names.h"
#include "report/analyse/runtimes.h"
#include "report/analyse/spelling.h"
#include "report/analyse/stages.h"
#include "report/analyse/symbols.h"

#include <string.h>

/* Where the walk down one raw path has come to. */
struct position {
    uint32_t phase;
    uint32_t mark;         /* the innermost marked phase, or the root */
    bool is_inside_cuda;   /* frames from here on are the CUDA runtime's */
    bool is_in_openmp;     /* no frame of the program lies inside the OpenMP runtime's */
    struct gt_place place; /* the program's own innermost */
};

struct builder {
    struct gt_run *run;
    struct gt_symbols symbols;
    struct gt_map children;
    struct gt_map numbered_stems;
    struct gt_map kernel_names;
    struct gt_hot_spots hot_spots;
    GT_VEC(struct position) positions;
    GT_VEC(bool) module_is_runtime;
};

static struct gt_phase *phase_at(const struct builder *builder, uint32_t id)
{
    return &builder->run->phases.items[id];
}

static uint32_t child_named(struct builder *builder, uint32_t parent, enum gt_phase_kind kind,
                            const char *name)
{
    struct gt_run *run = builder->run;
    uint64_t key = gt_hash_pair((uint64_t)parent << 8 | kind, (uintptr_t)name);
    uint32_t id = (uint32_t)gt_map_get(&builder->children, key);
    if (id)
        return id;
    id = (uint32_t)run->phases.count;
    bool is_named = gt_is_requested_phase(run, name);
    gt_vec_add(
        &run->phases,
        ((struct gt_phase){ .name = name,
                            .kind = kind,
                            .parent = parent,
                            .next_sibling = phase_at(builder, parent)->first_child,
                            .is_selected = phase_at(builder, parent)->is_selected || is_named }));
    phase_at(builder, parent)->first_child = id;
    gt_map_set(&builder->children, key, id);
    return id;
}

/* The recorder keeps "step_1" to "step_8" apart, before it can tell that they are a count. */
static const char *mark_name(const struct builder *builder, const char *name)
{
    size_t length = strlen(name);
    while (length > 0 && name[length - 1] >= '0' && name[length - 1] <= '9')
        length--;
    if (!name[length])
        return gt_spell_mark(name);
    while (length > 0 && strchr("_-", name[length - 1]))
        length--;
    const char *stem =
        gt_substring(length ? name : "(unnamed)", length ? length : strlen("(unnamed)"));
    return gt_map_get(&builder->numbered_stems, (uintptr_t)stem) ? stem : gt_string(name);
}

/* Recursion, and a clone or an OpenMP region called from its own function, add no level. */
static uint32_t enter_function(struct builder *builder, const struct position *at, const char *name)
{
    if (gt_same(name, "main"))
        return at->mark;
    for (uint32_t id = at->phase; id != at->mark; id = phase_at(builder, id)->parent)
        if (phase_at(builder, id)->name == name)
            return id;
    return child_named(builder, at->phase, GT_PHASE_FUNCTION, name);
}

static void enter_frame(struct builder *builder, const struct gt_rank *rank,
                        const struct gt_path *frame, struct position *at)
{
    if (builder->module_is_runtime.items[frame->name]) {
        uint64_t file = rank->data.names.modules.items[frame->name].file_text;
        at->is_in_openmp |= gt_is_openmp_module(gt_text_of(rank, file));
        at->is_inside_cuda |= gt_matches(gt_base_name(gt_text_of(rank, file)), "libcudart.*");
        return;
    }
    struct gt_place_list places = { 0 };
    if (!at->is_inside_cuda)
        places = gt_symbols_find(&builder->symbols, rank, frame);
    GT_EACH (place, &places) {
        at->is_inside_cuda |= gt_is_cuda_entry(place);
        /* A host function with a kernel's name is the stub that launches it. */
        if (gt_is_runtime_place(place) ||
            gt_map_get(&builder->kernel_names, (uintptr_t)place->function))
            continue;
        at->phase = enter_function(builder, at, place->function);
        at->place = *place;
        at->is_in_openmp = false;
    }
}

static uint32_t leaf_of(struct builder *builder, const struct gt_rank *rank,
                        const struct gt_path *path, uint32_t parent)
{
    const char *name = gt_text_of(rank, path->name);
    if (phase_at(builder, parent)->kind == GT_PHASE_MPI_CALL)
        return parent;
    if (path->kind == GT_PATH_MPI_CALL)
        return child_named(builder, parent, GT_PHASE_MPI_CALL, gt_string(name));
    if (path->kind == GT_PATH_KERNEL)
        return child_named(builder, parent, GT_PHASE_KERNEL, gt_spell_kernel(name));
    if (path->kind == GT_PATH_COPY && name[0] &&
        (path->parent || !(path->detail & GT_WORK_MIGRATES)))
        return child_named(builder, parent, GT_PHASE_COPY, gt_string(name));
    return parent;
}

static void place_path(struct builder *builder, struct gt_rank *rank, size_t id)
{
    const struct gt_path *path = gt_path_of(rank, id);
    struct position at = builder->positions.items[path->parent];
    if (path->kind == GT_PATH_FRAME) {
        enter_frame(builder, rank, path, &at);
    } else if (path->kind != GT_PATH_MARK) {
        if (path->kind == GT_PATH_KERNEL)
            gt_locate_kernel(gt_text_of(rank, path->name), at.place.line);
        at.phase = leaf_of(builder, rank, path, at.phase);
    } else if (!(path->detail & GT_MARK_LIBRARY)) {
        const char *name = mark_name(builder, gt_text_of(rank, path->name));
        at.mark = at.phase = child_named(builder, at.phase, GT_PHASE_MARK, name);
        builder->run->has_marks = true;
    }
    builder->positions.items[id] = at;
    rank->paths.items[id].phase = at.phase;
    rank->paths.items[id].place = at.place;
    rank->paths.items[id].is_inside_cuda = at.is_inside_cuda;

    /* The time of a launch or a copy call is shown with the work that it started. */
    const struct gt_path_totals *row = &rank->data.totals.paths.items[id];
    if (gt_is_gpu_work(path) && row->calls &&
        gt_path_of(rank, path->parent)->kind == GT_PATH_CUDA_CALL)
        rank->paths.items[path->parent].phase = at.phase;
}

static void add_samples(struct builder *builder, struct gt_rank *rank, size_t id)
{
    const struct position *at = &builder->positions.items[id];
    uint64_t worker_ns =
        rank->data.totals.paths.items[id].worker_samples * rank->data.process.sample_period_ns;
    if (at->is_in_openmp) {
        rank->idle_worker_ns += worker_ns;
        worker_ns = 0;
    }
    if (at->place.function && phase_at(builder, at->phase)->is_selected)
        gt_hot_spots_add(&builder->hot_spots, &at->place, rank->paths.items[id].sampled_ns,
                         worker_ns);
}

static void place_paths(struct builder *builder, struct gt_rank *rank)
{
    builder->positions.count = builder->module_is_runtime.count = 0;
    gt_vec_resize(&builder->positions, rank->paths.count);
    GT_EACH (module, &rank->data.names.modules)
        gt_vec_add(&builder->module_is_runtime,
                   gt_is_runtime_module(gt_text_of(rank, module->file_text)));
    for (size_t id = 1; id < rank->paths.count; id++) {
        place_path(builder, rank, id);
        add_samples(builder, rank, id);
    }
}

static bool counts_for_phase(const struct gt_path *path, const struct gt_phase *phase)
{
    if (path->kind == GT_PATH_MARK)
        return !(path->detail & GT_MARK_LIBRARY);
    return phase->kind == GT_PHASE_MPI_CALL
               ? path->kind == GT_PATH_MPI_CALL
               : phase->kind > GT_PHASE_MPI_CALL && gt_is_gpu_work(path);
}

static void sum_phases(struct gt_run *run, struct gt_rank *rank)
{
    GT_VEC(struct gt_phase_figures) all = { 0 };
    gt_vec_resize(&all, run->phases.count);
    for (size_t id = 0; id < rank->paths.count; id++) {
        const struct gt_phase *phase = &run->phases.items[rank->paths.items[id].phase];
        struct gt_phase_figures *figures = &all.items[rank->paths.items[id].phase];
        struct gt_times times = gt_path_times(rank, id);
        if (!phase->is_selected)
            continue;
        gt_times_add(&figures->times, &times);
        if (counts_for_phase(gt_path_of(rank, id), phase)) {
            figures->calls += rank->data.totals.paths.items[id].calls;
            figures->elapsed_ns += rank->data.totals.paths.items[id].elapsed_ns;
        }
    }
    for (size_t id = all.count - 1; id > 0; id--)
        gt_times_add(&all.items[run->phases.items[id].parent].times, &all.items[id].times);
    GT_EACH (figures, &all) {
        figures->phase = (uint32_t)(figures - all.items);
        struct gt_phase *phase = &run->phases.items[figures->phase];
        gt_times_add(&phase->times, &figures->times);
        phase->most_calls = gt_max(phase->most_calls, figures->calls);
        phase->most_ns = gt_max(phase->most_ns, gt_times_total(&figures->times));
        if (figures->calls || figures->elapsed_ns || gt_times_total(&figures->times))
            gt_vec_add(&rank->phases, *figures);
    }
    gt_vec_release(&all);
}

static void collect_names(struct builder *builder, const struct gt_rank *rank)
{
    GT_EACH (path, &rank->data.names.paths) {
        if (path->kind == GT_PATH_MARK && (path->detail & GT_MARK_NUMBERED))
            gt_map_set(&builder->numbered_stems, (uintptr_t)gt_string(gt_text_of(rank, path->name)),
                       1);
        if (path->kind == GT_PATH_KERNEL)
            gt_map_set(&builder->kernel_names,
                       (uintptr_t)gt_spell_kernel(gt_text_of(rank, path->name)), 1);
    }
}

static bool has_selected_phase(const struct gt_run *run, struct gt_error *error)
{
    GT_EACH (phase, &run->phases)
        if (phase->is_selected)
            return true;
    return gt_fail(error, "%s: no phase is named '%s'; `gputrace report` lists them", run->path,
                   run->request->phase);
}

bool gt_build_phases(struct gt_run *run, struct gt_error *error)
{
    struct builder builder = { .run = run };
    gt_vec_add(&run->phases,
               ((struct gt_phase){ .name = "whole run", .is_selected = !run->request->phase }));
    gt_symbols_open(&builder.symbols, run);
    GT_EACH (rank, &run->ranks)
        collect_names(&builder, rank);
    GT_EACH (rank, &run->ranks)
        place_paths(&builder, rank);
    GT_EACH (rank, &run->ranks)
        sum_phases(run, rank);
    gt_hot_spots_finish(&builder.hot_spots, run);

    gt_symbols_close(&builder.symbols);
    gt_map_release(&builder.children);
    gt_map_release(&builder.numbered_stems);
    gt_map_release(&builder.kernel_names);
    gt_vec_release(&builder.positions);
    gt_vec_release(&builder.module_is_runtime);
    return has_selected_phase(run, error);
}
