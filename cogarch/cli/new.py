"""cogarch new"""

import argparse
import keyword
import re
import sys
from pathlib import Path
from string import Template

from cogarch.errors import CogarchError

FILES = {
    "$module.py": '''from cogarch import Actor, Output, every, on


class OneTwoThree(Actor):
    """Something to listen to. Replace it with a camera, or with a client."""

    number = Output(int)
    count = 0

    @every(1.0)
    def tick(self) -> None:
        self.count += 1
        self.number.put(self.count)


class $Class(Actor):
    result = Output(int)

    def __init__(self, factor: int = 2) -> None:
        self.factor = factor

    @on("number")
    def multiply(self, number: int) -> None:
        self.result.put(number * self.factor)
''',
    "$module.yaml": """arguments:
  factor: 2  # what each number is multiplied by

actors:
  one-two-three: {use: "$module.py:OneTwoThree"}
  $module:
    use: $module.py:$Class
    with: {factor: "$${factor}"}
""",
    "test_$module.py": """from cogarch.testing import Harness

from $module import $Class


def test_it_multiplies():
    with Harness($Class, factor=3) as actor:
        actor.put("number", 2)
        assert actor.values("result") == [6]
""",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="such as my_actor; the files are written to the current folder")


def run(arguments: argparse.Namespace) -> int:
    module = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[- ]", "_", arguments.name).lower()
    if (
        not module.isidentifier()
        or keyword.iskeyword(module)
        or module in (*sys.stdlib_module_names, "cogarch")
    ):
        raise CogarchError(f"{arguments.name!r} cannot be the name of a new Python module; try my_actor")
    words = {"module": module, "Class": module.title().replace("_", "")}
    files = {
        Path(Template(name).substitute(words)): Template(text).substitute(words)
        for name, text in FILES.items()
    }
    for path in filter(Path.exists, files):
        raise CogarchError(f"{path} exists already, so nothing was written")
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    print(f"Wrote {', '.join(map(str, files))}. Try:")
    print(f"  cogarch run {module}.yaml --print result")
    print(f"  python -m pytest test_{module}.py  # after `pip install pytest`")
    return 0
