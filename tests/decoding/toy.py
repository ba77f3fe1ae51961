"""A toy language, whose words are a buzz through two gliding resonances."""

import numpy as np

RATE = 8_000
#: Each word's two resonances, in Hz, as they start and as they end.
WORDS = {
    "ay": ((750, 1_200), (300, 2_400)),
    "ow": ((700, 1_500), (350, 700)),
    "ya": ((280, 2_500), (800, 1_400)),
    "wee": ((300, 650), (320, 2_900)),
}


def say(text, pitch, seed=0, pause=0.06):
    random, parts = np.random.default_rng(seed), [np.zeros(round(pause * RATE))]
    for word in text.split():
        time = np.linspace(0, 1, round(random.uniform(0.3, 0.4) * RATE))[:, None]
        pitches = pitch * random.uniform(0.96, 1.04) * (1.05 - 0.1 * time)
        harmonics = pitches * np.arange(1, 3_600 // pitch)
        gains = 0.01 + sum(
            1 / (1 + ((harmonics - start - (end - start) * time) / 110) ** 2)
            for start, end in zip(*WORDS[word], strict=True)
        )
        buzz = (gains * np.sin(2 * np.pi * np.cumsum(harmonics, axis=0) / RATE)).sum(axis=1)
        parts += [buzz * np.sin(np.pi * time[:, 0]) ** 0.4 / buzz.std(), np.zeros(RATE // 16)]
    sound = np.concatenate(parts)
    return (0.05 * sound + 1e-4 * random.standard_normal(len(sound))).astype(np.float32)


def together(first, second):
    """``(2, samples)``: a low voice, and a high one that starts later."""
    sounds = say(first, 115, 101), say(second, 205, 102, pause=0.22)
    length = max(map(len, sounds))
    return np.stack([np.pad(sound, (0, length - len(sound))) for sound in sounds])
