"""Two tabs make random edits, double clicks and labels at typing speed, against a slowed server.

Each step also changes a plain model of what was asked, with which the workspace is compared at the end. Most values
belong to one tab, so that the result does not depend on a race; `reword` is where the two meet.
`TWO_TABS_SEEDS="3 4 5"` runs other seeds.
"""

import os
import random
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import expect

from batteries.base.ids import fingerprint
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option
from batteries.design.subjects import member_ids
from batteries.store import record_sets, versions
from batteries.workflows import adding
from batteries.workflows.stored_study import StudyLoader
from tests.support.builders import answer, compare, decision, policy

SEEDS = [int(seed) for seed in os.environ.get("TWO_TABS_SEEDS", "1 2").split()]
WORDS = ["late", "parcel", "refund", "card", "angry", "twice", "broken"]
BATTERY = Battery(
    name="Mail",
    questions=[
        Choice(key="team", instructions="Which team?", options=[Option(name=f"o{n}") for n in range(4)]),
        Noul(key="spam", instructions="Is it spam?"),
    ],
    policy=policy(
        decision("route", [(compare(answer("spam"), ">=", f"t{n}"), "review") for n in range(4)], "auto"),
        **{f"t{n}": 0.5 for n in range(4)},
    ),
)
RULES = [rule.id for rule in BATTERY.policy.decisions[0].rules]


@dataclass
class Model:
    wording: str = "Which team?"
    #: Each option's name and docstring by its id, in order.
    options: dict = field(default_factory=lambda: {f"o{n}": [f"o{n}", None] for n in range(4)})
    #: Each rule's comparator, threshold value, outcome and reason by its id, in order.
    rules: dict = field(default_factory=lambda: {rule: [">=", 0.5, "review", ""] for rule in RULES})
    #: The member's id, by the ids of the record and the question.
    labels: dict = field(default_factory=dict)

    def in_order(self):
        return self.wording, list(self.options.items()), list(self.rules.items()), self.labels


def read_back(workspace, battery_id):
    saved = versions.load(workspace, battery_id)
    [record_set] = record_sets.listing(workspace).values()
    records, labels = StudyLoader(workspace).labelled(saved, record_set)
    workspace.release()
    team, values, [route] = saved.battery.by_id["team"], saved.battery.policy.values, saved.battery.policy.decisions
    gates = {rule.id: values.get(getattr(rule.when.right, "name", None)) for rule in route.rules}
    return Model(
        team.instructions,
        {option.id: [option.name, option.description] for option in team.options},
        {r.id: [r.when.op, gates[r.id], route.outcome(r.outcome).name, r.reason] for r in route.rules},
        {
            (records.ids[row], question.id): member_ids(question)[code]
            for question in saved.battery.questions
            for row, code in enumerate(labels.codes[question.id])
            if code >= 0
        },
    )


def moved_up(items, key):
    order = list(items)
    at = order.index(key)
    order[at - 1 : at + 1] = key, order[at - 1]
    return {each: items[each] for each in order}


