import numpy as np
import pytest
from speech_recognition import AudioData

from benchmarks.speech import RIVALS, actions, samples, texts, tour
from cogarch.errors import CogarchError
from cogarch.media.sound import RATE
from cogarch.speech.intents import Forget, Teach, Where
from cogarch.speech.transcription import Transcriber


@pytest.fixture(scope="module")
def transcriber():
    return Transcriber()


@pytest.fixture
def said(data):
    return lambda name: samples(data / "speech" / f"{name}.flac")


def test_the_tour_is_understood_with_no_name_known_at_first(transcriber, data):
    assert tour(transcriber, data / "tour/microphone.wav").ours == "8 of 8"


def test_known_names_are_understood_in_noise(transcriber, said):
    transcriber.expect(["hole punch", "highlighter", "staple remover"])
    heard = [actions(transcriber, said(f"commands/noisy/{number}")) for number in ("03", "05", "19")]
    assert heard == [[Teach("hole punch")], [Forget("highlighter")], [Where("staple remover")]]


def test_a_new_name_is_not_pulled_to_a_known_one(transcriber, said):
    transcriber.expect(RIVALS)
    heard = [actions(transcriber, said(f"commands/clean/{number}")) for number in ("01", "09", "12")]
    assert heard == [[Where("stapler")], [Teach("paper clip")], [Teach("mouse")]]


def test_a_thousand_odd_names_do_no_harm(transcriber, said):
    transcriber.expect([f"thing {number}" for number in range(1000)] + ["☕ 水杯", "<|endoftext|>", "=1+1"])
    assert actions(transcriber, said("commands/clean/10")) == [Where("ruler")]


def test_a_hesitation_does_not_split_a_sentence(transcriber, said):
    transcriber.expect()
    sound = said("commands/clean/04")
    heard = texts(transcriber, np.insert(sound, int(0.85 * RATE), np.zeros(RATE * 7 // 10, np.int16)))
    assert (len(heard), heard[-1]) == (2, "Where is the tape dispenser?")


def test_a_sentence_that_is_given_up_does_not_spoil_the_next(transcriber, said):
    transcriber.expect()
    begun = said("commands/clean/04")[: int(0.85 * RATE)]
    sound = np.concatenate([begun, np.zeros(RATE // 2, np.int16), said("commands/clean/11")])
    assert actions(transcriber, sound) == [Forget("eraser")]


def test_a_known_name_keeps_its_spelling(transcriber, said):
    transcriber.expect(["Kalkulator"])
    assert actions(transcriber, said("commands/clean/06")) == [Teach("Kalkulator")]


@pytest.mark.parametrize("name", ["chatter/0", "chatter/4", "kitchen"])
def test_chatter_and_noise_cause_no_action(transcriber, said, name):
    transcriber.expect(["coffee", "milk"])
    assert actions(transcriber, said(name)) == []


def test_quiet_audio_at_another_rate_is_read(transcriber, said):
    transcriber.expect()
    audio = AudioData((said("commands/clean/04") // 50).repeat(3).tobytes(), 3 * RATE, 2)
    assert transcriber.transcribe(audio) == "Where is the tape dispenser?"


def test_no_sound_is_no_text_and_too_much_is_refused(transcriber):
    assert transcriber.transcribe(AudioData(b"", RATE, 2)) == ""
    with pytest.raises(CogarchError, match="cannot transcribe 60 s"):
        transcriber.transcribe(AudioData(bytes(120 * RATE), RATE, 2))
