/* The tables of `nsys export -t sqlite` that `nsys stats` and `nsys analyze` read, and two more. */
#include "common/format/kernel_shape.h"
#include "report/export/formats/database.h"
#include "report/export/formats/formats.h"
#include "report/export/formats/labels.h"

#include <string.h>

enum table {
    KERNELS,
    COPIES,
    MEMSETS,
    CUDA_CALLS,
    POINT_TO_POINT,
    COLLECTIVES,
    COMPLETIONS,
    OTHER_MPI,
    RANGES,
    STATES,
    MESSAGES,
    TABLE_COUNT,
};

/* Nsight's numbers. */
enum {
    PUSH_POP_RANGE = 59,
    DOMAIN_CREATION = 75,
    PAGEABLE = 0,
    PINNED = 1,
    DEVICE = 2,
    MANAGED = 4,
    UNKNOWN_MEMORY = 7,
};

enum {
    FUNCTION_DOMAIN = 1
};

#define CALL "start, end, globalTid, textId, calls"
#define WORK "start, end, deviceId, streamId, correlationId, globalPid"
#define ONE_CONTEXT ", contextId INTEGER DEFAULT 1, greenContextId INTEGER, graphNodeId INTEGER"

static struct gt_sql_table tables[TABLE_COUNT] = {
    [KERNELS] = { "CUPTI_ACTIVITY_KIND_KERNEL",
                  WORK ", demangledName, shortName, mangledName, registersPerThread, gridX, gridY, "
                       "gridZ, blockX, blockY, blockZ, staticSharedMemory",
                  ONE_CONTEXT ", dynamicSharedMemory INTEGER DEFAULT 0" },
    [COPIES] = { "CUPTI_ACTIVITY_KIND_MEMCPY",
                 WORK ", bytes, copyKind, srcKind, dstKind, srcDeviceId, dstDeviceId",
                 ONE_CONTEXT ", migrationCause INTEGER" },
    [MEMSETS] = { "CUPTI_ACTIVITY_KIND_MEMSET", WORK ", bytes",
                  ONE_CONTEXT ", value INTEGER, memKind INTEGER DEFAULT 7" },
    [CUDA_CALLS] = { "CUPTI_ACTIVITY_KIND_RUNTIME", "start, end, globalTid, nameId, correlationId",
                     ", eventClass INTEGER DEFAULT 1, returnValue INTEGER" },
    [POINT_TO_POINT] = { "MPI_P2P_EVENTS", CALL ", commHandle, tag, remoteRank, size, recvSize" },
    [COLLECTIVES] = { "MPI_COLLECTIVES_EVENTS", CALL ", commHandle, rootRank, size, recvSize" },
    [COMPLETIONS] = { "MPI_START_WAIT_EVENTS", CALL },
    [OTHER_MPI] = { "MPI_OTHER_EVENTS", CALL },
    [RANGES] = { "NVTX_EVENTS", "start, end, globalTid, textId, eventType, domainId, int64Value",
                 ", rangeId INTEGER, category INTEGER, color INTEGER, text TEXT, "
                 "endGlobalTid INTEGER, jsonText TEXT, jsonTextId INTEGER" },
    [STATES] = { "GPUTRACE_STATES", "start, end, rank, nameId" },
    [MESSAGES] = { "GPUTRACE_MESSAGES", "start, end, fromRank, toRank, tag, bytes" },
};

static const char small_tables[] =
    "CREATE TABLE MPI_RANKS (globalTid INTEGER, rank INTEGER);"
    "CREATE TABLE PROCESSES (globalPid INTEGER, pid INTEGER, name TEXT);"
    "CREATE TABLE ThreadNames (nameId INTEGER, priority INTEGER, globalTid INTEGER);"
    "CREATE TABLE TARGET_INFO_GPU (id INTEGER, name TEXT, uuid TEXT, cuDevice INTEGER);"
    "CREATE TABLE ENUM_CUDA_MEM_KIND (id INTEGER PRIMARY KEY, label TEXT);"
    "INSERT INTO ENUM_CUDA_MEM_KIND VALUES"
    " (0, 'Pageable'), (1, 'Pinned'), (2, 'Device'), (4, 'Managed'), (7, 'Unknown');"
    "CREATE TABLE ENUM_CUDA_MEMCPY_OPER (id INTEGER PRIMARY KEY, label TEXT);"
    "INSERT INTO ENUM_CUDA_MEMCPY_OPER VALUES"
    " (0, 'Unknown'), (1, 'Host-to-Device'), (2, 'Device-to-Host'), (8, 'Device-to-Device'),"
    " (9, 'Host-to-Host'), (10, 'Peer-to-Peer'), (11, 'Unified Host-to-Device'),"
    " (12, 'Unified Device-to-Host'), (13, 'Unified Device-to-Device')";

