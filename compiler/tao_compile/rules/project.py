"""The pages of diagnostics about a whole project and its output."""

PROJECT_RULES = {
    "deploy-needed": "Under Argo CD or Flux, a run with overlays must say which variant each environment runs.",
    "input-not-staged": "A file that the build read is not staged in Git as it is, so a clean checkout would differ.",
    "output-held": "The compiler or a shipped file changed, and the run's own inputs did not, so its output stays.",
    "output-io": "The output folder could not be written. Every run in it is still whole.",
    "output-not-ours": "`build` would overwrite a file that it did not write, or cannot read a newer `run.json`.",
    "output-not-staged": "The commit would leave out a change to `out/`, so what runs would not be what was written.",
    "output-stale": "What is in `out/` is not what the inputs compile to.",
    "relaunch-needed": "Writing this run's output would restart training whose own inputs have not changed.",
    "repository-needed": "GitOps objects need `repository` in tao.yaml: the URL for Argo CD, and the right folder.",
    "run-name": "Two runs would have the same name, or the same folder where case does not count.",
    "shared-folder": "Two runs write to one folder. Both frameworks resume from what they find there.",
    "shared-object": "Two runs own one Kubernetes object, so they overwrite it, and removing one run removes it.",
}
