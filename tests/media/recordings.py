"""Makes the videos and sounds that the tests read."""

from fractions import Fraction

import av
import numpy as np


def picture(number, size=(64, 48)):
    """Grey, as bright as ten times its number, with a red corner at the top left."""
    image = np.full((size[1], size[0], 3), 10 * number, np.uint8)
    image[:16, :16] = (0, 0, 255)
    return image


def number_of(image):
    return round(image[-8:, -8:].mean() / 10)


def film(path, times, size=(64, 48), codec="h264", rotation=0, sound_at=None, key_every=250, **options):
    with av.open(str(path), "w", options=options) as container:
        track = container.add_stream(codec, rate=10, options={"bf": "0", "g": str(key_every)})
        track.width, track.height = size
        track.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        track.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            track.set_display_rotation(rotation)
        if sound_at is not None:
            _add_tone(container, "aac", 44_100, "stereo", sound_at)
        for number, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(picture(number, size), format="bgr24")
            frame.pts = round(time * 1000)
            container.mux(track.encode(frame))
        container.mux(track.encode(None))
    return path


def tone(path, codec, rate, layout):
    with av.open(str(path), "w") as container:
        _add_tone(container, codec, rate, layout, 0)
    return path


def _add_tone(container, codec, rate, layout, start):
    """One second of 440 Hz at half of full scale."""
    track = container.add_stream(codec, rate=rate, layout=layout)
    wave = 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate, dtype=np.float32)
    frame = av.AudioFrame.from_ndarray(np.tile(wave, (track.channels, 1)), format="fltp", layout=layout)
    frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(start * rate)
    container.mux(track.encode(frame) + track.encode(None))
