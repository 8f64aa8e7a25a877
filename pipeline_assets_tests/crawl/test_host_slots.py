"""Two crawls' views of one host, through files and through Redis."""

import os
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from pipeline_assets.crawl.host_slots import FileSlots
from pipeline_assets.project.settings import Servers
from pipeline_assets_tests.support import servers
from pipeline_assets_tests.support.waiting import wait_until


@pytest.fixture(params=["files", "redis"])
def new_view(request):
    """Gives slots, and a function that ends their holder without releasing them."""

    def in_files():
        slots = FileSlots("shop.test", 2)
        return slots, lambda: [*map(os.close, slots._descriptors.values())]

    def in_redis():
        from pipeline_assets.cluster.redis_slots import RedisSlotServer

        project = SimpleNamespace(servers=Servers("", "", f"redis://127.0.0.1:{server.port}"))
        holder = held.enter_context(closing(RedisSlotServer(project)))
        return holder.slots("shop.test", 2), holder.close

    with ExitStack() as held:
        if request.param == "redis":
            server = held.enter_context(servers.redis_server())
        yield in_redis if request.param == "redis" else in_files


def test_slots_are_shared_and_die_with_their_holder(new_view):
    (one, end_one), (other, _) = new_view(), new_view()
    assert [view.claim(0).slot for view in (one, other, one, other)] == [0, 1, None, None]
    other.release(1)
    assert one.claim(0).slot == 1
    end_one()
    wait_until(lambda: other.claim(0).slot is not None)


def test_a_gap_and_a_pause_hold_for_everyone(new_view):
    (one, _), (other, _) = new_view(), new_view()
    one.release(one.claim(1000).slot)
    slot, next_in, paused_for = other.claim(0)
    assert (slot, 0 < next_in <= 1000, paused_for > 0) == (None, True, False)
    other.postpone(0, 3000)
    other.postpone(0, 5)
    assert 1000 < one.claim(0).paused_for <= 3000
