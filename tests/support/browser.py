"""Runs a page in headless Chromium, which draws WebGL in software."""

import contextlib
import html
import json
import os
import queue
import re
import signal
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

FLAGS = """--headless --no-sandbox --no-zygote --in-process-gpu --use-angle=swiftshader --enable-unsafe-swiftshader
--disable-background-networking --disable-component-update --disable-extensions --no-first-run"""
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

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

MODULE_PAGE = """<!doctype html><script type="importmap">IMPORTS</script><script type="module">
const report = {faults: []};
console.error = (...parts) => report.faults.push(parts.join(" "));
try {
    report.value = await (EXPRESSION);
} catch (fault) {
    report.faults.push(fault.stack ?? String(fault));
}
fetch("/", {method: "POST", body: JSON.stringify(report)});
</script>"""


def evaluate(page, expression, *, extra="", start=True, address=""):
    """The value of a JavaScript expression once the page has loaded. `extra` is more HTML; with `start` false, the
    viewer's functions are there but it draws nothing."""
    copy = page.with_name("under-test.html")
    copy.write_text(
        page.read_text() + extra + REPORT.replace("START", str(start).lower()).replace("EXPRESSION", expression)
    )
    flags = [*FLAGS.split(), OFFLINE, "--dump-dom"]
    command = ["chromium", *flags, f"--user-data-dir={page.with_name('profile')}", f"{copy.as_uri()}#{address}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    found = re.search("<pre>(.*)</pre>", done.stdout, re.DOTALL)
    assert found, done.stderr
    report = json.loads(html.unescape(found[1]))
    assert "fault" not in report, report["fault"]
    return report["value"]


def run_module(folder, imports, expression):
    """The awaited value of a JavaScript expression, in a page that is served from `folder` with this import map.
    Anything that the page logs as an error is a fault."""
    page = MODULE_PAGE.replace("IMPORTS", json.dumps({"imports": imports})).replace("EXPRESSION", expression)
    (folder / "index.html").write_text(page)
    reports = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), lambda *request: Handler(*request, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        flags = [*FLAGS.split(), OFFLINE, "--no-proxy-server", f"--user-data-dir={folder / 'profile'}"]
        command = ["chromium", *flags, f"http://127.0.0.1:{server.server_port}/"]
        with open(folder / "chromium.log", "w") as log:
            chromium = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        threading.Thread(target=lambda: reports.put({"faults": [f"Chromium exited with {chromium.wait()}"]})).start()
        try:
            report = reports.get(timeout=900)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(chromium.pid, signal.SIGKILL)
            server.shutdown()
    assert not report["faults"], "\n".join(report["faults"])
    return report["value"]


def contents_of(page):
    return json.loads(re.search('id="contents">(.*?)</script>', page.read_text())[1])
