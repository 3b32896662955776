"""Prints what TensorBoard's own reader finds in each run of the given folder."""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

for run in sorted(Path(sys.argv[1]).iterdir()):
    events = EventAccumulator(str(run)).Reload()
    tags = events.Tags()
    for tag in sorted(tags["scalars"]):
        print(run.name, "scalar", tag, [(e.step, e.value) for e in events.Scalars(tag)])
    for tag in sorted(tags["histograms"]):
        last = events.Histograms(tag)[-1]
        values = last.histogram_value
        print(run.name, "histogram", tag, last.step, f"{values.num:g} {values.sum:g}")
    for tag in sorted(tags["images"]):
        last = events.Images(tag)[-1]
        pixels = np.array(Image.open(io.BytesIO(last.encoded_image_string)))
        print(run.name, "image", tag, last.step, pixels.tolist())
