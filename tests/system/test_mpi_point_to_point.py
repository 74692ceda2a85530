"""The scenarios of point_to_point.c and communicators.c. An integer has 4 bytes."""

import pytest
from harness import printed_values
from mpi_families import calls, compile_counted, counted_forms, messages, traced_report


@pytest.fixture
def trace(workspace, mpi):
    def trace_scenario(scenario, suffix=""):
        binary = compile_counted(mpi, "point_to_point.c", suffix)
        return traced_report(workspace, mpi, 2, binary, scenario)

    return trace_scenario


@pytest.fixture
def error_classes(workspace, mpi):
    """Runs a scenario with and without the library. Gives the errors of each run."""

    def run_both_ways(scenario):
        command = mpi.launch(2, mpi.compile("point_to_point.c"), scenario)
        untraced = workspace.run(*command, **mpi.environment).stdout
        traced = workspace.trace(*command, **mpi.environment).stdout
        return printed_values(traced), printed_values(untraced)

    return run_both_ways


def sends(integers, times=1):
    return (times, 4 * integers, 0)


def receives(integers, times=1):
    return (times, 0, 4 * integers)


def no_bytes(**times):
    return {name: (count, 0, 0) for name, count in times.items()}


def both_ways(count, integers):
    return {(0, 1): (count, 4 * integers), (1, 0): (count, 4 * integers)}


def check_both_ranks(report, expected, expected_messages):
    assert [calls(rank) for rank in report["ranks"]] == [expected, expected]
    assert messages(report) == expected_messages


@counted_forms()
def test_every_send_mode(trace, suffix):
    report = trace("send_modes", suffix)
    modes = ["Send", "Bsend", "Rsend", "Ssend", "Isend", "Ibsend", "Irsend", "Issend"]
    for rank in (0, 1):
        counted = {mode: sends(size) for size, mode in enumerate(modes, 1)} | {
            "Irecv": receives(sum(range(1, 9)), times=8),
            "Sendrecv": (1, 4 * (9 + rank), 4 * (10 - rank)),
            "Sendrecv_replace": (1, 4 * 11, 4 * 11),
        }
        expected = {name + suffix: figures for name, figures in counted.items()}
        assert calls(report["ranks"][rank]) == expected | no_bytes(Barrier=1, Waitall=1)
    assert messages(report) == {(0, 1): (10, 4 * (36 + 9 + 11)), (1, 0): (10, 4 * (36 + 10 + 11))}


@counted_forms()
def test_persistent_requests_move_their_bytes_at_each_start(trace, suffix):
    made = {f"{mode}_init{suffix}": 1 for mode in ("Send", "Bsend", "Rsend", "Ssend")}
    integers = 3 * (1 + 2 + 3 + 4)
    expected = no_bytes(**made, **{f"Recv_init{suffix}": 4}, Barrier=3, Waitall=7, Request_free=8)
    expected |= {"Start": sends(integers, times=12), "Startall": receives(integers, times=3)}
    check_both_ranks(trace("persistent", suffix), expected, both_ways(12, integers))


def test_a_partitioned_request_is_one_message(trace, mpi):
    mpi.require("MPI_Psend_init")
    report = trace("partitioned")
    both = no_bytes(Wait=2, Request_free=1)
    sender = no_bytes(Psend_init=1, Pready=2, Pready_range=2, Pready_list=2)
    assert [calls(rank) for rank in report["ranks"]] == [
        both | sender | {"Start": sends(2 * 4 * 6, times=2)},
        both | no_bytes(Precv_init=1) | {"Start": receives(2 * 4 * 6, times=2)},
    ]
    assert messages(report) == {(0, 1): (2, 4 * 2 * 4 * 6)}


@counted_forms()
def test_an_exchange_that_does_not_block(trace, mpi, suffix):
    mpi.require("MPI_Isendrecv")
    report = trace("immediate_exchange", suffix)
    for rank in (0, 1):
        assert calls(report["ranks"][rank]) == no_bytes(Wait=2) | {
            f"Isendrecv{suffix}": (1, 4 * (9 + rank), 4 * (10 - rank)),
            f"Isendrecv_replace{suffix}": (1, 4 * 11, 4 * 11),
        }
    assert messages(report) == {(0, 1): (2, 4 * (9 + 11)), (1, 0): (2, 4 * (10 + 11))}


def test_request_handles_that_are_shared_and_reused(trace):
    integers = sum(range(1, 21))
    expected = {"Isend": sends(integers, times=20), "Irecv": receives(integers, times=20)}
    expected |= no_bytes(Wait=20, Waitall=1)
    check_both_ranks(trace("shared_handles"), expected, both_ways(20, integers))


def test_a_freed_request_leaves_nothing_to_the_next_with_its_handle(trace):
    expected = {"Isend": sends(3), "Start": receives(3, times=2)}
    expected |= no_bytes(Recv_init=1, Send_init=2, Wait=2, Request_free=4)
    check_both_ranks(trace("freed_requests"), expected, both_ways(1, 3))


def test_any_and_some_until_no_request_is_left(trace):
    for rank in trace("any_and_some")["ranks"]:
        table = calls(rank)
        assert table["Irecv"] == receives(5 * 3, times=5)
        assert table["Start"] == receives(5 * 7, times=5)
        # One call for each of two requests, and one that finds none.
        assert table["Waitany"] == (3, 0, 0)


def test_errors_are_returned_and_move_no_bytes(workspace, error_classes):
    errors, untraced = error_classes("bad_arguments")
    assert errors == untraced
    assert len(errors) == 7 and all(errors.values())
    expected = no_bytes(Send=2, Isend=1, Bcast=1, Wait=1, Waitall=1, Comm_free=1)
    check_both_ranks(workspace.report(), expected, {})


