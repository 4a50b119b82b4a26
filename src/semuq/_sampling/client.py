from typing import Any

from semuq._transport import http


def read_response(response: Any, expected: str) -> Any:
    return http.read_response(response)
