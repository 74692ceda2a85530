"""The scenarios of life_cycle.c. An integer has 4 bytes."""

import pytest
from mpi_families import calls, messages, traced_report


def test_abort_keeps_its_status_and_every_rank_says_where_it_was(workspace, mpi):
    command = mpi.launch(2, mpi.compile("life_cycle.c"), "aborts")
    workspace.trace(*command, status=7, **mpi.environment)
    waiting, aborting = workspace.report()["ranks"]
    assert (waiting["complete"], waiting["last_call"]) == (False, "MPI_Recv")
    assert (aborting["complete"], aborting["last_call"]) == (False, "MPI_Abort")
    assert calls(waiting)["Sendrecv_replace"] == (1, 4 * 3, 4 * 3)
    # The call just before the abort has had no time to be saved in the usual way.
    assert calls(aborting)["Send"] == (1, 0, 0)


def test_a_spawned_world_is_kept_apart(workspace, mpi):
    if mpi.family != "openmpi":
        pytest.skip("MPICH cannot spawn over shared memory alone")
    binary = mpi.compile("life_cycle.c")
    report = traced_report(workspace, mpi, 2, binary, "spawns", OMPI_MCA_btl="self,tcp")
    both = {"Comm_spawn": (1, 0, 0), "Comm_disconnect": (1, 0, 0)}
    assert [calls(rank) for rank in report["ranks"]] == [
        both | {"Sendrecv_replace": (2, 4 * (3 + 5), 4 * (3 + 5))},
        both | {"Sendrecv_replace": (1, 4 * 3, 4 * 3)},
    ]
    assert messages(report) == {(0, 1): (1, 4 * 3), (1, 0): (1, 4 * 3)}
    assert any("MPI_Comm_spawn" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("scenario", "sessions"),
    [("two_sessions", 2), ("session_inside_world", 1), ("world_inside_session", 1)],
)
def test_sessions(workspace, mpi, scenario, sessions):
    mpi.require("MPI_Session_init")
    command = mpi.launch(2, mpi.compile("life_cycle.c"), scenario)
    untraced = workspace.run(*command, status=None, **mpi.environment)
    if untraced.returncode:
        pytest.skip(f"{mpi.name} itself cannot run this")
    traced = workspace.trace(*command, **mpi.environment, GPUTRACE_SUMMARY="off")
    assert traced.stderr == untraced.stderr

    report = workspace.report()
    moved = 4 * (1 + 2 + 4)
    assert messages(report) == {(0, 1): (3, moved), (1, 0): (3, moved)}
    for rank in report["ranks"]:
        table = calls(rank)
        assert table["Session_init"] == table["Session_finalize"] == (sessions, 0, 0)
        assert sum(received for _, _, received in table.values()) == moved
