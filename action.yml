name: tao-compile
description: Checks a project, annotates its problems, and summarises which training runs a change starts and stops.

inputs:
  path:
    description: The folder that holds tao.yaml.
    default: .
  base:
    description: The revision to compare with. By default what the pull request merges into, or the commit before a push.
    default: ""
  strict:
    description: Whether a warning fails the check too.
    default: "false"
  python:
    description: The Python, 3.11 or later, to install tao-compile with.
    default: python3

outputs:
  summary:
    description: The path of the Markdown report, for posting as a comment.
    value: ${{ steps.diff.outputs.summary }}

runs:
  using: composite
  steps:
    - name: Install tao-compile
      id: install
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/tao-compile"
        "$RUNNER_TEMP/tao-compile/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    - name: Check the project
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        STRICT: ${{ inputs.strict == 'true' && '--strict' || '' }}
      # GitHub looks for an annotation's file from the top of the repository.
      run: |
        prefix=$(git rev-parse --show-prefix)
        "$RUNNER_TEMP/tao-compile/bin/tao-compile" check --report github ${STRICT:+"$STRICT"} |
          while IFS= read -r line; do printf '%s\n' "${line/ file=/ file="$prefix"}"; done

    - name: Summarise the change
      id: diff
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        # A pull request is checked out merged into the branch's tip, which may be newer than the event's base.
        read -r first second _ <<<"$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | xargs)"
        [[ $PULL_HEAD && $second == "$PULL_HEAD" ]] && EVENT_BASE=$first
        BASE=${BASE:-$EVENT_BASE}
        # A branch's first push has a base of zeros.
        [[ $BASE =~ ^0*$ ]] && BASE=HEAD
        if ! git cat-file -e "$BASE^{commit}" 2>/dev/null; then
          git fetch --quiet --no-tags --depth=1 -- origin "$BASE"
          BASE=$(git rev-parse FETCH_HEAD)
        fi
        summary=$RUNNER_TEMP/tao-compile-summary.md
        "$RUNNER_TEMP/tao-compile/bin/tao-compile" diff --markdown -- "$BASE" >"$summary"
        cat "$summary" >>"$GITHUB_STEP_SUMMARY"
        echo "summary=$summary" >>"$GITHUB_OUTPUT"
