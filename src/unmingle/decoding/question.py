"""What is known of the two sentences, as the graphs that a search goes through."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unmingle.arrays import Floats
from unmingle.decoding.graph import (
    Arc,
    Graph,
    Nodes,
    build_graph,
    loop_arcs,
    requiring,
    sentence_arcs,
    word_starts,
)
from unmingle.decoding.lessons import words_in
from unmingle.decoding.recogniser import Recogniser
from unmingle.errors import UnmingleError

MOST_WORDS_SAID = 50
# The joint search keeps a table of every pair of nodes: 150 MB at this size.
_MOST_NODES = 6_000
# Log-weights: of each word when their number is not known, and of the keyword in the wrong mouth.
_WORD_COST, _STRAY_KEYWORD_COST = 4.0, 6.0
# A word with few examples is a poor match for itself and a fair one for others.
_RARITY_POWER = 1.5


class Answer(NamedTuple):
    """What a search finds."""

    #: For each of the two graphs, the node in each frame.
    paths: tuple[Nodes, Nodes]
    #: ``(frames, bins)``: the first talker's share.
    mask: Floats


@dataclass(frozen=True)
class Question:
    model: Recogniser
    #: The sentences of the first talker, and of the second. With a keyword, the first has it.
    graphs: tuple[Graph, Graph]
    #: The sentences that either may say.
    either: Graph

    @classmethod
    def of(cls, model: Recogniser, words: int | None, keyword: str | None) -> "Question":
        examples = model.tensors["word.examples"]
        rarity = _RARITY_POWER * np.minimum(np.log(examples / np.median(examples)), 0)
        arcs = [arc.costing(-rarity[arc.word]) for arc in _sentences(model, words)]
        either = build_graph(model.topology, arcs)
        if len(either.state) * (1 if keyword is None else 2) > _MOST_NODES:
            raise UnmingleError(
                "sentences so long, of so many words, are too many to search; "
                "leave out --words, or train with a smaller grammar"
            )
        if keyword is None:
            return cls(model, (either, either), either)
        allowed = {model.words[arc.word]: arc.word for arc in arcs}
        word = allowed.get(" ".join(words_in(keyword)))
        if word is None:
            known = ", ".join(sorted(allowed))
            raise UnmingleError(f"the model has no word {keyword!r}; it has {known}")
        other = [arc.costing(_STRAY_KEYWORD_COST * (arc.word == word)) for arc in arcs]
        target = build_graph(model.topology, requiring(arcs, word))
        return cls(model, (target, build_graph(model.topology, other)), either)

    @property
    def symmetric(self) -> bool:
        """Whether the talkers could change places."""
        return self.graphs[0] is self.graphs[1]

    def transcript(self, talker: int, path: Nodes) -> str:
        graph = self.graphs[talker]
        return " ".join(self.model.words[w] for w in graph.word[path[word_starts(graph, path)]])


def _sentences(model: Recogniser, words: int | None) -> list[Arc]:
    if model.grammar:
        if words not in (None, len(model.grammar)):
            raise UnmingleError(
                f"the model's grammar has sentences of {len(model.grammar)} words, not {words}"
            )
        return sentence_arcs([[*map(model.words.index, line)] for line in model.grammar])
    if words is None:
        return loop_arcs(len(model.words), -_WORD_COST)
    if words not in range(1, MOST_WORDS_SAID + 1):
        raise UnmingleError(f"each talker says from 1 to {MOST_WORDS_SAID} words, not {words}")
    return sentence_arcs([range(len(model.words))] * int(words))
