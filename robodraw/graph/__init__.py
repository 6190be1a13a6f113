"""Ink as a graph: key points, and the smooth centre lines between them."""

from robodraw.graph.extraction import extract
from robodraw.graph.graph import Graph, split

__all__ = ["Graph", "extract", "split"]
