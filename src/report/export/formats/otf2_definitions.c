#include "report/export/formats/otf2_definitions.h"

#include "report/export/formats/labels.h"

#include <inttypes.h>

struct scribe {
    OTF2_GlobalDefWriter *writer;
    const struct gt_run *run;
    struct gt_map strings;
};

static int operation_of(const char *name)
{
    static const char *const names[] = {
        [OTF2_COLLECTIVE_OP_BARRIER] = "Barrier",
        [OTF2_COLLECTIVE_OP_BCAST] = "Bcast",
        [OTF2_COLLECTIVE_OP_GATHER] = "Gather",
        [OTF2_COLLECTIVE_OP_GATHERV] = "Gatherv",
        [OTF2_COLLECTIVE_OP_SCATTER] = "Scatter",
        [OTF2_COLLECTIVE_OP_SCATTERV] = "Scatterv",
        [OTF2_COLLECTIVE_OP_ALLGATHER] = "Allgather",
        [OTF2_COLLECTIVE_OP_ALLGATHERV] = "Allgatherv",
        [OTF2_COLLECTIVE_OP_ALLTOALL] = "Alltoall",
        [OTF2_COLLECTIVE_OP_ALLTOALLV] = "Alltoallv",
        [OTF2_COLLECTIVE_OP_ALLTOALLW] = "Alltoallw",
        [OTF2_COLLECTIVE_OP_ALLREDUCE] = "Allreduce",
        [OTF2_COLLECTIVE_OP_REDUCE] = "Reduce",
        [OTF2_COLLECTIVE_OP_REDUCE_SCATTER] = "Reduce_scatter",
        [OTF2_COLLECTIVE_OP_SCAN] = "Scan",
        [OTF2_COLLECTIVE_OP_EXSCAN] = "Exscan",
        [OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK] = "Reduce_scatter_block",
    };
    for (size_t i = 0; i < GT_COUNT(names); i++)
        if (names[i] && gt_matches(name, gt_stringf("MPI_%s MPI_%s_c", names[i], names[i])))
            return (int)i;
    return -1;
}

static struct gt_otf2_region describe_region(const struct gt_span *span)
{
    static const OTF2_RegionRole mpi_roles[] = {
        [GT_ROLE_POINT_TO_POINT] = OTF2_REGION_ROLE_POINT2POINT,
        [GT_ROLE_ALL_TO_ALL] = OTF2_REGION_ROLE_COLL_ALL2ALL,
        [GT_ROLE_ONE_TO_ALL] = OTF2_REGION_ROLE_COLL_ONE2ALL,
        [GT_ROLE_ALL_TO_ONE] = OTF2_REGION_ROLE_COLL_ALL2ONE,
        [GT_ROLE_SOME_TO_SOME] = OTF2_REGION_ROLE_COLL_OTHER,
    };
    static const struct gt_otf2_region by_kind[GT_SPAN_KIND_COUNT] = {
        [GT_SPAN_MARK] = { NULL, OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_USER, -1 },
        [GT_SPAN_FUNCTION] = { NULL, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING, -1 },
        [GT_SPAN_MPI] = { NULL, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI, -1 },
        [GT_SPAN_CUDA] = { NULL, OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA, -1 },
        [GT_SPAN_KERNEL] = { NULL, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA, -1 },
        [GT_SPAN_COPY] = { NULL, OTF2_REGION_ROLE_DATA_TRANSFER, OTF2_PARADIGM_CUDA, -1 },
        [GT_SPAN_MEMSET] = { NULL, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA, -1 },
    };
    struct gt_otf2_region region = by_kind[span->kind];
    region.name = span->name;
    if (span->kind != GT_SPAN_MPI)
        return region;
    uint64_t role = gt_path_of(span->lane->rank, span->path)->detail;
    region.operation = operation_of(span->name);
    if (region.operation == OTF2_COLLECTIVE_OP_BARRIER)
        region.role = OTF2_REGION_ROLE_BARRIER;
    else if (role < GT_COUNT(mpi_roles) && mpi_roles[role])
        region.role = mpi_roles[role];
    return region;
}

OTF2_RegionRef gt_otf2_region(struct gt_otf2_definitions *all, const struct gt_span *span)
{
    uint64_t key = (uint64_t)span->name_id * GT_SPAN_KIND_COUNT + span->kind;
    uint64_t number = gt_map_get(&all->region_ids, key);
    if (!number) {
        gt_vec_add(&all->regions, describe_region(span));
        gt_map_set(&all->region_ids, key, number = all->regions.count);
    }
    return (OTF2_RegionRef)number - 1;
}

static OTF2_CommRef communicator_of(struct gt_otf2_definitions *all, uint32_t identity,
                                    bool is_collective)
{
    uint64_t key = (uint64_t)identity << 1 | is_collective;
    uint64_t number = gt_map_get(&all->communicator_ids, key);
    if (!number) {
        gt_vec_add(&all->communicators, ((struct gt_otf2_communicator){ .identity = identity }));
        gt_map_set(&all->communicator_ids, key, number = all->communicators.count);
    }
    return (OTF2_CommRef)number - 1;
}

OTF2_CommRef gt_otf2_message_communicator(struct gt_otf2_definitions *all, uint32_t identity)
{
    return communicator_of(all, identity, false);
}

OTF2_CommRef gt_otf2_collective_communicator(struct gt_otf2_definitions *all, uint32_t identity,
                                             uint32_t rank)
{
    OTF2_CommRef id = communicator_of(all, identity, true);
    struct gt_otf2_communicator *communicator = &all->communicators.items[id];
    size_t count = communicator->members.count;
    if (!count || communicator->members.items[count - 1] != rank)
        gt_vec_add(&communicator->members, rank);
    return id;
}

