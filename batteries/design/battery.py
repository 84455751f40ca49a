"""A battery: questions, the state that they are asked about, and the policy that acts on the answers."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, JsonValue, model_validator

from batteries.base.ids import fingerprint, repeated
from batteries.base.values import Value
from batteries.design.policy import (
    And,
    Answer,
    Compare,
    Decision,
    Earlier,
    Minimum,
    Named,
    Operand,
    Or,
    Outcome,
    Policy,
    Rule,
    Sum,
    find,
    rewrite,
)
from batteries.design.policy_checks import check_policy
from batteries.design.questions import Choice, Noul, Option, Question, Score
from batteries.design.sums import simplified


class Origin(Value):
    """The pattern that a battery was built from. Only that pattern reads `spec`."""

    kind: str
    spec: Mapping[str, JsonValue] = {}
    #: The ids of the questions and decisions that the pattern cannot do without.
    needs: tuple[str, ...] = ()


class Battery(Value):
    """Questions and a policy. It is always valid: an edit that would break a limit or a rule is refused."""

    name: str
    #: None leaves the choice to `TYPESAFE_DEFAULT_MODEL`, as the SDK does.
    model: str | None = None
    #: The state's fields, in the order sent. With none declared, each record's state is sent as it is.
    fields: tuple[str, ...] = ()
    #: Whether the state is one bare text, as imported code may send it. Declaring fields ends that.
    text_state: bool = Field(default=False, exclude_if=lambda text_state: not text_state)
    questions: tuple[Question, ...]
    policy: Policy = Field(default_factory=Policy)  # an instance would build its schema at import
    pattern: Origin | None = None
    #: Short hashes of the labelled records that Improve chose this wording by, so that they cannot certify it.
    learned_from: tuple[Annotated[str, Field(pattern=r"^([0-9a-f]{8})+$")], ...] = Field(
        default=(), exclude_if=lambda hashes: not hashes
    )

    @model_validator(mode="before")
    @classmethod
    def _fields_replace_text(cls, data: Any) -> Any:
        return data | {"text_state": False} if isinstance(data, dict) and data.get("fields") else data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.name.strip():
            raise ValueError("A battery needs a name.")
        if not self.questions:
            raise ValueError("A battery needs at least one question.")
        if name := repeated(self.fields):
            raise ValueError(f"The state has two fields named “{name}”.")
        # Questions and decisions share one namespace, since a label is filed under either.
        decisions = self.policy.decisions
        names = [q.key for q in self.questions] + [d.name for d in decisions]
        if name := repeated(names) or repeated([q.id for q in self.questions] + [d.id for d in decisions]):
            raise ValueError(f"Two questions or decisions are named “{name}”. Each needs a name of its own.")
        for question in self.questions:
            if not isinstance(question, Noul) and len(question.options) < 2:
                kind = type(question).__name__
                raise ValueError(f"The {kind} “{question.key}” needs at least two {question.noun}s.")
        check_policy(self.policy, self.by_id)
        if self.pattern and not {*self.by_id, *(d.id for d in decisions)} >= set(self.pattern.needs):
            raise ValueError(f"The {self.pattern.kind} pattern needs that. Change it on the Pattern page.")
        return self

    @cached_property
    def by_id(self) -> Mapping[str, Question]:
        return {question.id: question for question in self.questions}

    @cached_property
    def by_key(self) -> Mapping[str, Question]:
        return {question.key: question for question in self.questions}

    def named_by(self, operand: Operand) -> Choice | Score | Decision:
        """Return the question or decision whose options or outcomes an operand ranges over."""
        if isinstance(operand, Earlier):
            return self.policy.decision(operand.decision)
        assert isinstance(operand, Answer)
        question = self.by_id[operand.question]
        assert not isinstance(question, Noul)
        return question

    def acts_on(self, decision: Decision, outcome: Outcome) -> tuple[str, ...]:
        """List the ids of the questions whose answers must be right for this outcome to be right."""
        if not outcome.automatic:
            return ()
        if outcome.acts_on is not None:
            return outcome.acts_on
        gated = (
            operand.question
            for operand in find(Answer, tuple(rule.when for rule in decision.rules))
            if isinstance(self.by_id[operand.question], Choice) and operand.measure not in ("pick", "top")
        )
        return tuple(dict.fromkeys(gated))

    @cached_property
    def canonical(self) -> "Battery":
        """The same battery with names as ids, so that two with different histories can be compared."""

        def name_of(operand: Operand, member: str) -> str:
            owner = self.named_by(operand)
            return owner.names[owner.positions[member]]

        def members(node: Value) -> Value:
            match node:
                case Compare(right=Named(ids=ids)):
                    return node.replace(right=Named(ids=tuple(name_of(node.left, member) for member in ids)))
                case Answer(option=str(option)):
                    return node.replace(option=name_of(node, option))
                case Decision():
                    return node.replace(
                        rules=[
                            Rule(when=r.when, outcome=node.outcome(r.outcome).name, reason=r.reason) for r in node.rules
                        ],
                        default=node.outcome(node.default).name,
                        outcomes=[
                            o.replace(id="", acts_on=self.acts_on(self.policy.decision(node.id), o))
                            for o in node.outcomes
                        ],
                    )
            return node

        def owners(node: Value) -> Value:
            match node:
                case Answer():
                    return node.replace(question=self.by_id[node.question].key)
                case Earlier():
                    return Earlier(decision=self.policy.decision(node.decision).name)
                case Outcome():
                    return node.replace(acts_on=sorted(self.by_id[question].key for question in node.acts_on or ()))
                case Decision():
                    return node.replace(id="")
                case And(of=(only,)) | Or(of=(only,)) | Minimum(of=(only,)):
                    return only
                case Sum():
                    return simplified(node)
            return node

        def plain(option: Option) -> Option:
            return option.replace(id="", value=None if option.value == option.name else option.value)

        questions = [
            q.replace(id="") if isinstance(q, Noul) else q.replace(id="", options=[plain(o) for o in q.options])
            for q in self.questions
        ]
        pattern = self.pattern and self.pattern.replace(needs=())
        return self.replace(questions=questions, policy=rewrite(rewrite(self.policy, members), owners), pattern=pattern)

    @cached_property
    def design_json(self) -> str:
        """Everything but the thresholds' values: the same for two versions between which only sliders moved."""
        return self.model_dump_json(exclude={"policy": {"thresholds": {"__all__": {"value"}}}})

    @cached_property
    def wording_fingerprint(self) -> str:
        """A hash of what the model sees: the questions and the state's fields."""
        state = "text" if self.text_state else self.fields
        return fingerprint([state, sorted(question.fingerprint for question in self.questions)])

    @cached_property
    def rules_fingerprint(self) -> str:
        """A hash of the rules and what counts as right under them, without the thresholds' values or the reasons."""
        policy = self.canonical.policy
        unsaid = {"default_reason": True, "rules": {"__all__": {"reason"}}}
        decisions = [decision.model_dump(exclude=unsaid) for decision in policy.decisions]  # type: ignore[arg-type]
        return fingerprint([decisions, sorted(policy.references.items()), self.pattern and self.pattern.spec])