/* A receive's row waits for its completion, which tells what arrived and from where. */
struct receive {
    int64_t row[10];
};

/* What is the same for every span of one of the rank's paths. */
struct path_facts {
    int64_t name;
    int64_t mangled_name;
    int64_t copy[3]; /* its kind, source and destination */
};

struct writer {
    struct gt_database database;
    const struct gt_run *run;
    GT_VEC(int64_t) names; /* by name */
    GT_VEC(struct path_facts) paths;
    GT_VEC(int64_t) devices; /* by lane */
    struct gt_map device_ids;
    struct gt_map receives; /* by request */
};

/* The process id is the rank, so that is what nsys prints. */
static int64_t process_of(const struct gt_rank *rank)
{
    return (int64_t)(UINT64_C(1) << 48 | rank->data.process.rank << 24);
}

static int64_t thread_of(const struct gt_span_lane *lane)
{
    return process_of(lane->rank) + lane->number + 1;
}

static int64_t unless_negative(int64_t value)
{
    return value < 0 ? GT_NULL : value;
}

/* nsys analyze joins on this alone, so it must be unique across ranks. */
static int64_t correlation_of(const struct gt_span *span)
{
    return span->serial ? (int64_t)(span->lane->rank->data.process.rank << 32 | span->serial)
                        : GT_NULL;
}

static void add(struct writer *writer, enum table table, const int64_t *row)
{
    gt_table_add(&writer->database, &tables[table], row);
}

static int64_t string_of(struct writer *writer, const char *text)
{
    return gt_database_string(&writer->database, gt_label(text));
}

static int64_t name_of(struct writer *writer, const struct gt_span *span)
{
    if (span->name_id >= writer->names.count)
        gt_vec_resize(&writer->names, (size_t)span->name_id + 1);
    int64_t *name = &writer->names.items[span->name_id];
    return *name ? *name : (*name = string_of(writer, span->name));
}

/* The rules of nsys analyze know these calls only by the runtime's names for them. */
static const char *with_runtime_name(const char *driver_name)
{
    static const char *const prefixes[][2] = {
        { "cuCtxSynchronize", "cudaDeviceSynchronize" },
        { "cuStreamSynchronize", "cudaStreamSynchronize" },
        { "cuMemcpy", "cudaMemcpy" },
        { "cuMemset", "cudaMemset" },
    };
    for (size_t i = 0; i < GT_COUNT(prefixes); i++)
        if (gt_starts_with(driver_name, prefixes[i][0]))
            return gt_stringf("%s%s (%s)", prefixes[i][1],
                              gt_ends_with(driver_name, "Async") ? "Async" : "", driver_name);
    return driver_name;
}

static void describe_copy(const struct gt_span *span, int64_t copy[3])
{
    static const struct {
        const char *name;
        int kind;
        int migrating_kind;
    } kinds[] = { { "HtoD", 1, 11 },
                  { "DtoH", 2, 12 },
                  { "DtoD", 8, 13 },
                  { "HtoH", 9, 9 },
                  { "PtoP", 10, 13 } };
    const struct gt_rank *rank = span->lane->rank;
    uint64_t flags = gt_path_of(rank, span->path)->detail;
    /* Runs from before the driver's version was kept do not tell pageable from pinned. */
    int host = rank->data.cuda.driver_version ? PINNED : UNKNOWN_MEMORY;
    host = flags & GT_WORK_PAGEABLE ? PAGEABLE : host;
    for (size_t i = 0; i < GT_COUNT(kinds); i++) {
        if (!strstr(span->name, kinds[i].name))
            continue;
        bool migrates = flags & GT_WORK_MIGRATES;
        copy[0] = migrates ? kinds[i].migrating_kind : kinds[i].kind;
        copy[1] = kinds[i].name[0] == 'H' ? host : DEVICE;
        copy[2] = kinds[i].name[3] == 'H' ? host : DEVICE;
        if (migrates)
            copy[1] = copy[2] = MANAGED;
    }
}

static const struct path_facts *facts_of(struct writer *writer, const struct gt_span *span)
{
    const struct gt_rank *rank = span->lane->rank;
    struct path_facts *facts = &writer->paths.items[span->path];
    if (facts->name)
        return facts;
    facts->name = span->kind == GT_SPAN_CUDA ? string_of(writer, with_runtime_name(span->name))
                                             : name_of(writer, span);
    const struct gt_path *path = gt_path_of(rank, span->path);
    if (path->kind == GT_PATH_KERNEL)
        facts->mangled_name = string_of(writer, gt_text_of(rank, path->name));
    if (span->kind == GT_SPAN_COPY)
        describe_copy(span, facts->copy);
    return facts;
}

