"""Splits a crawl into shards by start host, for several machines to run at once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipeline_assets.archive.crawls import Manifest
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.visits import Visit
from pipeline_assets.sources.spec import Spec

_COUNTS = ("pages", "failed", "absent", "unchanged", "requests", "credits")


@dataclass(frozen=True)
class Shard:
    number: int
    of: int

    def assigned_starts(self, starts: list[Visit], masks: Masks) -> list[Visit]:
        hosts = [_site(visit, masks) for visit in starts]
        # Round robin from the largest host down, which gives every shard the same split.
        ranked = [host for host, _ in Counter(hosts).most_common()]
        assigned = set(ranked[self.number - 1 :: self.of])
        return [visit for visit, host in zip(starts, hosts, strict=True) if host in assigned]


def shards_for(spec: Spec, starts: Iterable[Visit], masks: Masks, machines: int) -> list[Shard]:
    # A login session, a refresh token that rotates, or a spending cap cannot be split.
    refresh_token = spec.auth and spec.auth.oauth2 and spec.auth.oauth2.refresh_token
    is_indivisible = spec.login or refresh_token or spec.api or spec.fetch.max_requests
    count = 1 if is_indivisible else max(min(len({_site(v, masks) for v in starts}), machines), 1)
    return [Shard(number + 1, count) for number in range(count)]


def zeroed_manifest(manifest: Manifest) -> Manifest:
    """The manifest with its counts at zero, for a shard to start from."""
    return manifest.model_copy(update=dict.fromkeys(_COUNTS, 0) | {"retries": {}, "seconds": 0})


def merge_manifests(before: Manifest, shards: Sequence[Manifest]) -> Manifest:
    """Merges the shards' manifests into the crawl's."""
    update = {name: sum(getattr(shard, name) for shard in shards) for name in _COUNTS}
    update["requests"] += before.requests
    return before.model_copy(
        update=update
        | {
            "state": "open" if any(shard.state == "open" for shard in shards) else "finished",
            "stopped_because": next(filter(None, (s.stopped_because for s in shards)), None),
            "retries": dict(
                sum((Counter(manifest.retries) for manifest in (before, *shards)), Counter())
            ),
            "seconds": round(before.seconds + max(shard.seconds for shard in shards), 3),
        }
    )


def _site(visit: Visit, masks: Masks) -> str:
    return masks.host(visit.request.url).removeprefix("www.")
