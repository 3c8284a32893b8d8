"""Real browsers, for the tests of pages."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest


def installed(browser):
    return shutil.which(browser) or (pytest.fail if "CI" in os.environ else pytest.skip)(f"needs {browser} on the PATH")


@contextmanager
def browser_page(*allowed, expected=None, **options):
    """A page that may log only what is `expected`, and ask only for addresses that begin as `allowed` do."""
    chromium = installed("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(**options)
        page.set_default_timeout(20_000)
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: (expected and expected in message.text) or problems.append(message.text))
        page.on("request", lambda asked: asked.url.startswith(allowed) or problems.append(asked.url))
        yield page
        assert problems == []


@contextmanager
def firefox(profile):
    """A function that sends Firefox a WebDriver command. Playwright drives only its own patched build.

    The protocol is Marionette: each message is its length, a colon, and JSON.
    """
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')  # any free port, which it then writes down
    command = [installed("firefox-esr"), "--headless", "--offline", "--marionette", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as browser:
        try:
            announced = profile / "MarionetteActivePort"
            port = wait_for(lambda: announced.exists() and announced.read_text())
            with socket.create_connection(("127.0.0.1", int(port)), timeout=60) as link, link.makefile("rb") as replies:

                def receive():
                    return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1) or b":", b":")))))

                def send(name, **parameters):
                    message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
                    link.sendall(b"%d:%s" % (len(message), message))
                    _, _, error, result = receive()
                    assert error is None
                    return result.get("value")

                receive()  # its greeting
                send("NewSession")
                yield send
        finally:
            browser.terminate()


def wait_for(condition):
    for _ in range(600):
        if found := condition():
            return found
        time.sleep(0.1)
    pytest.fail("it never happened")
