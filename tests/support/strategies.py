"""Hypothesis strategies: batteries with awkward names and text and every kind of condition, and answers to them."""

from hypothesis import strategies as st

from batteries.data.answers import SCRIPTED, Reply, Run, Source
from batteries.data.records import Record, Records
from batteries.data.wire import noul_numbers, numbers_from
from batteries.design.battery import Battery
from batteries.design.policy import (
    MEASURES,
    NAMING_MEASURES,
    OPTION_MEASURES,
    And,
    Answer,
    Compare,
    Constant,
    Decision,
    Earlier,
    Field,
    Minimum,
    Named,
    Not,
    Or,
    Outcome,
    Policy,
    Rule,
    Shown,
    Sum,
    Term,
    Threshold,
    ThresholdRef,
)
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.engine.requests import requests_for

PLAIN_NAMES = ["billing", "REFUND", "other", "intent", "Urgency", "route", "auto", "review", "größe", "請求"]
AWKWARD_NAMES = [
    *("reverted_card_payment?", "class", "1mo", "_x_", "__x__", "__x", "name", "value", "mro", "real", "None", "1"),
    *("delivery status", "delivery_status", " padded ", "ﬁle", "file", "it's", 'say "hi"', "a\\b", "a\nb", "{x}", "#1"),
    *(
        "field",
        "Noul",
        "Choice",
        "enum",
        "ask",
        "min",
        "t",
        "l",
        "self",
        "state",
        "decide",
        "MODEL",
        "a.b",
        "🙂",
        "$(x)",
    ),
]
AWKWARD_TEXTS = [
    *('ends in a quote"', '"""', '""""', "'''", "back\\slash\\", "two\nlines", "two  spaces", " padded ", "tab\tbed"),
    *("{braces} 100%", "\\N{DASH}", "nul\x00", "cr\rlf", "no\xa0break", "line\u2028separator", "An enumeration."),
    *("</script> ![x](http://127.0.0.1:9/x)", "$5 and $6 `id`", "=1+1", "naïve 🙂", "a long sentence " * 12 + "ends"),
]
THRESHOLD_NAMES = ["sure", "guard", "Mixed_Case", "UPPER", "model", "keys", "i", "billing"]
PATHS = ["amount", "tier", "vip", "order.total", "class", "first name", "route"]
FIELD_VALUES = [0, 1, 0.5, 120, -3.5, "0.5", " 120 ", "gold", "yes", "N", True, False, "nan", "", None, [1], {"a": 1}]

plain_names = st.sampled_from(PLAIN_NAMES)
names = plain_names | st.sampled_from(AWKWARD_NAMES) | st.text(min_size=1, max_size=4).filter(str.strip)
texts = (
    st.sampled_from(["Is it urgent?", "a refund"]) | st.sampled_from(AWKWARD_TEXTS) | st.text(min_size=1, max_size=8)
)
structured = st.builds(lambda key, text: {"what": text, key: [1, 2.5, True, None]}, names, texts) | st.lists(
    texts, min_size=1, max_size=2
)
descriptions = st.one_of(st.none(), texts, texts, structured)
#: Few enough that an answer often equals a threshold.
levels = st.sampled_from([0.0, 0.25, 0.5, 0.6, 0.845, 1.0, 1.5, 120.0, -3.5, 1e-7])


def _distinct(elements, least, most):
    return st.lists(elements, min_size=least, max_size=most, unique=True)


@st.composite
def questions(draw, key, question_id, *, for_plugin=True):
    """The plugin takes only questions in plain text; the service also takes JSON, or criteria alone."""
    kind = draw(st.sampled_from([Noul, Choice, Score]))
    asked = texts.filter(str.strip)
    common = {"id": question_id, "key": key, "instructions": draw(asked if for_plugin else descriptions)}
    if kind is Noul:
        return Noul(**common, true=draw(descriptions if common["instructions"] else texts), false=draw(descriptions))
    valued = kind is Choice and draw(st.booleans())
    options = [
        Option(
            id=f"o{n}", name=name, value=[f"value {n}", n][n % 2] if valued else None, description=draw(descriptions)
        )
        for n, name in enumerate(draw(_distinct(draw(st.sampled_from([plain_names, names])), 2, 4)))
    ]
    return kind(**common, options=options, enum=draw(st.sampled_from(["", "", "Intent", "Level", "Choice", "class"])))


