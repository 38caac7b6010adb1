import io

from tqdm import tqdm

from cogarch.cli.progress import result


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_result_does_not_share_its_line_with_a_bar(monkeypatch):
    terminal = Terminal()
    monkeypatch.setattr("sys.stdout", terminal)
    monkeypatch.setattr("sys.stderr", terminal)
    with tqdm(total=2, desc="finding"):
        result("found")
    assert "found" in terminal.getvalue().splitlines()
