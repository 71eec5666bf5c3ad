"""The real Kustomize and Helm."""

import subprocess

from support.needs import oldest_programs, program
from support.project import load_all


def output_of(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, timeout=300, check=False, **options)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    return result.stdout.decode()


def kustomize_build(folder):
    return load_all(output_of(program("kustomize"), "build", folder))


def helm(major):
    return program("helm") if major == 4 else oldest_programs() / "helm"


def helm_template(major, chart, values):
    return load_all(output_of(helm(major), "template", chart, "--values", values))
