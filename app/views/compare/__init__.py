"""The Compare page: two runs, a challenger beside the present model, or a sample that is asked again."""
