# Spack's own modules are not at hand where the linters run.
# mypy: allow-subclassing-any, disable-error-code=import-not-found
from pathlib import Path

from spack.package import depends_on, variant, version
from spack_repo.builtin.build_systems.meson import MesonPackage

FEATURES = ("cuda", "sqlite", "otf2")


class Gputrace(MesonPackage):
    """A profiler that tells where an MPI + GPU solver's time went, with no rebuild."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("main", branch="main")

    variant("cuda", default=True, description="Trace CUDA")
    variant("sqlite", default=True, description="Export to SQLite")
    variant("otf2", default=True, description="Export to OTF2")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # for the demangler in its library
    depends_on("meson@0.61:", type="build")
    depends_on("elfutils")
    depends_on("cuda@11.8:", when="+cuda")
    depends_on("sqlite", when="+sqlite")
    depends_on("otf2@3:", when="+otf2")

    def meson_args(self) -> list[str]:
        arguments = ["-Dexamples=disabled", "-Dtests=disabled"]
        for feature in FEATURES:
            is_wanted = self.spec.satisfies(f"+{feature}")
            arguments.append(f"-D{feature}={'enabled' if is_wanted else 'disabled'}")
        if self.spec.satisfies("+cuda"):
            arguments.append(f"-Dtoolkit={self.spec['cuda'].prefix}")
        return arguments

    def setup_run_environment(self, env) -> None:  # type: ignore[no-untyped-def]
        # So that LD_PRELOAD takes the library's bare name. Spack's Meson builder fixes the libdir.
        env.prepend_path("LD_LIBRARY_PATH", self.prefix.lib)
