"""Follows some folders as a running TensorBoard does.

For each line of input, it prints as JSON the steps and values of each folder's tags.
"""

import json
import sys

from tensorboard.backend.event_processing.plugin_event_accumulator import (
    EventAccumulator,
)
from tensorboard.util import tensor_util


def read(events: EventAccumulator) -> dict[str, list[dict[str, object]]]:
    events.Reload()
    tags: dict[str, list[dict[str, object]]] = {}
    for plugin in events.ActivePlugins():
        for tag in events.PluginTagToContent(plugin):
            for event in events.Tensors(tag):
                value = tensor_util.make_ndarray(event.tensor_proto).item()
                content = value.decode() if plugin == "text" else value
                tags.setdefault(tag, []).append({"step": event.step, plugin: content})
    return tags


def main() -> None:
    everything = {"scalars": 0, "text": 0}
    folders = {
        folder: EventAccumulator(folder, tensor_size_guidance=everything)
        for folder in sys.argv[1:]
    }
    for _ in sys.stdin:
        boards = {folder: read(events) for folder, events in folders.items()}
        print(json.dumps(boards), flush=True)


if __name__ == "__main__":
    main()
