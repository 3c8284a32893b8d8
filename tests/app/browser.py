"""Real browsers, for the tests of pages."""

import os
import shutil
from contextlib import contextmanager

import pytest


def installed(browser):
    return shutil.which(browser) or (pytest.fail if "CI" in os.environ else pytest.skip)(f"needs {browser} on the PATH")


@contextmanager
def browser_page(*allowed, **options):
    """A page that must log nothing to its console, and ask for nothing but addresses that begin as `allowed` do."""
    chromium = installed("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(**options)
        page.set_default_timeout(20_000)
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda asked: asked.url.startswith(allowed) or problems.append(asked.url))
        yield page
        assert problems == []
