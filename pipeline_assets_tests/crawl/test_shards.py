import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_assets.archive.crawls import Seed
from pipeline_assets.crawl.shards import shards_for
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.frontier import Frontier
from pipeline_assets.sources.spec import Spec

SPEC = {"start": "http://a.test/", "fields": {"title": "h1"}}


def split(hosts, machines, **more):
    spec = Spec.model_validate(SPEC | more)
    seeds = [Seed(f"http://{host}/{number}") for number, host in enumerate(hosts)]
    starts = Frontier(spec, seeds, Masks(), False).starts()
    shards = shards_for(spec, starts, Masks(), machines)
    return [
        [visit.request.url for visit in shard.assigned_starts(starts, Masks())] for shard in shards
    ]


@given(
    st.lists(st.from_regex(r"(www\.)?[a-f]\.test", fullmatch=True), min_size=1), st.integers(0, 8)
)
def test_each_start_is_in_one_shard_and_each_site_too(hosts, machines):
    shards = split(hosts, machines)
    assert sorted(int(url.split("/")[3]) for shard in shards for url in shard) == [
        *range(len(hosts))
    ]
    sites = [{url.split("/")[2].removeprefix("www.") for url in shard} for shard in shards]
    assert sum(map(len, sites)) == len(set().union(*sites))
    assert len(shards) == max(min(machines, len(set().union(*sites))), 1)
    assert all(shards)


@pytest.mark.parametrize("fetch", [{"max_requests": 10}, {"via": "scrapeless"}])
def test_a_crawl_with_a_cap_is_not_split(fetch):
    assert len(split(["a.test", "b.test"], 2, fetch=fetch)) == 1


def test_a_refresh_token_is_used_by_one_machine():
    oauth2 = {"token_url": "http://a.test/", "client_id": "me", "refresh_token": "r"}
    assert len(split(["a.test", "b.test"], 2, auth={"oauth2": oauth2})) == 1
