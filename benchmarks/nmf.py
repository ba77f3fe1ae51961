"""Our NMF against scikit-learn's and torchnmf's: one matrix, one loss, one thread, the same fit.

python -m benchmarks.nmf

Each peer runs its multiplicative updates for a set number of iterations, with no sparsity, since
each penalises differently. Ours is timed for as many as it needs to fit at least as well. Under
squared error scikit-learn's coordinate descent is a peer too, and is timed to that same fit.
"""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import torchnmf
from sklearn.decomposition import non_negative_factorization
from threadpoolctl import threadpool_limits

from benchmarks import cases
from benchmarks.measuring import cpu_seconds, show
from unmingle import nmf
from unmingle.spectra.stft import power_of, stft
from unmingle.voices.recipe import PRESETS, Analyser, is_speech

ATOMS = 256
#: The peers' iterations, for learning and for solving.
ITERATIONS = 60, 40
Factors = tuple[np.ndarray, np.ndarray]


def frames_of(samples: np.ndarray) -> np.ndarray:
    analyser = Analyser(PRESETS["default"], cases.RATE)
    features = analyser.features(power_of(stft(samples, analyser.framing)))
    return PRESETS["default"].training_frames(features[is_speech(features)])


def ours(data, fixed, loss, iterations) -> Factors:
    settings = nmf.Settings(loss, 0.0, iterations)
    if fixed is None:
        return nmf.learn(data, ATOMS, settings)
    return fixed, nmf.Solver(fixed, settings).solve(data)


def scikit_learn(data, fixed, loss, iterations, solver="mu") -> Factors:
    activations, dictionary, _ = non_negative_factorization(
        data,
        H=fixed,
        n_components=ATOMS if fixed is None else len(fixed),
        init="random",
        update_H=fixed is None,
        solver=solver,
        beta_loss=1 if loss == "kl" else 2,
        tol=0,
        max_iter=iterations,
        random_state=0,
    )
    return dictionary, activations


def torch_nmf(data, fixed, loss, iterations) -> Factors:
    torch.manual_seed(0)
    if fixed is None:
        model = torchnmf.nmf.NMF(data.shape, rank=ATOMS)
    else:
        atoms = torch.from_numpy(fixed.T.copy())
        model = torchnmf.nmf.NMF(W=atoms, H=(len(data), len(fixed)), trainable_W=False)
    model.fit(torch.from_numpy(data), beta=1 if loss == "kl" else 2, tol=-1, max_iter=iterations)
    return model.W.detach().numpy().T, model.H.detach().numpy()


def seconds_to(fit: float, misfit: Callable, run: Callable[[int], Factors]) -> float:
    """The time of the fewest iterations, to within a tenth, that reach ``fit``."""
    low, high = 0, 8
    while misfit(run(high)) > fit:
        low, high = high, 2 * high
    while high - low > max(high // 10, 1):
        middle = (low + high) // 2
        low, high = (middle, high) if misfit(run(middle)) > fit else (low, middle)
    return cpu_seconds(partial(run, high))


def compare(job: str, data: np.ndarray, fixed: np.ndarray | None, loss: str) -> None:
    def misfit(factors: Factors) -> float:
        return float(nmf.cost(data, *factors, nmf.Settings(loss, 0.0, 0)).sum(dtype=float))

    iterations = ITERATIONS[fixed is not None]
    for name, peer in (("scikit-learn", scikit_learn), ("torchnmf", torch_nmf)):
        run = partial(peer, data, fixed, loss, iterations)
        fit, theirs = misfit(run()), cpu_seconds(run, 2)
        if name == "scikit-learn" and loss == "squared":
            descent = seconds_to(fit, misfit, partial(peer, data, fixed, loss, solver="cd"))
            name, theirs = (f"{name}, descent", descent) if descent < theirs else (name, theirs)
        own = seconds_to(fit, misfit, partial(ours, data, fixed, loss))
        show(job, loss, name, f"{theirs:.3f}", f"{own:.3f}", theirs / own)


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    case = cases.conversation(2)
    speaker = next(iter(case.sources))
    sample = np.concatenate([cases.read(file) for file in cases.recordings(speaker)])
    joined = np.concatenate([cases.voice(name).dictionary for name in case.sources])
    show("job", "loss", "peer", "its seconds", "ours", "ratio")
    with threadpool_limits(1):
        for loss in ("kl", "squared"):
            compare("learning", frames_of(sample[: 60 * cases.RATE]), None, loss)
            compare("solving", frames_of(case.mixture[: 30 * cases.RATE]), joined, loss)


if __name__ == "__main__":
    main()
