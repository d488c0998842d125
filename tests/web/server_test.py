#!/usr/bin/env python3
"""server_test.py COTENANT [TEST...]: the daemon's HTTP server, as its users meet it."""

import contextlib
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import PATIENCE_S, RUN_AS, Lab, eventually, is_running

ANSWERS = ["/metrics", "/api/status", "/api/model", "/api/timeline/10", "/api/timeline/300"]


class ServerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.lab = Lab(sys.argv[1])
        self.addCleanup(self.lab.close)

    def refusal(self, *options: str) -> str:
        ran = self.lab.run(*self.lab.serve_arguments(), *options)
        self.assertEqual(ran.returncode, 1, ran.stderr)
        return ran.stderr

    def connect(self) -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self.lab.port), PATIENCE_S)
        self.addCleanup(connection.close)
        return connection

    def exchange(self, request: bytes) -> bytes:
        connection, received = self.connect(), b""
        with contextlib.suppress(ConnectionError):
            connection.sendall(request)
            while piece := connection.recv(65536):
                received += piece
        return received

    def start_within(self, wrapper: list[str], address: str = "0") -> None:
        if subprocess.run([*wrapper, "true"], cwd=self.lab.folder, capture_output=True).returncode:
            self.skipTest("namespaces cannot be made here")
        self.lab.wrapper = wrapper
        self.lab.start(["--http", address])

    def await_health(self, status: int, words: str) -> None:
        def is_so() -> bool:
            reply = self.lab.get("/healthz")
            return reply.status == status and words in reply.text

        eventually(is_so, f"{status} {words}")


