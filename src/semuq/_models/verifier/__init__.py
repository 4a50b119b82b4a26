"""A small network that reads a claim beside its evidence, and says which words go beyond it."""
