"""`build` and `check` for a project. The cache is asked before anything heavy is imported."""

import os

from tao_compile.project.builder.cache import Cache
from tao_compile.project.lock import locked
from tao_compile.project.outcome import Options, Result


def build_project(project_file: str, options: Options) -> Result:
    """Paths in the result are relative to the project's folder."""
    folder, name = os.path.split(project_file)
    root = os.path.realpath(folder)
    with locked(root, shared=not options.write):
        cache = Cache(root)
        if not (options.only or options.relaunch or options.ignore) and (result := cache.whole_result(name)):
            if options.write:
                cache.save_stamps()
            return result
        from tao_compile.project.builder.session import Session

        return Session(cache, name, options).run()
