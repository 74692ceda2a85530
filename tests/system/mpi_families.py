"""The MPI libraries that the tests run on, and how to build and launch a program with each.

A test that takes the `mpi` fixture runs once for each of them:

    binary = mpi.compile("exchange.c")
    workspace.trace(*mpi.launch(2, binary), **mpi.environment)

They are the system's Open MPI, Debian's MPICH unpacked in the build folder, and those under the
prefixes in GPUTRACE_TEST_MPIS, which tests/other-mpis sets. No traffic leaves the machine.
"""

import os
import re
import subprocess
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from shutil import which

import pytest
from harness import BUILD, SOURCE, clean_environment

PROGRAMS = SOURCE / "tests" / "programs" / "mpi"
LANGUAGES = {".c": "c", ".cpp": "c++", ".F90": "fortran"}

OPEN_MPI_SETTINGS = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}
MPICH_SETTINGS = {
    "HYDRA_LAUNCHER": "fork",
    "HYDRA_IFACE": "lo",
    "UCX_TLS": "self,sm",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
}
INTEL_SETTINGS = {
    "I_MPI_FABRICS": "shm",
    "I_MPI_HYDRA_BOOTSTRAP": "fork",
    "I_MPI_HYDRA_IFACE": "lo",
    "I_MPI_PIN": "0",
}


