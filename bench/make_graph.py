"""Prints a GraphDef of residual dense layers as a text proto, without shapes, for timing.

usage: python3 bench/make_graph.py NODES
"""

import sys

FLOAT = "type: DT_FLOAT"


def node(name: str, op: str, *inputs: str, **attributes: str) -> None:
    fields = [f'name: "{name}"', f'op: "{op}"', *(f'input: "{each}"' for each in inputs)]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    print("node {", *fields, "}")


def main(nodes: int) -> None:
    square = "shape { dim { size: 128 } dim { size: 128 } }"
    last = "x"
    node(last, "Placeholder", dtype=FLOAT, shape=square)
    for layer in range(nodes // 5):
        at = f"model/layer_{layer}"
        node(f"{at}/kernel", "VarHandleOp", dtype=FLOAT, shape=square)
        node(f"{at}/read", "ReadVariableOp", f"{at}/kernel", dtype=FLOAT)
        node(f"{at}/product", "MatMul", last, f"{at}/read", T=FLOAT, transpose_a="b: false")
        node(f"{at}/relu", "Relu", f"{at}/product", T=FLOAT)
        node(f"{at}/sum", "AddV2", f"{at}/relu", last, T=FLOAT)
        last = f"{at}/sum"


if __name__ == "__main__":
    main(int(sys.argv[1]))
