"""SVG files as layers of ready strokes.

`document` parses the file, `tree` walks it into a `scene`, `shapes` flattens that into a table of lines, and
`visible` cuts away what a viewer would not show. `source` gives the rest to pens.

fontTools reads the paths and tinycss2 and cssselect2 the styles. Whole-file readers were no fit: those that
keep geometry ignore clips and most CSS and make an object of every point, and usvg's bindings only rasterise.
"""

from robodraw.sources.svg.source import open_svg

__all__ = ["open_svg"]
