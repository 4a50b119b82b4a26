from semuq._transport.tasks import *  # noqa: F403