static OTF2_StringRef string_of(struct scribe *scribe, const char *text)
{
    text = *text ? gt_label(text) : gt_string(text);
    if (!gt_map_get(&scribe->strings, (uintptr_t)text)) {
        OTF2_GlobalDefWriter_WriteString(scribe->writer, (OTF2_StringRef)scribe->strings.count,
                                         text);
        gt_map_set(&scribe->strings, (uintptr_t)text, scribe->strings.count + 1);
    }
    return (OTF2_StringRef)gt_map_get(&scribe->strings, (uintptr_t)text) - 1;
}

static void put_node(struct scribe *scribe, size_t id, const char *name, const char *class)
{
    OTF2_StringRef name_id = string_of(scribe, name);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(scribe->writer, (uint32_t)id, name_id,
                                             string_of(scribe, class),
                                             id ? 0 : OTF2_UNDEFINED_SYSTEM_TREE_NODE);
}

/* A node for each clock; a group for each rank, and then one for each rank's GPU streams. */
static void put_locations(struct scribe *scribe, const struct gt_otf2_definitions *all)
{
    const struct gt_run *run = scribe->run;
    put_node(scribe, 0, "job", "machine");
    GT_EACH (clock, &run->clocks)
        put_node(scribe, (size_t)(clock - run->clocks.items) + 1, clock->host, "node");
    GT_EACH (rank, &run->ranks)
        OTF2_GlobalDefWriter_WriteLocationGroup(
            scribe->writer, (uint32_t)(rank - run->ranks.items),
            string_of(scribe, gt_stringf("rank %" PRIu64, rank->data.process.rank)),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, (uint32_t)rank->clock + 1,
            OTF2_UNDEFINED_LOCATION_GROUP);
    uint32_t gpu_group = (uint32_t)run->ranks.count - 1;
    const struct gt_rank *latest_with_gpu = NULL;
    GT_EACH (location, &all->locations) {
        const struct gt_rank *rank = &run->ranks.items[location->rank];
        if (location->is_gpu && rank != latest_with_gpu) {
            latest_with_gpu = rank;
            OTF2_GlobalDefWriter_WriteLocationGroup(
                scribe->writer, ++gpu_group,
                string_of(scribe, gt_stringf("rank %" PRIu64 " GPU", rank->data.process.rank)),
                OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, (uint32_t)rank->clock + 1, location->rank);
        }
        OTF2_GlobalDefWriter_WriteLocation(
            scribe->writer, (uint64_t)(location - all->locations.items),
            string_of(scribe, location->name),
            location->is_gpu ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                             : OTF2_LOCATION_TYPE_CPU_THREAD,
            location->events, location->is_gpu ? gpu_group : location->rank);
    }
}

/* Group 0 lists the ranks' locations and 1 is the world. Events name peers by their place in it. */
static void put_communicators(struct scribe *scribe, const struct gt_otf2_definitions *all)
{
    GT_VEC(uint64_t) world = { 0 };
    while (world.count < scribe->run->ranks.count)
        gt_vec_add(&world, world.count);
    OTF2_StringRef unnamed = string_of(scribe, "");
    OTF2_GroupRef groups = 0;
    for (; groups < 2; groups++)
        OTF2_GlobalDefWriter_WriteGroup(
            scribe->writer, groups, unnamed,
            groups ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
            OTF2_GROUP_FLAG_NONE, (uint32_t)world.count, world.items);
    GT_EACH (communicator, &all->communicators) {
        size_t count = communicator->members.count;
        bool is_part = count && count < world.count;
        if (is_part)
            OTF2_GlobalDefWriter_WriteGroup(
                scribe->writer, groups++, unnamed, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                OTF2_GROUP_FLAG_GLOBAL_MEMBERS, (uint32_t)count, communicator->members.items);
        OTF2_GlobalDefWriter_WriteComm(
            scribe->writer, (OTF2_CommRef)(communicator - all->communicators.items),
            string_of(scribe, gt_stringf("communicator %x", communicator->identity)),
            is_part ? groups - 1 : 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    }
    gt_vec_release(&world);
}

void gt_otf2_write_definitions(const struct gt_otf2_definitions *all, OTF2_Archive *archive)
{
    const struct gt_run *run = all->run;
    struct scribe scribe = { OTF2_Archive_GetGlobalDefWriter(archive), run, { .count = 0 } };
    OTF2_GlobalDefWriter_WriteClockProperties(scribe.writer, GT_SECOND, run->from_ns,
                                              gt_excess(all->last_ns, run->from_ns) + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
    put_locations(&scribe, all);
    OTF2_StringRef none = string_of(&scribe, "");
    GT_EACH (region, &all->regions) {
        OTF2_StringRef name = string_of(&scribe, region->name);
        OTF2_GlobalDefWriter_WriteRegion(scribe.writer, (uint32_t)(region - all->regions.items),
                                         name, name, none, region->role, region->paradigm,
                                         OTF2_REGION_FLAG_NONE, none, 0, 0);
    }
    put_communicators(&scribe, all);
    gt_map_release(&scribe.strings);
}

void gt_otf2_release_definitions(struct gt_otf2_definitions *all)
{
    GT_EACH (communicator, &all->communicators)
        gt_vec_release(&communicator->members);
    gt_vec_release(&all->communicators);
    gt_vec_release(&all->locations);
    gt_vec_release(&all->regions);
    gt_map_release(&all->region_ids);
    gt_map_release(&all->communicator_ids);
}
