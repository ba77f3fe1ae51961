"""pyannote's segmentation model, which hears up to three people in ten seconds, two at once."""

import logging
import os
from functools import cache
from pathlib import Path

import numpy as np

from unmingle.arrays import Floats
from unmingle.errors import UnmingleError
from unmingle.networks.runtime import session

REPOSITORY = "onnx-community/pyannote-segmentation-3.0"
FILE = "onnx/model.onnx"
FOLDER_VARIABLE = "UNMINGLE_SEGMENTATION"
LOCAL_SPEAKERS = 3
# Who speaks in each of the model's seven classes.
_CLASSES = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)
# Its frames, in samples at 16 kHz.
_HOP, _SIZE = 270, 991


def segment(samples: Floats, at: Floats, folder: Path | None) -> Floats:
    """The chance that each of three local speakers talks ``at`` these samples: ``(3, len(at))``."""
    file = model_file(folder)
    # The model normalises level too, but not that of a quiet recording.
    levelled = samples * np.float32(0.1 / samples.std(dtype=np.float64))
    try:
        scores = session(file).run(None, {"input_values": levelled[None, None]})[0][0]
        chances = np.exp(scores) @ _CLASSES
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise UnmingleError(f"{file}: is damaged, or not the {FILE} of {REPOSITORY}") from error
    centres = np.arange(len(chances)) * _HOP + _SIZE / 2
    return np.array([np.interp(at, centres, column) for column in chances.T], np.float32)


def model_file(folder: Path | None) -> Path:
    """From the user's folder, or else from the Hugging Face cache, fetched if it is not there."""
    if not (named := folder or os.environ.get(FOLDER_VARIABLE)):
        return _fetched()
    for file in (Path(named, FILE), Path(named, Path(FILE).name)):
        if file.is_file():
            return file
    raise UnmingleError(f"{named}: has no model.onnx; put the {FILE} of {REPOSITORY} there")


@cache
def _fetched() -> Path:
    import huggingface_hub

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(REPOSITORY, FILE), str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(huggingface_hub.hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # Its HTTP library's errors come through as they are.
        raise UnmingleError(
            f"cannot fetch the 6 MB model that finds who speaks when; go online once, or save "
            f"https://huggingface.co/{REPOSITORY}/resolve/main/{FILE} in a folder and name it "
            "with --segmentation DIR"
        ) from error
