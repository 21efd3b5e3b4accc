"""Registers the toy ecosystem in each process that has this folder on its PYTHONPATH, such as a batch's workers."""

from depgap.static.model.registry import ECOSYSTEMS

ECOSYSTEMS["toy"] = "toy.descriptor"
