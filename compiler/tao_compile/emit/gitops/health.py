"""When a workload is healthy, in Lua for Argo CD and in CEL for Flux. Neither tool knows these kinds.

`Complete` alone is no success: a stopped Ray job ends there too. A daemon is healthy only while it runs.
"""

from tao_compile import marks
from tao_compile.emit.kustomize import Tree, yaml_file

_RAY_JOB = f"""\
local status = obj.status or {{}}
local phase = status.jobDeploymentStatus or ""
local daemon = (obj.metadata.labels or {{}})["{marks.LONG_LIVED}"] == "true"
local health = "Progressing"
if daemon and phase == "Running" and status.jobStatus == "RUNNING" then
  health = "Healthy"
elseif not daemon and phase == "Complete" and status.jobStatus == "SUCCEEDED" then
  health = "Healthy"
elseif phase == "Complete" or phase == "Failed" or phase == "ValidationFailed" then
  health = "Degraded"
elseif phase == "Suspended" then
  health = "Suspended"
end
return {{ status = health, message = status.message or phase }}
"""
_RAY_CLUSTER = """\
local status = obj.status or {}
local health = ({ ready = "Healthy", failed = "Degraded", suspended = "Suspended" })[status.state or ""]
return { status = health or "Progressing", message = status.reason or status.state or "" }
"""
# For Jobs too: Argo CD's own rule takes one that was suspended and resumed, as under Kueue, for finished.
_BY_CONDITION = """\
local meaning = { Complete = "Healthy", Completed = "Healthy", Failed = "Degraded" }
local health = { status = "Progressing", message = "" }
for _, condition in ipairs((obj.status or {}).conditions or {}) do
  if condition.status == "True" and meaning[condition.type] then
    return { status = meaning[condition.type], message = condition.message or "" }
  elseif condition.status == "True" and condition.type == "Suspended" then
    health = { status = "Suspended", message = condition.message or "" }
  end
end
return health
"""
_LUA_RULES = {
    "ray.io_RayJob": _RAY_JOB,
    "ray.io_RayCluster": _RAY_CLUSTER,
    "jobset.x-k8s.io_JobSet": _BY_CONDITION,
    "batch_Job": _BY_CONDITION,
}


def _is(field: str, *values: str) -> str:
    return f"(has(status.{field}) && status.{field} in {list(values)})"


_DAEMON = f"(has(metadata.labels) && '{marks.LONG_LIVED}' in metadata.labels)"
_PHASE = "jobDeploymentStatus"
CEL_RULES = [
    {
        "apiVersion": "ray.io/v1",
        "kind": "RayJob",
        "failed": f"{_is(_PHASE, 'Failed', 'ValidationFailed')} ||\n"
        f"({_is(_PHASE, 'Complete')} &&\n ({_DAEMON} ||\n  !{_is('jobStatus', 'SUCCEEDED')}))\n",
        "current": f"{_DAEMON}\n? {_is(_PHASE, 'Running')} &&\n  {_is('jobStatus', 'RUNNING')}\n"
        f": {_is(_PHASE, 'Complete')} &&\n  {_is('jobStatus', 'SUCCEEDED')}\n",
    },
    {
        "apiVersion": "ray.io/v1",
        "kind": "RayCluster",
        "failed": _is("state", "failed"),
        "current": _is("state", "ready"),
    },
    {
        "apiVersion": "jobset.x-k8s.io/v1alpha2",
        "kind": "JobSet",
        "failed": _is("terminalState", "Failed"),
        "current": _is("terminalState", "Completed"),
    },
]


def argocd_files() -> Tree:
    """A patch for `argocd-cm`, the only place where Argo CD takes health rules."""
    data = {f"resource.customizations.health.{kind}": script for kind, script in _LUA_RULES.items()}
    patch = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": data}
    return {"health.yaml": yaml_file(patch)}
