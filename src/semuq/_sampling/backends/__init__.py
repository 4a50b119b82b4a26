"""One file for each kind of LLM."""
