"""Keys that are in the wrong place in a recipe, where they do nothing, or not what was meant."""

from tao_compile.model.nodes import ALGORITHMS
from tao_compile.plan import Plan
from tao_compile.rules.finding import Finding, Findings
from tao_compile.source.files import SUFFIXES
from tao_compile.values import KeyPath, dig, leaves

_OF_INFRA = {"profile", "namespace", "image", "fit", "restarts", "scheduler", "workspace", "launch", "kuberay"}
_OF_TAO_BLOCK = {"nodes", "gpus"}


def _dotted(plan: Plan) -> list[KeyPath]:
    """At the top; or, in an overlay, wherever the first part names a section beside it."""
    data = plan.action.spec.data if plan.action else plan.recipe.data
    paths: list[KeyPath] = [(key,) for key in data if "." in str(key)]
    for path in plan.inputs.recipe.edited():
        if len(path) > 1 and "." in str(path[-1]):
            section = dig(data, (*path[:-1], str(path[-1]).partition(".")[0]))
            paths += [path] if type(section) is dict else []
    return [path for path in paths if type(path[-1]) is str]


def dotted_key(plan: Plan) -> Findings:
    """In a file, `train.num_epochs: 3` is one key with a dot in it, and sets nothing under `train`.

    Only arguments, `set` and `matrix` read dots as a path. A spec-bundle allows no such key at any depth, which is an
    `invalid-value`.
    """
    for path in _dotted(plan):
        *sections, last = path[-1].split(".")
        nested = "".join(f"{section}: {{" for section in sections) + f"{last}: ..." + "}" * len(sections)
        at = plan.recipe.span(path, of_key=True)
        yield Finding(f"the key `{path[-1]}` holds a dot", f"Nest it: `{nested}`.", (at,))


def misplaced_key(plan: Plan) -> Findings:
    """A recipe takes any key, so one that belongs to the infra file or to the `tao` block does nothing there.

    That is a warning. `default:` for `defaults:` is an error, since the whole parent is lost.
    """
    recipe = plan.inputs.recipe
    if plan.action and plan.action.form != "spec":
        return
    for key, value in recipe.data.items():
        if key == "default" and any(str(one).endswith(SUFFIXES) for _, one in leaves(value)):
            at = recipe.span((key,), of_key=True)
            yield Finding("`default` names a parent file, which is not read", "Did you mean `defaults`?", (at,))
        elif key in _OF_INFRA or (plan.action and key in _OF_TAO_BLOCK):
            fix = f"Move it to {'the infra file' if key in _OF_INFRA else 'the `tao` block'}."
            at = recipe.span((key,), of_key=True)
            yield Finding(f"`{key}` at the top of a recipe does not shape the run", fix, (at,), "warning")


def several_algorithms(plan: Plan) -> Findings:
    """The default entrypoint follows from the algorithm's section, so a second section could change what is trained.

    It usually comes from an overlay or a parent that was written for another algorithm.
    """
    present = [name for name in ALGORITHMS if plan.recipe.data.get(name) is not None]
    if plan.entrypoint and not plan.entrypoint.script and len(present) > 1:
        message = f"the recipe has sections for {' and '.join(f'`{name}`' for name in present)}"
        fix = "Remove the one that is not meant, or set it to null; or name the script in `launch.entrypoint`."
        yield Finding(message, fix, plan.recipe.places(*present))


RULES = (dotted_key, misplaced_key, several_algorithms)