class User:
    """One tab's user. The first also rearranges the options, and the second the rules."""

    def __init__(self, tab, number, model, chance, stored):
        self.tab, self.page, self.number = tab, tab.page, number
        self.model, self.chance, self.stored = model, chance, stored
        self.options, self.rules = [f"o{number}", f"o{number + 2}"], RULES[number::2]
        self.title, self.open_rule = "Questions", None
        #: Every name that an option has had, since the other tab may still show an old one.
        self.option_ids = {option: option for option in model.options}
        self.other = None

    def steps(self):
        own = [self.add_option, self.move_option] if self.number == 0 else [self.move_rule, self.add_and_delete_rule]
        return [self.describe, self.reword, self.edit_rule, self.invert_rule, self.delete_and_undo, self.label, *own]

    def go(self, title):
        if self.title != title:
            self.title = title
            self.tab.go(title)

    def phrase(self):
        return " ".join(self.chance.choices(WORDS, k=self.chance.randint(1, 4)))

    def new_name(self):
        return f"{self.chance.choice(WORDS)}_{self.chance.randrange(10**6)}"

    def type(self, box, keys):
        box.select_text()
        self.tab.type(keys, delay=self.chance.choice([20, 60, 120]))

    def option_row(self, option):
        return self.page.locator(f".st-key-option-team-{option}")

    def describe(self):
        self.go("Questions")
        option, name, text = self.chance.choice(self.options), self.new_name(), self.phrase()
        self.type(self.option_row(option).locator("input"), f"{name}\t")
        self.page.keyboard.press("ControlOrMeta+a")
        self.tab.type(text)
        self.model.options[option], self.option_ids[name] = [name, text], option

    def add_option(self):
        self.go("Questions")
        name, text = self.new_name(), self.phrase()
        self.tab.double_click("Add an option")
        self.tab.type(f"{name}\t{text}")
        expect(self.tab.box(f"Name of option {len(self.model.options) + 1}")).to_have_value(name)
        [option] = self.stored().options.keys() - self.model.options.keys()
        self.model.options[option], self.option_ids[name] = [name, text], option

    def move_option(self):
        self.go("Questions")
        self.tab.settle()
        option = self.chance.choice(list(self.model.options)[1:])
        self.option_row(option).get_by_role("button").first.click()
        self.page.get_by_role("menuitem", name="Move up").dblclick()
        self.model.options = moved_up(self.model.options, option)

    def reword(self):
        """Both tabs type over the same wording, and the later one is asked which to keep."""
        for user in (self, self.other):
            user.go("Questions")
            user.tab.settle()
        label = "Question (the enum's docstring)"
        if self.other.tab.box(label).input_value() != self.model.wording:
            self.other.tab.reload()
            self.other.open_rule = None
        theirs, mine = self.new_name(), self.new_name()
        self.other.type(self.other.tab.box(label), f"{theirs}\t")
        self.other.tab.settle()
        self.type(self.tab.box(label), mine)
        self.tab.sees(f"Another tab changed this to “{theirs}”")
        self.tab.settle()
        keep = self.chance.random() < 0.5
        self.tab.double_click("Keep mine" if keep else "Take theirs")
        self.tab.settle()
        self.model.wording = mine if keep else theirs

    def opened(self, rule):
        self.go("Rules")
        box = self.page.locator(f".st-key-rule-{fingerprint(rule)}")
        if self.open_rule != rule:
            self.tab.double_click("Edit", box)
            self.open_rule = rule
        self.tab.box("Threshold", box).wait_for()
        return box

    def edit_rule(self):
        rule = self.chance.choice(self.rules)
        value, outcome, reason = self.chance.randrange(1, 100) / 100, self.new_name(), self.phrase()
        self.type(self.tab.box("Threshold", self.opened(rule)), f"{value}\t\t{outcome}\t{reason}")
        self.model.rules[rule][1:] = value, outcome, reason

    def invert_rule(self):
        rule = self.chance.choice(self.rules)
        op = self.model.rules[rule][0] = "<" if self.model.rules[rule][0] == ">=" else ">="
        self.tab.choose("Comparison", op.replace(">=", "≥"), self.opened(rule))

    def delete_and_undo(self):
        rule = self.chance.choice(self.rules)
        self.other.tab.settle()  # or its move could pass this rule while it is away
        self.tab.double_click("Delete rule", self.opened(rule), after_redraw=self.chance.random() < 0.5)
        self.tab.settle()
        assert self.model.rules.keys() - self.stored().rules.keys() == {rule}
        self.tab.double_click("Undo")
        self.tab.settle()

    def move_rule(self):
        movable = [rule for rule in self.rules if rule != next(iter(self.model.rules))]
        rule = self.chance.choice(movable)
        box = self.opened(rule)
        self.tab.settle()
        self.tab.double_click("Move up", box)
        self.model.rules = moved_up(self.model.rules, rule)

    def add_and_delete_rule(self):
        self.go("Rules")
        self.tab.double_click("Add a rule", after_redraw=self.chance.random() < 0.5)
        self.tab.settle()
        assert len(self.stored().rules) == len(self.model.rules) + 1
        self.tab.double_click("Delete rule")
        self.tab.settle()
        self.open_rule = None

    def label(self):
        self.other.tab.settle()  # of two labels for one record, the later one stands
        self.go("Labels")
        card, undoable = self.page.locator(".labeller .card"), []
        for _ in range(self.chance.randint(3, 7)):
            if undoable and self.chance.random() < 0.2:
                self.page.keyboard.press("Control+z")
                self.model.labels = undoable.pop()
                continue
            record, question, choices = card.evaluate(
                "card => [card.dataset.record, card.dataset.subject, card.innerText]"
            )
            if question == "spam":
                key = self.chance.choice("yn")
                member = "true" if key == "y" else "false"
            elif question == "team":
                shown = [self.option_ids[word] for word in choices.split() if word in self.option_ids]
                key = str(self.chance.randint(1, 4))
                member = shown[int(key) - 1]
            else:
                self.page.keyboard.press("Control+Enter")
                continue
            self.page.keyboard.press(key, delay=self.chance.choice([30, 200]))
            undoable.append(self.model.labels)
            self.model.labels = self.model.labels | {(record, question): member}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_the_workspace_holds_what_two_hurried_tabs_asked_for(app, workspace, seed):
    records = Records.of(Record(f"m{n}", f"Message {n}") for n in range(80))
    saved, _ = adding.add_battery(workspace, BATTERY, "Created", "Mail", records)
    workspace.release()
    app.slow = 0.4
    app.open("questions")
    chance, model = random.Random(seed), Model()
    users = [
        User(tab, number, model, chance, lambda: read_back(workspace, saved.id))
        for number, tab in enumerate((app, app.second_tab("questions")))
    ]
    users[0].other, users[1].other = users[1], users[0]
    users[1].option_ids = users[0].option_ids
    steps = [(user, step) for user in users for step in user.steps()]
    chance.shuffle(steps)
    for user, step in steps:
        print(user.number, step.__name__)
        step()
    for user in users:
        user.tab.settle()
        expect(user.page.get_by_text("not saved")).to_have_count(0)
    assert read_back(workspace, saved.id).in_order() == model.in_order()
