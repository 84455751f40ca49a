"""The Mistakes page. Each view in `tables` and `trust` draws itself, and returns the rows that were clicked in it."""
