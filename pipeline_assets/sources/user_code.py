"""Loads the user's function or schema that a source names as `module:name`."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from types import ModuleType
from typing import Any

from pipeline_assets.project.errors import SourceError
from pipeline_assets.sources.request_spec import UserFunction
from pipeline_assets.sources.source import Source


def load_named(source: Source, key: str, kind: str, fits: Callable[[Any], bool]) -> Any:
    """The object under `key`, which `fits` must accept as that `kind` of thing."""
    reference = getattr(source.spec, key)
    path = source.module_file(reference)
    assert path, "checked when the source was loaded"
    code = UserFunction(reference, path.read_bytes(), path, source.project.root)
    return run_module(code, key, f"the {key} of {source.name}", kind, fits)


def run_module(
    code: UserFunction, key: str, role: str, kind: str, fits: Callable[[Any], bool]
) -> Any:
    """Runs the module, and returns the object that the reference names."""
    module_name, _, name = code.reference.partition(":")
    if str(code.project_root) not in sys.path:
        sys.path.append(str(code.project_root))
    # Not imported, so that the code that runs is always the code that the digest covers.
    module = ModuleType(f"pipeline_{key}_{module_name.replace('.', '_')}")
    module.__file__ = str(code.path)
    sys.modules[module.__name__] = module
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(code.code, code.path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise SourceError(
            f"{code.path.name}, {role}, fails to load: {type(error).__name__}: {error}"
        ) from None
    if not fits(found := getattr(module, name, None)):
        raise SourceError(f"{code.path.name} has no {kind} `{name}`. Correct `{key}`.")
    return found