static void put_work(struct writer *writer, const struct gt_span *span)
{
    const struct path_facts *facts = facts_of(writer, span);
    int64_t device = writer->devices.items[span->lane->id];
    int64_t row[17] = {
        (int64_t)span->start_ns,  (int64_t)span->end_ns, device,
        span->lane->number,       correlation_of(span),  process_of(span->lane->rank),
        (int64_t)span->bytes_sent
    };
    if (span->kind == GT_SPAN_KERNEL) {
        struct gt_kernel_shape shape = gt_shape_of(&span->details);
        row[6] = row[7] = facts->name;
        row[8] = facts->mangled_name;
        row[9] = shape.registers;
        for (int axis = 0; axis < 3; axis++) {
            row[10 + axis] = shape.grid[axis];
            row[13 + axis] = shape.block[axis];
        }
        row[16] = (int64_t)shape.shared_bytes;
    } else {
        memcpy(&row[7], facts->copy, sizeof facts->copy);
        row[10] = row[11] = facts->copy[0] == 8 ? device : GT_NULL;
    }
    add(writer, KERNELS + span->kind - GT_SPAN_KERNEL, row);
}

/* The columns of MPI_P2P_EVENTS from commHandle on. */
static void describe_message(int64_t *columns, const struct gt_details *details, uint64_t sent,
                             uint64_t received)
{
    columns[0] = details->group;
    columns[1] = unless_negative(details->tag);
    columns[2] = unless_negative(details->peer);
    columns[3] = (int64_t)(sent ? sent : received);
    columns[4] = (int64_t)received;
}

static void put_receive(struct writer *writer, uint64_t request, const struct gt_details *outcome)
{
    struct receive *receive = (struct receive *)gt_map_get(&writer->receives, request);
    if (!receive)
        return;
    if (outcome && (outcome->flags & GT_RECEIVES))
        describe_message(&receive->row[5], outcome, (uint64_t)receive->row[8], outcome->received);
    add(writer, POINT_TO_POINT, receive->row);
    gt_map_set(&writer->receives, request, 0);
    free(receive);
}

static void put_uncompleted_receives(struct writer *writer)
{
    GT_EACH (slot, &writer->receives.slots) {
        struct receive *receive = (struct receive *)slot->value;
        if (receive)
            add(writer, POINT_TO_POINT, receive->row);
        free(receive);
    }
    gt_map_release(&writer->receives);
}

static enum table mpi_table(const struct gt_span *span)
{
    uint64_t role = gt_path_of(span->lane->rank, span->path)->detail;
    if (span->details.flags & (GT_SENDS | GT_RECEIVES))
        return POINT_TO_POINT;
    if (span->details.flags & GT_COLLECTIVE)
        return COLLECTIVES;
    return role == GT_ROLE_COMPLETION || span->message_count ? COMPLETIONS : OTHER_MPI;
}

static void put_mpi(struct writer *writer, const struct gt_span *span)
{
    const struct gt_details *details = &span->details;
    enum table table = mpi_table(span);
    struct receive call = { { (int64_t)span->start_ns, (int64_t)span->end_ns, thread_of(span->lane),
                              name_of(writer, span), details->count, details->group,
                              unless_negative(details->peer), (int64_t)details->sent,
                              (int64_t)details->received } };
    for (size_t i = 0; i < span->message_count; i++)
        if (span->messages[i].details.flags & (GT_COMPLETES | GT_ABANDONS))
            put_receive(writer, span->messages[i].serial, &span->messages[i].details);
    if (table == POINT_TO_POINT)
        describe_message(&call.row[5], details, span->bytes_sent, span->bytes_received);
    if ((details->flags & (GT_POSTS | GT_RECEIVES)) != (GT_POSTS | GT_RECEIVES)) {
        add(writer, table, call.row);
        return;
    }
    put_receive(writer, span->serial, NULL);
    gt_map_set(&writer->receives, span->serial,
               (uintptr_t)memcpy(gt_allocate(sizeof call), &call, sizeof call));
}

static void put_span(void *context, const struct gt_span *span)
{
    struct writer *writer = context;
    int64_t start = (int64_t)span->start_ns;
    int64_t end = (int64_t)span->end_ns;
    switch (span->kind) {
    case GT_SPAN_STATE:
        add(writer, STATES,
            (int64_t[]){ start, end, (int64_t)span->lane->rank->data.process.rank,
                         name_of(writer, span) });
        break;
    case GT_SPAN_MARK:
    case GT_SPAN_FUNCTION:
        add(writer, RANGES,
            (int64_t[]){ start, end, thread_of(span->lane), name_of(writer, span), PUSH_POP_RANGE,
                         span->kind == GT_SPAN_FUNCTION ? FUNCTION_DOMAIN : 0,
                         span->details.flags & GT_NUMBERED ? span->details.tag : GT_NULL });
        break;
    case GT_SPAN_MPI:
        put_mpi(writer, span);
        break;
    case GT_SPAN_CUDA:
        add(writer, CUDA_CALLS,
            (int64_t[]){ start, end, thread_of(span->lane), facts_of(writer, span)->name,
                         correlation_of(span) });
        break;
    default:
        put_work(writer, span);
    }
}

