"""Data sets, judges, metrics, experiments and reports."""
