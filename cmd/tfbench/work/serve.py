"""One worker of the Python twin of docs/examples/serve."""

import socket

import tensorflow as tf
from aiohttp import web

model = tf.saved_model.load("model")
signature = model.signatures["serving_default"]


async def predict(request: web.Request) -> web.Response:
    inputs = await request.json()
    # For a model this small, a thread would cost more than it frees.
    outputs = signature(**{name: tf.constant(value, tf.float32) for name, value in inputs.items()})
    return web.json_response({name: value.numpy().tolist() for name, value in outputs.items()})


app = web.Application()
app.router.add_post("/predict", predict)
listener = socket.create_server(("127.0.0.1", 0))
print(f"listening on 127.0.0.1:{listener.getsockname()[1]}", flush=True)
web.run_app(app, sock=listener, print=None, access_log=None)
