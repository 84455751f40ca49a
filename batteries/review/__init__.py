"""Experiments: frozen evidence for a proposal, the page that a reviewer reads, and the checks that hold code to it.

experiment = freeze(study, "Stricter refunds", baseline=Baseline(name="today", battery=shipped))
html = write_page(experiment.only(Include(text=True)))
experiment = experiment.with_reply(reply)

`workflows.share` and `workflows.check` put these together.
"""
