"""Whether a TAO run's pods can see what it reads."""

from collections.abc import Iterator

from tao_compile.diagnostics import Span
from tao_compile.model.action import Action
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.places import mount_of
from tao_compile.rules.recipe.tao.spec import is_read
from tao_compile.values import leaves

_OF_THE_IMAGE = ("/opt/", "/usr/", "/dev/", "/tmp/")
_INPUT_ENDINGS = ("checkpoint", "checkpoint_path", "model_path", "backbone_path", "trt_engine")


def _paths(plan: Plan, action: Action) -> Iterator[tuple[str, Span]]:
    declared = {tuple(map(str, entry.key)) for entry in action.inputs}
    for entry in action.inputs:
        if not entry.optional and entry.uri.startswith(("/", "lustre://", "file://")):
            yield "/" + entry.uri.rpartition("://")[2].lstrip("/"), entry.at
    written = {output.path for output in plan.outputs}
    for path, value in leaves(action.spec.data):
        if (
            type(value) is str
            and value.startswith("/")
            and value not in written
            and tuple(map(str, path)) not in declared
        ):
            is_input = path[0] == "dataset" or (path[0] != "gen_trt_engine" and str(path[-1]).endswith(_INPUT_ENDINGS))
            if is_input and is_read(plan, action.name, path):
                yield value, action.spec.span(path)


def input_not_mounted(plan: Plan) -> Findings:
    """An input that lies under none of the pod's mounts must be in the image, or the run fails at its start.

    This covers declared inputs, and the dataset and checkpoint paths that the action reads. It is a warning, since
    the image is not looked into.
    """
    if not (action := plan.action) or action.settings.get("execution.pre_commands"):  # those may fetch it
        return
    group, missing = plan.trainer.groups[0], dict[str, tuple[str, Span]]()
    for path, at in _paths(plan, action):
        if not path.startswith(_OF_THE_IMAGE) and not mount_of(group, path):
            missing.setdefault(path.split("/")[1], (path, at))  # one absent volume is one cause
    for top, (path, at) in missing.items():
        root = plan.infra.get("workspace.mountPath")
        fix = (
            f"Mount a volume at `/{top}`, "
            + (f"use a path under `{root}`, " if root else "")
            + "or give an `s3://` URI."
        )
        yield Finding(f"`{path}` is under none of the pod's mounts", fix, (at,), "warning")


RULES = (input_not_mounted,)