@st.composite
def measures(draw, question, *, naming):
    measure = draw(st.sampled_from([m for m in MEASURES[question.kind] if (m in NAMING_MEASURES) == naming]))
    option = draw(st.sampled_from(question.options)).id if measure in OPTION_MEASURES else None
    return Answer(question=question.id, measure=measure, option=option)


class Scope:
    """Strategies for the parts of one decision."""

    def __init__(self, asked, thresholds, earlier, *, fields):
        self.owners = [*(question for question in asked if not isinstance(question, Noul)), *earlier]
        self.fields = [st.builds(Field, path=st.sampled_from(PATHS))] if fields else []
        self.thresholds = [st.just(ThresholdRef(name=threshold.name)) for threshold in thresholds]
        self.measured = st.sampled_from(asked).flatmap(lambda question: measures(question, naming=False))
        self.constants = st.builds(Constant, value=levels)

    def sums(self):
        weights = st.sampled_from([1.0, -1.0, 0.7, 0.3, -0.1, 2.0, 0.0])

        def of(parts):
            term = st.builds(Term, weight=weights, of=parts, divisor=st.sampled_from([1.0, 1.0, 2.0, 3.0, -7.0]))
            terms = st.tuples(term, st.lists(term | st.builds(Term, weight=weights), max_size=2))
            return terms.flatmap(lambda t: st.permutations([t[0], *t[1]])).map(lambda t: Sum(terms=t))

        return of(self.measured | of(self.measured))

    def naming(self, owner):
        return st.just(Earlier(decision=owner.id)) if isinstance(owner, Decision) else measures(owner, naming=True)

    def by_name(self, owner):
        ids = list(owner.positions)
        one = st.builds(Named, ids=st.tuples(st.sampled_from(ids)))
        ops = st.sampled_from(["==", ">=", ">", "<", "<="] if isinstance(owner, Score) else ["=="])
        several = st.builds(Named, ids=_distinct(st.sampled_from(ids), 1, 3))
        return _compare(self.naming(owner), ops, one) | _compare(self.naming(owner), st.just("in"), several)

    def comparisons(self):
        simple = st.one_of(self.measured, self.measured, *self.fields)
        lowest = st.builds(Minimum, of=st.lists(st.one_of(simple, self.constants), min_size=2, max_size=3))
        limits = st.one_of(*self.thresholds, self.constants)
        ops = st.sampled_from([">=", ">=", "<", ">", "<=", "=="])
        words = st.sampled_from(["gold", "0.5", "true", 'say "hi"', "[1]"])
        kinds = [
            _compare(self.measured, ops, limits),
            _compare(st.one_of(simple, lowest, *self.thresholds), ops, st.one_of(limits, simple, lowest)),
            _compare(simple, st.just("in"), st.builds(Constant, value=_distinct(levels, 1, 3).map(tuple))),
        ]
        summed = self.sums() | st.builds(Minimum, of=st.tuples(self.sums(), self.measured))
        kinds.append(_compare(summed, ops, limits) | _compare(st.one_of(self.measured, *self.thresholds), ops, summed))
        if self.owners:
            kinds += [st.sampled_from(self.owners).flatmap(self.by_name) for _ in range(2)]
        for field in self.fields:
            kinds.append(_compare(field, st.just("=="), st.builds(Constant, value=words | st.booleans()) | field))
            kinds.append(_compare(field, st.just("in"), st.builds(Constant, value=_distinct(words, 1, 2).map(tuple))))
        return st.one_of(kinds)

    def conditions(self):
        def combined(parts):
            several = st.lists(parts, min_size=2, max_size=3)
            return st.builds(Not, of=parts) | st.builds(And, of=several) | st.builds(Or, of=several)

        return st.recursive(self.comparisons(), combined, max_leaves=4)

    def reasons(self):
        numbers = st.one_of(self.measured, *self.fields, *self.thresholds, self.sums())
        shown = st.builds(Shown, operand=numbers, spec=st.sampled_from(["", ".2f", ".0%"]))
        if self.owners:
            shown |= st.builds(Shown, operand=st.sampled_from(self.owners).flatmap(self.naming))
        return st.one_of(st.just(""), texts, st.tuples(texts, shown), st.tuples(shown, texts, shown))


