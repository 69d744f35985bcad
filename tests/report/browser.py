"""Chromium, kept from making any request of its own."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 740}


@contextmanager
def chromium():
    path = shutil.which("chromium")
    assert path, "chromium is not on PATH. On Debian: apt-get install chromium fonts-noto-cjk"
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=path, args=FLAGS)) as browser,
    ):
        yield browser


@contextmanager
def chromium_page():
    with chromium() as browser:
        yield browser.new_page(viewport=DESKTOP)
