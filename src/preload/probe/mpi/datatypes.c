#include "preload/probe/mpi/datatypes.h"

#include "preload/probe/mpi/communicators.h"
#include "preload/probe/mpi/kinds.h"

#include <errno.h>
#include <pthread.h>

/* MPI gives freed handles out again, so few programs reach this. */
static const size_t max_remembered = 1 << 16;

enum measure {
    SIZE,
    TRUE_EXTENT,
    MEASURE_COUNT,
};

struct freed_type {
    uint64_t freed_at; /* in ticks */
    int64_t measures[MEASURE_COUNT];
};

/* Held while MPI is asked, so that the type cannot be freed between the look and the question. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GT_VEC(struct freed_type) freed_types;
static struct gt_map by_handle; /* to a place in freed_types, from 1 */

static int64_t ask(gt_word type, enum measure measure)
{
    int64_t lower_bound = 0;
    int64_t answer = 0;
    if (measure == SIZE)
        gt_pmpi.Type_size_x(type, &answer);
    else
        gt_pmpi.Type_get_true_extent_x(type, &lower_bound, &answer);
    return answer;
}

static int64_t recall_or_ask(gt_word type, enum measure measure)
{
    pthread_mutex_lock(&lock);
    size_t place = gt_map_get(&by_handle, gt_handle(type));
    bool went_during_call =
        place && freed_types.items[place - 1].freed_at >= gt_current_thread->open_since;
    int64_t answer =
        went_during_call ? freed_types.items[place - 1].measures[measure] : ask(type, measure);
    pthread_mutex_unlock(&lock);
    return answer;
}

int64_t gt_type_size(gt_word type)
{
    return gt_mpi_has_threads ? recall_or_ask(type, SIZE) : ask(type, SIZE);
}

int64_t gt_type_true_extent(gt_word type)
{
    return gt_mpi_has_threads ? recall_or_ask(type, TRUE_EXTENT) : ask(type, TRUE_EXTENT);
}

static void remember(gt_word type)
{
    int saved_errno = errno;
    struct freed_type freed = { .measures = { ask(type, SIZE), ask(type, TRUE_EXTENT) } };
    pthread_mutex_lock(&lock);
    freed.freed_at = gt_ticks();
    if (freed_types.count == max_remembered) {
        freed_types.count = 0;
        gt_map_clear(&by_handle);
    }
    size_t place = gt_map_get(&by_handle, type);
    if (place)
        freed_types.items[place - 1] = freed;
    else if (gt_vec_add(&freed_types, freed))
        gt_map_set(&by_handle, type, freed_types.count);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

static int free_type(_Atomic(gt_function) *next, const char *symbol, void *type)
{
    int saved_errno = errno;
    if (!*next)
        *next = gt_mpi_find(symbol);
    errno = saved_errno;
    if (type && gt_mpi_has_threads && gt_mpi_is_open && gt_is_recording())
        remember(gt_handle_at(type, 0));
    return *next ? ((int (*)(void *)) * next)(type) : GT_MPI_SUCCESS;
}

/* It is a local call, so it is watched but not recorded. */
#define WATCHER(symbol)                                                                            \
    GT_EXPORT int symbol(void *type);                                                              \
    int symbol(void *type)                                                                         \
    {                                                                                              \
        static _Atomic(gt_function) next;                                                          \
        return free_type(&next, #symbol, type);                                                    \
    }

WATCHER(MPI_Type_free)
WATCHER(PMPI_Type_free)
