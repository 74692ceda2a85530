"""A call's path is never wrong, with libunwind or without it."""

from itertools import permutations

import pytest
from harness import printed_values, program

SHAPES = ("plain", "with_alloca", "with_array", "aligned", "aligned_with_array")


@pytest.fixture(params=["libunwind", "own-unwinder"])
def paths_of(request, workspace):
    """Runs a case, and gives its output and the paths on which it made its MPI call."""
    variables = {"OMPI_MCA_ess_singleton_isolated": 1}  # no daemon to miss the process
    if request.param == "own-unwinder":
        (workspace.path / "libunwind.so.8").touch()
        variables["LD_LIBRARY_PATH"] = workspace.path

    def run(*case):
        result = workspace.trace_serial(program("call_paths"), *case, **variables)
        paths = {
            "/".join(phase["path"]).removeprefix("run_case/").removesuffix("/call")
            for phase in workspace.only_rank()["phases"]
            if phase["path"][-1] == "call" and phase["time_s"]["communication"] > 0
        }
        return result.stdout, paths

    return run


def test_one_site_at_one_depth_under_different_callers(paths_of):
    _, paths = paths_of("twins")
    assert paths == {"call_from_twins/left/middle", "call_from_twins/right/middle"}


@pytest.mark.parametrize("depth", [50, 1000])
def test_recursion_is_one_level_under_the_right_caller(paths_of, depth):
    _, paths = paths_of("recursion", depth)
    assert paths == {"recurse/left/descend", "recurse/right/descend"}


def test_stale_return_addresses_in_variable_and_aligned_frames(paths_of):
    # Each path is taken once, so one that is mistaken for another goes missing.
    orders = [order for length in range(len(SHAPES) + 1) for order in permutations(SHAPES, length)]
    _, paths = paths_of("frames")
    assert paths == {"/".join(("vary_frames", *order, "stretch")) for order in orders}


def test_coroutines_have_paths_of_their_own(paths_of):
    _, paths = paths_of("coroutines")
    coroutines = {f"{name}/call_and_yield" for name in ("producer", "consumer", "successor")}
    assert paths == coroutines | {"switch_stacks/left/middle"}


def test_another_library_at_the_same_address(paths_of, plugins):
    output, paths = paths_of("reload", *plugins)
    assert paths == {"reload/enter_plugin/alpha", "reload/enter_plugin/omega"}
    if len(set(output.split())) > 1:
        pytest.skip("the loader did not reuse the address")


def test_descriptors_that_the_program_reuses_are_left_alone(paths_of):
    output, paths = paths_of("descriptors")
    assert printed_values(output) == {"kept": len("data"), "added": 0, "closed": 0}
    assert paths == {"reuse_descriptors/left/middle", "reuse_descriptors/right/middle"}
