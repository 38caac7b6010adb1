import pytest

from cogarch.errors import CogarchError
from cogarch.media import tables
from cogarch.media.tables import read_table, write_table

CLEAN = "name,x\nno,1.5\n007,1e-3\ncafé,-2\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "labels.csv", ["name", "x"])

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "My labels,\n\n" + CLEAN.replace("\n", ",,\n,,\n"),
        ' X , Name\n"1.5", "no"\n0.001 ,007\nx,name\n−2,cafe\u0301',
    ],
)
def test_every_way_of_saving_gives_the_same_rows(read, text):
    assert [(row["name"], row.number("x")) for row in read(text)] == [
        ("no", 1.5),
        ("007", 0.001),
        ("café", -2),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header line with the columns name, x"),
        ("name,y\n", "needs a header line"),
        ("name,x,X\n", "two columns named 'x'"),
        ('name,x\n"two\nlines",1\n\nmug,wide\n', "line 5: x must be a number, not 'wide'"),
        ("name,x\nmug,nan\n", "line 2: x must be a number"),
        ("name,x\nmug\n", "line 2: x must be a number, not ''"),
        ('name,x\nmug,"1,234"\n', "line 2: .* thousands"),
        ("name,x\nmug,1,5\n", "line 2: there are more cells than columns"),
        ('name,x\n"mug,1\ncup,2\n', "line 2: .* check the quotes"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(CogarchError, match=message):
        [row.number("x") for row in read(text)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_with_the_remedy(read, encoding):
    with pytest.raises(CogarchError, match="CSV UTF-8"):
        read(CLEAN, encoding)


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(CogarchError, match="larger than"):
        read(CLEAN)


def test_formulas_are_written_as_text_and_read_back(tmp_path):
    names = ["=1+1", "@home", "-x", "'=quoted", "'plain", 'say "hi", 水杯']
    write_table(tmp_path / "out.csv", ["name", "x"], [(name, -1) for name in names])
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines()[1:4] == ["'=1+1,-1", "'@home,-1", "'-x,-1"]
    assert [row["name"] for row in read_table(tmp_path / "out.csv", ["name"])] == names


@pytest.mark.parametrize("typed", ["\u00e9t\u00e9/caf\u00e9.jpg", "e\u0301te\u0301\\cafe\u0301.jpg"])
def test_a_file_is_found_however_its_accents_are_written(tmp_path, typed):
    photo = tmp_path / "\u00e9t\u00e9" / "cafe\u0301.jpg"
    photo.parent.mkdir()
    photo.touch()
    (tmp_path / "boxes.csv").write_text(f"image\n{typed}\n", encoding="utf-8")
    (row,) = read_table(tmp_path / "boxes.csv", ["image"])
    assert row.file("image", tmp_path).samefile(photo)
