/*
 * The MPI library that the program uses, whatever its ABI. Nothing here sends a message, and no
 * mpi.h is included: handles are machine words, and constants come from a table.
 */
#pragma once

#include "preload/record/runtime.h"

/* A handle or any other argument. Where it stands for an int, only its low half has meaning. */
typedef uintptr_t gt_word;

enum {
    GT_MPI_SUCCESS = 0,
    GT_MPI_UNDEFINED = -32766,
    GT_MPI_MAX_STATUS = 32,
};

struct gt_mpi_abi {
    size_t handle_size;
    size_t status_size;
    size_t source_offset; /* in a status; the tag and the error follow it */
    int proc_null;
    int root;
    int any_source;
    int any_tag;
    int error_in_status;
    int error_pending;
    int thread_multiple;
    int cartesian;
    int graph;
    gt_word in_place;
    gt_word status_ignore;
    gt_word comm_world;
    gt_word comm_null;
    gt_word byte;
    gt_word no_op;
    bool has_isendrecv_status; /* MPICH leaves that of an earlier request in its place */
};

/* The local queries that we make. None is wrapped, so none comes back to us. */
#define GT_MPI_QUERIES(X)                                                                          \
    X(Cart_shift, (gt_word comm, int direction, int step, int *source, int *destination))          \
    X(Cartdim_get, (gt_word comm, int *dimensions))                                                \
    X(Comm_get_parent, (void *parent))                                                             \
    X(Comm_group, (gt_word comm, void *group))                                                     \
    X(Comm_rank, (gt_word comm, int *rank))                                                        \
    X(Comm_remote_group, (gt_word comm, void *group))                                              \
    X(Comm_size, (gt_word comm, int *size))                                                        \
    X(Comm_test_inter, (gt_word comm, int *is_inter))                                              \
    X(Dist_graph_neighbors_count, (gt_word comm, int *in, int *out, int *is_weighted))             \
    X(Get_elements_x, (const void *status, gt_word type, int64_t *count))                          \
    X(Get_library_version, (char *version, int *length))                                           \
    X(Graph_neighbors_count, (gt_word comm, int rank, int *count))                                 \
    X(Group_free, (void *group))                                                                   \
    X(Group_rank, (gt_word group, int *rank))                                                      \
    X(Group_size, (gt_word group, int *size))                                                      \
    X(Group_translate_ranks, (gt_word from, int count, const int *ranks, gt_word to, int *result)) \
    X(Query_thread, (int *level))                                                                  \
    X(Test_cancelled, (const void *status, int *is_cancelled))                                     \
    X(Topo_test, (gt_word comm, int *kind))                                                        \
    X(Type_get_true_extent_x, (gt_word type, int64_t * lower_bound, int64_t * extent))             \
    X(Type_size_x, (gt_word type, int64_t * size))

struct gt_mpi_queries {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator. */
#define GT_DECLARE_QUERY(name, parameters) int(*name) parameters;
    GT_MPI_QUERIES(GT_DECLARE_QUERY)
};

extern struct gt_mpi_abi gt_abi;
extern struct gt_mpi_queries gt_pmpi;

/* The definition of an MPI function that ours hides, even in a library opened RTLD_LOCAL. */
gt_function gt_mpi_find(const char *symbol);
/* The address of one of MPI's variables, or 0. */
gt_word gt_mpi_find_object(const char *symbol);
/* Fills in gt_abi and gt_pmpi. Returns false for an MPI that we do not know. */
bool gt_mpi_identify(void);

static inline gt_word gt_handle(gt_word argument)
{
    return gt_abi.handle_size == sizeof(gt_word) ? argument : (uint32_t)argument;
}

static inline gt_word gt_handle_at(const void *handles, size_t index)
{
    typedef uint32_t __attribute__((may_alias)) int_handle;
    typedef gt_word __attribute__((may_alias)) word_handle;
    return gt_abi.handle_size == sizeof(gt_word) ? ((const word_handle *)handles)[index]
                                                 : ((const int_handle *)handles)[index];
}

struct gt_status_fields {
    int source;
    int tag;
    int error;
};

static inline const struct gt_status_fields *gt_status_fields(const void *status)
{
    return (const void *)((const char *)status + gt_abi.source_offset);
}

/* The bytes of count items. The type is not looked at when there are none, as it may be junk. */
uint64_t gt_mpi_bytes(int64_t count, gt_word type);
uint64_t gt_status_bytes(const void *status);
bool gt_status_is_cancelled(const void *status);
