"""What workspace.yaml loads: the sources of the current folder, or of $PIPELINE_HOME."""

from pipeline_assets.defs.build import project_definitions
from pipeline_assets.project.folder import Project

defs = project_definitions(Project.current())
