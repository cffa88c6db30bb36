"""Records the graphs in this folder that start with `layers` and `keras`.

usage: python record.py OUT_DIR    (needs tensorflow-cpu 2.19)
"""

import gzip
import pathlib
import sys
import tempfile

import tensorflow as tf
from tensorflow.core.protobuf.device_properties_pb2 import DeviceProperties, NamedDevice
from tensorflow.python.grappler import cluster, item

v1 = tf.compat.v1


def save(path: pathlib.Path, data: bytes) -> None:
    path.write_bytes(gzip.compress(data, mtime=0))


def layers(out: pathlib.Path) -> None:
    """A training step through many kinds of layer, and grappler's simulated run of it."""
    with tf.Graph().as_default() as graph:

        def weights(*shape: int) -> tf.Tensor:
            return v1.placeholder(tf.float32, shape)

        x = weights(8, 32, 32, 16)
        table = weights(500, 64)
        h = tf.nn.depthwise_conv2d(x, weights(3, 3, 16, 2), [1, 2, 2, 1], "SAME")
        h = tf.raw_ops.FusedBatchNorm(
            x=h, scale=weights(32), offset=weights(32), mean=weights(0), variance=weights(0)
        )[0]
        h = tf.pad(h, [[0, 0], [1, 1], [1, 1], [0, 0]])
        h = tf.nn.conv2d(h, weights(3, 3, 32, 64), 1, "VALID")
        h = tf.nn.avg_pool2d(tf.nn.relu(h), 3, 2, "SAME")
        h = tf.nn.max_pool2d(tf.image.resize(h, [32, 32]), 1, 2, "VALID")
        h = tf.reshape(h, [8, -1, 64])[:, 1:129]
        h = tf.concat([h, tf.gather(table, v1.placeholder(tf.int32, [8, 128]))], 2)
        h = tf.einsum("bik,bjk->bij", h, tf.sigmoid(h))
        loss = tf.reduce_mean(tf.add_n(tf.split(h, 2, 1)))
        rows = v1.placeholder(tf.int32, [400])
        sparse = tf.SparseTensor(v1.placeholder(tf.int64, [900, 2]), weights(900), [300, 500])
        others = [
            tf.image.crop_and_resize(x, weights(400, 4), rows, [7, 7]),
            v1.scatter_add(v1.Variable(table, use_resource=False), rows, weights(400, 64)),
            tf.sparse.sparse_dense_matmul(sparse, table),
        ]
        graph.add_to_collection("train_op", tf.group(tf.gradients(loss, x), others))
        meta = v1.train.export_meta_graph(graph=graph)
    meta.meta_info_def.tensorflow_git_version = ""
    save(out / "layers.meta.gz", meta.SerializeToString(deterministic=True))
    cpu = NamedDevice(
        name="/job:localhost/replica:0/task:0/device:CPU:0",
        properties=DeviceProperties(type="CPU", num_cores=1, frequency=1000, bandwidth=32_000_000),
    )
    stats = cluster.Cluster(devices=[cpu], disable_timeline=False).MeasureCosts(item.Item(meta))[2]
    run = v1.RunMetadata(step_stats=stats)
    save(out / "layers.simulated.runmeta.pb.gz", run.SerializeToString(deterministic=True))


def keras(out: pathlib.Path) -> None:
    """A Keras export: nested calls, a recurrent loop and an unknown batch size."""
    kinds = tf.keras.layers
    x = tf.keras.Input((16, 16, 3))
    h = kinds.MaxPool2D()(kinds.BatchNormalization()(kinds.Conv2D(8, 3, padding="same")(x)))
    h = kinds.Reshape((64, 8))(h)
    h = kinds.LayerNormalization()(kinds.MultiHeadAttention(2, 4)(h, h))
    y = kinds.Dense(10, activation="softmax")(kinds.LSTM(4)(h))
    with tempfile.TemporaryDirectory() as folder:
        tf.keras.Model(x, y).export(folder, verbose=False)
        save(out / "keras.saved_model.pb.gz", pathlib.Path(folder, "saved_model.pb").read_bytes())


if __name__ == "__main__":
    keras(pathlib.Path(sys.argv[1]))
    layers(pathlib.Path(sys.argv[1]))
