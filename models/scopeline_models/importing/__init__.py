"""From someone else's checkpoint or ONNX file to a bundle. Needs the `train` extra."""
