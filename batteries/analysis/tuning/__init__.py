"""Searching a decision's thresholds together, planning a certificate, and testing for one. See docs/statistics.md.

    trial = Trial(study, decision, Limits(error=0.05), earlier=looks)
    Plan(trial).labels_needed       # reads no sealed label
    attempt(trial).certificate      # then keep `trial.look(...)`, and unseal what was tested

`workflows.certify` does the keeping and the unsealing.
"""
