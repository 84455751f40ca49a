"""Plotly figures, built from bins and counts rather than rows."""
