"""The editor of a weighted sum: a row for each term."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.policy import Answer, Sum, Term
from batteries.engine.describe import operand_words
from views.rules import operand

#: Changes the sum as it is in a battery, where an edit just before may have changed it.
Edit = Callable[[Battery, Callable[[Sum], Sum]], Battery]

_FIXED, _REMOVE, _ADD = "1 (a fixed number)", "Remove this term", "Add a term…"


def draw(battery: Battery, total: Sum, edit: Edit, key: str, options: dict[str, Any]) -> None:
    answers = operand.numeric_answers(battery)
    opposites = [Sum(terms=(Term(), Term(weight=-1, of=each))) for each in answers if each.measure != "position"]
    known = [*answers, *opposites, *(term.of for term in total.terms if term.of)]
    parts: dict[str, Answer | Sum | None] = {operand_words(battery, part): part for part in known} | {_FIXED: None}

    def put(position: int, name: str, battery: Battery, value: Any) -> Battery:
        def changed(present: Sum) -> Sum:
            if not isinstance(present, Sum) or len(present.terms) != len(total.terms):
                raise BadInput("This sum has changed in the meantime.")
            terms = list(present.terms)
            if value == _REMOVE:
                del terms[position]
            elif position == len(terms):
                terms.append(Term(of=parts[value]))
            else:
                terms[position] = terms[position].replace(**{name: parts[value] if name == "of" else value})
            return present.replace(terms=terms)

        return battery if value == _ADD else edit(battery, changed)

    with st.container(border=True, gap="xsmall", width=470):
        for position, term in enumerate(total.terms):
            # A row's boxes go with it when the rows move up.
            row, number = f"{key}:{position}/{len(total.terms)}", position + 1
            with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", wrap=False):
                st.text("+" if position else "", width=10)
                weight, of, divisor = (partial(put, position, name) for name in ("weight", "of", "divisor"))
                operand.number_field(f"Weight {number}", term.weight, weight, key=f"weight:{row}", **options)
                st.text("×", width="content")
                names = {words: words for words in (_REMOVE, *parts)}
                present = operand_words(battery, term.of) if term.of else _FIXED
                operand.select(f"Term {number}", names, present, of, key=row, **options)
                st.text("÷", width="content")
                operand.number_field(f"Divisor {number}", term.divisor, divisor, key=f"divisor:{row}", **options)
        names, last = {words: words for words in (_ADD, *parts)}, len(total.terms)
        operand.select("Add a term", names, _ADD, partial(put, last, "of"), key=f"{key}:{last}", **options)
