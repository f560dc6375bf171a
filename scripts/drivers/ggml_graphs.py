# SPDX-License-Identifier: MIT

"""Has ggml, the library under llama.cpp, run a model's operations on Vulkan.

Usage: ggml_graphs.py LIBRARY_FOLDER layers|WEIGHT_TYPE

ggml picks and specialises a kernel by the shapes of the tensors, which here are
those of a small language model, reading a prompt and then writing a word.
"""

import ctypes
import itertools
import sys
from collections.abc import Iterator
from ctypes import c_bool, c_char_p, c_float, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

WIDTH = 1024
HEADS = 8
CONTEXT = 512


class Parameters(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("memory", c_void_p), ("no_alloc", c_bool)]


class Ggml:
    def __init__(self, folder: Path):
        self.library = ctypes.CDLL(str(next(folder.glob("libggml.so.*"))))
        plugin = next(folder.rglob("libggml-vulkan.so"))
        registry = self.call("backend_load", bytes(plugin))
        self.device = self.call("backend_reg_dev_get", registry, c_size_t(0))
        self.backend = self.call("backend_dev_init", self.device, None)
        self.start_graph()

    def call(self, name: str, *arguments: Any, result: Any = c_void_p) -> Any:
        function = getattr(self.library, f"ggml_{name}")
        function.restype = result
        value = function(*(c_float(a) if isinstance(a, float) else a
                           for a in arguments))
        return c_void_p(value) if result is c_void_p else value

    def start_graph(self) -> None:
        self.context = self.call("init", Parameters(1 << 20, None, True))

    def op(self, name: str, *arguments: Any) -> Any:
        return self.call(name, self.context, *arguments)

    def tensor(self, type_name: str, *shape: int) -> Any:
        number = next(
            n for n in itertools.count() if type_name.encode() ==
            self.call("type_name", n, result=c_char_p))
        return self.op("new_tensor", number, len(shape),
                       (c_int64 * len(shape))(*shape))

    def compute(self, tensor: Any) -> None:
        if self.call("backend_dev_supports_op", self.device, tensor,
                     result=c_bool):
            graph = self.op("new_graph")
            self.call("build_forward_expand", graph, tensor)
            buffer = self.call("backend_alloc_ctx_tensors", self.context,
                               self.backend)
            if self.call("backend_graph_compute", self.backend, graph,
                         result=ctypes.c_int):
                sys.exit("ggml could not run a graph")
            self.call("backend_buffer_free", buffer)
        self.start_graph()


def weight_operations(g: Ggml, kind: str) -> Iterator[Any]:
    for tokens in 1, 4, 32, 512:
        yield g.op("mul_mat", g.tensor(kind, WIDTH, WIDTH),
                   g.tensor("f32", WIDTH, tokens))
    yield g.op("mul_mat_id", g.tensor(kind, WIDTH, WIDTH, 4),
               g.tensor("f32", WIDTH, 2, 1), g.tensor("i32", 2, 1))
    yield g.op("get_rows", g.tensor(kind, WIDTH, 64), g.tensor("i32", 8))
    yield g.op("cpy", g.tensor("f32", WIDTH, 8), g.tensor(kind, WIDTH, 8))


def layer_operations(g: Ggml) -> Iterator[Any]:
    def rows() -> Any:
        return g.tensor("f32", WIDTH, 32)

    for name in "silu", "gelu", "tanh", "sin", "sum_rows", "argmax", "swiglu":
        yield g.op(name, rows())
    for name in "add", "mul", "div":
        yield g.op(name, rows(), g.tensor("f32", WIDTH))
    for name in "norm", "rms_norm", "l2_norm":
        yield g.op(name, rows(), 1e-6)
    yield g.op("argsort", rows(), 0)
    yield g.op("soft_max_ext", rows(), g.tensor("f16", WIDTH, 32), 0.125, 0.0)
    for mode in 0, 2:
        yield g.op("rope", g.tensor("f32", 128, HEADS, 32),
                   g.tensor("i32", 32), 128, mode)

    for size, tokens, cache in itertools.product((64, 128), (1, 64),
                                                 ("f16", "q8_0")):
        yield g.op("flash_attn_ext", g.tensor("f32", size, tokens, HEADS),
                   g.tensor(cache, size, CONTEXT, HEADS),
                   g.tensor(cache, size, CONTEXT, HEADS),
                   g.tensor("f16", CONTEXT, tokens), 0.125, 0.0, 0.0)


def main(folder: str, name: str) -> None:
    g = Ggml(Path(folder))
    for tensor in (layer_operations(g) if name == "layers"
                   else weight_operations(g, name)):
        g.compute(tensor)


if __name__ == "__main__":
    main(*sys.argv[1:])