static void put_flow(void *context, const struct gt_flow *flow)
{
    add(context, MESSAGES,
        (int64_t[]){ (int64_t)flow->sent_ns, (int64_t)flow->received_ns,
                     (int64_t)flow->from->rank->data.process.rank,
                     (int64_t)flow->to->rank->data.process.rank, flow->tag, (int64_t)flow->bytes });
}

/* Every rank may see its GPU as device 0, so the GPUs are numbered by their UUIDs. */
static int64_t device_of(struct writer *writer, const struct gt_span_lane *lane)
{
    const struct gt_rank *rank = lane->rank;
    const char *name = "GPU";
    const char *uuid = gt_stringf("%u of %s", lane->device, gt_rank_label(rank));
    GT_EACH (device, &rank->data.devices) {
        if (device->ordinal == lane->device && device->uuid_text) {
            name = gt_label(gt_text_of(rank, device->name_text));
            uuid = gt_label(gt_text_of(rank, device->uuid_text));
        }
    }
    if (!gt_map_get(&writer->device_ids, (uintptr_t)uuid)) {
        gt_database_run(&writer->database, "INSERT INTO TARGET_INFO_GPU VALUES (%d, %Q, %Q, %u)",
                        (int)writer->device_ids.count, name, uuid, lane->device);
        gt_map_set(&writer->device_ids, (uintptr_t)uuid, writer->device_ids.count + 1);
    }
    return (int64_t)gt_map_get(&writer->device_ids, (uintptr_t)uuid) - 1;
}

static void put_lane(void *context, const struct gt_span_lane *lane)
{
    struct writer *writer = context;
    gt_vec_add(&writer->devices, lane->kind == GT_LANE_GPU ? device_of(writer, lane) : GT_NULL);
    if (lane->kind == GT_LANE_THREAD)
        gt_database_run(&writer->database, "INSERT INTO ThreadNames VALUES (%lld, NULL, %lld)",
                        (long long)string_of(writer, lane->name), (long long)thread_of(lane));
}

static void put_rank(void *context, const struct gt_rank *rank)
{
    struct writer *writer = context;
    long long process = process_of(rank);
    long long lead = process + (long long)rank->data.totals.overall.lead_thread + 1;
    int number = (int)rank->data.process.rank;
    put_uncompleted_receives(writer);
    writer->paths.count = 0;
    gt_vec_resize(&writer->paths, rank->data.names.paths.count);
    gt_database_run(&writer->database,
                    "INSERT INTO MPI_RANKS VALUES (%lld, %d);"
                    "INSERT INTO PROCESSES VALUES (%lld, %d, %Q)",
                    lead, number, process, number, gt_rank_label(rank));
    add(writer, RANGES,
        (int64_t[]){ (int64_t)writer->run->from_ns, GT_NULL, lead, string_of(writer, "function"),
                     DOMAIN_CREATION, FUNCTION_DOMAIN, GT_NULL });
}

bool gt_write_sqlite(const struct gt_output *output, void *context, struct gt_error *error)
{
    struct writer writer = { 0 };
    const struct gt_run *run = writer.run = context;
    gt_database_open(&writer.database, output->draft);
    gt_database_run(&writer.database, small_tables);
    for (int table = 0; table < TABLE_COUNT; table++)
        gt_table_create(&writer.database, &tables[table]);
    uint64_t count = gt_stream(run, run->from_ns, run->to_ns,
                               (struct gt_stream_listener){ .on_rank = put_rank,
                                                            .on_lane = put_lane,
                                                            .on_span = put_span,
                                                            .on_flow = put_flow,
                                                            .context = &writer });
    put_uncompleted_receives(&writer);
    for (int table = 0; table < TABLE_COUNT; table++)
        gt_table_finish(&writer.database, &tables[table]);
    gt_database_close(&writer.database);
    gt_vec_release(&writer.names);
    gt_vec_release(&writer.paths);
    gt_vec_release(&writer.devices);
    gt_map_release(&writer.device_ids);
    if (writer.database.problem)
        return gt_fail(error, "cannot write %s: %s", output->path, writer.database.problem);
    return gt_count_exported(count, error);
}
