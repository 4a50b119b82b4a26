"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from semuq._errors import MissingExtraError


@contextmanager
def extra(name: str, purpose: str) -> Iterator[None]:
    """Wrap the imports that `purpose` needs, so that a missing one names its extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the extra semuq[{name}] ({error.name} is not installed). "
            f'In the folder that holds semuq\'s source, run: pip install ".[{name}]"'
        ) from error
