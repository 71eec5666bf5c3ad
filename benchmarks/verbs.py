"""Every other verb, through the command line, on a small and a large input."""

import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks import workloads
from benchmarks.timing import Command, alternate, once, peak, seconds, tool
from benchmarks.workloads import SITE, cold_build, ours, write

HEADER = ("Command", "Small input", "Time", "Large input", "Time", "Peak memory")
Case = tuple[str, dict[str, Command]]  # the small input, then the large one
_SIZES = (5, 1000)


def _committed_then_changed(corpus: Path, folder: Path, count: int) -> Path:
    """A project in Git whose shared parents have changed since, and been built."""
    workloads.many_runs(corpus, folder, count)
    once(ours(folder))
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    for words in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
    for name in ("grpo_math_1B.yaml", "sft.yaml"):
        workloads.edit(folder / "examples/configs" / name)
    once(ours(folder))
    return folder


def _stage(folder: Path) -> None:
    subprocess.run(["git", "add", "."], cwd=folder, check=True)


def _sweep(corpus: Path, folder: Path, points: int) -> Command:
    matrix = {"grpo.seed": list(range(points // 5)), "grpo.max_num_steps": [10, 20, 30, 40, 50]}
    write(folder / "site.yaml", SITE)
    run = {"recipe": str(workloads.pair(corpus)[0]), "infra": "site.yaml", "matrix": matrix}
    write(folder / "tao.yaml", {"runs": {"sweep": run}})
    return cold_build(folder)


def _faulty(corpus: Path, folder: Path, count: int) -> Command:
    """Every run has a misspelt key of its own, and most ask for more GPUs than a node has."""
    workloads.many_runs(corpus, folder, count)
    for index in range(count):
        write(folder / f"infra/{index}.yaml", "defaults: ../site.yaml\nfit: false\nplacement: {nodeSelectr: {a: b}}\n")
    return ours(folder, "check", status=1)


def _with_helm(corpus: Path, folder: Path, count: int) -> Command:
    workloads.many_runs(corpus, folder, count, formats=["kustomize", "helm"])
    return cold_build(folder)


def _import(folder: Path, recipe: Path, infra: Path) -> Command:
    def start_afresh() -> None:
        workloads.discard(folder, *(path.name for path in folder.glob("*")))
        write(folder / "tao.yaml", "user: researcher\nruns: {}\n")

    return ours(folder, "import", recipe, "--infra", infra)._replace(before=start_afresh)


def _one_run_cases(corpus: Path, scratch: Path) -> Iterator[Case]:
    qwen, ultra = workloads.pair(corpus), workloads.pair(corpus, "ultra_64n_pipeclean")
    site, sft = write(scratch / "site.yaml", SITE), corpus / "nemo-rl/examples/configs/sft.yaml"
    template = corpus / "tao/tao-train-dino/references/spec_template_train.yaml"
    dino = write(scratch / "dino.yaml", {"defaults": str(template), "tao": {"model": "dino", "nodes": 2, "gpus": 4}})
    wide = ["cluster.num_nodes=1000", "cluster.gpus_per_node=4", "++cluster.segment_size=4"]
    wide += ["policy.train_global_batch_size=4000"]
    yield (
        "`--help`",
        {"`tao-compile`": ours(scratch, "--help"), "`tao-apply`": Command([tool("tao-apply"), "--help"], scratch)},
    )
    yield (
        "`check RECIPE`",
        {
            "DINO template": ours(scratch, "check", dino, "--infra", site),
            "64-node Ultra pair": ours(
                scratch, "check", ultra[0], "--infra", ultra[1], "--user", "researcher", status=1
            ),
        },
    )
    yield (
        "`render`",
        {
            "qwen3 recipe": ours(scratch, "render", qwen[0], "--infra", site),
            "1,000 nodes in 250 segments": ours(scratch, "render", sft, *wide, "--infra", site),
        },
    )
    yield "`resolve`", {"SFT recipe": ours(scratch, "resolve", sft), "Ultra recipe": ours(scratch, "resolve", ultra[0])}
    yield (
        "`import`",
        {"qwen3 pair": _import(scratch / "qwen", *qwen), "64-node Ultra pair": _import(scratch / "ultra", *ultra)},
    )


def _project_cases(corpus: Path, scratch: Path) -> Iterator[Case]:
    in_git = {f"{count:,} runs": _committed_then_changed(corpus, scratch / f"git-{count}", count) for count in _SIZES}
    yield "`check`", {size: ours(folder, "check") for size, folder in in_git.items()}
    yield (
        "`explain RUN KEY`",
        {size: ours(folder, "explain", "run-4", "cluster.num_nodes") for size, folder in in_git.items()},
    )
    yield "`diff`, most runs changed", {size: ours(folder, "diff") for size, folder in in_git.items()}
    hooks = {size: ours(folder, "hook")._replace(before=partial(_stage, folder)) for size, folder in in_git.items()}
    yield "`hook`, most runs changed and staged", hooks
    for name, make in (
        ("`check`, every run faulty", _faulty),
        ("`build`, with Helm too", _with_helm),
        ("`build`, one matrix", _sweep),
    ):
        yield name, {f"{count:,} runs": make(corpus, scratch / f"{make.__name__}-{count}", count) for count in _SIZES}


def verb_rows(corpus: Path, scratch: Path, rounds: int) -> Iterator[Sequence[str]]:
    for cases in (_one_run_cases, _project_cases):
        for name, commands in cases(corpus, scratch):
            (small, few), (large, many) = alternate(commands, rounds).items()
            yield name, small, f"{seconds(few):.2f} s", large, f"{seconds(many):.2f} s", f"{peak(many):.0f} MiB"
