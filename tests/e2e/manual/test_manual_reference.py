"""The manual's generated tables are current, and its links and flags are real. See scripts/update-docs."""

import os
import re

from reference_tables import generate
from support.manual import PAGES
from support.smith import ROOT

GENERATED = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.S)


def test_the_generated_parts_are_current(smith):
    parts = generate(smith)
    assert {found[2] for page in PAGES for found in GENERATED.finditer(page.read_text())} == parts.keys()
    for page in PAGES:
        current = GENERATED.sub(lambda found: f"{found[1]}\n{parts[found[2]]}\n{found[3]}", page.read_text())
        if os.environ.get("SMITH_UPDATE_DOCS"):
            page.write_text(current)
        assert page.read_text() == current, f"{page.name} is out of date: run scripts/update-docs"


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_in(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_each_page_that_the_source_names_exists():
    files = [path for folder in ("src", "scripts", "packaging", "examples") for path in (ROOT / folder).rglob("*")]
    sources = b"".join(path.read_bytes() for path in files if path.is_file() and path.suffix != ".pyc")
    named = {name.decode() for name in re.findall(rb"\bdocs/[\w/-]+\.md", sources)}
    assert "docs/architecture.md" in named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_each_flag_of_a_smith_command_in_the_manual_exists(smith):
    known = set(re.findall(r"--[a-z-]+", smith("__commands").stdout)) | {"--help"}
    for page in PAGES:
        for command in re.findall(r"(?:^|[`$] ?)smith [a-z]+ ([^`\n]*)", page.read_text(), re.M):
            unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", command)
            assert set(re.findall(r"(?<!\S)--[a-z-]+", unquoted)) <= known, f"{page.name}: {command}"
