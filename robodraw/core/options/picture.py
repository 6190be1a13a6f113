"""How a picture is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from robodraw.core.crop import Crop, parse_crop
from robodraw.core.options.declare import number, one_of, option, switch
from robodraw.core.pens import Pen, lightness, parse_colour, parse_pens

Style = Literal["auto", "lines", "filled", "sketch", "flow", "portrait", "stipple", "unbroken", "spiral"]

WHITE_INK = 0.93  # the lightness from which a pen would not show on white paper


@dataclass(frozen=True)
class PictureOptions:
    style: Style = option(
        "auto",
        "Picture",
        "lines: centre lines only. filled: also fill solid areas. sketch, flow: shade a photograph with"
        " hatching, or with long lines. portrait: a head and shoulders on blank paper. stipple, unbroken,"
        " spiral: a photograph in dots, in one line, or as a spiral. auto picks one and says which.",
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
    paper_colour: str | None = option(
        None,
        "Picture",
        "The paper's colour, for the preview. In a photograph, a lighter pen draws the lights.",
        parse_colour,
        "COLOUR",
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
    brightness: float = option(
        1.0, "Photograph", "Above 1 a photograph is drawn lighter; from 0.25 to 4.", number(0.25, 4)
    )
    contrast: float = option(
        1.0, "Photograph", "Above 1 its lights and darks lie further apart; from 0.25 to 4.", number(0.25, 4)
    )
    as_portrait: bool = option(
        False, "Photograph", "With stipple, unbroken or spiral: draw only the head and shoulders.", switch
    )
    portrait_model: Path | None = option(
        None, "Photograph", "A folder that holds facebook/dinov2-small, so that nothing is downloaded.", Path
    )

    @property
    def frames_sitters(self) -> bool:
        return self.style == "portrait" or self.as_portrait

    @property
    def paper_shown(self) -> str:
        """The paper's colour as #rrggbb. Unless it is given, it is white, or black for white pens."""
        all_white = isinstance(self.pens, tuple) and all(
            lightness(pen.colour) > WHITE_INK for pen in self.pens
        )
        return self.paper_colour or ("#000000" if all_white else "#ffffff")
