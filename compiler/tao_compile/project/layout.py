"""Where a project keeps things."""

import os

PROJECT_FILES = ("tao.yaml", "tao.yml")
OUT = "out"
CHART = "_chart"
GITOPS = "_gitops"
ARGOCD = "_argocd"
BASE = "base"
RECORD = "run.json"
CACHE = ".tao-cache"
STAGING = ".tao-staging"  # within out/, so that a rename never crosses file systems


def variant_folder(variant: str) -> str:
    return BASE if variant == BASE else f"overlays/{variant}"


def variant_values(variant: str) -> str:
    return "helm/values.yaml" if variant == BASE else f"helm/values-{variant}.yaml"


def gitops_path(environment: str, run: str) -> str:
    return f"{GITOPS}/{environment}/{run}.yaml"


def find_project(start: str = ".") -> str | None:
    """The project file here or above, relative to `start`."""
    folder, up = os.path.realpath(start), ""
    while True:
        for name in PROJECT_FILES:
            if os.path.isfile(os.path.join(folder, name)):
                return os.path.join(up, name)
        if folder == os.path.dirname(folder):
            return None
        folder, up = os.path.dirname(folder), os.path.join(up, "..")
