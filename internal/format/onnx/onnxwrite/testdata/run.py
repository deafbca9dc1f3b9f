"""Checks each NAME.onnx in a folder, and runs it by onnxruntime on the rows in NAME.rows, all at once and the first alone.

It prints the outputs as JSON.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def outputs(path: Path) -> dict[str, list[float]]:
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    rows = np.fromfile(path.with_suffix(".rows"), "<f4").reshape(
        -1, *session.get_inputs()[0].shape[1:]
    )
    return {
        name: session.run(["output"], {"input": x})[0].ravel().tolist()
        for name, x in (("all", rows), ("first", rows[:1]))
    }


if __name__ == "__main__":
    onnxruntime.disable_telemetry_events()
    print(
        json.dumps(
            {path.stem: outputs(path) for path in Path(sys.argv[1]).glob("*.onnx")}
        )
    )
