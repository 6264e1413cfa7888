"""Rewrites an ONNX graph into the smaller files that a model stores."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, numpy_helper
from onnx.external_data_helper import ExternalDataInfo, set_external_data, uses_external_data
from onnx.helper import make_node, make_opsetid

from pipeline.features.encoders.encoder import GRAPH, LAYERS, WORDS

# Smaller tensors may be shapes, which ONNX Runtime needs within the graph.
_INLINE_BYTES = 1024
# Without VNNI, x86 adds up pairs of products in 16 bits, which weights of all 8 would overflow.
_LARGEST_WEIGHT = 63


def read_graph(content: bytes, read_beside: Callable[[str], bytes]) -> onnx.ModelProto:
    """With the weights that it keeps in other files. onnx's own loader refuses the hub's links."""
    model = onnx.load_from_string(content)
    constants = [each.t for node in model.graph.node for each in node.attribute]
    files: dict[str, bytes] = {}
    for tensor in filter(uses_external_data, [*model.graph.initializer, *constants]):
        place = ExternalDataInfo(tensor)
        if place.location not in files:
            files[place.location] = read_beside(place.location)
        start = place.offset or 0
        tensor.raw_data = files[place.location][start : place.length and start + place.length]
        tensor.data_location = TensorProto.DEFAULT
        del tensor.external_data[:]
    return model


def stored_form(model: onnx.ModelProto, *, quantize: bool) -> dict[str, bytes]:
    """The word vectors take a byte a number. With `quantize`, so do the layers' products."""
    graph = _Graph(model)
    words = graph.shrink_word_table()
    if quantize:
        graph.multiply_in_integers()
    return graph.files(words)


class _Graph:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.model, self.nodes = model, list(model.graph.node)
        self.tensors = {tensor.name: tensor for tensor in model.graph.initializer}

    def shrink_word_table(self) -> list[str]:
        """Returns the names of the tensors that then hold it."""
        lookups = [
            node for node in self.nodes if node.op_type == "Gather" and self._matrix(node, 0)
        ]
        lookups = [node for node in lookups if not any(each.i for each in node.attribute)]
        if not lookups:
            return []
        lookup = max(lookups, key=lambda node: self.tensors[node.input[0]].dims[0])
        (name, ids), (result,) = lookup.input, lookup.output
        table, scales = self._rounded(name, axis=1, largest=127)
        steps = [
            make_node("Gather", [table, ids], [f"{result}.bytes"]),
            make_node("Gather", [scales, ids], [f"{result}.scales"]),
            make_node("Cast", [f"{result}.bytes"], [f"{result}.whole"], to=TensorProto.FLOAT),
            make_node("Mul", [f"{result}.whole", f"{result}.scales"], [result]),
        ]
        self.nodes = [new for node in self.nodes for new in (steps if node is lookup else [node])]
        return [table, scales]

    def multiply_in_integers(self) -> None:
        """Each token gets a scale of its own, and sums of integers are exact, so an answer does
        not depend on its batch. ONNX Runtime's own quantizer has one scale for a whole batch.
        """
        one, middle = self._add("one", np.float32(1)), self._add("middle", np.uint8(128))
        nodes: list[onnx.NodeProto] = []
        scaled = set()
        for node in self.nodes:
            if node.op_type != "MatMul" or not self._matrix(node, 1):
                nodes.append(node)
                continue
            (states, name), (result,) = node.input, node.output
            if states not in scaled:
                scaled.add(states)
                nodes += self._as_bytes(states, one, middle)
            weights, scales = self._rounded(name, axis=0, largest=_LARGEST_WEIGHT)
            factors = [f"{states}.bytes", weights, one, scales, middle]
            nodes += [
                make_node(
                    "MatMulIntegerToFloat", factors, [f"{result}.raw"], domain="com.microsoft"
                ),
                make_node("Mul", [f"{result}.raw", f"{states}.scale"], [result]),
            ]
        self.nodes = nodes
        if all(each.domain != "com.microsoft" for each in self.model.opset_import):
            self.model.opset_import.append(make_opsetid("com.microsoft", 1))

    def files(self, words: list[str]) -> dict[str, bytes]:
        old = self.model.graph
        used = {name for node in self.nodes for name in node.input}
        tensors = [t for name, t in self.tensors.items() if name in used or not self._shrunk(name)]
        contents = {WORDS: bytearray(), LAYERS: bytearray()}
        for tensor in tensors:
            if len(raw := tensor.raw_data) > _INLINE_BYTES:
                file = WORDS if tensor.name in words else LAYERS
                set_external_data(tensor, file, len(contents[file]), len(raw))
                contents[file] += raw
                tensor.ClearField("raw_data")
        # An exporter's notes name the files of the machine that it ran on.
        for part in (*self.nodes, *tensors, *old.input, *old.output):
            part.ClearField("metadata_props")
            part.ClearField("doc_string")
        inputs = [each for each in old.input if each.name not in self.tensors]
        graph = onnx.helper.make_graph(self.nodes, "encoder", inputs, old.output[:1], tensors)
        model = onnx.helper.make_model(
            graph,
            ir_version=self.model.ir_version,
            opset_imports=self.model.opset_import,
            functions=self.model.functions,
        )
        kept = {name: bytes(content) for name, content in contents.items() if content}
        return {GRAPH: model.SerializeToString(), **kept}

    def _as_bytes(self, states: str, one: str, middle: str) -> list[onnx.NodeProto]:
        size, largest, scale, unit = (f"{states}.{end}" for end in ("size", "top", "scale", "unit"))
        opset = max(each.version for each in self.model.opset_import if not each.domain)
        if opset >= 18:
            top = make_node("ReduceMax", [size, self._add("last", np.array([-1]))], [largest])
        else:
            top = make_node("ReduceMax", [size], [largest], axes=[-1])
        return [
            make_node("Abs", [states], [size]),
            top,
            make_node("Mul", [largest, self._add("step", np.float32(1 / 127))], [scale]),
            make_node("Div", [states, scale], [unit]),
            make_node("QuantizeLinear", [unit, one, middle], [f"{states}.bytes"]),
        ]

    def _matrix(self, node: onnx.NodeProto, place: int) -> bool:
        """Whether that input of the node is a matrix of weights."""
        tensor = self.tensors.get(node.input[place])
        return (
            tensor is not None and tensor.data_type == TensorProto.FLOAT and len(tensor.dims) == 2
        )

    def _rounded(self, name: str, axis: int, largest: int) -> tuple[str, str]:
        """Adds a matrix as whole numbers, and the scale of each of its rows or columns."""
        matrix = numpy_helper.to_array(self.tensors[name])
        scales = np.maximum(matrix.max(axis), -matrix.min(axis)).clip(1e-30) / np.float32(largest)
        scales = scales[:, None] if axis else scales
        whole = matrix / scales
        return (
            self._add(f"{name}.bytes", np.rint(whole, out=whole).astype(np.int8)),
            self._add(f"{name}.scales", scales),
        )

    def _shrunk(self, name: str) -> bool:
        return f"labelmill.{name}.bytes" in self.tensors

    def _add(self, name: str, value: NDArray[Any] | np.generic) -> str:
        name = f"labelmill.{name}"
        self.tensors[name] = numpy_helper.from_array(np.asarray(value), name)
        return name
