"""The scenarios of collectives.c. Figures are the integers that a rank gives and gets."""

import pytest
from mpi_families import calls, compile_counted, counted_forms, messages, traced_report

BLOCK = 5
VECTOR = 1 + 2 + 3


def in_every_form(mpi, integers, suffix):
    """The rows that one call of each collective, in each of its forms, must leave."""
    rows = {"Wait": (len(integers), 0, 0)}
    for name, (given, got) in integers.items():
        rows[name + suffix] = rows[f"I{name.lower()}{suffix}"] = (1, 4 * given, 4 * got)
    if mpi.declares("MPI_Bcast_init"):
        given, got = (sum(side) for side in zip(*integers.values(), strict=True))
        rows |= {f"{name}_init{suffix}": (1, 0, 0) for name in integers}
        rows["Start"] = (len(integers), 4 * given, 4 * got)
        rows["Wait"] = (2 * len(integers), 0, 0)
        rows["Request_free"] = (len(integers), 0, 0)
    return rows


@pytest.fixture
def check(workspace, mpi):
    def check_scenario(scenario, integers_of_rank, set_up=(), suffix=""):
        binary = compile_counted(mpi, "collectives.c", suffix)
        report = traced_report(workspace, mpi, 3, binary, scenario)
        for rank in range(3):
            expected = in_every_form(mpi, integers_of_rank(rank), suffix)
            assert calls(report["ranks"][rank]) == expected | dict.fromkeys(set_up, (1, 0, 0))
        assert messages(report) == {}

    return check_scenario


def rooted(whole, share, own, peers):
    """whole and share say whether the rank is the root, and whether it has a part of its own."""
    vector = sum(range(1, peers + 1))
    return {
        "Scatter": (whole * peers * BLOCK, share * BLOCK),
        "Scatterv": (whole * vector, share * own),
        "Gather": (share * BLOCK, whole * peers * BLOCK),
        "Gatherv": (share * own, whole * vector),
        "Reduce": (share * BLOCK, whole * BLOCK),
        "Bcast": (whole * BLOCK, (share and not whole) * BLOCK),
    }


def unrooted(own, peers):
    return {
        "Allreduce": (BLOCK, BLOCK),
        "Allgather": (BLOCK, peers * BLOCK),
        "Allgatherv": (own, sum(range(1, peers + 1))),
        "Alltoall": (peers * BLOCK, peers * BLOCK),
    }


def in_world(rank):
    scattered = {
        "Reduce_scatter": (VECTOR, rank + 1),
        "Reduce_scatter_block": (3 * BLOCK, BLOCK),
        "Scan": (BLOCK, BLOCK),
        "Exscan": (BLOCK, BLOCK if rank else 0),
    }
    return rooted(rank == 1, True, rank + 1, 3) | unrooted(rank + 1, 3) | scattered


@counted_forms()
def test_every_collective_with_junk_off_the_root(check, suffix):
    def integers(rank):
        # Rank 1's two items are doubles.
        typed = [1, 2 * 2, 3]
        vectors = {
            "Alltoallv": (VECTOR, 3 * (rank + 1)),
            "Alltoallw": (sum(typed), 3 * typed[rank]),
        }
        return in_world(rank) | vectors

    check("two_buffers", integers, suffix=suffix)


def test_in_place_moves_as_much_and_its_junk_is_not_read(check):
    def integers(rank):
        swapped = 3 * rank + VECTOR
        return in_world(rank) | dict.fromkeys(["Alltoallv", "Alltoallw"], (swapped, swapped))

    check("in_place", integers)


def test_barriers_move_nothing(check):
    check("barriers", lambda rank: {"Barrier": (0, 0)})


def test_between_groups_the_peers_are_the_remote_group(check):
    def integers(rank):
        own, peers = (1, 2) if rank == 2 else (rank + 1, 1)
        scattered = {"Reduce_scatter_block": (2 * BLOCK, peers * BLOCK)}
        return rooted(rank == 2, rank != 2, own, peers) | unrooted(own, peers) | scattered

    check("between_groups", integers, set_up=["Comm_split", "Intercomm_create"])


def test_the_rest_of_the_roots_group_moves_nothing(check):
    def integers(rank):
        return rooted(rank == 1, rank == 2, own=1, peers=1)

    check("beside_the_root", integers, set_up=["Comm_split", "Intercomm_create"])


@pytest.mark.parametrize(
    ("scenario", "made_by", "sources", "destinations"),
    [
        ("open_row", "Cart_create", [1, 2, 1], [1, 2, 1]),
        ("star_graph", "Graph_create", [2, 1, 1], [2, 1, 1]),
        ("directed_graph", "Dist_graph_create_adjacent", [0, 1, 2], [2, 1, 0]),
    ],
    ids=["cartesian", "graph", "directed"],
)
def test_neighbour_collectives_go_by_degree(check, scenario, made_by, sources, destinations):
    def integers(rank):
        into, out = sources[rank], destinations[rank]
        return {
            "Neighbor_allgather": (BLOCK if out else 0, into * BLOCK),
            "Neighbor_allgatherv": (2 if out else 0, into * 2),
            "Neighbor_alltoall": (out * BLOCK, into * BLOCK),
            "Neighbor_alltoallv": (out * 2, into * 2),
            "Neighbor_alltoallw": (out * 2 * 2, into * 2 * 2),
        }

    check(scenario, integers, set_up=[made_by])
