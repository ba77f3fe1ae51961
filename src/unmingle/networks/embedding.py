"""Running the speaker embedding."""

from unmingle.arrays import Floats
from unmingle.networks.inputs import log_spectrum
from unmingle.networks.models import network_file
from unmingle.networks.runtime import session


def embedded(features: Floats) -> Floats:
    """A vector for each 32 ms frame. The direction of their sum over a stretch tells who speaks."""
    inputs = {"spectrum": log_spectrum(features)[None]}
    vectors: Floats = session(network_file("embedding")).run(None, inputs)[0][0]
    return vectors
