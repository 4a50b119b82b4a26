from semuq._transport.secrets import *  # noqa: F403
