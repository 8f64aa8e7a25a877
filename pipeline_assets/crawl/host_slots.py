"""Per-host delay and concurrency slots, shared by a machine's crawls through lock files."""

import fcntl
import hashlib
import os
import struct
import tempfile
import time
from pathlib import Path
from typing import NamedTuple, Protocol

from pipeline_assets.project.folder import Project

# When the next request may start, until when the host asked for a pause, and when that was noted.
_TIMES = struct.Struct("ddd")
_TIMES_FILE = -1


class Claim(NamedTuple):
    slot: int | None
    # Without a slot: the seconds until the next request, and until the host's pause is over.
    next_in: float = 0
    paused_for: float = 0


class Slots(Protocol):
    def claim(self, gap: float) -> Claim:
        """If it is granted, the next request may start `gap` seconds later."""

    def release(self, slot: int) -> None: ...

    def postpone(self, next_in: float, paused_for: float) -> None: ...


class SlotServer(Protocol):
    def slots(self, host: str, count: int) -> Slots: ...

    def close(self) -> None: ...


class FileSlotServer:
    def __init__(self, project: Project) -> None:
        """Every project on the machine shares the same files."""

    def slots(self, host: str, count: int) -> Slots:
        return FileSlots(host, count)

    def close(self) -> None:
        pass


class FileSlots:
    """A file holds the host's times, and each request in flight locks one of its slot files."""

    def __init__(self, host: str, count: int) -> None:
        self._path = f"{_shared_folder()}/{hashlib.sha256(host.encode()).hexdigest()[:24]}"
        self._count = count
        self._free = list(range(count))
        self._descriptors: dict[int, int] = {}

    def claim(self, gap: float) -> Claim:
        descriptor, next_at, paused_until = self._lock_times()
        try:
            now = time.time()
            if next_at > now or paused_until > now:
                return Claim(None, next_at - now, paused_until - now)
            for slot in self._free:
                try:
                    fcntl.flock(self._descriptor(slot), fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                if gap:
                    os.pwrite(descriptor, _TIMES.pack(now + gap, paused_until, now), 0)
                self._free.remove(slot)
                return Claim(slot)
            return Claim(None)
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            self._close_if_idle()

    def release(self, slot: int) -> None:
        fcntl.flock(self._descriptors[slot], fcntl.LOCK_UN)
        self._free.append(slot)
        self._close_if_idle()

    def postpone(self, next_in: float, paused_for: float) -> None:
        descriptor, *stored = self._lock_times()
        try:
            now = time.time()
            times = map(max, stored, (now + next_in, now + paused_for))
            os.pwrite(descriptor, _TIMES.pack(*times, now), 0)
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            self._close_if_idle()

    def _lock_times(self) -> tuple[int, float, float]:
        descriptor = self._descriptor(_TIMES_FILE)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        stored = os.pread(descriptor, _TIMES.size, 0).ljust(_TIMES.size, b"\0")
        next_at, paused_until, noted_at = _TIMES.unpack(stored)
        # After the clock is set back, they would hold the host up for as long.
        if noted_at > time.time() + 1:
            return descriptor, 0, 0
        return descriptor, next_at, paused_until

    def _descriptor(self, slot: int) -> int:
        if slot not in self._descriptors:
            self._descriptors[slot] = os.open(f"{self._path}.{slot}", os.O_RDWR | os.O_CREAT, 0o600)
        return self._descriptors[slot]

    def _close_if_idle(self) -> None:
        """A busy host keeps its files open; thousands of idle ones could not."""
        if len(self._free) == self._count:
            while self._descriptors:
                os.close(self._descriptors.popitem()[1])


def _shared_folder() -> Path:
    default = Path(tempfile.gettempdir()) / f"pipeline-assets-hosts-{os.getuid()}"
    folder = Path(os.environ.get("PIPELINE_HOSTS_DIR") or default)
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise PermissionError(0, "it belongs to another user", str(folder))
    return folder
