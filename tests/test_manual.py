"""The manual's links lead somewhere, and its examples show what irls really prints."""

import re
import shlex
import shutil

import pytest

from tests.helpers.tools import ROOT, SAMPLES, irls, need, read

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", read(page))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https:)(.*?)\)", re.sub("`.*?`", "", prose_of(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


@pytest.mark.parametrize("name", ["command-line", "exploring", "fixes-and-lints", "lit"])
def test_each_command_prints_what_the_page_shows(name, tmp_path):
    if name == "lit":  # Without these, irls adds a note that it stands in for them.
        need("opt")
        need("FileCheck-22")
    page = read(ROOT / "docs" / f"{name}.md")
    shutil.copytree(SAMPLES, tmp_path / "samples")
    for file, text in re.findall(r"(?s)Save this as\s`(.*?)`.*?```llvm\n(.*?)```", page):
        (tmp_path / file).write_text(text)
    steps = re.findall(r"(?m)^\$ irls (.*)\n((?:[^$`].*\n)*)", page)
    assert steps
    for command, shown in steps:
        result = irls(*shlex.split(command), cwd=tmp_path)
        assert result.stdout + result.stderr == shown