def _compare(left, op, right):
    return st.builds(Compare, left=left, op=op, right=right)


@st.composite
def decisions(draw, name, asked, thresholds, earlier, *, fields):
    scope = Scope(asked, thresholds, earlier, fields=fields)
    acts_on = st.none() | _distinct(st.sampled_from([question.id for question in asked]), 0, 2)
    outcomes = [
        Outcome(id=f"r{n}", name=outcome, automatic=draw(st.booleans()), acts_on=draw(acts_on))
        for n, outcome in enumerate(draw(_distinct(names, 1, 4)))
    ]
    reached = st.sampled_from([outcome.id for outcome in outcomes])
    conditions, reasons = scope.conditions(), scope.reasons() if draw(st.booleans()) else st.just("")
    return Decision(
        id=f"d{len(earlier)}",
        name=name,
        only_when=draw(st.none() | conditions),
        outcomes=outcomes,
        rules=[
            Rule(when=draw(conditions), outcome=draw(reached), reason=draw(reasons))
            for _ in range(draw(st.sampled_from([2, 1, 3, 0])))
        ],
        default=draw(reached),
        default_reason=draw(reasons),
    )


@st.composite
def batteries(draw, *, for_plugin=True, fields=True):
    """Ids differ from names throughout. Without `fields`, no rule reads a record's field."""
    size = draw(st.integers(1, 4))
    labels = draw(_distinct(names, *[size + draw(st.sampled_from([2, 1, 3, 0]))] * 2))
    asked = [draw(questions(key, f"q{n}", for_plugin=for_plugin)) for n, key in enumerate(labels[:size])]
    thresholds = [
        Threshold(name=name, value=draw(levels), reference=draw(levels))
        for name in draw(_distinct(st.sampled_from(THRESHOLD_NAMES), 0, 3))
    ]
    made = []
    for name in labels[size:]:
        made.append(draw(decisions(name, asked, thresholds, tuple(made), fields=fields and draw(st.booleans()))))
    return Battery(
        name=draw(names | texts.filter(str.strip)),
        model=draw(st.sampled_from([None, "jev-1.14.0", "jev-latest"])),
        fields=draw(_distinct(names, 0, 2)),
        questions=asked,
        policy=Policy(thresholds=thresholds, decisions=made),
    )


def answers(question):
    """One answer's numbers. Ties, halves and values that equal a threshold are common."""
    if isinstance(question, Noul):
        return st.sampled_from([0.0, 0.2, 0.25, 0.5, 0.6, 0.75, 0.8, 0.8099999999999999, 1.0]).map(noul_numbers)
    size = len(question.options)
    weights = st.lists(st.sampled_from([1, 0, 2, 7]), min_size=size, max_size=size).filter(any)
    return weights.map(lambda given: numbers_from(question, given))


@st.composite
def runs(draw, battery, size=8):
    """A fully answered run. Some records lack fields, or hold something else than the rules expect."""
    random = draw(st.randoms(use_true_random=True))  # one seed, since so many values would exhaust Hypothesis's budget

    def record(number):
        values = FIELD_VALUES if number % 2 else [0, 1, "1", 1.0]
        meta = {path: random.choice(values) for path in PATHS if number % 4 != 3 or random.random() < 0.7}
        if random.random() < 0.5 and "order.total" in meta:
            meta["order"] = {"total": meta.pop("order.total")}
        state = {field: f"{random.choice(AWKWARD_TEXTS)} {number}" for field in battery.fields or ["text"]}
        return Record(f"r{number}", state, meta=meta)

    records = Records.of(map(record, range(size)))
    replies = [
        Reply(request, Source(SCRIPTED), {question.id: draw(answers(question)) for question in battery.questions})
        for request in requests_for(battery, records)
    ]
    return Run.of(battery, records, replies)
