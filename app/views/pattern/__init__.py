"""Each pattern's editor and results: a module or package with `draw()`, named after its kind."""
