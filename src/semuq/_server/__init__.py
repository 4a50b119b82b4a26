"""The HTTP server and the proxy."""
