"""The manual and the source keep to what they promise."""

import re

from harness import SOURCE

# Each layer may include itself and those after it.
LAYERS = (
    ("src/preload/probe", "src/preload/record", "src/common/fold"),
    ("tools", "src/report/export", "src/report/analyse", "src/common/fold"),
    ("src/common/fold", "src/common/format", "src/common/base"),
)


def test_links_between_pages_lead_somewhere():
    for page in [SOURCE / "README.md", *(SOURCE / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def allowed_below(layer):
    found = {layer}
    for chain in LAYERS:
        if layer in chain[:-1]:
            found |= allowed_below(chain[chain.index(layer) + 1])
    return found


def test_includes_follow_the_layers():
    for layer in {layer for chain in LAYERS for layer in chain}:
        allowed = tuple(below.removeprefix("src/") for below in allowed_below(layer))
        sources = list((SOURCE / layer).rglob("*.[ch]"))
        assert sources
        for source in sources:
            for included in re.findall(r'#include "(\w+/.*)"', source.read_text()):
                assert included.startswith(allowed), f"{source} includes {included}"
