"""Debian's Chromium under Playwright."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.servers import program

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=[*OFFLINE, "--disable-gpu"])
        yield browser
        browser.close()
