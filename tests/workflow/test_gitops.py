"""The Argo CD and Flux objects, under Flux's own build and CRDs. No controller runs."""

import posixpath
import shutil

import pytest
import yaml

from support.needs import program
from support.project import PROJECT, by_identity, load_all
from support.tools import helm_template, kustomize_build, output_of

ARGO = "gitops: argocd\nrepository: {url: 'https://example.com/runs.git', path: ml}\n"
STAGED = "runs:\n  dino: {recipe: dino.yaml, infra: infra.yaml}\n"
SERVED = "runs:\n  grpo: {recipe: grpo.yaml, infra: infra.yaml, raycluster: true}\n"
SIDE = """\
kuberay:
  gym: {daemon: {entrypoint: 'exec serve \\${PORT:-9090}'}}
deployments:
  sandbox:
    name: sandbox
    spec:
      selector: {matchLabels: {app: sandbox}}
      template:
        metadata: {labels: {app: sandbox}}
        spec: {containers: [{name: sandbox, ports: [{containerPort: 80}]}]}
"""


def with_staging(project, head):
    project.append("dino.yaml", "  pretrained_model_path: s3://models/dino.pth\n")
    project.write("tao.yaml", head + STAGED)
    project.build()
    return chain(project, "dino")


def with_side_clusters(project, head):
    project.append("infra.yaml", SIDE)
    project.write("tao.yaml", head + SERVED)
    project.build()
    return chain(project, "grpo")


def chain(project, run, environment="default"):
    return load_all(project.read(f"out/_gitops/{environment}/{run}.yaml"))


def flux_build(project, kustomization, **spec):
    file = project.write("flux.yaml", kustomization | {"spec": kustomization["spec"] | spec})
    words = ["--path", project.root / kustomization["spec"]["path"], "--kustomization-file", file, "--dry-run"]
    return load_all(output_of(program("flux"), "build", "kustomization", kustomization["metadata"]["name"], *words))


def helm_build(project, release):
    """As helm-controller does: the chart with its values, and then Kustomize."""
    chart = release["spec"]["chart"]["spec"]
    objects = helm_template(4, project.root / chart["chart"], project.root / chart["valuesFiles"][0])
    project.write("rendered/all.yaml", yaml.safe_dump_all(objects).encode())
    patches = release["spec"]["postRenderers"][0]["kustomize"]
    return kustomize_build(project.write("rendered/kustomization.yaml", {"resources": ["all.yaml"]} | patches).parent)


def workloads(objects):
    kinds = ("Deployment", "RayCluster", "RayJob", "Job")
    return [
        f"{made['kind']} {made['metadata']['labels']['tao-compile/role']}" for made in objects if made["kind"] in kinds
    ]


def test_substitution_leaves_every_script_and_recipe_as_it_is(project):
    project.append("grpo.yaml", "token: ${oc.env:HOME}\n")
    project.append("dino.yaml", "  results_dir: ${results_dir}/train\n")
    script = "echo \\${HOME} $$ \\${X:=1}\npython run.py --config {config_path}\n"
    project.write(
        "script.yaml", {"defaults": "infra.yaml", "launch": {"env": {"A": "\\${HOME}"}, "entrypoint": script}}
    )
    project.write("tao.yaml", "gitops: flux\n" + PROJECT.replace("grpo.yaml, infra: infra", "grpo.yaml, infra: script"))
    project.build()
    substitution = {"postBuild": {"substitute": {"HOME": "gone", "results_dir": "gone"}}}
    for run in ("grpo", "dino"):
        (kustomization,) = chain(project, run)
        built = by_identity(flux_build(project, kustomization, **substitution))
        plain = by_identity(kustomize_build(project.root / kustomization["spec"]["path"]))
        assert {key: made.get("spec") for key, made in built.items()} == {
            key: made.get("spec") for key, made in plain.items()
        }
        (mounted,) = (made["data"] for made in built.values() if made["kind"] == "ConfigMap")
        assert {name: text.encode() for name, text in mounted.items()} == project.tree(f"out/{run}/base/files")
        assert "${" in "".join(mounted.values())
        for made in built.values():
            assert made["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"] == "disabled"
    # The annotation is what protects them.
    project.replace("out/dino/base/kustomization.yaml", "substitute: disabled", "substitute: enabled")
    assert "gone/train" in str(flux_build(project, kustomization, **substitution))


@pytest.mark.parametrize(("formats", "build"), [("kustomize", flux_build), ("helm", helm_build)])
@pytest.mark.parametrize(
    ("make", "order"),
    [
        (with_staging, ["Job stage", "Job training"]),
        (
            with_side_clusters,
            ["Deployment sandbox", "RayCluster gym", "RayJob gym-daemon", "RayCluster training", "RayJob training"],
        ),
    ],
)
def test_under_flux_each_stage_waits_for_the_one_before(project, formats, build, make, order):
    links = make(project, f"gitops: flux\nformats: [{formats}]\n")
    stages = [build(project, link) for link in links]
    assert [workloads(stage) for stage in stages] == [[one] for one in order]
    (record,) = project.root.glob("out/*/run.json")
    everything = project.record(record.parent.name)["variants"]["base"]["objects"].values()
    assert sorted("/".join(key) for stage in stages for key in by_identity(stage)) == sorted(everything)
    assert [link["spec"].get("dependsOn") for link in links] == [
        None,
        *([{"name": link["metadata"]["name"]}] for link in links[:-1]),
    ]
    waits = [link["spec"].get("wait", not link["spec"].get("install", {}).get("disableWait")) for link in links]
    assert waits == [True] * (len(links) - 1) + [False]


