"""The torch modules: the classifier and the parts of a CycleGAN."""

import os

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read when timm imports the hub's client
