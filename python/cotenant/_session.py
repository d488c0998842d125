"""A client's connection, which is made again in a forked child."""

import os
import threading
import weakref

from cotenant import _native
from cotenant._arguments import Binder
from cotenant._errors import InvalidError
from cotenant._job import Watcher


class Session:
    def __init__(self, socket: bytes | None, label: str, daemon_fed: bool) -> None:
        self.socket = socket
        self._label = label
        self._daemon_fed = daemon_fed
        self.closed = False
        self._opened: tuple[_native.Connection, Watcher] | None = None
        self._links: weakref.WeakSet[Link] = weakref.WeakSet()
        self._forget()
        _sessions.add(self)

    def connection(self) -> _native.Connection:
        return self._open()[0]

    def watcher(self) -> Watcher:
        return self._open()[1]

    def link(self, name: str) -> "Link":
        link = Link(self, name)
        link.binder()
        with self._lock:
            self._links.add(link)
        return link

    def close(self) -> None:
        with self._lock:
            self.closed = True
            opened = self._opened
            self._drop()
        if opened is not None:
            opened[1].cancel_all()

    def _open(self) -> tuple[_native.Connection, Watcher]:
        with self._lock:
            if self.closed:
                raise InvalidError("this client is closed; make another with cotenant.Client()")
            if self._opened is None:
                connection = _native.Connection(self.socket, self._label, self._daemon_fed)
                self._opened = connection, Watcher(connection)
            return self._opened

    def _drop(self) -> None:
        self._opened = None
        for link in self._links:
            link.found = None

    def _forget(self) -> None:
        # At a fork, another thread may have held the old lock.
        self._lock = threading.Lock()
        self._drop()


class Link:
    """A kernel's name, and what it stands for on the session's present connection."""

    def __init__(self, session: Session, name: str) -> None:
        self.session = session
        self.name = name
        self.found: Binder | None = None

    def binder(self) -> Binder:
        # Read once, since another thread may close the session meanwhile.
        found = self.found
        if found is None:
            kernel = _native.Kernel(self.session.connection(), self.name)
            found = self.found = Binder(self.name, kernel)
        return found


def _forget_connections() -> None:
    for session in _sessions:
        session._forget()


_sessions: weakref.WeakSet[Session] = weakref.WeakSet()
os.register_at_fork(after_in_child=_forget_connections)
