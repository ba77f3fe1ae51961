"""Both talkers' words at once, by a joint search through what the network heard."""

import numpy as np
from numpy.typing import NDArray

from unmingle.arrays import Floats
from unmingle.decoding.features import FINE
from unmingle.decoding.joint import Evidence, joint_viterbi
from unmingle.decoding.listening import FRAME_WEIGHT, listen
from unmingle.decoding.network import sigmoid
from unmingle.decoding.question import Answer, Question
from unmingle.spectra.bands import Bands

_BEAM, _MOST_PAIRS = 25.0, 5_000
# One loud word is easily heard as the softer talker's too, so saying one together costs a little.
_ECHO_COST = 0.15


def search_jointly(question: Question, power: Floats, frequencies: NDArray[np.float64]) -> Answer:
    heard = listen(question.model, power, frequencies)
    found = []
    for sign in (1,) if question.symmetric else (1, -1):
        louder = sigmoid(sign * heard.voice).clip(1e-3, 1 - 1e-3)
        first = heard.states * np.stack([louder, 1 - louder], axis=1)[..., None]
        pair = (np.ascontiguousarray(x.swapaxes(1, 2)) for x in (first, heard.states[:, ::-1]))
        evidence = Evidence(next(pair), next(pair), FRAME_WEIGHT, _ECHO_COST)
        found.append((*joint_viterbi(*question.graphs, evidence, _BEAM, _MOST_PAIRS), evidence))
    _, paths, evidence = max(found, key=lambda each: each[0])
    frames = np.arange(len(power))
    a, b = (graph.state[path] for graph, path in zip(question.graphs, paths, strict=True))
    # The decoded states say which talker is the louder in each frame, and so whose the share is.
    orders = evidence.first[frames, a] * evidence.second[frames, b]
    louder = orders[:, :1] / orders.sum(axis=1, keepdims=True)
    share = louder * heard.share + (1 - louder) * (1 - heard.share)
    return Answer((paths[0], paths[1]), Bands(FINE, frequencies).spread(share))
