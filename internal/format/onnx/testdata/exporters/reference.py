"""Records what onnxruntime gives for each network here, on four rows."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

HERE = Path(__file__).parent
ROWS = 4


def reference(path: Path) -> dict[str, object]:
    session = onnxruntime.InferenceSession(path)
    (declared,) = session.get_inputs()
    batch, *row = declared.shape
    last = path.name.startswith("keras") and len(row) == 3
    shape = [row[2], *row[:2]] if last else [1, *row] if len(row) == 2 else row
    # The Go test makes the same numbers, with the channels first.
    count = np.arange(ROWS * np.prod(shape))
    x = (count * count % 101 / 101).astype(np.float32).reshape(ROWS, *shape)
    x = x.transpose(0, 2, 3, 1) if last else x.reshape(ROWS, *row)
    outputs = []
    for part in np.split(x, ROWS if batch == 1 else 1):
        y = session.run(None, {declared.name: part})[-1]
        outputs += [list(r.values()) if isinstance(r, dict) else r for r in y]
    y = np.array(outputs, dtype=np.float64).reshape(ROWS, -1)
    nodes = [node.op_type for node in onnx.load(path).graph.node]
    nodes = [name for name in nodes if name not in ("Constant", "Squeeze")]
    probabilities = nodes[-1] in ("Softmax", "Sigmoid") or "ZipMap" in nodes
    if probabilities:
        y = np.log(np.hstack([1 - y, y]) if y.shape[1] == 1 else y)
    return {
        "shape": shape,
        "log_probabilities": probabilities or nodes[-1] == "LogSoftmax",
        "outputs": y.round(7).ravel().tolist(),
    }


lines = [
    f'"{path.name}": {json.dumps(reference(path))}'
    for path in sorted(HERE.glob("*.onnx"))
]
(HERE / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
