"""What every workload takes from its inputs in the same way."""

import os
import re
from collections.abc import Mapping
from shlex import quote

from tao_compile.diagnostics import Diagnostic, warning
from tao_compile.model.inputs import Inputs
from tao_compile.model.texts import texts
from tao_compile.plan import Unit
from tao_compile.pods import mount
from tao_compile.source.config import Config
from tao_compile.values import Json
from tao_compile.workloads.scripts import FILES_AT

RCLONE_IMAGE = "docker.io/rclone/rclone:1.71"
# `${results_dir}` is an interpolation, not a placeholder.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(config_path|job_id|results_dir)\}")
_HEALTH_TIMEOUT = 300


def run_name(inputs: Inputs) -> str:
    request = inputs.request
    stem = os.path.splitext(os.path.basename(request.recipe.value))[0] if request.recipe else ""
    return str(request.name or inputs.infra.get("kuberay.training.name") or stem or inputs.profile.name or "run")


def folder_id(inputs: Inputs, run_id: str) -> str:
    """The run whose folder this one writes to."""
    return inputs.request.resume.value if inputs.request.resume else run_id


def filled(text: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text) if "{" in text else text


def as_script(text: str) -> str:
    """With LF line ends, even where a JSON string or an argument held CRLF."""
    return text.replace("\r\n", "\n").rstrip("\n") + "\n"


def launch_variables(infra: Config, run_id: str) -> dict[str, str]:
    return {"TAO_RUN_ID": run_id} | texts(infra, "launch.env")


def with_files(template: Json, config_map: str) -> Json:
    return mount(template, "tao-run-files", {"configMap": {"name": config_map}}, FILES_AT, readOnly=True)


def health_checks(infra: Config, units: list[Unit]) -> list[str]:
    """Shell lines that wait for each of these Deployments and daemons."""
    sections = [infra.get(unit.origin, {}) for unit in units]
    return [
        f"await_health {quote(section['healthCheckUrl'])} {int(section.get('healthCheckTimeoutS', _HEALTH_TIMEOUT))}"
        for section in sections
        if "healthCheckUrl" in section
    ]


def fit_notice(inputs: Inputs) -> Diagnostic:
    message = f"`fit` reshaped the run for {inputs.profile.name} at the same GPU total; GPU memory is not checked"
    return warning("fit-memory", inputs.infra.span("fit"), message, "Try a short run first, then ignore `fit-memory`.")
