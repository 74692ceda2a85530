"""The scenarios of data_access.c. Figures are calls, then the integers written and read."""

import pytest
from harness import by_name
from mpi_families import calls, compile_counted, counted_forms, messages, traced_report


def in_bytes(integers, suffix=""):
    return {name + suffix: (n, 4 * out, 4 * into) for name, (n, out, into) in integers.items()}


def check_files(report, suffix):
    counted = {
        "File_write_ordered": (1, 1, 0),
        "File_write_at": (1, 2, 0),
        "File_iwrite_at": (1, 3, 0),
        "File_write_at_all_begin": (1, 4, 0),
        "File_write_at_all": (1, 50, 0),
        "File_read": (1, 0, 5),
        "File_read_all": (1, 0, 6),
        "File_iread_at": (1, 0, 7),
        "File_read_at": (1, 0, (400 - 360) // 4),
    }
    once = ["File_open", "File_write_at_all_end", "File_sync", "File_close", "Barrier"]
    expected = in_bytes(counted, suffix) | dict.fromkeys(once, (1, 0, 0)) | {"Wait": (2, 0, 0)}
    for rank in report["ranks"]:
        assert calls(rank) == expected
        rows = by_name(rank["mpi"])
        in_files = sum(rows[name]["time_s"] for name in rows if name.startswith("MPI_File_"))
        assert rank["time_s"]["io"] == pytest.approx(in_files, abs=1e-6)
    assert messages(report) == {}


@counted_forms()
def test_file_access_is_io_and_shows_none_of_the_calls_inside_it(workspace, mpi, suffix):
    binary = compile_counted(mpi, "data_access.c", suffix)
    check_files(traced_report(workspace, mpi, 2, binary, "files"), suffix)


def test_romio_inside_open_mpi_shows_none_of_its_calls(workspace, mpi):
    if mpi.family != "openmpi":
        pytest.skip("ROMIO is the default here")
    binary = mpi.compile("data_access.c")
    check_files(traced_report(workspace, mpi, 2, binary, "files", OMPI_MCA_io="^ompio"), "")


@counted_forms()
def test_one_sided_access(workspace, mpi, suffix):
    binary = compile_counted(mpi, "data_access.c", suffix)
    report = traced_report(workspace, mpi, 2, binary, "one_sided")
    counted = {
        "Win_allocate": (1, 0, 0),
        "Put": (2, 1, 0),
        "Get": (1, 0, 2),
        "Accumulate": (1, 3, 0),
        "Get_accumulate": (2, 4, 4 + 5),
        "Rput": (1, 6, 0),
        "Rget": (1, 0, 7),
        "Raccumulate": (1, 8, 0),
        "Rget_accumulate": (1, 9, 9),
    }
    others = {"Fetch_and_op": (2, 1, 2), "Compare_and_swap": (1, 1, 1), "Win_fence": (2, 0, 0)}
    once = ["Win_lock_all", "Waitall", "Win_flush", "Win_unlock_all", "Win_free"]
    expected = in_bytes(counted, suffix) | in_bytes(others) | dict.fromkeys(once, (1, 0, 0))
    assert [calls(rank) for rank in report["ranks"]] == [expected, expected]
    assert messages(report) == {}
