"""Plotly figures, built from bins and counts rather than rows.

    figure = answers.distribution_chart(distribution, {"sure": 0.85}, run.origin)

Every figure is made by `style.figure`, and users' text goes through `style.safe`.
"""
