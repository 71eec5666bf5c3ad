"""Finds the profile that is closest to an nrl-k8s file's pods, and the infra file that makes up the rest."""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from tao_compile.diagnostics import Refusal, Span
from tao_compile.model.profile import load_profile
from tao_compile.model.request import Named, Request
from tao_compile.model.texts import texts
from tao_compile.pipeline import Compiled, compile_run
from tao_compile.plan import Plan
from tao_compile.project.migrate.draft import OPTIONAL, TRAINING, completed, outline, tidied, without
from tao_compile.project.migrate.text import infra_text
from tao_compile.project.migrate.view import Difference, differences, view_of
from tao_compile.source.files import Sources
from tao_compile.values import ABSENT, Json, dig, dotted


class Drafts(Sources):
    """Also reads infra files that are not written yet."""

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self.unwritten: dict[str, bytes] = {}

    def read(self, path: str, asked_at: Span) -> bytes:
        return self.unwritten[path] if path in self.unwritten else super().read(path, asked_at)

    def compile(self, request: Request, text: str, path: str = "") -> Compiled:
        path = path or f"draft-{sha256(text.encode()).hexdigest()}.yaml"
        self.unwritten[path] = text.encode()
        return compile_run(self, request._replace(infra=Named(path, request.at)))


class _Candidate(NamedTuple):
    infra: Json
    differences: list[Difference]


def _training(view: Json) -> Json:
    found: Json = view.get("training-raycluster") or view["rayjob"]
    return found


def _is_harmful(difference: Difference) -> bool:
    """A pod would lose something, or the keys that shape the training pods would reach a side cluster's."""
    is_side = difference.path[0] not in ("rayjob", "training-raycluster")
    return "pod" in difference.path and (is_side or difference.new is ABSENT)


class Shortener:
    def __init__(self, drafts: Drafts, original: Plan) -> None:
        self.drafts, self.plan, self.request = drafts, original, original.inputs.request
        self.wanted = view_of(original)
        self.infra = tidied(original.infra.data, self.request.raycluster)

    def shortest(self, profile: str | None, exact: bool) -> tuple[Json, str]:
        """The infra file; and, if its pod specs had to stay, why."""
        if exact or not dig(self.infra, (*TRAINING, "spec")):
            return self._inline(profile), ""
        if "workers" not in _training(self.wanted):
            return self._inline(profile), "the training cluster is not a fixed number of equal workers"
        if "podTemplate" in self.infra:
            return self._inline(profile), "the file has a `podTemplate` already"
        names: list[str | None] = [profile] if profile else [*self._profiles()]
        found = [one for name in names or [None] if (one := self._candidate(name))]
        if not found:
            return self._inline(profile), "the recipe does not compile with generated pods"
        infra, differing = min(found, key=lambda one: (len(one.differences), len(infra_text(one.infra))))
        if harm := next(filter(_is_harmful, differing), None):
            return self._inline(profile, infra.get("profile")), f"infra keys would change `{dotted(harm.path)}`"
        view = self._view(infra)
        for key in OPTIONAL:
            infra = shorter if self._view(shorter := without(infra, key)) == view else infra
        return infra, ""

    def _inline(self, profile: str | None, closest: str | None = None) -> Json:
        """The pod specs as written. A profile that changes nothing still tells the checks about the hardware."""
        drafts = (self.infra | {"profile": name} for name in (profile, closest, self.plan.profile.name) if name)
        return next((infra for infra in drafts if profile or self._view(infra) == self.wanted), self.infra)

    def _profiles(self) -> Iterator[str]:
        """Those whose nodes the original selects. A guess from the GPU count alone could leave the pods Pending."""
        selector = dig(_training(self.wanted), "workers.pod.spec.nodeSelector", {})
        for name in self.drafts.names("profiles", self.request.project):
            try:
                profile = load_profile(self.drafts, self.request.project, name, self.request.at)
            except Refusal:
                continue
            labels = texts(profile.config, "nodeSelector")
            if labels and labels.items() <= selector.items() and profile.gpus >= self.plan.trainer.workers[0].gpus:
                yield name

    def _view(self, infra: Json) -> Json | None:
        plan = self.drafts.compile(self.request, infra_text(infra)).plan
        return plan and view_of(plan)

    def _candidate(self, profile: str | None) -> _Candidate | None:
        wanted = _training(self.wanted)
        infra = outline(self.infra, wanted, self.plan.trainer.workers[0].gpus) | (
            {"profile": profile} if profile else {}
        )
        if not (made := self._view(infra)) or "workers" not in _training(made):
            return None
        infra = completed(infra, wanted, _training(made))
        return _Candidate(infra, [*differences(self.wanted, view)]) if (view := self._view(infra)) else None
