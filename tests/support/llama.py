"""A real llama-server."""
