"""A host's pace and its requests in flight, shared through Redis by every machine's crawls."""

import hashlib
import uuid
from dataclasses import dataclass
from pathlib import Path

from pipeline_assets.crawl.host_slots import Claim
from pipeline_assets.project.errors import TransientError, required_extra
from pipeline_assets.project.folder import Project
from pipeline_assets.project.settings import REDIS_UNUSABLE

with required_extra("cluster", "PIPELINE_REDIS"):
    import redis

_SCRIPT = Path(__file__).with_name("redis_slots.lua").read_text()


class RedisSlotServer:
    """A holder listens on a channel of its own, so its slots are free as soon as it dies."""

    def __init__(self, project: Project) -> None:
        self._holder = f"pipeline:holder:{uuid.uuid4()}"
        try:
            self._client = redis.Redis.from_url(
                project.servers.redis, socket_timeout=30, socket_keepalive=True
            )
            self._presence = self._client.pubsub()
            self._presence.subscribe(self._holder)
            self._presence.get_message(timeout=30)
        except (redis.RedisError, ValueError):
            raise TransientError(REDIS_UNUSABLE) from None
        self._script = self._client.register_script(_SCRIPT)

    def slots(self, host: str, count: int) -> "RedisSlots":
        # A host may come from a secret.
        return RedisSlots(self, hashlib.sha256(host.encode()).hexdigest()[:24], count)

    def call(self, host: str, *arguments: str | int) -> list[int]:
        try:
            return list(self._script([f"pipeline:host:{host}"], [self._holder, *arguments]))
        except redis.RedisError:
            raise TransientError(REDIS_UNUSABLE) from None

    def close(self) -> None:
        self._presence.close()
        self._client.close()


@dataclass(frozen=True)
class RedisSlots:
    server: RedisSlotServer
    host: str
    count: int

    def claim(self, gap: float) -> Claim:
        slot, next_in, paused_for = self.server.call(self.host, "claim", _ms(gap), self.count)
        return Claim(None if slot < 0 else slot, next_in / 1000, paused_for / 1000)

    def release(self, slot: int) -> None:
        self.server.call(self.host, "release", slot)

    def postpone(self, next_in: float, paused_for: float) -> None:
        self.server.call(self.host, "postpone", _ms(next_in), _ms(paused_for))


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
