# This repository runs its own hook from the checkout. `make example` installs it.
repos:
  - repo: local
    hooks:
      - id: tao-compile
        name: tao-compile
        entry: .venv/bin/tao-compile hook --allow-restarts  # the examples run nowhere
        language: system
        always_run: true
        pass_filenames: false
