"""Write what PyTorch makes of peer.py's CNN when each batch has its own statistics.

Run it in this folder, after peer.py.
"""

import json
from pathlib import Path

import torch
from peer import EPSILON, SHAPE, Peer, networks, rounded
from safetensors.torch import load_file
from torch import Tensor
from torch.autograd.functional import hessian, jacobian


class Batched(Peer):
    """A network in training mode, run on consecutive batches of some sizes."""

    def __init__(self, sizes: list[int]) -> None:
        fixture = json.loads(Path("peer.json").read_text())
        net = networks()["cnn"]
        net.load_state_dict(load_file("cnn.safetensors"), strict=False)
        x = torch.tensor(fixture["inputs"], dtype=torch.float64).view(-1, *SHAPE)
        net = net.double().train().requires_grad_(False)
        super().__init__(net, x, torch.tensor(fixture["labels"]))
        self.parts = [Peer(net, part, self.labels) for part in x.split(sizes)]

    def outputs(self, theta: Tensor) -> Tensor:
        return torch.cat([part.outputs(theta) for part in self.parts])

    def sharpness(self, reach: Tensor) -> float:
        """Go from corner to corner of the box by the gradient's signs, while that gains.

        The loss has many local maxima among the corners, and L-BFGS-B ends at another.
        """
        point = self.theta
        while True:
            corner = self.theta + reach * jacobian(self.loss, point).sign()
            if self.loss(corner) <= self.loss(point):
                loss = self.loss(self.theta)
                return float(100 * (self.loss(point) - loss) / (1 + loss))
            point = corner


def main() -> None:
    whole, split = Batched([60]), Batched([24, 18, 18])
    matrix, size = hessian(whole.loss, whole.theta), whole.theta.abs()
    direction = torch.arange(len(size)).double().square().cos()
    fixture = {
        "values": {
            "hessian/top": float(torch.linalg.eigvalsh(matrix)[-1]),
            "hessian/trace": float(matrix.trace()),
            "sharpness": whole.sharpness(EPSILON * (size + 1)),
            "sharpness/invariant": whole.sharpness(EPSILON * size),
        },
        "loss": float(split.loss(split.theta)),
        "gradient": rounded(jacobian(split.loss, split.theta)),
        "product": rounded(hessian(split.loss, split.theta) @ direction),
    }
    Path("batched.json").write_text(json.dumps(fixture, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
