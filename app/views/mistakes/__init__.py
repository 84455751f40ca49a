"""The parts of the Mistakes page. Each draws one view, and returns the records that were clicked in it."""
