"""One crawl made by several machines at once, each from the starts on some of its hosts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipeline_assets.archive.crawls import Manifest
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.frontier import Visit
from pipeline_assets.sources.spec import Spec

_COUNTS = ("pages", "failed", "absent", "unchanged", "requests", "credits")


@dataclass(frozen=True)
class Shard:
    number: int
    of: int

    def own_starts(self, starts: list[Visit], masks: Masks) -> list[Visit]:
        hosts = [_site(visit, masks) for visit in starts]
        # Dealt out from the largest down, which every part works out alike.
        ranked = [host for host, _ in Counter(hosts).most_common()]
        own = set(ranked[self.number - 1 :: self.of])
        return [visit for visit, host in zip(starts, hosts, strict=True) if host in own]


def shards_for(spec: Spec, starts: Iterable[Visit], masks: Masks, machines: int) -> list[Shard]:
    # A session, and a cap on what is spent, cannot be shared out.
    is_whole = spec.login or spec.api or spec.fetch.max_requests
    count = 1 if is_whole else max(min(len({_site(v, masks) for v in starts}), machines), 1)
    return [Shard(number + 1, count) for number in range(count)]


def blank(manifest: Manifest) -> Manifest:
    """What a part counts on from."""
    return manifest.model_copy(update=dict.fromkeys(_COUNTS, 0) | {"retries": {}, "seconds": 0})


def joined(before: Manifest, parts: Sequence[Manifest]) -> Manifest:
    update = {name: sum(getattr(part, name) for part in parts) for name in _COUNTS}
    update["requests"] += before.requests
    return before.model_copy(
        update=update
        | {
            "state": "open" if any(part.state == "open" for part in parts) else "finished",
            "stopped_because": next(filter(None, (p.stopped_because for p in parts)), None),
            "retries": dict(sum((Counter(own.retries) for own in (before, *parts)), Counter())),
            "seconds": round(before.seconds + max(part.seconds for part in parts), 3),
        }
    )


def _site(visit: Visit, masks: Masks) -> str:
    return masks.host(visit.request.url).removeprefix("www.")
