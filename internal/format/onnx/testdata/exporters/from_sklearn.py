"""Writes small models with skl2onnx. Run reference.py afterwards."""

from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

np.random.seed(0)
x = np.random.rand(90, 6).astype(np.float32)
three, two = x[:, :3].argmax(1), (x[:, 0] > x[:, 1]).astype(int)
regressor = MLPRegressor(hidden_layer_sizes=8, activation="logistic")
for name, model, y in [
    ("mlp", make_pipeline(StandardScaler(), MLPClassifier((8, 8))), three),
    ("binary", MLPClassifier(8, activation="tanh"), two),
    ("regressor", make_pipeline(MinMaxScaler(), regressor), x.sum(1)),
    ("multinomial", make_pipeline(StandardScaler(), LogisticRegression()), three),
    ("logistic", LogisticRegression(), two),
    ("ridge", Ridge(), 2 * x[:, :2]),
]:
    written = to_onnx(model.fit(x, y), x[:1], name=name)
    path = Path(__file__).parent / f"sklearn-{name}.onnx"
    path.write_bytes(written.SerializeToString())
