"""ONNX Runtime, held to one thread: cores are spent on whole blocks."""

import os
from functools import cache
from pathlib import Path
from typing import Any

# Otherwise it reports to Microsoft, from the moment that it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


@cache
def session(file: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A plan for each new length of block would pile up.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(file.read_bytes(), options, ["CPUExecutionProvider"])
