"""Runs a page in headless Chromium, which draws WebGL in software."""

import html
import json
import re
import subprocess

FLAGS = """--headless --no-sandbox --no-zygote --in-process-gpu --use-angle=swiftshader --enable-unsafe-swiftshader
--disable-background-networking --disable-component-update --disable-extensions --no-first-run
--dump-dom"""
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND"

REPORT = """<script>addEventListener("load", (event) => {
    if (!START) event.stopImmediatePropagation();
    const report = {}, holder = document.createElement("pre");
    try {
        report.value = EXPRESSION;
    } catch (fault) {
        report.fault = `${fault.stack} ${element("status").textContent}`;
    }
    holder.textContent = JSON.stringify(report);
    document.documentElement.replaceChildren(holder);
}, !START);</script>"""


def evaluate(page, expression, *, extra="", start=True, address=""):
    """The value of a JavaScript expression once the page has loaded. `extra` is more HTML; with `start` false, the
    viewer's functions are there but it draws nothing."""
    copy = page.with_name("under-test.html")
    copy.write_text(
        page.read_text() + extra + REPORT.replace("START", str(start).lower()).replace("EXPRESSION", expression)
    )
    flags = [*FLAGS.split(), OFFLINE]
    command = ["chromium", *flags, f"--user-data-dir={page.with_name('profile')}", f"{copy.as_uri()}#{address}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    found = re.search("<pre>(.*)</pre>", done.stdout, re.DOTALL)
    assert found, done.stderr
    report = json.loads(html.unescape(found[1]))
    assert "fault" not in report, report["fault"]
    return report["value"]


def contents_of(page):
    return json.loads(re.search('id="contents">(.*?)</script>', page.read_text())[1])
