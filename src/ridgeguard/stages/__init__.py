"""The way from grey pixels to a verdict, written once, as the stages of an ONNX graph.

`pipeline` lists them. Checking never imports this package: it runs the graph that a model stores.
"""
