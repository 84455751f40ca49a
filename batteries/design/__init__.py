"""What a user designs: questions, the policy that acts on their answers, and edits to both.

A battery is an immutable value. An edit names its target by id, and returns a new battery or raises BadInput:

    battery = Battery(name="Mail", questions=[Noul(key="spam", instructions="Is it spam?")])
    battery = conditions.add_rule(conditions.add_decision(battery, "route"), "route")
    battery = edits.change_question(battery, "spam", key="junk")  # the rule follows the rename
"""