def test_requests_that_finish_beside_a_failed_one_keep_their_bytes(workspace, error_classes):
    errors, untraced = error_classes("error_in_status")
    # On its own, Open MPI 5 loses the error when the statuses are ignored.
    assert errors == untraced and errors["kept"] != 0
    # Twice: 10 and 40 integers arrive by MPI_Irecv, 20 by MPI_Start, and 30 do not fit.
    expected = {
        "Send": sends(2 * 100, times=8),
        "Irecv": receives(2 * (10 + 40), times=6),
        "Start": receives(2 * 20, times=2),
    } | no_bytes(Recv_init=2, Sendrecv=2, Waitall=2, Wait=2, Request_free=2)
    check_both_ranks(workspace.report(), expected, both_ways(10, 2 * 100))


def test_a_cancelled_receive_gets_nothing(trace):
    expected = {"Send": sends(5), "Irecv": receives(5, times=2)} | no_bytes(Cancel=1, Wait=2)
    check_both_ranks(trace("cancelled_receive"), expected, both_ways(1, 5))


def test_proc_null_is_a_call_with_no_bytes_and_no_message(trace):
    report = trace("no_process")
    both = no_bytes(Send=1, Recv=1, Isend=1, Irecv=1, Waitall=1, Mprobe=1, Mrecv=1)
    assert [calls(rank) for rank in report["ranks"]] == [
        both | {"Sendrecv": sends(6)},
        both | {"Sendrecv": receives(6)},
    ]
    assert messages(report) == {(0, 1): (1, 4 * 6)}


@counted_forms()
def test_matched_receives_get_the_bytes_and_probes_none(trace, suffix):
    expected = no_bytes(Probe=1, Mprobe=1, Improbe=1, Wait=1) | {
        f"Send{suffix}": sends(3 + 5, times=2),
        f"Mrecv{suffix}": receives(3),
        f"Imrecv{suffix}": receives(5),
    }
    check_both_ranks(trace("matched_receives", suffix), expected, both_ways(2, 3 + 5))


def test_a_type_and_a_communicator_freed_while_in_use(trace):
    integers = 4 * 3 * 2
    expected = {"Start": sends(integers), "Irecv": receives(integers)}
    expected |= no_bytes(Comm_split=1, Send_init=1, Comm_free=1, Waitall=1, Request_free=1)
    check_both_ranks(trace("freed_while_pending"), expected, both_ways(1, integers))


def test_merged_polls_keep_their_exact_count(trace):
    expected = no_bytes(Test=20000, Iprobe=10000, Request_get_status=10000, Barrier=1, Wait=1)
    expected |= {"Send": sends(5), "Irecv": receives(5)}
    check_both_ranks(trace("failed_polls"), expected, both_ways(1, 5))


def test_sizes_that_do_not_fit_in_32_bits(trace, mpi):
    has_twins = mpi.declares("MPI_Send_c")
    report = trace("huge_message", "_c" if has_twins else "")
    size = 2049 << 20
    both = {"Bcast": (1, 9000 << 20, 0)} | ({"Bcast_c": (1, 2**32 + 1, 0)} if has_twins else {})
    assert [calls(rank) for rank in report["ranks"]] == [
        both | {"Send": (1, size, 0)},
        both | {"Recv": (1, 0, size)},
    ]
    assert messages(report) == {(0, 1): (1, size)}


def test_calls_from_callbacks_belong_to_the_outer_call_but_free_their_handles(trace):
    expected = no_bytes(Comm_dup=2, Comm_split=1, Comm_free=1, Send_init=2, Start=1, Wait=1)
    expected |= no_bytes(Request_free=1) | {"Sendrecv_replace": (1, 4 * 2, 4 * 2)}
    check_both_ranks(trace("callbacks"), expected, both_ways(1, 2))


def test_errno_is_kept(trace):
    check_both_ranks(trace("keeps_errno"), no_bytes(Send=1), {})


def test_messages_are_between_world_ranks_whatever_the_communicator(workspace, mpi):
    report = traced_report(workspace, mpi, 3, mpi.compile("communicators.c"))
    # Each message's size in bytes is a power of two that tells its communicator.
    downwards, upwards, outer, between_groups = [1, 2, 4, 128], [8], [16, 32], [64]
    sizes = {
        (0, 1): upwards + between_groups,
        (1, 2): upwards,
        (2, 0): upwards + outer,
        (0, 2): downwards + outer,
        (2, 1): downwards,
        (1, 0): downwards,
    } | {(rank, rank): [256] for rank in range(3)}
    assert messages(report) == {pair: (len(sent), sum(sent)) for pair, sent in sizes.items()}


def test_messages_equal_the_count_that_open_mpi_keeps(workspace, mpi):
    if mpi.family != "openmpi":
        pytest.skip("only Open MPI keeps one")
    monitoring = {
        "OMPI_MCA_pml": "ob1,monitoring",
        "OMPI_MCA_pml_monitoring_enable": 2,
        "OMPI_MCA_pml_monitoring_enable_output": 3,
        "OMPI_MCA_pml_monitoring_filename": workspace.path / "monitoring",
    }
    binary = mpi.compile("point_to_point.c")
    report = traced_report(workspace, mpi, 2, binary, "send_modes", **monitoring)
    # Rows for the program's own messages read "E from to N bytes M msgs sent".
    text = "".join(path.read_text() for path in workspace.path.glob("monitoring.*.prof"))
    rows = [line.split() for line in text.splitlines() if line.startswith("E\t")]
    assert len(rows) == 2
    assert messages(report) == {(int(r[1]), int(r[2])): (int(r[5]), int(r[3])) for r in rows}
