"""The speed targets: our builds against nrl-k8s, Kustomize and Helm."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import workloads
from benchmarks.timing import Command, Sample, alternate, once, peak, ratio, seconds
from benchmarks.workloads import cold_build, ours

HEADER = ("Case", "Ours", "Peak memory", "Against", "Theirs", "Result", "Target")
Row = Sequence[str]


def _row(
    case: str, mine: list[Sample], against: str, theirs: list[Sample] | None, target: float, *, faster: bool = True
) -> Row:
    start = (case, f"{seconds(mine):.2f} s", f"{peak(mine):.0f} MiB", against)
    goal = f"{target:g}x faster" if faster else f"at most {target:g}x"
    if theirs is None:
        return (*start, "not on PATH", "", goal)
    measured = ratio(theirs, mine) if faster else ratio(mine, theirs)
    met = measured >= target if faster else measured <= target
    result = f"{measured:.1f}x {'faster' if faster else 'its time'}"
    return (*start, f"{seconds(theirs):.2f} s", result, goal + ("" if met else ", missed"))


def _on_path(**peers: Command) -> dict[str, Command]:
    return {name: command for name, command in peers.items() if shutil.which(command.words[0])}


def target_rows(corpus: Path, scratch: Path, rounds: int, *, huge: bool) -> Iterator[Row]:
    one, many = workloads.one_run(corpus, scratch / "one"), scratch / "many"
    recipes = workloads.many_runs(corpus, many, 1000)
    for project in (one, many):
        once(ours(project))
    recipe, infra = workloads.pair(corpus)
    check: list[str | Path] = ["check", recipe, "infra.namespace=default", "--infra", infra]
    short = {
        "One run, `check`": (ours(scratch, *check, "--user", "researcher"), 4),
        "One run, `build`, nothing cached": (cold_build(one), 4),
        "No change, 1 run": (ours(one), 12),
        "No change, 1,000 runs": (ours(many), 5),
        "One of 1,000 runs changed": (ours(many)._replace(before=lambda: workloads.edit(recipes[500])), 2.5),
    }
    peer = _on_path(nrl_k8s=Command(["nrl-k8s", *check], scratch))
    samples = alternate({case: command for case, (command, _) in short.items()} | peer, rounds * 3)
    for case, (_, target) in short.items():
        yield _row(case, samples[case], "`nrl-k8s check`", samples.get("nrl_k8s"), target)

    long = {"ours": cold_build(many)} | _on_path(
        helm=Command(["helm", "template", "."], workloads.helm_chart(corpus, scratch / "helm", 1000)),
        kustomize=Command(
            ["kustomize", "build", "."], workloads.kustomize_overlays(corpus, scratch / "kustomize", 1000)
        ),
    )
    if huge:
        workloads.many_runs(corpus, scratch / "huge", 10_000)
        long["huge"] = cold_build(scratch / "huge")
    samples = alternate(long, rounds)
    case = "1,000 runs, nothing cached"
    yield _row(case, samples["ours"], "`kustomize build`", samples.get("kustomize"), 3)
    yield _row(case, samples["ours"], "`helm template`", samples.get("helm"), 2, faster=False)
    if huge:
        yield _row("10,000 runs, nothing cached", samples["huge"], "Our 1,000", samples["ours"], 12, faster=False)
