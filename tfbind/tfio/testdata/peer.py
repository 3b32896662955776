"""The home libraries' side of the interop test.

In the current folder, it checks the files go.* that tfio wrote, and then writes
the files py.* for tfio to read.
"""

import json
import runpy
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors.numpy
import tensorflow as tf
from PIL import Image

Arrays = dict[str, Any]

DTYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 "
    "float16 float32 float64 complex64 complex128"
)
CUBE = np.arange(24, dtype=np.int16).reshape(2, 3, 4)


def samples(*without: str) -> Arrays:
    """The arrays that the Go function of this name makes."""
    base = np.arange(6).reshape(2, 3)
    arrays: Arrays = {name: base.astype(name) for name in DTYPES.split()}
    arrays["bfloat16"] = base.astype(ml_dtypes.bfloat16)
    arrays["scalar"] = np.array(2.5)
    arrays["empty"] = np.zeros((0, 3), np.float32)
    arrays["layer/naïve"] = np.array([7], np.int32)
    arrays["string"] = np.array([["a", ""], ["héllo", "世界"]])
    arrays["bytes"] = np.array([b"\xff\x00x", b"b"])
    return {name: a for name, a in arrays.items() if name not in without}


NUMPY = samples("bfloat16")
SAFETENSORS = samples("string", "bytes", "complex128")


def gradient(channels: int) -> Any:
    return (np.arange(35 * channels) * 3 % 255).astype(np.uint8).reshape(5, 7, -1)


def assert_same(got: Arrays, want: Arrays) -> None:
    assert sorted(got) == sorted(want), (sorted(got), sorted(want))
    for name, array in want.items():
        np.testing.assert_array_equal(got[name], array, err_msg=name, strict=True)


def check_go_files() -> None:
    assert_same(dict(np.load("go.npz")), NUMPY)
    assert_same({"a": np.load("go.npy", mmap_mode="r")}, {"a": NUMPY["float32"]})
    assert_same(safetensors.numpy.load_file("go.safetensors"), SAFETENSORS)
    reader = tf.train.load_checkpoint("go.ckpt")
    assert sorted(reader.get_variable_to_shape_map()) == sorted(samples())
    for name, array in samples().items():
        want = tf.constant(array)
        got = tf.raw_ops.RestoreV2(
            prefix="go.ckpt",
            tensor_names=[name],
            shape_and_slices=[""],
            dtypes=[reader.get_variable_to_dtype_map()[name]],
        )[0]
        assert got.dtype == want.dtype and got.shape == want.shape, name
        assert np.array_equal(got.numpy(), want.numpy()), name

    assert np.load("go-nil.npz")["__nil__"].tolist() == ["arr_0"]
    assert tf.train.load_variable("go-nil.ckpt", "__nil__").tolist() == [b"arr_0"]
    with safetensors.safe_open("go-nil.safetensors", "np") as f:  # type: ignore[no-untyped-call,unused-ignore]
        assert json.loads(f.metadata()["__nil__"]) == ["arr_0"]
    assert tf.train.load_variable("go-detour.ckpt", "arr_1") == 1

    for channels in (1, 3, 4):
        image = np.atleast_3d(Image.open(f"go{channels}.png"))
        np.testing.assert_array_equal(image, gradient(channels))
    assert np.abs(np.asarray(Image.open("go.jpg"), int) - gradient(3)).mean() < 12


def write_numpy_files() -> None:
    np.savez("py.npz", **NUMPY)
    np.savez_compressed("py-compressed.npz", **NUMPY)
    awkward = {
        name: a.astype(a.dtype.newbyteorder(">"), order="F")
        for name, a in NUMPY.items()
    }
    np.savez("py-fortran-big-endian.npz", **awkward)
    np.savez("py-list.npz", *range(12))
    np.savez_compressed("py-zeros.npz", np.zeros(1 << 24, np.uint8))
    for major in (1, 2, 3):
        with open(f"py-v{major}.npy", "wb") as f:
            np.lib.format.write_array(f, np.asfortranarray(CUBE), version=(major, 0))
    np.save("py-pickled.npy", np.array([{}, None]))
    np.save("py-structured.npy", np.zeros(2, [("a", "f4")]))


