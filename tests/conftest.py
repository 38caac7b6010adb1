import os
from pathlib import Path

import pytest
from hypothesis import settings

import cogarch  # noqa: F401  (switches telemetry off before any test imports ONNX Runtime)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which may not be shipped with the project."""
    folder = Path(os.environ.get("COGARCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the public data sets: set COGARCH_DATA (see docs/benchmarks.md)")
    return folder
