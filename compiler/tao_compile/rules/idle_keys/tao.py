"""Keys of TAO runs."""

from tao_compile.plan import Plan
from tao_compile.rules.idle_keys.reasons import Idle, each
from tao_compile.values import Json


def storage(plan: Plan, _section: Json) -> Idle:
    if plan.action and plan.action.request:
        yield "storage", "an action request has all its files on the staging claim"
    elif plan.action:
        keys = ("storage.secret", "storage.endpoint", "storage.image")
        if not any(name in unit.files for unit in plan.units for name in ("stage.sh", "fetch.sh", "upload.sh")):
            yield from each(keys, "this run moves nothing to or from S3")
        elif str(plan.action.spec.get("results_dir")).startswith("s3://"):
            yield "storage.bucket", "the spec's `results_dir` names the bucket"


def staging(plan: Plan, section: Json) -> Idle:
    if not (request := plan.action and plan.action.request):
        yield "staging", "it is for TAO action requests"
        return
    if "sources" in section:
        yield "staging.map", "`staging.sources` is used instead"
    if not request.get("forward_env"):
        yield "staging.credentialSecret", "the request has no `forward_env`"
    rows = range(len(section.get("sources", ())))
    yield from each((("staging", "sources", row, "sha256") for row in rows), "staged files are not checked")
