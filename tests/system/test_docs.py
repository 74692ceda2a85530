"""The manual and the source keep to what they promise."""

import re
import shutil

from gpu_runs import KEPT
from harness import SOURCE

# Each layer may include itself and those after it.
LAYERS = (
    ("src/preload/probe", "src/preload/record", "src/common/fold"),
    ("tools", "src/report/export", "src/report/analyse", "src/common/fold"),
    ("src/common/fold", "src/common/format", "src/common/base"),
)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    for page in [SOURCE / "README.md", *(SOURCE / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors_of(target), f"{page.name} links to #{anchor}"


def test_the_readme_lists_every_page():
    readme = (SOURCE / "README.md").read_text()
    for page in (SOURCE / "docs").glob("*.md"):
        assert f"(docs/{page.name})" in readme


def test_every_finding_has_an_entry():
    table = (SOURCE / "src/report/analyse/findings/rules.c").read_text()
    rules = set(re.findall(r'\{ "([\w-]+)", gt_find_', table))
    entries = anchors_of(SOURCE / "docs/findings.md") | anchors_of(SOURCE / "docs/gpu-findings.md")
    assert rules and rules - entries == set()


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_every_json_field_is_documented(workspace):
    pages = [SOURCE / "docs" / f"{name}.md" for name in ("json", "predictions", "time-model")]
    named = set(re.findall(r"`(\w+)`", "".join(page.read_text() for page in pages)))
    for name in ("kinds", "device-messages", "cuda-error-faulty", "example-faulty"):
        run = shutil.copytree(KEPT / name, workspace.path / name)
        assert keys_in(workspace.report(run)) - named == set()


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
