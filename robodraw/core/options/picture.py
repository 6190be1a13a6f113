"""How a picture is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from robodraw.core.crop import Crop, parse_crop
from robodraw.core.options.declare import number, one_of, option
from robodraw.core.pens import Pen, parse_pens

Style = Literal["auto", "lines", "filled", "sketch", "flow"]


@dataclass(frozen=True)
class PictureOptions:
    style: Style = option(
        "auto",
        "Picture",
        "lines: centre lines only. filled: also fill solid areas. sketch, flow: shade a photograph with"
        " hatching, or with long lines. auto picks one and says which.",
        one_of(Style),
    )
    crop: Crop | Literal["ink"] | None = option(
        None,
        "Picture",
        "Keep LEFT,TOP,RIGHT,BOTTOM of the picture, in pixels; or 'ink' to drop blank borders.",
        parse_crop,
        "BOX|ink",
    )
    pens: tuple[Pen, ...] | int | None = option(
        None,
        "Picture",
        "The pens at hand, such as black,red,#0050c0, or how many colours to find.",
        parse_pens,
        "COLOURS|N",
    )
    faint: float = option(
        1.0,
        "Picture",
        "How much of the faint marks to keep: from 0.25, firm lines only, to 4, every trace.",
        number(0.25, 4),
    )
    ink_weights: Path | None = option(
        None, "Picture", "Your own network for reading paper, from `robodraw train ink`.", Path
    )
    detail: float = option(
        1.0, "Photograph", "How finely a photograph is shaded, from 0.25 to 4.", number(0.25, 4)
    )
    minutes: float | None = option(
        None, "Photograph", "The machine time that shading a photograph may take.", number(0.0001, 6000)
    )
