from support.case import Case

CASES = [
    Case(
        "no-effect",
        {"+infra.yaml": "launch:\n  peerWatcher: true  # <-\n"},
        ("peerWatcher: true", "env: {A: b}"),
        severity="warning",
        says="`launch.peerWatcher` has no effect",
    ),
    Case(
        "profile-notice",
        {"local.yaml": "defaults: infra.yaml\nprofile: local  # <-\n"},
        ("profile: local", "profile: gb300"),
        arguments=("--infra", "local.yaml"),
        severity="warning",
        says="GPU scheduling is not exercised",
    ),
]
