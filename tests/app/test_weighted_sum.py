from batteries.engine.describe import condition_words
from tests.app.test_design import rule_box


def test_a_weighted_sum_is_built_in_the_rule_editor(app, stored):
    app.open("rules")
    app.click("Add a rule")
    rule = rule_box(app, 3)
    app.choose("What", "A weighted sum", rule)
    app.choose("Add a term", "harm position", rule)
    app.choose("Term 2", "Remove this term", rule)
    app.choose("Term 1", "1 - angry", rule)
    app.box("Weight 2", rule).fill("-3")
    app.fill("Divisor 2", "2", rule)
    app.fill("Threshold", "-1.5", rule)
    battery = stored()
    reads = condition_words(battery, battery.policy.decisions[0].rules[2].when)
    assert reads == "0.5 × (1 - angry) - 3 × harm position ÷ 2 ≥ sum_cutoff (-1.5)"
    app.fill("Divisor 2", "0", rule)
    app.sees("cannot be divided by zero")
