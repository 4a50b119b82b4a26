from semuq._transport.failures import *  # noqa: F403
