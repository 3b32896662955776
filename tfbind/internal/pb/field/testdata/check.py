"""Checks the constants in the working folder's Go files against TensorFlow's descriptors."""

import re
import sys
from pathlib import Path
from typing import Any

import tensorflow  # noqa: F401 (it registers the messages)
from google.protobuf import message  # type: ignore[import-untyped, unused-ignore]
from tensorflow.core.protobuf import tensor_bundle_pb2  # noqa: F401


def fields(kind: Any) -> set[tuple[str, int]]:
    name = kind.DESCRIPTOR.name
    return {((name + f.name.replace("_", "")).lower(), f.number) for f in kind.DESCRIPTOR.fields}


def main() -> None:
    known = set().union(*map(fields, message.Message.__subclasses__()))
    source = "".join(path.read_text() for path in Path().glob("*.go"))
    constants = re.findall(r"^\t(\w+) += (\d+)", source, re.MULTILINE)
    wrong = [name for name, number in constants if (name.lower(), int(number)) not in known]
    if wrong or not constants:
        sys.exit(f"no such fields: {wrong}")


if __name__ == "__main__":
    main()
