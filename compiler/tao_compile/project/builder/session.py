"""One pass over a project: compile what the cache cannot vouch for, then change out/ only if all is well."""

import contextlib
from collections.abc import Iterator
from hashlib import sha256

from tao_compile.bundled import SHIPPED
from tao_compile.diagnostics import Diagnostic, Refusal, Span, by_cause, error, has_errors
from tao_compile.emit.gitops.health import argocd_files
from tao_compile.emit.helm import chart_files
from tao_compile.project.builder.cache import Cache, gitops_in_out, listing_of_out, names_in_out
from tao_compile.project.builder.collisions import collisions
from tao_compile.project.builder.gitops import deployed_paths, is_orphan
from tao_compile.project.builder.parallel import cores, unordered_map
from tao_compile.project.builder.reconcile import reconcile
from tao_compile.project.definition import Project, Run, load_project, runs_called
from tao_compile.project.layout import ARGOCD, CHART, GITOPS, OUT, RECORD, STAGING
from tao_compile.project.outcome import Options, Outcome, Result
from tao_compile.project.record import digests_of, listed_files, read_record
from tao_compile.project.tree import OutputTree
from tao_compile.rules import require_rules
from tao_compile.source.files import Sources

_STALE = {
    "new": "is missing",
    "changed": "is not what the inputs compile to",
    "removed": "is left over from a run that is gone",
}
_STATIC = {CHART: chart_files, ARGOCD: argocd_files}  # folders that belong to no run


