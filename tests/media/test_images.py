import io
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest

from cogarch.errors import CogarchError
from cogarch.media.images import decode_image, list_photos, read_image

RGB = np.full((32, 64, 3), 128, np.uint8)
RGB[:16, :32], RGB[16:, 32:] = (255, 0, 0), (0, 0, 255)
BGR = RGB[..., ::-1]
PHOTO = PIL.Image.fromarray(RGB)


def encoded(photo, kind, **options):
    file = io.BytesIO()
    photo.save(file, kind, **options)
    return file.getvalue()


def assert_alike(image, expected=BGR):
    assert (image.shape, image.dtype) == (expected.shape, np.uint8)
    assert np.abs(image.astype(int) - expected).mean() < 6


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF"])
def test_the_content_decides_the_format_whatever_the_path(tmp_path, kind):
    path = tmp_path / "мой 写真 1.JPG"
    path.write_bytes(encoded(PHOTO, kind))
    assert_alike(read_image(path))
    assert_alike(read_image(str(path)))


@pytest.mark.parametrize(("orientation", "stored"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_applied(orientation, stored):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    jpeg = encoded(PIL.Image.fromarray(np.rot90(RGB, stored)), "JPEG", exif=exif)
    assert_alike(decode_image(jpeg))
    assert_alike(read_image(opened := PIL.Image.open(io.BytesIO(jpeg))))
    assert opened.getexif()[0x0112] == orientation


def test_a_turned_heic_from_a_phone_is_upright():
    assert_alike(read_image(Path(__file__).with_name("turned.heic")))


def test_cmyk_grey_and_16_bit_keep_their_tones():
    assert_alike(decode_image(encoded(PHOTO.convert("CMYK"), "JPEG")))
    grey = np.asarray(PHOTO.convert("L"))
    for pixels in (grey, grey.astype(np.uint16) * 257):
        assert_alike(decode_image(encoded(PIL.Image.fromarray(pixels), "PNG")), np.dstack([grey] * 3))
    assert_alike(decode_image(cv2.imencode(".png", BGR.astype(np.uint16) * 257)[1].tobytes()))


def test_transparency_is_shown_on_white():
    pixels = np.array([[[255, 0, 0, 255], [255, 0, 0, 0], [0, 0, 0, 128]]], np.uint8)
    image = decode_image(encoded(PIL.Image.fromarray(pixels), "PNG"))
    assert image.tolist() == [[[0, 0, 255], [255, 255, 255], [127, 127, 127]]]


def test_48_megapixels_are_read():
    image = decode_image(encoded(PIL.Image.new("L", (8000, 6000), 90), "JPEG"))
    assert (image.shape, image[-1, -1].tolist()) == ((6000, 8000, 3), [90, 90, 90])


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 12_000, 100_000])
def test_a_larger_image_is_refused_from_its_header(side):
    png = encoded(PHOTO, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(CogarchError, match="more than 80 megapixels"):
        decode_image(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "not an image"), (b"%!PS-Adobe-3.0", "not an image"), (encoded(PHOTO, "JPEG")[:-40], "cut off")],
    ids=["empty", "postscript", "truncated"],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(CogarchError, match=rf"bad\.jpg is {message}"):
        read_image(tmp_path / "bad.jpg")


def test_a_missing_file_or_folder_is_named(tmp_path):
    for read in (read_image, list_photos):
        with pytest.raises(CogarchError, match="absent: No such file"):
            read(tmp_path / "absent")


def test_arrays_are_converted():
    assert np.array_equal(read_image(BGR), BGR)
    assert read_image(BGR).flags.c_contiguous
    assert np.array_equal(read_image(np.dstack([BGR, np.full((32, 64), 255, np.uint8)])), BGR)
    assert read_image(np.array([[7]], np.uint8)).tolist() == [[[7, 7, 7]]]


@pytest.mark.parametrize("odd", [BGR / 255, BGR.transpose(2, 0, 1), BGR[:0], BGR[None], BGR > 0, None])
def test_odd_arrays_are_refused(odd):
    with pytest.raises(CogarchError, match="an image"):
        read_image(odd)


def test_a_folder_lists_its_photos_in_natural_order(tmp_path):
    for name in ["10.jpg", "2.JPG", "B 1.heic", "a.png", ".DS_Store", "._2.JPG", "Thumbs.db", "notes.txt"]:
        (tmp_path / name).touch()
    (tmp_path / "folder.jpg").mkdir()
    assert [path.name for path in list_photos(tmp_path)] == ["2.JPG", "10.jpg", "a.png", "B 1.heic"]