@dataclass
class Mpi:
    name: str
    family: str  # "openmpi" or "mpich", whatever the ABI
    launcher: Path
    environment: dict
    compilers: dict  # by language: the command
    libraries: dict = field(default_factory=dict)  # by language: what follows the sources
    output: Path = None  # the folder for what is compiled

    def launch(self, ranks, *command):
        return [self.launcher, "-n", ranks, *command]

    def compile(self, source, *flags):
        """Builds a file of tests/programs/mpi, or any absolute path, once for each set of flags."""
        source = PROGRAMS / source
        language = LANGUAGES[source.suffix]
        if language not in self.compilers:
            pytest.skip(f"{self.name} has no {language} binding")
        variant = re.sub(r"\W+", "_", "".join(Path(str(flag)).name for flag in flags))
        binary = self.output / (language + variant) / source.stem
        binary = binary.with_suffix(".so" if "-shared" in flags else "")
        if not binary.exists():
            binary.parent.mkdir(exist_ok=True)
            newer = ["-DHAVE_MPI_4"] if self.declares("MPI_Psend_init") else []
            libraries = self.libraries.get(language, [])
            self._run_compiler(language, "-g", *newer, source, *flags, "-o", binary, *libraries)
        return binary

    @cached_property
    def header(self):
        """mpi.h, preprocessed."""
        return self._run_compiler("c", "-E", "-P", "-include", "mpi.h", "-x", "c", os.devnull)

    def declares(self, procedure):
        return re.search(rf"\b{procedure}\s*\(", self.header) is not None

    def require(self, procedure):
        if not self.declares(procedure):
            pytest.skip(f"{self.name} has no {procedure}")

    def _run_compiler(self, language, *arguments):
        result = subprocess.run(
            [str(word) for word in (*self.compilers[language], *arguments)],
            cwd=self.output,
            env=clean_environment() | self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout


def search_path(folder):
    """Leaves the library's own folder on the path, so that its bare name can be preloaded."""
    return {"LD_LIBRARY_PATH": f"{folder}:{clean_environment()['LD_LIBRARY_PATH']}"}


def open_mpi(name, programs, environment):
    return Mpi(
        name,
        "openmpi",
        programs / "mpirun",
        OPEN_MPI_SETTINGS | environment,
        {
            "c": [programs / "mpicc"],
            "c++": [programs / "mpicxx"],
            "fortran": [programs / "mpifort"],
        },
    )


def mpich(name, prefix, headers, libraries, stem="mpi"):
    """Without its compiler wrappers, which hold the paths that it was configured with."""
    own_fortran = prefix / "bin" / "gfortran"
    linking = [f"-L{libraries}", f"-Wl,-rpath-link,{libraries}", f"-l{stem}"]
    return Mpi(
        name,
        "mpich",
        prefix / "bin" / "mpiexec.hydra",
        MPICH_SETTINGS | search_path(libraries),
        {
            "c": ["gcc", f"-I{headers}"],
            "c++": ["g++", f"-I{headers}"],
            "fortran": [own_fortran if own_fortran.exists() else "gfortran", f"-I{headers}"],
        },
        {"c": linking, "c++": linking, "fortran": [f"-l{stem}fort", *linking]},
    )


def without_fortran(mpi):
    return replace(mpi, compilers={k: v for k, v in mpi.compilers.items() if k != "fortran"})


def system_open_mpi():
    return open_mpi("openmpi", Path(which("ompi_info")).parent, {}) if which("ompi_info") else None


def debian_mpich_headers():
    return next((BUILD / "mpich" / "usr" / "include").glob("*/mpich"), None)


def debian_mpich():
    prefix, headers = BUILD / "mpich" / "usr", debian_mpich_headers()
    return headers and mpich(
        "mpich", prefix, headers, prefix / "lib" / headers.parent.name, "mpich"
    )


def standard_abi(prefix):
    mpi = mpich(f"{prefix.name}-abi", prefix, prefix / "include", prefix / "lib", "mpi_abi")
    for command in mpi.compilers.values():
        command.append("-DMPI_ABI")
    return without_fortran(mpi)


def intel_mpi(prefix):
    """Its runtime package has no headers, but it keeps to MPICH's ABI."""
    if not debian_mpich_headers():
        return None
    mpi = mpich(prefix.name, prefix, debian_mpich_headers(), prefix / "lib")
    mpi.environment |= INTEL_SETTINGS | {"I_MPI_ROOT": prefix, "FI_PROVIDER_PATH": prefix / "lib"}
    return mpi


def installed_under(prefix):
    programs, libraries = prefix / "bin", prefix / "lib"
    if (programs / "ompi_info").exists():
        compilers = {"OMPI_CC": "gcc", "OMPI_CXX": "g++", "OMPI_FC": "gfortran"}
        settings = compilers | search_path(libraries) | {"OMPI_MCA_btl": "self,sm"}
        return {prefix.name: open_mpi(prefix.name, programs, settings)}
    if (programs / "impi_info").exists():
        return {prefix.name: intel_mpi(prefix)}
    assert (programs / "mpiexec.hydra").exists(), f"GPUTRACE_TEST_MPIS: no MPI under {prefix}"
    found = [mpich(prefix.name, prefix, prefix / "include", libraries)]
    if (programs / "mpicc_abi").exists():
        found.append(standard_abi(prefix))
    return {mpi.name: mpi for mpi in found}


def parameter(name, mpi, *marks):
    reason = f"{name} is missing, or the headers that it needs; tools/setup provides them"
    return pytest.param(mpi, id=name, marks=[*marks, pytest.mark.skipif(not mpi, reason=reason)])


def every_mpi():
    """The parameters of the `mpi` fixture."""
    prefixes = filter(None, os.environ.get("GPUTRACE_TEST_MPIS", "").split(":"))
    others = [pair for prefix in prefixes for pair in installed_under(Path(prefix)).items()]
    return [
        parameter("openmpi", system_open_mpi()),
        parameter("mpich", debian_mpich()),
        *(parameter(name, mpi, pytest.mark.other_mpi) for name, mpi in others),
    ]


def traced_report(workspace, mpi, ranks, *command, **variables):
    """Runs a job that must succeed, with the library on all of its ranks."""
    workspace.trace(*mpi.launch(ranks, *command), **(mpi.environment | variables))
    report = workspace.report()
    assert (report["ranks_traced"], report["ranks_expected"]) == (ranks, ranks)
    return report


def calls(rank):
    """A rank's {procedure: (calls, bytes sent, bytes received)}, less MPI's start and end."""
    return {
        row["name"].removeprefix("MPI_"): (row["calls"], row["bytes_sent"], row["bytes_received"])
        for row in rank["mpi"]
        if row["name"] not in ("MPI_Init", "MPI_Init_thread", "MPI_Finalize")
    }


def messages(report):
    """{(from, to): (count, bytes)}"""
    return {(row["from"], row["to"]): (row["count"], row["bytes"]) for row in report["messages"]}


def counted_forms():
    """Parameters for a test's `suffix`: the usual procedures, and their large-count twins."""
    return pytest.mark.parametrize("suffix", ["", "_c"], ids=["int", "large"])


def compile_counted(mpi, source, suffix):
    if not suffix:
        return mpi.compile(source)
    mpi.require("MPI_Send_c")
    return mpi.compile(source, "-DLARGE")