def descriptors_of(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def cpu_seconds_of(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Starting(ServerTest):
    def test_is_off_unless_asked_for(self) -> None:
        self.lab.start(options=[])
        self.assertIsNone(self.lab.server_pid())
        self.assertFalse((self.lab.folder / "state/http.token").exists())
        self.assertIn("--http", self.lab.run("dashboard").stderr)

    def test_the_option_overrides_the_configuration(self) -> None:
        self.lab.configure(http={"listen": "127.0.0.2:0"})
        for options, host in (("", "127.0.0.2"), ("--http :0", "127.0.0.1")):
            self.lab.start(options.split())
            self.assertEqual(self.lab.address, f"http://{host}:{self.lab.port}")
            self.await_health(200, "ok")
            self.lab.stop()
        self.assertNotIn("TLS", self.lab.log())

    def test_serves_ipv6(self) -> None:
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("this machine has no IPv6 loopback")
        self.lab.start(["--http", "[::1]:0"])
        self.await_health(200, "ok")
        self.assertEqual(self.lab.get("/", Host="a.example").status, 403)

    def test_warns_of_an_address_on_the_network(self) -> None:
        self.start_within(["unshare", "--net"], "0.0.0.0:0")
        self.assertRegex(self.lab.log(), f"warning: {self.lab.address} .* without TLS")
        self.assertTrue(self.lab.url.startswith(f"http://127.0.0.1:{self.lab.port}/#"))

    def test_a_bad_address_or_a_taken_port_stops_it(self) -> None:
        self.assertIn("--http is 'lab:x'", self.refusal("--http", "lab:x"))
        with socket.create_server(("127.0.0.1", 0)) as other:
            port = str(other.getsockname()[1])
            self.assertRegex(self.refusal("--http", port), f"{port}: .*choose another port")

    def test_the_server_is_replaced_with_growing_pauses(self) -> None:
        self.lab.start()
        for _ in range(3):
            self.await_health(200, "ok")
            server = eventually(self.lab.server_pid)
            os.kill(server, signal.SIGKILL)
            while is_running(server):
                time.sleep(0.01)
        self.await_health(200, "ok")
        self.assertRegex(self.lab.log(), r"(?s)SIGKILL.*in 0\.1 s.*in 0\.2 s.*in 0\.4 s")

    def test_the_server_goes_with_its_daemon_and_frees_the_port(self) -> None:
        self.lab.start()
        self.await_health(200, "ok")
        server = eventually(self.lab.server_pid)
        self.lab.stop(signal.SIGKILL)
        self.lab.start(["--http", str(self.lab.port)])
        self.assertFalse(is_running(server))
        self.await_health(200, "ok")
        self.lab.stop()
        self.assertIsNone(self.lab.server_pid())

    @unittest.skipUnless(os.geteuid() == 0, "it takes root to change users")
    def test_a_system_daemon_reads_roots_token_and_serves_as_its_user(self) -> None:
        file = self.lab.folder / "token"
        file.touch(0o600)
        file.write_text("only-root-may-read-this")
        self.lab.configure(user=RUN_AS, http={"token_file": str(file)})
        self.lab.start()
        self.await_health(200, "ok")
        self.assertIn("cotenant_tenant_", self.lab.answer("/metrics", file.read_text()))
        status = Path(f"/proc/{self.lab.server_pid()}/status").read_text()
        self.assertRegex(status, rf"Uid:(\s+{RUN_AS}){{4}}")


class Tokens(ServerTest):
    def test_its_own_is_private_and_outlasts_a_restart(self) -> None:
        self.lab.start()
        token, file = self.lab.token, self.lab.folder / "state/http.token"
        self.assertEqual(file.read_text().strip(), token)
        self.assertEqual(file.stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.lab.succeed("dashboard"), f"{self.lab.address}/#token={token}")
        self.lab.answer("/metrics", token)
        for part in ("cmdline", "environ"):
            self.assertNotIn(token, Path(f"/proc/{self.lab.server_pid()}/{part}").read_text())
        self.lab.stop()
        self.lab.start()
        self.assertEqual(self.lab.token, token)
        self.assertNotIn(token, self.lab.log())

        self.lab.stop()
        file.write_text("")
        file.chmod(0o644)
        self.lab.start()
        self.assertEqual(len(self.lab.token), len(token))
        self.assertNotEqual(self.lab.token, token)
        self.assertEqual(file.stat().st_mode & 0o777, 0o600)

    def test_a_file_gives_it_or_stops_the_daemon(self) -> None:
        file = self.lab.folder / "token"
        self.lab.configure(http={"listen": 0, "token_file": str(file)})
        self.assertIn("token_file", self.refusal())
        file.write_text("short\n")
        self.assertIn("has 5 characters", self.refusal())
        file.write_bytes(b"\xef\xbb\xbf0123456789abcdef+/&=\r\n")
        self.lab.start(options=[])
        self.assertTrue(self.lab.url.endswith("#token=0123456789abcdef%2B%2F%26%3D"))
        self.assertIn("cotenant_tenant_", self.lab.answer("/metrics", "0123456789abcdef+/&="))

    def test_names_need_it(self) -> None:
        self.lab.configure({"secret-tenant": {}})
        self.lab.start()
        self.assertNotEqual(self.lab.run("dashboard", tenant="secret-tenant").returncode, 0)
        for seconds in ("0.1", "0.1", "1000", "1000"):
            options = ["--slots", "2", "--name", "secret-job", "sleep", seconds]
            self.lab.succeed("submit", *options, tenant="secret-tenant")
        for path in ANSWERS:
            with self.subTest(path):
                self.lab.answer(path, self.lab.token, holding="secret-")
                self.assertNotRegex(self.lab.answer(path), "secret|sleep")
                self.assertNotIn("secret", self.lab.answer(f"{path}?token={self.lab.token}"))
                refused = self.lab.get(path, self.lab.token[:-1])
                self.assertEqual(refused.status, 401)
                self.assertIn("Bearer", refused.headers["WWW-Authenticate"])

    def test_another_host_name_needs_it(self) -> None:
        self.lab.start()
        for path in ["/", "/healthz", *ANSWERS]:
            self.assertEqual(self.lab.get(path, Host="a.example").status, 403)
        self.assertEqual(self.lab.get("/", self.lab.token, Host="a.example").status, 200)
        self.assertEqual(self.lab.get("/", Host="localhost:8000").status, 200)


class Requests(ServerTest):
    def setUp(self) -> None:
        super().setUp()
        self.lab.start()
        self.await_health(200, "ok")
        self.server = eventually(self.lab.server_pid)

    def tearDown(self) -> None:
        self.await_health(200, "ok")
        self.assertEqual(self.lab.server_pid(), self.server)

    def test_only_reads_what_it_has(self) -> None:
        for method in ("POST", "PUT", "DELETE", "OPTIONS", "TRACE"):
            reply = self.lab.get("/metrics", self.lab.token, method)
            self.assertEqual((reply.status, reply.headers["Allow"]), (405, "GET, HEAD"))
        for path in ("/nothing", "/../state/http.token", "/api/timeline/7", "/main.js%00", "*"):
            self.assertEqual(self.lab.get(path).status, 404, path)
        page = self.lab.get("/")
        head = self.exchange(b"HEAD / HTTP/1.0\r\n\r\n").decode()
        self.assertIn(f"Content-Length: {len(page.text.encode())}\r\n", head)
        self.assertTrue(head.endswith("\r\n\r\n"))

    def test_every_answer_has_the_guarding_headers(self) -> None:
        for path in ("/", "/main.js", "/healthz", "/nothing", *ANSWERS):
            headers = self.lab.get(path).headers
            self.assertIn("default-src 'none'", headers["Content-Security-Policy"])
            self.assertNotIn("unsafe", headers["Content-Security-Policy"])
            self.assertEqual(headers["X-Content-Type-Options"], "nosniff")
            self.assertEqual(headers["Cache-Control"], "no-store")

    def test_refuses_what_is_too_large_or_no_http(self) -> None:
        for request in (
            b"GET / HTTP/1.1\r\nCookie: " + 20_000 * b"x" + b"\r\n\r\n",
            b"GET /" + 20_000 * b"x",
            b"POST / HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n",
            b"hello\r\n\r\n",
        ):
            self.assertRegex(self.exchange(request), rb"^HTTP/1\.. 4(00|13) ", request[:30])

    def test_idle_connections_are_bounded_and_keep_nobody_out(self) -> None:
        of_daemon = descriptors_of(self.lab.pid)
        idle = [self.connect() for _ in range(400)]
        self.await_health(200, "ok")
        self.assertLess(descriptors_of(self.server), 300)
        eventually(lambda: descriptors_of(self.lab.pid) <= of_daemon)
        self.assertEqual(idle[-1].recv(1), b"")
        eventually(lambda: descriptors_of(self.server) < 30)

    def test_rests_while_it_has_no_descriptor(self) -> None:
        limits = resource.prlimit(self.server, resource.RLIMIT_NOFILE)
        resource.prlimit(self.server, resource.RLIMIT_NOFILE, (3, limits[1]))
        waiting = self.connect()
        waiting.sendall(b"GET / HTTP/1.0\r\n\r\n")
        before = cpu_seconds_of(self.server)
        time.sleep(2)
        self.assertLess(cpu_seconds_of(self.server) - before, 0.2)
        resource.prlimit(self.server, resource.RLIMIT_NOFILE, limits)
        self.assertIn(b" 200 ", waiting.recv(100))

    def test_viewers_share_what_the_daemon_was_asked(self) -> None:
        def uptime(_: int) -> float:
            return float(json.loads(self.lab.answer("/api/status"))["uptime_s"])

        began = time.monotonic()
        with ThreadPoolExecutor(8) as viewers:
            fetches = set(viewers.map(uptime, range(400)))
        self.assertLessEqual(len(fetches), 2 + 2 * (time.monotonic() - began))

    def test_a_long_queue_makes_a_short_answer_with_reasons(self) -> None:
        first = self.lab.succeed("submit", "sleep", "1000")
        self.lab.succeed("submit", "--after", first, "--array", "100000", "true")
        text = self.lab.answer("/api/status", self.lab.token, holding='"waiting":100000')
        self.assertLess(len(text), 10_000)
        self.assertEqual(json.loads(text)["jobs"][1]["reason"], f"it comes after job {first}")


class Health(ServerTest):
    def setUp(self) -> None:
        super().setUp()
        self.lab.start()
        self.await_health(200, "ok")

    def test_tells_of_a_stuck_daemon_and_goes_on_serving(self) -> None:
        server = self.lab.server_pid()
        os.kill(self.lab.pid, signal.SIGSTOP)
        # Some who ask meanwhile leave, or are crowded out, before their answer.
        for i in range(300):
            connection = self.connect()
            connection.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            if i % 10 == 0:
                connection.close()
        self.await_health(503, "did not answer")
        self.assertEqual(self.lab.get("/metrics").status, 503)
        self.assertEqual(self.lab.get("/").status, 200)
        os.kill(self.lab.pid, signal.SIGCONT)
        self.await_health(200, "ok")
        self.lab.answer("/metrics")
        self.assertEqual(self.lab.server_pid(), server)

    def test_tells_of_a_state_that_cannot_be_written(self) -> None:
        job = self.lab.succeed("submit", "sleep", "1000")
        limits = resource.prlimit(self.lab.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.lab.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
        self.lab.run("cancel", job)
        self.await_health(503, "the state cannot be written")
        self.assertIn("cotenant_store_failing 1", self.lab.answer("/metrics"))
        resource.prlimit(self.lab.pid, resource.RLIMIT_FSIZE, limits)
        self.await_health(200, "ok")

    def test_tells_of_a_full_disk_before_any_write_fails(self) -> None:
        self.lab.stop()
        mount = 'mount -t tmpfs -o size=4m,mode=700 none state && exec "$@"'
        self.start_within(["unshare", "--mount", "sh", "-c", mount, "sh"])
        self.await_health(200, "ok")
        filler = Path(f"/proc/{self.lab.pid}/root{self.lab.folder}/state/filler")
        self.assertRaises(OSError, filler.write_bytes, bytes(5 << 20))
        self.await_health(503, "No space left")
        filler.unlink()
        self.await_health(200, "ok")

    def test_tells_of_a_state_that_has_gone(self) -> None:
        (self.lab.folder / "state").rename(self.lab.folder / "moved")
        self.await_health(503, "state folder")
        (self.lab.folder / "moved").rename(self.lab.folder / "state")
        self.await_health(200, "ok")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
