"""What every layer may use: errors, immutable values, JSON, ids, words for figures, arrays and paths."""
