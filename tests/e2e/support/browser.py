"""Headless Chromium, for pages on disk. As a program it saves a picture: browser.py PAGE PICTURE."""

import platform
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = ("disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update", "disable-sync")


@contextmanager
def chromium():
    # Elsewhere it is Playwright's own: see `install_browser` in scripts/common.sh.
    program = shutil.which("chromium") if platform.freedesktop_os_release()["ID"] == "debian" else None
    flags = [*(f"--{flag}" for flag in QUIET), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


def save_picture(file, picture):
    """The top of a run's page, down to its steps."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1024, "height": 800}, device_scale_factor=1.5)
        page.goto(Path(file).resolve().as_uri())
        height = min(page.locator("#steps").bounding_box()["y"] + 8, 1400)
        page.screenshot(path=picture, full_page=True, clip={"x": 0, "y": 0, "width": 1024, "height": height})


if __name__ == "__main__":
    save_picture(*sys.argv[1:])
