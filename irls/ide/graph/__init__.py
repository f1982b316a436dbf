"""The control-flow graph as a picture."""
