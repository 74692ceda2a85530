/* The POP efficiencies, between MPI_Init and MPI_Finalize. */
#include "report/analyse/gpu.h"
#include "report/analyse/stages.h"

static uint64_t span_ns(const struct gt_run *run, const struct gt_rank *rank)
{
    const struct gt_overall *overall = &rank->data.totals.overall;
    if (run->request->phase)
        return gt_times_total(&rank->times);
    uint64_t end_ns = overall->finalize_start_ns ? overall->finalize_start_ns : overall->wall_ns;
    return gt_excess(end_ns, overall->init_end_ns);
}

static uint64_t useful_ns(const struct gt_run *run, const struct gt_rank *rank)
{
    uint64_t communication_ns = rank->times.state_ns[GT_COMMUNICATION];
    /* Waiting in a finished MPI_Finalize lies outside the span. */
    if (rank->data.totals.overall.finalize_start_ns && !run->request->phase)
        GT_EACH (path, &rank->paths)
            communication_ns = gt_excess(communication_ns, path->moved_ns);
    return gt_excess(span_ns(run, rank), communication_ns);
}

/* Ranks that share a GPU add up on it. */
static void rate_gpus(struct gt_run *run, uint64_t longest_ns)
{
    GT_VEC(struct gt_device_load) loads = { 0 };
    struct gt_map places = { 0 };
    GT_EACH (rank, &run->ranks) {
        GT_EACH (device, &rank->data.devices) {
            uint64_t key = (uintptr_t)gt_string(gt_text_of(rank, device->uuid_text));
            if (!gt_map_get(&places, key) && gt_vec_resize(&loads, loads.count + 1))
                gt_map_set(&places, key, loads.count);
            struct gt_device_load *sum = &loads.items[gt_map_get(&places, key) - 1];
            struct gt_device_load load = gt_device_load(run, rank, device);
            sum->compute_ns = gt_min(sum->compute_ns + load.compute_ns, longest_ns);
            sum->transfer_ns += load.transfer_ns;
        }
    }
    uint64_t sum_ns = 0;
    uint64_t most_ns = 0;
    uint64_t busiest_ns = 0;
    GT_EACH (load, &loads) {
        sum_ns += load->compute_ns;
        most_ns = gt_max(most_ns, load->compute_ns);
        busiest_ns = gt_max(busiest_ns, gt_min(load->compute_ns + load->transfer_ns, longest_ns));
    }
    if (most_ns)
        run->efficiency.gpu = (struct gt_gpu_efficiency){
            true, (double)sum_ns / (double)loads.count / (double)most_ns,
            (double)most_ns / (double)busiest_ns, (double)busiest_ns / (double)longest_ns
        };
    gt_vec_release(&loads);
    gt_map_release(&places);
}

void gt_rate_efficiency(struct gt_run *run)
{
    uint64_t sum_ns = 0;
    uint64_t most_ns = 0;
    uint64_t longest_ns = 0;
    GT_EACH (rank, &run->ranks) {
        uint64_t useful = useful_ns(run, rank);
        sum_ns += useful;
        most_ns = gt_max(most_ns, useful);
        longest_ns = gt_max(longest_ns, span_ns(run, rank));
    }
    struct gt_efficiency *efficiency = &run->efficiency;
    efficiency->is_known = run->tables[GT_TABLE_MPI].count > 0 && most_ns > 0;
    efficiency->load_balance =
        most_ns ? (double)sum_ns / (double)run->ranks.count / (double)most_ns : 1;
    efficiency->communication = longest_ns ? (double)most_ns / (double)longest_ns : 1;
    efficiency->parallel = efficiency->load_balance * efficiency->communication;
    rate_gpus(run, longest_ns);
}
