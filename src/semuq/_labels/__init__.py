"""Verdicts on answers: people's, and judges'."""
