"""`init`: a project that builds, with editor schemas, the pre-commit hook and .gitattributes."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import yaml

from tao_compile.diagnostics import Span, argument, refuse
from tao_compile.model.profile import load_profile
from tao_compile.project import git
from tao_compile.project.editing import read_text, replace_file, round_trip
from tao_compile.project.layout import PROJECT_FILES
from tao_compile.project.schemas import EDITOR_FOLDER, schema_files
from tao_compile.source.dump import to_yaml
from tao_compile.source.files import Sources
from tao_compile.values import Json, present

HOOK_CONFIG = ".pre-commit-config.yaml"
_RUNS = {"nemo-rl": "grpo", "tao": "dino"}
_ATTRIBUTES = f"""\
# Output is compared byte for byte, so Git must not change its line ends.
out/** -text
out/*/run.json linguist-generated
out/_chart/** linguist-generated
{EDITOR_FOLDER}/** linguist-generated
"""


class Choices(NamedTuple):
    workload: str
    profile: str
    user: str | None
    gitops: str
    repo_url: str | None
    hook_repo: str | None
    hook_rev: str | None


def _repository(folder: str) -> tuple[str, str]:
    """The top of the Git repository, and the project's path within it. With none, the project will be the top."""
    nearest = next(place for place in (Path(folder).resolve(), *Path(folder).resolve().parents) if place.is_dir())
    try:
        top = git.top_folder(str(nearest))
        return os.path.relpath(top), git.prefix_of(folder, top).rstrip("/")
    except git.GitError:
        return folder, ""


def _hook(choices: Choices, prefix: str) -> Json:
    hook: Json = {"id": "tao-compile"} | present(args=[prefix] if prefix else None)
    if choices.hook_repo:
        return {"repo": choices.hook_repo, "rev": choices.hook_rev, "hooks": [hook]}
    installed = {"name": "tao-compile", "entry": "tao-compile hook", "language": "system"}
    return {"repo": "local", "hooks": [hook | installed | {"always_run": True, "pass_filenames": False}]}


def _with_hook(path: str, entry: Json) -> str:
    if not os.path.exists(path):
        # Two branches can each be built, merge cleanly, and leave the output stale.
        return to_yaml({"default_install_hook_types": ["pre-commit", "pre-merge-commit"], "repos": [entry]})

    def add(config: Any) -> None:
        config["repos"] = config.get("repos") or []
        config["repos"].append(entry)

    try:
        text = read_text(path)
        hooks = [hook for repo in (yaml.safe_load(text) or {}).get("repos") or () for hook in repo["hooks"]]
        is_there = any(
            hook["id"].startswith("tao-compile") and hook.get("args") == entry["hooks"][0].get("args") for hook in hooks
        )
    except (yaml.YAMLError, ValueError, AttributeError, KeyError, TypeError):
        raise refuse("invalid-value", Span(path), "this is not a pre-commit configuration", "Correct it.") from None
    return text if is_there else round_trip(text, add)


def add_attributes(folder: str) -> str:
    """Gives the path of the file."""
    path = os.path.normpath(os.path.join(folder, ".gitattributes"))
    text = read_text(path) if os.path.exists(path) else ""
    if not {*_ATTRIBUTES.splitlines()} <= {*text.splitlines()}:
        replace_file(path, text + ("\n" if text and not text.endswith("\n") else "") + _ATTRIBUTES)
    return path


def _texts(choices: Choices, folder: str, prefix: str) -> dict[str, str]:
    profile = load_profile(Sources(folder), "", choices.profile, argument(f"--profile {choices.profile}"))
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(os.path.dirname(__file__)),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    templates.filters["yaml"] = lambda text: re.sub(r"\n(\.\.\.\n)?$", "", to_yaml(text))
    run = _RUNS[choices.workload]
    values = choices._asdict() | {"run": run, "gpus": profile.gpus or 1, "prefix": prefix, "schemas": EDITOR_FOLDER}
    files = {PROJECT_FILES[0]: "project", f"recipes/{run}.yaml": choices.workload, "infra/site.yaml": "infra"}
    return {path: templates.get_template(f"{name}.j2").render(values) for path, name in files.items()}


def start_project(folder: str, choices: Choices) -> list[str]:
    """The files that were written. One that exists is only added to, or else nothing is written."""

    def placed(path: str, base: str = folder) -> str:
        return os.path.normpath(os.path.join(base, path))

    top, prefix = _repository(folder)
    texts = _texts(choices, folder, prefix)
    for path in map(placed, (*PROJECT_FILES, *texts)):
        if os.path.lexists(path):
            raise refuse("output-not-ours", Span(path), f"`{path}` exists", "Start the project in another folder.")
    texts |= {f"{EDITOR_FOLDER}/{name}": text for name, text in schema_files().items()}
    files = {placed(path): text for path, text in texts.items()}
    try:
        files[placed(HOOK_CONFIG, top)] = _with_hook(placed(HOOK_CONFIG, top), _hook(choices, prefix))
        for path, text in files.items():
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            replace_file(path, text)
        return [*files, add_attributes(folder)]
    except (OSError, UnicodeError) as problem:
        raise refuse("output-io", argument(folder), f"cannot write the project: {problem}", "Correct that.") from None