class Session:
    def __init__(self, cache: Cache, project_file: str, options: Options) -> None:
        self.cache, self.project_file, self.options = cache, project_file, options
        self.sources = Sources(cache.root)
        self.tree = OutputTree(cache.root)

    def run(self) -> Result:
        try:
            project = load_project(self.sources, self.project_file)
            if self.options.ignore:
                require_rules(self.options.ignore)
                ignored = [*project.ignore, *self.options.ignore]
                project = project._replace(config=project.config.with_data(project.config.data | {"ignore": ignored}))
            with self.tree if self.options.write else contextlib.nullcontext():
                return self._run(project, dict(self.sources.reads))
        except Refusal as refusal:
            return Result(by_cause(refusal.diagnostics), {}, [])
        except OSError as problem:
            message = f"cannot write {OUT}/: {problem.strerror}"
            return Result(
                [error("output-io", Span(OUT), message, "Make room, or make it writable, and build again.")], {}, []
            )

    def _run(self, project: Project, project_reads: dict[str, str | None]) -> Result:
        write, only = self.options.write, {run.name for run in runs_called(project, self.options.only)}
        keys = self._keys(project)
        outcomes = self._outcomes(project, keys, only)
        others = [
            *self._static(CHART, "helm" in project.formats),
            *self._static(ARGOCD, project.gitops == "argocd"),
            *(() if only else (*self._leftovers(project), *self._orphans(project))),
        ]
        everything = [*outcomes.values(), *others]
        diagnostics = [found for outcome in outcomes.values() for found in outcome.diagnostics]
        diagnostics += self._collisions(project, outcomes)
        if not write:
            diagnostics += [self._stale(outcome) for outcome in everything if outcome.state in _STALE]
        diagnostics = by_cause(diagnostics)
        read = {path for outcome in outcomes.values() for path, digest in (outcome.inputs or {}).items() if digest}
        inputs = sorted(path for path in read | project_reads.keys() if not path.startswith(SHIPPED))
        if write and not (diagnostics if self.options.strict else has_errors(diagnostics)):
            self.cache.staging_done()
            self._commit(everything, keep_environments=bool(project.gitops))
            files = project_reads | {path: digest for other in others for path, digest in (other.outputs or {}).items()}
            self._remember(outcomes, keys, None if only else (files, [*project_reads], diagnostics))
        states = {one.name: one.state for one in everything if one.name in outcomes or one.state != "unchanged"}
        pending = {name: one.pending for name, one in outcomes.items() if one.pending}
        return Result(diagnostics, states, inputs, pending or None)

    @staticmethod
    def _keys(project: Project) -> dict[str, str]:
        """All that tao.yaml says of each run."""
        shared = repr([project.user, {key: value for key, value in project.config.data.items() if key != "runs"}])
        entries = {key: repr({**entry, "matrix": None}) for key, entry in project.config.get("runs", {}).items()}
        return {run.name: sha256(f"{shared}{entries[run.key]}{run.point}".encode()).hexdigest() for run in project.runs}

    def _outcomes(self, project: Project, keys: dict[str, str], only: set[str]) -> dict[str, Outcome]:
        relaunch = {run.name for run in runs_called(project, self.options.relaunch)}
        runs = [run for run in project.runs if not only or run.name in only or run.name in relaunch]
        found = {
            run.name: None if run.name in relaunch else self.cache.outcome(run.name, keys[run.name]) for run in runs
        }
        project_read = {self.project_file: self.sources.reads[self.project_file]}

        def compile_one(run: Run) -> Outcome:
            outcome, files = reconcile(self.sources, self.cache.fingerprints, project, run, run.name in relaunch)
            if files and self.options.write:
                self.tree.stage(run.name, files)
            if self.options.preview:
                outcome = outcome._replace(pending=files)
            spans = [span for one in outcome.diagnostics for span in (one.at, *one.related)]
            if any(
                span.file == self.project_file and span.text
                for span in (*spans, *(held.at for held in outcome.holdings))
            ):
                outcome = outcome._replace(inputs=(outcome.inputs or {}) | project_read)  # its lines may move
            return outcome

        stale = [run for run in runs if found[run.name] is None]
        compiled = unordered_map(compile_one, stale, self.options.jobs or cores())
        found |= {outcome.name: outcome for outcome in self.options.progress(compiled, len(stale))}
        return {name: outcome for name, outcome in found.items() if outcome}

    def _collisions(self, project: Project, outcomes: dict[str, Outcome]) -> Iterator[Diagnostic]:
        ignored = {run.name: run.entry.get("ignore", ()) for run in project.runs}
        for found in collisions(outcomes.values()):
            if found.rule not in project.ignore and not any(found.rule in ignored[name] for name in found.runs):
                yield found

    def _static(self, name: str, wanted: bool) -> Iterator[Outcome]:
        files = _STATIC[name]()
        digests: dict[str, str | None] = {f"{OUT}/{name}/{path}": digest for path, digest in digests_of(files).items()}
        same = [path for path, digest in digests.items() if self.cache.fingerprints.of(path) == digest]
        if not wanted:
            # With no record of its own, the folder is only known for ours while it is as we write it.
            is_ours = len(same) == len(files)
            now = {path: None if is_ours else self.cache.fingerprints.of(path) for path in digests}
            yield Outcome(name, "removed" if is_ours else "unchanged", outputs=now, differing=tuple(same))
        elif differing := tuple(path for path in digests if path not in same):
            if self.options.write:
                self.tree.stage(name, files)
            yield Outcome(name, "changed" if same else "new", outputs=digests, differing=differing)
        else:
            yield Outcome(name, "unchanged", outputs=digests)

    def _leftovers(self, project: Project) -> Iterator[Outcome]:
        names = {GITOPS, *_STATIC, *(run.name for run in project.runs)}
        for name in names_in_out(self.cache.root):
            path = f"{OUT}/{name}/{RECORD}"
            if name in names:
                continue
            if record := read_record(self.cache.root, name):
                yield Outcome(name, "removed", outputs={path: None}, differing=(path, *listed_files(record)))
            else:
                yield Outcome(name, "unchanged", outputs={path: self.cache.fingerprints.of(path)})

    def _orphans(self, project: Project) -> Iterator[Outcome]:
        """GitOps files whose run's record was deleted, or lost them in a merge. Each would still start its run."""
        unexpected = set(gitops_in_out(self.cache.root)) - deployed_paths(project)
        digests = {f"{OUT}/{path}": self.cache.fingerprints.of(f"{OUT}/{path}") for path in sorted(unexpected)}
        orphans = tuple(path for path, digest in digests.items() if digest and is_orphan(self.cache.root, path))
        outputs = {path: None if path in orphans else digest for path, digest in digests.items()}
        yield Outcome(GITOPS, "removed" if orphans else "unchanged", outputs=outputs, differing=orphans)

    @staticmethod
    def _stale(outcome: Outcome) -> Diagnostic:
        message = f"the output of `{outcome.name}` {_STALE[outcome.state]}"
        return error("output-stale", Span(outcome.differing[0]), message, "Run `tao-compile build`.")._replace(
            runs=(outcome.name,)
        )

    def _commit(self, outcomes: list[Outcome], *, keep_environments: bool) -> None:
        # Removals first: where case does not count, a renamed run has its old folder.
        for outcome in sorted(outcomes, key=lambda outcome: outcome.state != "removed"):
            if outcome.name == GITOPS:
                self.tree.undeploy([path.removeprefix(f"{OUT}/") for path in outcome.differing], keep_environments)
            elif outcome.state in _STALE and outcome.name in _STATIC:
                self.tree.commit(outcome.name, _STATIC[outcome.name]())
            elif outcome.state in _STALE:
                old = None if outcome.state == "new" else read_record(self.cache.root, outcome.name)
                self.tree.commit_run(outcome.name, old, outcome.outputs or (), keep_environments=keep_environments)

    def _remember(
        self,
        outcomes: dict[str, Outcome],
        keys: dict[str, str],
        whole: tuple[dict[str, str | None], list[str], list[Diagnostic]] | None,
    ) -> None:
        summary = None
        if whole:
            folders = [name for name in listing_of_out(self.cache.root) if name != STAGING]
            summary = {"files": whole[0], "inputs": whole[1], "diagnostics": whole[2], "folders": folders}
        self.cache.save({name: (keys[name], outcome) for name, outcome in outcomes.items()}, summary)
