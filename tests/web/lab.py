"""A real daemon that serves HTTP on loopback, in a folder of its own. Standard library only."""

import http.client
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

SKIPPED = 77
PATIENCE_S = 90
RUN_AS = 54321

T = TypeVar("T")


def eventually(look: Callable[[], T | None], what: str = "") -> T:
    """The first true value that `look` gives."""
    end = time.monotonic() + PATIENCE_S
    while not (found := look()):
        if time.monotonic() > end:
            raise AssertionError(f"gave up waiting for {what or look}")
        time.sleep(0.1)
    return found


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str


def fetch(address: str, path: str, token: str = "", method: str = "GET", **headers: str) -> Reply:
    """`address` is such as http://127.0.0.1:9400. No proxy is asked."""
    connection = http.client.HTTPConnection(address.removeprefix("http://"), timeout=PATIENCE_S)
    if token:
        headers["Authorization"] = f"Bearer {token}"
    try:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read().decode())
    finally:
        connection.close()


def is_running(pid: int) -> bool:
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


class FakeSensors:
    """A tree for --sysfs, with a RAPL counter that counts `watts()` and one thermometer."""

    def __init__(self, root: Path, watts: Callable[[], float], label: str = "Package id 0") -> None:
        zone, chip = root / "class/powercap/intel-rapl:0", root / "class/hwmon/hwmon0"
        self._counter, self._thermometer = zone / "energy_uj", chip / "temp1_input"
        files = {
            zone / "name": "package-0",
            zone / "max_energy_range_uj": 10**12,
            self._counter: 0,
            chip / "name": "coretemp",
            chip / "temp1_label": label,
            self._thermometer: 40000,
        }
        for path, value in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{value}\n")
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._count, args=[watts], daemon=True)
        self._thread.start()

    def _count(self, watts: Callable[[], float]) -> None:
        joules, celsius, before = 0.0, 40.0, time.monotonic()
        while not self._stopping.wait(0.004):
            drawn, now = watts(), time.monotonic()
            joules += drawn * (now - before)
            celsius += (35 + 0.4 * drawn - celsius) * min(1, (now - before) / 8)
            before = now
            # In place, since the daemon keeps them open. Neither number ever gets shorter.
            for path, value in ((self._counter, 1e6 * joules), (self._thermometer, 1e3 * celsius)):
                with path.open("r+") as file:
                    file.write(f"{value:.0f}\n")

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()


class Lab:
    def __init__(self, program: str) -> None:
        self.program = os.path.abspath(program)
        self._folder = tempfile.TemporaryDirectory(prefix="cotenant-", ignore_cleanup_errors=True)
        self.folder = Path(self._folder.name)
        self.folder.chmod(0o755)
        self.daemon: subprocess.Popen[bytes] | None = None
        self.address = self.token = self.url = ""
        self.wrapper: list[str] = []  # a command that becomes the daemon
        self._sensors: FakeSensors | None = None
        (self.folder / "sys").mkdir()
        self.configure()

    def configure(self, tenants: dict[str, Any] | None = None, **keys: Any) -> None:
        """Each tenant gets a socket of its name."""
        user = {"run_as": RUN_AS} if os.geteuid() == 0 else {}
        keys["tenants"] = {
            name: {"socket": str(self.folder / name), "commands": True, **user, **rules}
            for name, rules in (tenants or {}).items()
        }
        (self.folder / "config.yaml").write_text(json.dumps({"cpu_slots": 2, "gpus": False} | keys))

    def add_sensors(self, watts: Callable[[], float], label: str = "Package id 0") -> None:
        self._sensors = FakeSensors(self.folder / "sys", watts, label)

    def environment(self, tenant: str = "") -> dict[str, str]:
        return os.environ | {"COTENANT_SOCKET": str(self.folder / (tenant or "socket"))}

    def run(self, *arguments: str, tenant: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.program, *arguments],
            env=self.environment(tenant),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=3 * PATIENCE_S,
        )

    def succeed(self, *arguments: str, tenant: str = "") -> str:
        ran = self.run(*arguments, tenant=tenant)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.strip()

    def serve_arguments(self, sysfs: str = "sys") -> list[str]:
        return ["serve", "--state", "state", "--config", "config.yaml", "--sysfs", sysfs]

    def start(self, options: Sequence[str] = ("--http", "0"), sysfs: str = "sys") -> None:
        """Returns once it serves. The daemon ends with this process, however that ends."""
        with (self.folder / "log").open("ab") as log:
            daemon = self.daemon = subprocess.Popen(
                [
                    "setpriv",
                    "--pdeathsig=KILL",
                    *self.wrapper,
                    self.program,
                    *self.serve_arguments(sysfs),
                    *options,
                ],
                env=self.environment(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stderr=log,
            )
        eventually(lambda: daemon.poll() is not None or self.run("devices").returncode == 0)
        assert daemon.poll() is None, self.log()
        link = json.loads(self.run("dashboard", "--json").stdout or "{}")
        self.address, self.token, self.url = (link.get(k, "") for k in ("address", "token", "url"))

    @property
    def pid(self) -> int:
        assert self.daemon
        return self.daemon.pid

    @property
    def port(self) -> int:
        return int(self.address.rsplit(":", 1)[1])

    def server_pid(self) -> int | None:
        """Of this daemon's HTTP server."""
        wanted = f"cotenant\0__web\0{self.folder}/socket\0".encode()
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "cmdline").read_bytes() == wanted:
                    return int(process.name)
            except OSError:
                continue
        return None

    def get(self, path: str, token: str = "", method: str = "GET", **headers: str) -> Reply:
        return fetch(self.address, path, token, method, **headers)

    def answer(self, path: str, token: str = "", holding: str = "") -> str:
        """Asks until the daemon is quick enough, and the answer is new enough to hold that text."""

        def ask() -> str | None:
            reply = self.get(path, token)
            return reply.text if reply.status == 200 and holding in reply.text else None

        return eventually(ask, f"{holding} at {path}")

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        daemon, self.daemon = self.daemon, None
        if daemon:
            daemon.send_signal(signal.SIGCONT)
            daemon.send_signal(how)
            assert daemon.wait(PATIENCE_S) == 0 or how == signal.SIGKILL, self.log()
            for report in ("Sanitizer", "runtime error", "cotenant bug", "libevent"):
                assert report not in self.log(), self.log()

    def close(self) -> None:
        try:
            self.stop()
        finally:
            if self._sensors:
                self._sensors.close()
            self._folder.cleanup()
