"""A shell script that asks a battery about one state."""

import shlex

from batteries.base.jsontext import pretty_json
from batteries.data.request import Request
from batteries.formats.python.write.module import is_gateway_name
from batteries.formats.python.write.templating import render


def write_curl(request: Request, endpoint: str | None = None) -> str:
    """Write the script. No line of JSON can end its quoted here-documents, so the shell runs none of their text."""
    bodies = [pretty_json(part.body()) for part in request.parts()]
    quoted, gateway = shlex.quote(endpoint or ""), is_gateway_name(request.model)
    return render(
        __package__, "curl.sh.jinja", endpoint=endpoint, quoted_endpoint=quoted, gateway=gateway, bodies=bodies
    )
