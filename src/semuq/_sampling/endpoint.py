from semuq._sampling.backends.endpoint import *  # noqa: F403
