"""The component that labels in the browser, without waiting for the server.

    queues.Labeller(...).cards(waiting)        # the Labels page: one row at a time, or `.sheet` for a table
    opened.for_row(study, row, key="results")  # a record that is open on any other page

`component` draws it, and `outbox` saves the labels that it sends.
"""
