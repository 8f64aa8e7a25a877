"""`pipeline test-alerts`."""

from pipeline_assets.alerts.channels import send
from pipeline_assets.alerts.state import Alert
from pipeline_assets.cli.arguments import choose_source
from pipeline_assets.cli.output import say, warn
from pipeline_assets.project.errors import PipelineError, UsageError


def send_test_alerts(name: str) -> int:
    source = choose_source(name)
    if not source.spec.alerts:
        raise UsageError(f"{source.name} has no `alerts`. Add a list of Apprise URLs to its file.")
    alert = Alert(kind="info", title=f"{source.name}: a test", body="Its alerts will arrive here.")
    exit_code = 0
    for number, channel in enumerate(source.spec.alerts, start=1):
        try:
            send(source.project, channel, alert)
            say(f"Channel {number}: sent.")
        except PipelineError as error:
            warn(f"Channel {number}: {error}")
            exit_code = PipelineError.exit_code
    return exit_code
