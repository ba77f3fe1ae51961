"""Write a trained network into the package, as ONNX with 8-bit weights.

python -m training.export refiner|live    does so for a run that has not ended
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from training.corpus import add_folder_options
from training.network import BANDS, CHANNELS, DILATIONS, HIDDEN, PLACES, Inputs, Separator
from training.optimising import weights_in
from unmingle.networks.models import network_file

# Smaller matrices are not worth shrinking.
_SMALLEST_SHRUNK = 4_096


class _LastMasks(nn.Module):
    def __init__(self, network: Separator) -> None:
        super().__init__()
        self.network = network

    def forward(self, *given: Tensor) -> tuple[Tensor, ...]:
        memory = list(given[6:])
        return self.network(Inputs(*given[:6]), memory or None), *memory


def export_separator(name: str, checkpoint: Path) -> None:
    network = Separator(live=name == "live").requires_grad_(False)
    network.load_state_dict(weights_in(checkpoint))
    cells = [torch.rand(2, 9, BANDS) for _ in range(3)]
    given = Inputs(*cells, torch.rand(2, BANDS + 1), torch.zeros(2, dtype=int), torch.ones(2, 2))
    inputs = given._asdict()
    axes = {key: {0: "voices"} for key in inputs}
    axes |= {key: {0: "voices", 1: "frames"} for key in ("spectrum", "share", "stranger")}
    axes["together"] = {0: "voices", 1: "voices"}
    outputs = ["masks"]
    shapes = []
    for stage in DILATIONS if name == "live" else ():
        shapes += [*((2 * dilation, HIDDEN) for dilation in stage), (2, PLACES, CHANNELS)]
    for number, shape in enumerate(shapes):
        inputs[f"memory_{number}"] = torch.zeros(2, *shape)
        axes[f"memory_{number}"] = {0: "voices"}
        outputs.append(f"next_memory_{number}")
    write_onnx(_LastMasks(network), inputs, axes, outputs, network_file(name))


def write_onnx(
    network: nn.Module,
    inputs: dict[str, Tensor],
    axes: dict[str, dict[int, str]],
    outputs: list[str],
    file: Path,
) -> None:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        traced, folded = f"{folder}/traced.onnx", f"{folder}/folded.onnx"
        torch.onnx.export(
            network,
            tuple(inputs.values()),
            traced,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = folded
        onnxruntime.InferenceSession(traced, options)
        model = onnx.load(folded)
    _shrink(model.graph)
    onnx.save(model, file.with_suffix(".new"))
    file.with_suffix(".new").replace(file)


def _shrink(graph: onnx.GraphProto) -> None:
    """Store each matrix as bytes, with a scale for each column. Loading turns them into floats."""
    for stored in list(graph.initializer):
        matrix, name = numpy_helper.to_array(stored), stored.name
        if matrix.ndim == 2 and matrix.size >= _SMALLEST_SHRUNK:
            scale = np.abs(matrix).max(axis=0) / 127 + np.float32(1e-12)
            rounded = np.round(matrix / scale).astype(np.int8)
            stored.CopyFrom(numpy_helper.from_array(rounded, f"{name}.bytes"))
            graph.initializer.append(numpy_helper.from_array(scale, f"{name}.scale"))
            cast = helper.make_node(
                "Cast", [f"{name}.bytes"], [f"{name}.whole"], to=onnx.TensorProto.FLOAT
            )
            graph.node.insert(0, cast)
            graph.node.insert(
                1, helper.make_node("Mul", [f"{name}.whole", f"{name}.scale"], [name])
            )


if __name__ == "__main__":
    parser = add_folder_options(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("model", choices=["refiner", "live"])
    options = parser.parse_args()
    export_separator(options.model, options.runs / f"{options.model}.pt")
