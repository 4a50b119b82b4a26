import pytest


@pytest.fixture
def save(tmp_path):
    """save("a.csv", text or bytes) gives the path of a new file."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
