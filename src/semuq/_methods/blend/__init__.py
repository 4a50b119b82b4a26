"""`blend`: one score from whatever evidence a row has."""

from semuq._methods.blend.method import Blend

__all__ = ["Blend"]
