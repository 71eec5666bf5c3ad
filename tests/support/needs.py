"""What a test needs from outside the repository. Without it, the test skips and says why."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = REPOSITORY.parent / "shared"


def missing(reason):
    if os.environ.get("TAO_TEST_NO_SKIPS"):
        pytest.fail(f"skips are forbidden: {reason}")
    pytest.skip(reason)


def shared(*parts):
    path = SHARED.joinpath(*parts)
    if not path.exists():
        missing(f"../shared/{'/'.join(parts)} is absent")
    return path


def program(name):
    return shutil.which(name) or missing(f"{name} is not on PATH")


def folder_from(variable, what):
    return Path(os.environ.get(variable) or missing(f"{variable} does not name {what}"))


def oldest_programs():
    return folder_from("TAO_TEST_OLDEST", "a folder with Helm 3 and the Kubernetes 1.29 servers")


def pod_python():
    return folder_from("TAO_TEST_POD_PYTHON", "a virtual environment with PyTorch and Ray")
