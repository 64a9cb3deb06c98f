"""Gathers every interface that the files show, and keeps those that a user of the project would reach for."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..adapter import Adapter
from ..workspace import Workspace
from .modules import Modules
from .names import EVIDENT, POSSIBLE, Candidate, is_other_work, is_sample, likelihood, words
from .node_services import node_commands, node_services
from .openapi import DOCUMENT_NAME, openapi_routes
from .python_commands import python_commands
from .python_functions import python_functions
from .python_pages import python_graphs, python_pages
from .python_servers import django_sites, plain_servers
from .python_services import python_services
from .routes import candidates, credential_headers

_LOCAL = re.compile(r"//(localhost|127\.0\.0\.1)\b(?!:(11434|1234)\b)")  # Those two ports are model servers.


@dataclass(frozen=True)
class Survey:
    every: Sequence[Candidate]
    plausible: Sequence[Candidate]
    """More than one of these is a choice for a person."""
    starts: Sequence[Adapter]
    """Ways to start a service, which may describe its routes itself once it runs."""


def survey(workspace: Workspace, running: bool) -> Survey:
    """With a service that is `running` already, only its routes count."""
    modules = Modules(workspace)
    python = [*python_services(modules), *django_sites(modules), *plain_servers(modules)]
    services = [*((service.routes, service.starts) for service in python), *node_services(workspace)]
    starts = [start for _, ways in services for start in ways]
    routes = [candidate for found, ways in services for candidate in candidates(found, ways)]
    if running or starts:
        routes += _documented(workspace, routes, services[0][1] if services else ())
    if running:
        return Survey(routes, best(routes), starts)

    functions = list(python_functions(modules))
    pages = [_with_backend(page, functions, modules) for page in python_pages(modules)]
    programs = [*python_commands(workspace, modules), *_node_commands(workspace), *pages]
    graphs = list(python_graphs(workspace))

    # What a service or a program imports is one of its parts, and what calls the service is its client.
    # Neither is a second door to the agent.
    doors, inside = best(routes), _imported_by(programs, modules) - {page.file for page in pages}
    if doors:
        inside |= {module.file for service in python for module in service.modules}
        inside |= {program.file for program in programs if program.likelihood < EVIDENT or program in pages}
        inside |= {other.file for other in (*programs, *functions) if _LOCAL.search(workspace.text(other.file))}
    doors += best([program for program in programs if program.file not in inside])
    doors = doors or best(graphs)
    inside |= _imported_by([*doors, *(function for function in functions if function.likelihood == EVIDENT)], modules)
    inside |= {door.file for door in doors}
    if not graphs:  # The functions of a graph are its steps.
        doors += best([f for f in functions if f.file not in inside and (f.likelihood == EVIDENT or not doors)])
    return Survey([*routes, *programs, *graphs, *functions], _without_samples(doors), starts)


def _imported_by(doors: Iterable[Candidate], modules: Modules) -> set[str]:
    files = {door.file for door in doors}
    return {module.file for home in modules.all if home.file in files for module in modules.reach(home)[1:]}


def _with_backend(page: Candidate, functions: Sequence[Candidate], modules: Modules) -> Candidate:
    """A page may need an upload or a sign-in. The one function behind it is then the next best thing to ask."""
    imported = _imported_by([page], modules)
    behind = best([function for function in functions if function.file in imported])
    return Candidate([page.first, behind[0].first], page.likelihood) if len(behind) == 1 else page


def _node_commands(workspace: Workspace) -> Iterable[Candidate]:
    for script in node_commands(workspace):
        stem = PurePosixPath(script.name).stem
        if not is_other_work(stem) and (stem in ("cli", "index", "main", "app") or likelihood(stem)):
            yield Candidate([script], POSSIBLE)


def _documented(workspace: Workspace, known: Sequence[Candidate], starts: Sequence[Adapter]) -> Iterable[Candidate]:
    """The routes of OpenAPI files that the source did not show."""
    names = {candidate.first.name for candidate in known}
    for file in filter(DOCUMENT_NAME.search, workspace.files):
        code = "\n".join(workspace.text(name) for name in workspace.files if name.endswith((".py", ".js", ".ts")))
        checked, found = credential_headers(code), openapi_routes(workspace.text(file), file)
        found = [dataclasses.replace(route, headers=checked or route.headers) for route in found]
        for candidate in candidates(found, starts):
            if candidate.first.name not in names:
                names.add(candidate.first.name)
                yield candidate


def _without_samples(found: list[Candidate]) -> list[Candidate]:
    return [candidate for candidate in found if not is_sample(candidate.file)] or found


def best(found: Sequence[Candidate]) -> list[Candidate]:
    """The likeliest. Of twins, such as /chat and /chat/stream, or a GET and a POST, the plain one stands for both."""
    found = _without_samples([candidate for candidate in found if candidate.likelihood])
    top = max((candidate.likelihood for candidate in found), default=0)
    twins: dict[tuple[str, ...], Candidate] = {}
    for candidate in sorted(found, key=lambda c: (c.first.name.startswith("GET "), len(c.first.name))):
        name = re.sub(r"^(GET|POST) |\ba(?=chat|ask|query)", "", candidate.first.name)
        plain = [word for word in words(name) if word not in ("stream", "streaming", "sse", "async", "sync")]
        if candidate.likelihood == top:
            twins.setdefault((candidate.file, *plain, *re.findall(r"\d+", name)), candidate)
    return sorted(twins.values(), key=found.index)
