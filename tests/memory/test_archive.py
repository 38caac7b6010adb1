import json
from unittest.mock import patch
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import cv2
import numpy as np
import pytest

from cogarch.errors import CogarchError
from cogarch.memory import Memory


@pytest.fixture
def exported(memory, view, tmp_path):
    memory.teach("../杯", [view(), view()], {"red": True}, now=1)
    memory.self_teach("../杯", [view()], now=2)
    memory.teach(memory.teach(None, [view()], now=3).object_id, [], {"cup": True})
    memory.teach("forgotten", [view()])
    memory.forget("forgotten", undoable=True)
    memory.declare(["cup"], "shape", exclusive=True)
    memory.export(tmp_path / "archive.zip")
    return tmp_path / "archive.zip"


def everything(memory):
    catalogue = memory.catalogue()
    objects = [
        (known.name, known.labels, [(s.view, s.time, s.origin) for s in memory.views(known.view_ids)])
        for known in catalogue.objects
    ]
    return objects, catalogue.categories, catalogue.groups


def test_an_import_is_the_same_memory_and_a_second_adds_nothing(memory, exported):
    copy = Memory()
    assert len(copy.merge(exported).view_ids) == 4
    assert copy.merge(exported).view_ids == []
    assert everything(copy) == everything(memory)


def test_an_import_decodes_each_view_once_and_none_that_its_named_object_has(exported):
    copy = Memory()
    with patch("cv2.imdecode", wraps=cv2.imdecode) as decode:
        copy.merge(exported)
        assert decode.call_count == 2 * 4  # a picture and a mask
        copy.merge(exported)
        assert decode.call_count == 2 * (4 + 1)  # the object without a name


def test_an_import_adds_to_an_object_and_leaves_its_labels(exported, view):
    other = Memory()
    other.teach("../杯", [view()], {"red": False})
    other.merge(exported)
    known = other.catalogue().named("../杯")
    assert (len(known.view_ids), known.labels) == (4, {"red": False})


def last_view(index):
    return index["objects"][1]["lessons"][0]["views"][0]


def picture(side):
    return cv2.imencode(".jpg", np.zeros((side, side, 3), np.uint8))[1].tobytes()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda index, files: index.update(format=3, objects=0), "has format 3.*upgrade"),
        (lambda index, files: index.update(objects=0), "Expected `array`"),
        (lambda index, files: index["objects"][1].update(name="x" * 999), "longer than"),
        (lambda index, files: index.update(groups=dict.fromkeys(range(200_001), True)), "200,000 views"),
        (lambda index, files: last_view(index).update(picture="../outside.jpg"), "outside.jpg"),
        (lambda index, files: last_view(index).update(box=[50, 50, 60, 60]), "does not fit"),
        (lambda index, files: files.update({"views/4.jpg": bytes(5 << 20)}), "limit of 4 MiB"),
        (lambda index, files: last_view(index).update(box=[None, 0, 9, 9]), "finite"),
        (lambda index, files: files.update({"views/4.jpg": picture(16)}), "does not fit"),
        (lambda index, files: files.update({"views/4.jpg": files["views/4.jpg"][:900]}), "not a whole JPEG"),
    ],
)
def test_a_bad_archive_is_refused_whole(exported, spoil, message):
    with ZipFile(exported) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(files["memory.json"])
    spoil(index, files)
    with ZipFile(exported, "w", ZIP_DEFLATED) as archive:
        for name, content in (files | {"memory.json": json.dumps(index)}).items():
            archive.writestr(name, content)
    other = Memory()
    with pytest.raises(CogarchError, match=message):
        other.merge(exported)
    assert everything(other) == ([], {}, {})


def test_files_that_are_no_archive_are_named(memory, exported, tmp_path):
    exported.write_bytes(exported.read_bytes()[:-50])
    with ZipFile(tmp_path / "bzip.zip", "w", ZIP_BZIP2) as archive:
        archive.writestr("memory.json", "{}")
    for name, message in [
        ("archive.zip", "not a sound"),
        ("bzip.zip", "deflated"),
        ("none.zip", "No such file"),
    ]:
        with pytest.raises(CogarchError, match=f"{name}.*{message}"):
            memory.merge(tmp_path / name)
    with pytest.raises(CogarchError, match="cannot write"):
        memory.export(tmp_path / "missing" / "archive.zip")
