"""The propagators, each with the encoder of its constraint and its solution densities."""

from acebridge.kernel.registry import discover

discover(__name__, __path__)
