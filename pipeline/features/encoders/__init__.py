"""Pretrained encoders: where they come from, their ONNX form, and texts as vectors."""
