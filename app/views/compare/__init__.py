"""The Compare page: `runs` compares two runs, and `repeat` asks a sample of one again."""
