"""Shell lines that make the profile's network usable."""

from shlex import quote

from tao_compile.model.profile import Profile
from tao_compile.model.texts import texts
from tao_compile.plan import Unit
from tao_compile.pods import LIBRARIES


def _library_lines(profile: Profile) -> list[str]:
    path = texts(profile.config, "network.env").get(LIBRARIES)
    return [f'export {LIBRARIES}={quote(path)}"${{{LIBRARIES}:+:${LIBRARIES}}}"'] if path else []


def node_lines(profile: Profile) -> list[str]:
    """For a pod that takes a whole node."""
    setup = profile.config.get("network.setup")
    return [*_library_lines(profile), *([f". {quote(setup)}"] if setup else [])]


def driver_lines(profile: Profile, cluster: Unit) -> list[str]:
    """For a job on a Ray head: NeMo-RL gives every actor the driver's library path, in place of the worker's."""
    return _library_lines(profile) if cluster.fills_nodes(profile) else []
