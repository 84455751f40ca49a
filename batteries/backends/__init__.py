"""The ways in which a request gets answered, and the runner that asks one of them.

    run = runner.ask(battery, records, Scripted(Script(lines)))

A backend has one method, `answer`. `Cached` and `Journaled` each wrap another backend.
"""
