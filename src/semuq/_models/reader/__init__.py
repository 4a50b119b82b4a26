"""Learned networks that find what a reply says, and whether two replies say the same."""
