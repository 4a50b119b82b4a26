"""Make calls to an endpoint: the one HTTP stack, with its retries, errors and hidden keys."""
