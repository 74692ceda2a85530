"""A sample finds its callers wherever in a function it falls."""

from harness import compile_program, phases, total


def test_samples_in_prologues_epilogues_and_leaves_have_their_callers(workspace):
    binary = compile_program(workspace.path / "tiny_calls", "tiny_calls.c")
    workspace.trace_serial(binary, GPUTRACE_SAMPLE_HZ=2000)
    times = {path: total(phase) for path, phase in phases(workspace.only_rank()).items()}
    chain = ["outer", "variable", "inner", "leaf"]
    assert {path for path in times if path.split("/")[-1] in chain} == {
        "/".join(chain[:depth]) for depth in range(1, len(chain) + 1)
    }
