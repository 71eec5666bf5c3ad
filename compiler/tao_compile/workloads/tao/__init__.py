"""A TAO action as a Job, with whatever stages its inputs and keeps its results."""

import json
from hashlib import sha256

from tao_compile.model.action import Action, action_of
from tao_compile.model.inputs import Inputs
from tao_compile.names import request_id, with_digest
from tao_compile.plan import Output, Plan
from tao_compile.pods import within
from tao_compile.source.files import Sources
from tao_compile.values import Json, present
from tao_compile.workloads.common import folder_id, health_checks, run_name
from tao_compile.workloads.deployments import deployment_units
from tao_compile.workloads.ranks import Ranks
from tao_compile.workloads.tao.fit import fitted
from tao_compile.workloads.tao.layout import S3, Layout, layout_of
from tao_compile.workloads.tao.request import results_of, staging_map, with_request
from tao_compile.workloads.tao.staging import with_staging
from tao_compile.workloads.tao.transfer import with_results_mounted, with_transfers
from tao_compile.workloads.tao.workload import workload_unit


def _record(action: Action, layout: Layout, outputs: list[Output]) -> Json:
    written = outputs[0].path if outputs and action.request else layout.results
    return present(
        network_arch=action.network,
        action=action.name,
        results_dir=f"{S3}{layout.upload_to}" if layout.upload_to and not layout.folder else written,
        storage_tier=layout.tier,
        upload_excludes=list(action.excludes),
    )


def _marked(layout: Layout, output: Output) -> Output:
    return output._replace(uploaded=any(within(output.path, folder) for folder in layout.uploads))


def lower_tao(sources: Sources, inputs: Inputs) -> Plan:
    infra, name = inputs.infra, run_name(inputs)
    action, notes = fitted(inputs, action_of(sources, inputs.recipe))
    gpus = int(infra.get("resources.training.worker.gpu", action.gpus))
    ranks = Ranks(action.nodes, gpus, int(infra.get("restarts", action.settings.get("restarts", 0))))
    if action.request:
        run_id = request_id(name, ranks.name_limit, as_host=bool(ranks.restarts))
        layout = Layout("A", results_of(action.request))
    else:
        run_id = with_digest(name, ranks.name_limit)
        layout = layout_of(inputs, action, folder_id(inputs, run_id))
    deployments = deployment_units(inputs)
    unit, bound = workload_unit(sources, inputs, action, ranks, layout, run_id, health_checks(infra, deployments))
    attachments: list[object] = [action.skill and (action.skill.info.data, action.skill.spec_schema is None)]
    if action.request:
        staging = staging_map(sources, infra)
        attachments.append(staging.data)
        unit = with_request(unit, action, infra, staging, name)
    unit = with_transfers(inputs, with_results_mounted(infra, unit, layout), layout, action.excludes)
    return Plan(
        inputs,
        name,
        run_id,
        bound.spec,
        (*deployments, *with_staging(infra, unit, layout)),
        _record(action, layout, bound.outputs),
        shape=(action.settings.span(action.nodes_key), action.settings.span(action.gpus_key)),
        outputs=tuple(_marked(layout, output) for output in bound.outputs),
        notes=(*notes, *layout.notes),
        action=action,
        attachments=(sha256(json.dumps(attachments).encode()).hexdigest(),),
    )
