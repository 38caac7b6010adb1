import pytest


@pytest.fixture(scope="session")
def coil(data):
    """The paths of one COIL-100 object's views, by its number."""
    return lambda number: sorted((data / "coil100" / "images" / f"obj{number:03}").iterdir())
