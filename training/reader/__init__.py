"""Trains the networks of `match@2`. See docs/weights.md."""