def test_the_old_chain_applies_nothing_of_a_new_run(project):
    old = with_staging(project, "gitops: flux\n")
    project.replace("dino.yaml", "12", "13")
    project.build()
    assert [flux_build(project, link) for link in old] == [[], []]
    assert chain(project, "dino")[0]["metadata"]["name"] != old[0]["metadata"]["name"]


def test_fluxs_own_crds_accept_the_objects(project, cluster):
    components = ["--components=source-controller,kustomize-controller,helm-controller"]
    crds = [
        made
        for made in load_all(output_of(program("flux"), "install", "--export", *components))
        if made["kind"] == "CustomResourceDefinition"
        and made["spec"]["names"]["kind"] in ("Kustomization", "HelmRelease")
    ]
    cluster.apply(crds)
    cluster.kubectl("wait", "--for=condition=Established", *(f"crd/{crd['metadata']['name']}" for crd in crds))
    head = f"gitops: flux\nflux: {{namespace: {cluster.namespace()}, serviceAccount: runs, source: {{name: runs}}}}\n"
    objects = with_staging(project, head)
    project.append("tao.yaml", "formats: [helm]\n")
    project.build()
    objects += chain(project, "dino")
    assert [made["kind"] for made in objects] == ["Kustomization"] * 2 + ["HelmRelease"] * 2
    cluster.kubectl("apply", "--server-side", "--dry-run=server", "--validate=strict", objects=objects)


def test_each_environment_gets_an_application_for_its_variant(project):
    clusters = "argocd: {destinations: {staging: {name: in-cluster}, prod: {server: 'https://example.com'}}}\n"
    run = SERVED.replace("raycluster: true", "overlays: [smoke], deploy: {staging: smoke, prod: base}")
    project.write("tao.yaml", ARGO + clusters + run)
    project.build()
    (staging,), (prod,) = (chain(project, "grpo", environment) for environment in ("staging", "prod"))
    assert staging["spec"]["source"]["path"] == "ml/out/grpo/overlays/smoke"
    assert prod["spec"]["destination"] == {"server": "https://example.com", "namespace": "default"}
    assert "finalizers" in staging["metadata"] and "finalizers" not in prod["metadata"]  # only smoke may be cancelled

    project.append("tao.yaml", "formats: [helm]\n")
    project.build()
    source = chain(project, "grpo", "staging")[0]["spec"]["source"]
    values = posixpath.normpath(f"{source['path']}/{source['helm']['valueFiles'][0]}")
    assert values == "ml/out/grpo/helm/values-smoke.yaml"

    project.replace("tao.yaml", "prod: base", "prd: base")
    assert project.places() == [("unknown-name", "tao.yaml", 5)]


def test_environments_on_one_argo_cd_cluster_collide(project):
    project.append("grpo.yaml", "checkpointing: {checkpoint_dir: /mnt/work/fixed}\n")
    one = SERVED.replace("raycluster: true", "overlays: [smoke], deploy: {staging: smoke, prod: base}")
    two = SERVED.replace("raycluster: true", "deploy: {staging: base}")
    two += "  other: {recipe: grpo.yaml, infra: infra.yaml, deploy: {prod: base}}\n"
    apart = "argocd: {destinations: {staging: {name: in-cluster}, prod: {name: gpus}}}\n"
    for runs in (one, two):
        project.write("tao.yaml", ARGO + runs)
        assert "error[shared-folder]" in project.run("build", status=1).stderr
        project.write("tao.yaml", ARGO + apart + runs)
        project.build()


def test_gitops_files_come_and_go_with_the_setting_and_are_checked(project):
    project.write("tao.yaml", PROJECT)
    project.build()
    before = project.tree()
    project.write("tao.yaml", ARGO + PROJECT)
    project.write("out/_gitops/default/dino.yaml", "mine: true\n")
    assert "output-not-ours" in project.run("build", status=1).stderr
    (project.root / "out/_gitops/default/dino.yaml").unlink()
    project.build()
    assert project.tree().keys() - before.keys() == {
        "_argocd/health.yaml",
        "_gitops/default/dino.yaml",
        "_gitops/default/grpo.yaml",
    }
    project.append("out/_gitops/default/dino.yaml", "# edited\n")
    assert project.places() == [("output-stale", "out/_gitops/default/dino.yaml", 1)]
    project.write("tao.yaml", PROJECT)
    project.build()
    assert project.tree() == before


def test_a_file_that_no_record_lists_does_not_go_on_deploying_its_run(project):
    project.write("tao.yaml", ARGO + PROJECT)
    project.write("out/_gitops/default/mine.yaml", "mine: true\n")
    project.build()
    orphan = project.read("out/_gitops/default/grpo.yaml")
    shutil.rmtree(project.root / "out/grpo")
    project.replace("tao.yaml", "grpo: {", "grpo: {deploy: {prod: base}, ")
    project.build()
    after = project.tree("out/_gitops")
    assert list(after) == ["default/dino.yaml", "default/mine.yaml", "prod/grpo.yaml"]
    project.write("out/_gitops/default/grpo.yaml", orphan)  # as a merge might
    assert project.places() == [("output-stale", "out/_gitops/default/grpo.yaml", 1)]
    project.build()
    assert project.tree("out/_gitops") == after


def test_a_token_in_the_url_is_refused_and_not_shown(project):
    project.write("tao.yaml", ARGO.replace("//", "//me:hunter2@") + PROJECT)
    said = project.run("build", status=1).stderr
    assert "tao.yaml:2" in said and "hunter2" not in said
