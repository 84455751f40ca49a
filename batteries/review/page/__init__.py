"""The reviewer's page: one HTML file. All but the sliders, charts, records and reply can be read without scripts.

    Path("review.html").write_text(write_page(experiment.only(Include())))

The markup is in `templates/`, where Jinja escapes every value. `assets/` has the style and the script, which are put
into the page whole, and `view.py` makes the data that the script works from.
"""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from batteries.analysis.certificate import as_percent
from batteries.base.errors import BadInput
from batteries.base.glossary import meaning
from batteries.base.jsontext import as_text, to_json
from batteries.base.paths import WORDS_SCRIPT
from batteries.base.words import counted, percent
from batteries.charts.style import outcome_colours
from batteries.design.examples import examples_in, prose_in
from batteries.design.policy import Decision
from batteries.engine.describe import condition_words, number_words
from batteries.engine.evaluate import outcome_names
from batteries.formats.exports import module_text
from batteries.review import summary
from batteries.review.experiment import Experiment
from batteries.review.files import INSTEAD_OF_A_PAGE, check_page_records, to_document
from batteries.review.page.view import view_of
from batteries.review.reply import STANDING_WORDS, standing

MAX_BYTES = 50_000_000

ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("policy.js", "drawing.js", "records.js", "reply.js", "page.js")


def write_page(experiment: Experiment) -> str:
    """Write the reviewer's page. It holds all that `experiment` does, so take the private parts out first."""
    check_page_records(experiment.size)
    script = "\n".join(['"use strict";', WORDS_SCRIPT.read_text(encoding="utf-8"), *map(_asset, _SCRIPTS)])
    template = _environment().get_template("page.html")
    page = template.render(
        experiment=experiment,
        battery=experiment.battery,
        noun=experiment.level.noun,
        status=STANDING_WORDS[standing(experiment.replies)] if experiment.replies else "For your review",
        code=module_text(experiment.battery, experiment.study.run),
        document=to_document(experiment),
        view=view_of(experiment),
        style=Markup(_asset("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    if (size := len(page.encode())) > MAX_BYTES:
        raise BadInput(
            f"The page would take {size / 1e6:.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. {INSTEAD_OF_A_PAGE}"
        )
    return page


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # a command renders once, so compiling quickly matters more
    )
    environment.globals.update(
        summary=summary, condition_words=condition_words, colours_of=_colours_of, meaning=meaning
    )
    environment.filters.update(
        as_percent=as_percent,
        as_text=as_text,
        counted=counted,
        exact=number_words,
        examples_in=examples_in,
        number="{:,}".format,
        percent=percent,
        prose_in=prose_in,
        script_json=_script_json,
    )
    return environment


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _script_json(document: object) -> Markup:
    """Write JSON for a script element. Without a <, nothing in it can end the element."""
    return Markup(to_json(document).replace("<", "\\u003c"))


def _colours_of(decision: Decision) -> dict[str, str]:
    return dict(zip(outcome_names(decision), outcome_colours(decision), strict=True))
