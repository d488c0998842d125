"""Saves what a daemon answers the dashboard, and shows the page with such answers again."""

import contextlib
import json
import threading
from collections.abc import Iterator
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from lab import Lab, eventually, fetch

PATHS = ["/api/model", "/api/timeline/10", "/api/timeline/300", "/api/timeline/60", "/api/status"]


def save_answers(address: str, token: str) -> dict[str, Any]:
    """By path. They name tenants and jobs, but do not hold the token."""

    def answer(path: str) -> Any:
        reply = fetch(address, path, token)
        assert reply.status in (200, 503), reply.text
        return reply.status == 200 and json.loads(reply.text)

    return {path: eventually(partial(answer, path), path) for path in PATHS}


@contextlib.contextmanager
def serving(program: str, answers: dict[str, Any]) -> Iterator[str]:
    """Gives an address on loopback. The page's files and headers are an idle daemon's."""
    lab = Lab(program)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            saved = self.path in answers
            reply = lab.get("/" if saved else self.path)
            body = (json.dumps(answers[self.path]) if saved else reply.text).encode()
            self.send_response(reply.status)
            for name in ("Content-Security-Policy", "Cache-Control"):
                self.send_header(name, reply.headers[name])
            self.send_header(
                "Content-Type", "application/json" if saved else reply.headers["Content-Type"]
            )
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    with contextlib.closing(lab), ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        lab.start()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