def write_checkpoints() -> None:
    arrays = samples()
    tf.raw_ops.SaveV2(
        prefix="py.ckpt",
        tensor_names=list(arrays),
        shape_and_slices=[""] * len(arrays),
        tensors=[tf.constant(a) for a in arrays.values()],
    )
    tf.train.Checkpoint(w=tf.Variable(CUBE)).save("py-object")
    for part in (0, 1):
        tf.raw_ops.SaveV2(
            prefix=f"part{part}",
            tensor_names=["w"],
            shape_and_slices=[f"2 3 4 {part},1:-:-"],
            tensors=[CUBE[part : part + 1]],
        )
    tf.raw_ops.MergeV2Checkpoints(
        checkpoint_prefixes=["part0", "part1"],
        destination_prefix="py-sharded.ckpt",
        delete_old_dirs=False,
    )
    # Enough for an index of several blocks.
    names = [f"{i:04}" + "x" * 200 for i in range(2000)]
    tf.raw_ops.SaveV2(
        prefix="py-many.ckpt",
        tensor_names=names,
        shape_and_slices=[""] * len(names),
        tensors=[tf.constant(1)] * len(names),
    )


def write_images() -> None:
    for channels in (1, 3, 4):
        Image.fromarray(gradient(channels).squeeze()).save(f"py{channels}.png")
    Image.fromarray(gradient(3)).quantize().save("py-palette.png")
    np.save("py-palette.npy", Image.open("py-palette.png").convert("RGB"))
    Image.new("RGB", (9, 4), (200, 100, 50)).save("py.jpg", progressive=True)
    noise = Image.fromarray(
        np.random.default_rng(1).integers(0, 256, (21, 30, 3), np.uint8)
    )
    names = ["py-noise.jpg", "py-noise.png", "py-noise.bmp", "py-noise.gif"]
    for name in names:
        noise.save(name)
    decoded: Arrays = {
        name: tf.io.decode_image(tf.io.read_file(name))
        for name in [*names, "py.jpg", "py4.png"]
    }
    np.savez("py-decoded.npz", **decoded)


def write_training_run() -> None:
    """A folder of checkpoints that also hold an iterator."""
    w = tf.Variable(0)
    state = tf.train.Checkpoint(w=w, rows=iter(tf.data.Dataset.range(5)))
    manager = tf.train.CheckpointManager(state, "py-run", 5, checkpoint_name="naïve's")
    for _ in range(2):
        w.assign_add(1)
        manager.save()


def follow_advice(path: str, **names: Any) -> None:
    """Runs the code that tfio's refusal of the file gives."""
    runpy.run_path(path + ".advice", {"tf": tf, "np": np, "path": path, **names})


def convert_refused_files() -> None:
    """The last step leaves TensorFlow in graph mode."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [2], name="x")
        w = v1.Variable([2.0, 3.0], name="w")
        y = tf.multiply(x, w, name="y")
        session.run(w.initializer)
        v1.train.Saver(write_version=1).save(session, "./py-v1.ckpt")
        v1.train.Saver().save(session, "./py-session")
        lite = v1.lite.TFLiteConverter.from_session(session, [x], [y]).convert()
    Path("py.tflite").write_bytes(lite)

    follow_advice("py-v1.ckpt")
    assert np.load("w.npz")["w"].tolist() == [2, 3]
    details = tf.lite.Interpreter("py.tflite").get_tensor_details()
    wanted = [d["name"] for d in details if d["name"] not in ("x", "y")]
    follow_advice("py.tflite", wanted=wanted)
    assert np.load("w.npz")[wanted[0]].tolist() == [2, 3]
    follow_advice("py-session.meta", prefix="./py-session", output_names=["y"])
    assert Path("frozen.pb").stat().st_size > 0


if __name__ == "__main__":
    check_go_files()
    write_numpy_files()
    safetensors.numpy.save_file(SAFETENSORS, "py.safetensors", {"format": "np"})
    write_checkpoints()
    write_images()
    write_training_run()
    convert_refused_files()
