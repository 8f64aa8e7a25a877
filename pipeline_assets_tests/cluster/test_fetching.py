from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from pipeline_assets.cluster.fetching import fetch_part, plan_parts
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.progress import no_progress
from pipeline_assets_tests.support.shop import SOURCE


def test_a_part_whose_turn_comes_after_midnight_fetches_nothing(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    source = folder.source()
    (task,) = plan_parts(source, source.today(), False, 2)
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    with time_machine.travel(tomorrow), pytest.raises(UsageError, match="is over"):
        fetch_part(source, task, no_progress)
    assert site.seen == []
