"""Everything that is served over HTTP."""

import importlib
import pkgutil

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from memory_es.domain.errors import NotFound
from memory_es.operations.dispatch import new_request_id
from memory_es.operations.services import Services
from memory_es.server import routes as route_modules
from memory_es.server.api import Api, failure


def create_app(services: Services) -> ASGIApp:
    names = (
        f"{route_modules.__name__}.{m.name}" for m in pkgutil.iter_modules(route_modules.__path__)
    )
    routes = [route for name in names for route in importlib.import_module(name).routes(services)]
    rest = Starlette(routes=routes, exception_handlers={404: _no_route, 405: _no_route})
    return Api(services, rest)


async def _no_route(request: Request, _: Exception) -> Response:
    if request.method == "OPTIONS":
        return Response(status_code=204)
    missing = NotFound(f"memory-es does not serve {request.method} {request.scope['path'][:200]}")
    return Response(failure(missing, new_request_id()), 404, media_type="application/json")
