"""The manual's pages, and the stand-in model with which a reader follows its guides."""

import re
import runpy

from support.smith import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
scripted_model = runpy.run_path(str(ROOT / "examples/scripted_model.py"))["serving"]


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
