"""Objects as one YAML stream, for `kubectl apply -f -` or `tao-apply submit -`."""

from tao_compile.objects.base import Objects
from tao_compile.source.dump import to_yaml


def yaml_stream(objects: Objects) -> str:
    return "---\n".join(map(to_yaml, objects.values()))
