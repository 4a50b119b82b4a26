"""Write the small networks as ONNX graphs."""

import io

import onnxruntime
import torch
from safetensors.numpy import save_file
from torch import nn

from reader.quick_networks import STATE, TABLE_WIDTH
from semuq._models.reader.labels import STANCES
from semuq._models.reader.quick import skimming_inputs
from semuq._models.reader.words import Lexicon


class _Traced(nn.Module):
    def __init__(self, network, run):
        super().__init__()
        self.network, self.run = network, run

    def forward(self, *inputs):
        return self.run(self.network, *inputs)


def _skim(network, *inputs):
    states, focus, stance, kind = network(*inputs)
    return states, torch.sigmoid(focus), stance.softmax(1), kind.softmax(1)


def _compare(network, table, *inputs):
    same, matched = network(table, *(value[None] for value in inputs))
    return torch.sigmoid(same)[0], matched[0]


def save_quick(skim, compare, cues, folder):
    projection = skim.projection.detach().numpy()
    tables = {"projection": projection, "shapes": skim.bare_shapes.weight.detach().numpy()}
    save_file(tables | {"cues": cues}, folder / "words.safetensors")
    words, counts = Lexicon(lambda _: [1]).rows(["Who is it?", "It is she, I think.", "Her"])
    inputs = {"table": torch.zeros(2, projection.shape[1]), **skimming_inputs(words.copy(), counts)}
    axes = {name: {0: f"{name}_rows"} for name in inputs}
    _save(_Traced(skim, _skim), inputs, axes, folder / "skim.onnx")
    inputs = {
        "table": torch.zeros(2, TABLE_WIDTH),
        "words": words[:10].reshape(2, 5, -1).copy(),
        "states": torch.zeros(2, 5, STATE),
        "focus": torch.ones(2, 5),
        "stance": torch.ones(2, STANCES),
    }
    axes = dict.fromkeys(inputs, {0: "texts", 1: "kept"})  # noqa: RUF024 (never changed)
    axes |= {"table": {0: "pieces", 1: "width"}, "stance": {0: "texts"}}
    _save(_Traced(compare, _compare), inputs, axes, folder / "compare.onnx")


def _save(module, inputs, axes, file):
    """Constants are folded here, once, with no operator that only one processor has."""
    traced, values = io.BytesIO(), tuple(map(torch.as_tensor, inputs.values()))
    torch.onnx.export(
        module.eval(), values, traced, input_names=list(inputs), dynamic_axes=axes,
        opset_version=17, dynamo=False,
    )  # fmt: skip
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(file)
    onnxruntime.InferenceSession(traced.getvalue(), options, ["CPUExecutionProvider"])
