"""Where the public data is that tests and benchmarks read. It is not part of the project."""

import os
from pathlib import Path

DATA = (Path(__file__).parents[2] / os.environ.get("CURBWISE_TEST_DATA", "../shared/data")).resolve()
