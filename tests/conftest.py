from pathlib import Path

import numpy as np
import pytest
import soundfile

import unmingle
from unmingle.conversation.segmentation import model_file
from unmingle.demo import SAMPLES

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def _read(path):
    samples = soundfile.read(path, dtype="float32")[0]
    samples.flags.writeable = False
    return samples


@pytest.fixture(scope="session")
def data():
    """The public recordings, which are not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("needs the recordings in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def samples():
    """About 20 s each of a synthesised `woman` and `man`, at 16 kHz, to enrol from."""
    return {name: _read(path) for name, path in SAMPLES.items()}


@pytest.fixture(scope="session")
def speech():
    """What each says in the demo, alone: about 8 s, of equal length, at 16 kHz."""
    return {name: _read(Path(__file__).parent / "sources" / f"{name}.flac") for name in SAMPLES}


@pytest.fixture(scope="session")
def mixture(speech):
    """The sum of `speech`."""
    total = np.sum(list(speech.values()), axis=0)
    total.flags.writeable = False
    return total


@pytest.fixture(scope="session")
def voices():
    """A Voice for each of `samples`, in a list."""
    return [unmingle.enroll(path, name) for name, path in SAMPLES.items()]


@pytest.fixture(scope="session")
def segmentation():
    """A folder with pyannote's model, which is fetched once."""
    try:
        return model_file(None).parent
    except unmingle.UnmingleError:
        pytest.skip("needs pyannote's segmentation model, which could not be fetched")
