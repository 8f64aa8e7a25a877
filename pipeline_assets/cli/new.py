"""`pipeline new`."""

from pipeline_assets.authoring.new.create import create_source
from pipeline_assets.authoring.new.examples import parse_examples
from pipeline_assets.authoring.trial import try_source
from pipeline_assets.cli.arguments import current_project
from pipeline_assets.cli.output import say
from pipeline_assets.cli.try_source import print_trial


def draft_new_source(name: str, url: str, examples: list[str]) -> None:
    project = current_project()
    created = create_source(project, name, url.strip(), parse_examples(examples))
    say(f"Wrote {project.sources / name}.yaml:\n\n{created.text}")
    print_trial(try_source(created.source))
    say(f"\nTo load the table: pipeline run {name}\nTo keep it up to date: pipeline ui")
