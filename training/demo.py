"""Synthesise the demo's mixture and samples with piper, and the clean sources for the tests.

python -m training.demo
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice

from unmingle.demo import MIXTURE, SAMPLES, SCRIPT
from unmingle.voices.recipe import MODEL_RATE

SOURCES = Path(__file__).parents[1] / "tests" / "sources"
PIPER_VOICES = {"woman": "ljspeech", "man": "john"}
SAMPLE_TEXTS = {
    "woman": "Our garden faces south, and by the middle of June the beans have climbed well above "
    "the shed. Each morning I fill two cans at the pump and walk slowly along the rows. The "
    "thrushes usually get to the cherries before we do. Last year a huge marrow hid under the "
    "leaves until September, and it took both of us to carry it indoors. Would you like some jam?",
    "man": "The workshop smells of glue and fresh shavings. My uncle showed me how to sharpen a "
    "chisel when I was nine years old, and I still measure everything twice. Oak is a joy to "
    "finish, though it punishes a blunt edge. This week there are five chairs waiting for new "
    "legs, and a boat that nobody has come back for. Shall we go and have a look at it?",
}
# The man cuts in after this long.
DELAYS_SECONDS = {"woman": 0.2, "man": 1.0}


def spoken(voice: PiperVoice, text: str) -> np.ndarray:
    samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
    samples = soxr.resample(samples, voice.config.sample_rate, MODEL_RATE)
    return samples * (0.06 / samples.std())


def main() -> None:
    sources = {}
    for name, speaker in PIPER_VOICES.items():
        file = f"en/en_US/{speaker}/medium/en_US-{speaker}-medium.onnx"
        model, _ = (hf_hub_download("rhasspy/piper-voices", file + end) for end in ("", ".json"))
        voice = PiperVoice.load(model)
        soundfile.write(SAMPLES[name], spoken(voice, SAMPLE_TEXTS[name]), MODEL_RATE)
        delay = round(DELAYS_SECONDS[name] * MODEL_RATE)
        sources[name] = np.pad(spoken(voice, SCRIPT[name]), (delay, 0))
    length = max(map(len, sources.values())) + MODEL_RATE // 5
    sources = {name: np.pad(s, (0, length - len(s))) for name, s in sources.items()}
    soundfile.write(MIXTURE, sum(sources.values()), MODEL_RATE, compression_level=0)
    SOURCES.mkdir(exist_ok=True)
    for name, samples in sources.items():
        soundfile.write(SOURCES / f"{name}.flac", samples, MODEL_RATE)


if __name__ == "__main__":
    main()
