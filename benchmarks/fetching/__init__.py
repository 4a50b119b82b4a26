"""The sets that `fetch.py` knows, with one module of converters for each folder of DATA."""
