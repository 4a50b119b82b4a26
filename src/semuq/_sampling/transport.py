from semuq._transport.retrying import *  # noqa: F403
