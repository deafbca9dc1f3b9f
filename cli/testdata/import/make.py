"""Trains small networks in PyTorch, and saves them with their outputs and losses."""

import json
from collections import OrderedDict
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

HERE = Path(__file__).parent
MEAN, DEVIATION = [0.4, 0.6], [0.25, 0.5]
TRAIN = 24


def mlp() -> nn.Module:
    """Its layers are 1, 3, …, 13, and those of one shape sort wrongly as text."""
    layers: list[nn.Module] = [nn.Flatten(), nn.Linear(96, 6), nn.Tanh()]
    for _ in range(5):
        layers += [nn.Linear(6, 6), nn.Tanh()]
    return nn.Sequential(*layers, nn.Linear(6, 3))


def cnn() -> nn.Module:
    features: list[nn.Module] = []
    for inputs, bias in (2, False), (4, True):
        features += [nn.Conv2d(inputs, 4, 3, padding=1, bias=bias), nn.BatchNorm2d(4)]
        features += [nn.ReLU(), nn.MaxPool2d(2)]
    head = [nn.Flatten(), nn.Linear(8, 5), nn.BatchNorm1d(5), nn.ReLU()]
    return nn.Sequential(
        OrderedDict(
            features=nn.Sequential(*features),
            classifier=nn.Sequential(*head, nn.Linear(5, 3)),
        )
    )


def named() -> nn.Module:
    """Nothing in the file says that up comes before down."""
    layers: OrderedDict[str, nn.Module] = OrderedDict(flat=nn.Flatten())
    for name, inputs in ("stem", 96), ("up", 6), ("down", 6):
        layers[name], layers[name + "_tanh"] = nn.Linear(inputs, 6), nn.Tanh()
    layers["head"] = nn.Linear(6, 3)
    return nn.Sequential(layers)


def record(
    name: str, model: nn.Module, dtype: torch.dtype, x: Tensor, y: Tensor
) -> dict[str, list[float]]:
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(15):
        optimiser.zero_grad()
        torch.autograd.backward(
            nn.functional.cross_entropy(model(x[:TRAIN]), y[:TRAIN])
        )
        optimiser.step()
    save_file(model.to(dtype).state_dict(), HERE / f"{name}.safetensors")
    outputs = model.double().eval()(x.double()).detach()
    losses = nn.functional.cross_entropy(outputs, y, reduction="none")
    return {
        "outputs": [round(value, 7) for value in outputs.flatten().tolist()],
        "losses": [losses[:TRAIN].mean().item(), losses[TRAIN:].mean().item()],
    }


def past(x: Tensor, y: Tensor) -> None:
    """Saves a start and checkpoints. Only the state_dict's order tells the layers apart."""
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    for name in "stem", "body":
        layers[name] = nn.Conv2d(2, 2, 3, padding=1, bias=False)
        layers[name + "_norm"] = nn.BatchNorm2d(2)
        layers[name + "_relu"], layers[name + "_pool"] = nn.ReLU(), nn.MaxPool2d(2)
    layers["flat"], layers["hidden"] = nn.Flatten(), nn.Linear(4, 3)
    layers["norm"], layers["relu"] = nn.BatchNorm1d(3), nn.ReLU()
    layers["head"] = nn.Linear(3, 3)
    model, folder = nn.Sequential(layers), HERE / "past"
    folder.mkdir(exist_ok=True)
    torch.save(model.state_dict(), folder / "start.pt")
    optimiser = torch.optim.SGD(model.parameters(), lr=0.3)
    thetas, gaps = [nn.utils.parameters_to_vector(model.parameters())], []
    for epoch in range(1, 13):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model.train()(x[:TRAIN]), y[:TRAIN])
        torch.autograd.backward(loss)
        optimiser.step()
        if epoch in (1, 2, 10, 12):
            thetas.append(nn.utils.parameters_to_vector(model.parameters()))
            wrong = (model.eval()(x).argmax(1) != y).double()
            gaps.append((wrong[TRAIN:].mean() - wrong[:TRAIN].mean()).abs().item())
        if epoch in (1, 2, 10):
            saved = {"epoch": epoch, "model": model.state_dict()}
            path = folder / f"epoch-{epoch}.pt"
            torch.save(saved, path, _use_new_zipfile_serialization=False)
    final = model.state_dict(prefix="module.")
    torch.save(final, folder / "final.pt")
    values = {
        "test_loss": nn.functional.cross_entropy(model(x[TRAIN:]), y[TRAIN:]).item(),
        "init_distance": (thetas[-1] - thetas[0]).norm().item(),
        "step_length/euclidean": torch.stack(thetas[1:])
        .diff(dim=0)
        .norm(dim=1)
        .mean()
        .item(),
        "worst_gap": max(gaps),
    }
    expected = {"values": values, "keys": sorted(final)}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


def main() -> None:
    torch.manual_seed(0)
    x, y = torch.rand(TRAIN + 8, 2, 8, 6).half().float(), torch.arange(TRAIN + 8) % 3
    rows = {"train_x": x[:TRAIN].half(), "test_x": x[TRAIN:].half()}
    rows |= {"train_y": y[:TRAIN].clone(), "test_y": y[TRAIN:].clone()}
    save_file(rows, HERE / "rows.safetensors")
    mean, deviation = (torch.tensor(v).view(2, 1, 1) for v in (MEAN, DEVIATION))
    expected = {
        "mlp": record("mlp", mlp(), torch.float32, x, y),
        "cnn": record("cnn", cnn(), torch.float32, (x - mean) / deviation, y),
        "named": record("named", named(), torch.float64, x, y),
        "cnn-f16": record("cnn-f16", cnn(), torch.float16, x, y),
        "mlp-bf16": record("mlp-bf16", mlp(), torch.bfloat16, x, y),
    }
    (HERE / "expected.json").write_text(json.dumps(expected) + "\n")
    torch.save(nn.Linear(1, 1).state_dict(), HERE / "pickle.pt")
    past(x, y)
    digits = nn.Sequential(nn.Linear(64, 3), nn.ReLU(), nn.Linear(3, 10))
    torch.save({"state_dict": digits.state_dict(prefix="module.")}, HERE / "digits.pth")


if __name__ == "__main__":
    main()
