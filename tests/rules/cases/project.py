import re

from support.case import Case
from support.project import PROJECT
from support.repository import build_with_older_compiler, commit_all, git

ONE = "runs:\n  grpo:\n    recipe: grpo.yaml\n    infra: infra.yaml\n"
TWO = "runs:\n  a: {recipe: grpo.yaml, infra: infra.yaml%s}\n  b: {recipe: grpo.yaml, infra: infra.yaml%s}\n"
_TEXT_REPORT = re.compile(r"^(error|warning)\[(.*?)\]: (.*)\n *--> (.*):(\d+):\d+\n(?:.+\n)*? *= fix: (.*)", re.M)


def said_by(*words):
    def diagnostics(project):
        return [
            {"severity": severity, "rule": rule, "message": message, "file": file, "line": int(line), "fix": fix}
            for severity, rule, message, file, line, fix in _TEXT_REPORT.findall(project.run(*words).stderr)
        ]

    return diagnostics


def case(rule, files, fix, **options):
    return Case(rule, files, fix, recipe=None, **{"command": said_by("build")} | options)


def committed(project):
    project.build()
    commit_all(project.root)


def forgetting(path):
    def prepare(project):
        committed(project)
        git(project.root, "rm", "--cached", "--quiet", path)

    return prepare


def with_a_new_overlay(project):
    build_with_older_compiler(project)
    project.write("tao.yaml", project.read("tao.yaml") + "    overlays: [debug]\n")


def with_a_file_in_the_way(project):
    project.build()
    project.write("out/grpo/helm/values.yaml", "mine: true\n")
    project.append("tao.yaml", "formats: [helm]\n")


CASES = [
    case(
        "deploy-needed",
        {"tao.yaml": f"gitops: flux\n{ONE}    overlays: [debug]  # <-\n"},
        ("# <-", "\n    deploy: {production: debug}"),
    ),
    case(
        "repository-needed",
        {"tao.yaml": f"gitops: argocd  # <-\n{ONE}"},
        ("# <-", "\nrepository: {url: git@example.com:team/runs.git}"),
    ),
    case(
        "run-name",
        {"tao.yaml": f"{ONE}  GRPO: {{recipe: grpo.yaml, infra: infra.yaml}}  # <-\n"},
        ("GRPO", "other"),
    ),
    case(
        "shared-folder",
        {"tao.yaml": TWO % ("", ""), "+grpo.yaml": "checkpointing: {checkpoint_dir: /mnt/work/shared}  # <-\n"},
        ("/mnt/work/shared", "results"),
    ),
    case(
        "shared-object",
        {"tao.yaml": TWO % ((", raycluster: true",) * 2), "+infra.yaml": "kuberay: {training: {name: ours}}  # <-\n"},
        ("true}\n  b", "false}\n  b"),
    ),
    case(
        "output-stale",
        {"tao.yaml": ONE},
        lambda project: project.build(),
        at=("out/grpo/run.json", 1),
        command=None,
    ),
    case(
        "output-io",
        {"tao.yaml": ONE, "out": "a file, not a folder\n"},
        lambda project: (project.root / "out").unlink(),
        at=("out", 1),
    ),
    case(
        "output-not-ours",
        {"tao.yaml": ONE},
        lambda project: (project.root / "out/grpo/helm/values.yaml").unlink(),
        at=("out/grpo/helm/values.yaml", 1),
        prepare=with_a_file_in_the_way,
    ),
    case(
        "output-held",
        {"tao.yaml": ONE},
        lambda project: project.build("--relaunch", "grpo"),
        severity="warning",
        at=("tao.yaml", 1),
        prepare=build_with_older_compiler,
    ),
    case(
        "relaunch-needed",
        {"tao.yaml": ONE.replace("grpo:", "grpo:  # <-")},
        lambda project: project.build("--relaunch", "grpo"),
        prepare=with_a_new_overlay,
    ),
    *(
        case(
            rule,
            {"tao.yaml": PROJECT},
            lambda project: git(project.root, "add", "--all"),
            at=(path, 1),
            prepare=forgetting(path),
            command=said_by("hook"),
        )
        for rule, path in (("input-not-staged", "base.yaml"), ("output-not-staged", "out/dino/base/job.yaml"))
    ),
]
