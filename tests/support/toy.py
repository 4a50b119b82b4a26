"""A method that needs no samples: the longer the answer, the less certain."""

from semuq._methods.base import Measure, Method


class Toy(Method):
    name = "toy"
    version = 1
    title = "A toy"
    min_samples = 0
    uses_answer = needs_answer = True

    def __init__(self, setup):
        pass

    def settings(self):
        return {}

    def measure(self, rows, explain):
        return [Measure(len(row.answer) / 100) for row in rows]
