from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from pipeline_assets.cluster.runner import fetch_tasks
from pipeline_assets.cluster.work import fetch_shard
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.progress import no_progress
from pipeline_assets_tests.support.shop import SOURCE


def test_a_shard_whose_turn_comes_after_midnight_fetches_nothing(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    source = folder.source()
    (task,) = fetch_tasks(source, source.today(), False, 2)
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    with time_machine.travel(tomorrow), pytest.raises(UsageError, match="is over"):
        fetch_shard(source, task.model_dump_json(), no_progress)
    assert site.seen == []
