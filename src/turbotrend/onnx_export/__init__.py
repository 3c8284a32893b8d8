"""The trained networks as ONNX graphs, each of which takes one step and holds no state of its own.

A package called `export` would hide the function `turbotrend.export`.
"""
