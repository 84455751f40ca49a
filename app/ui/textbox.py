"""A box for text that loses no keystroke, however slow the redraw.

The browser owns what is being typed. It reports the text together with the text that it replaced, so Python can tell
an edit of the present value from one of a value that has changed since. Streamlit's own inputs cannot.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import streamlit as st

from batteries.base.ids import fingerprint
from ui import inputs
from ui.text import literal

# A component's script is sent with each instance, so the element is defined once and each box only hands it data.
_DEFINITION = st.components.v2.component(
    "textbox_definition",
    js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"),
    css=Path(__file__).with_suffix(".css").read_text(encoding="utf-8"),
    isolate_styles=False,
)
_BOX = st.components.v2.component(
    "textbox",
    html="<text-box></text-box>",
    js="""export default async function ({ parentElement, data }) {
        await customElements.whenDefined("text-box");
        parentElement.querySelector("text-box")?.update(data);
    }""",
    isolate_styles=False,
)


def install() -> None:
    _DEFINITION(key="textbox-definition")


def draw(
    label: str,
    value: str | list[str],
    handler: inputs.Handler,
    *,
    key: str,
    multiline: bool = False,
    suggestions: Sequence[str] | None = None,
    placeholder: str = "",
    help: str = "",
    label_visibility: Literal["visible", "collapsed"] = "visible",
    disabled: bool = False,
    width: int | Literal["stretch"] = "stretch",
) -> None:
    """Draw a box for one text, or for several if `value` is a list. `handler` gets `{"value": new, "over": old}`.

    Text is reported at each pause. With `suggestions` it is a choice, reported on Enter or on leaving the box.
    `label` and `help` are escaped with `plain`, as for any widget.
    """
    data = {
        "queue": inputs.listen(key, handler),
        "value": value,
        "label": literal(label),
        "labelled": label_visibility == "visible",
        "multiline": multiline,
        "suggestions": suggestions,
        "placeholder": placeholder,
        "help": literal(help),
        "disabled": disabled,
    }
    _BOX(key=_widget_key(key), data=data, width=width)


def selector(key: str) -> str:
    return f".st-key-{_widget_key(key)} :is(input, textarea)"


def _widget_key(key: str) -> str:
    # Streamlit reserves a double underscore in a component's key, and an id may have one.
    return f"box-{fingerprint(key)}"
