# Git does not pass deleted files to a hook, so both always run, and take no file names.
- id: tao-compile
  name: tao-compile
  description: Rebuilds out/, and fails while output is new, changed, removed or not staged.
  entry: tao-compile hook
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: tao-compile-check
  name: tao-compile check
  description: Writes nothing, and fails if out/ is stale or not staged.
  entry: tao-compile hook --check
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
