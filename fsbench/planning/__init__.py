"""From a suite's rows to jobs. Planning loads plugins and datasets, checks that they fit, and computes nothing.

`planner` makes the evaluations. It asks `subjects` for what each one tests, which asks `networks` for the trainings
and embeddings behind that. All three take their plugins and datasets from the `catalogue`.
"""
