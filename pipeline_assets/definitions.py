"""What workspace.yaml loads: the sources of the current folder, or of $PIPELINE_HOME."""

from pipeline_assets.defs.code_location import location_definitions
from pipeline_assets.project.folder import Project

defs = location_definitions(Project.current())
