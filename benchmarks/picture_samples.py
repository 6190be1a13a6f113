"""Made-up pictures with known lines, for the tests, the benchmark and the gallery."""

import io

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from robodraw.core.drawing import resample, transform
from robodraw.core.render import render

SIZE = (640, 480)


def ring(x, y, radius, turns=1.0):
    angles = np.linspace(0, 2 * np.pi * turns, 90)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def house():
    """Strokes with corners, curves, junctions and a dot, on a frame of `SIZE`."""
    along = np.linspace(60, 580, 120)
    corners = [
        [(140, 370), (140, 220), (250, 110), (360, 220), (360, 370), (140, 370)],
        [(140, 220), (360, 220)],
        [(220, 370), (220, 280), (280, 280), (280, 370)],
        [(480, 370), (480, 290)],
        [(265, 328)],
    ]
    curves = [ring(250, 175, 22), ring(480, 235, 55), np.column_stack([along, 410 + 12 * np.sin(along / 25)])]
    return [np.array(stroke, float) for stroke in corners] + curves


def drawn(strokes, size=SIZE, width=3.0, ink=(0, 0, 0), page=(255, 255, 255)):
    """RGB floats. `page` is a colour, or a picture to draw over."""
    cover = render(strokes, size, width).darkness[..., None]
    return np.array(page) * (1 - cover) + np.array(ink) * cover


def as_bytes(picture):
    return np.clip(np.rint(picture), 0, 255).astype(np.uint8)


def jpeg(picture, quality=80):
    file = io.BytesIO()
    Image.fromarray(as_bytes(picture)).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def photographed(picture, shadow=0.0, noise=4, blur=0.7, seed=0):
    """Under a warm lamp at one side; `shadow` is how much light a hand takes from part of it."""
    height, width = picture.shape[:2]
    y, x = np.mgrid[:height, :width] / max(width, height)
    hand = cv2.GaussianBlur((np.hypot(x - 0.2, y - 0.7) < 0.4).astype(float), (0, 0), width / 100)
    light = (0.55 + 0.4 * x) * (1 - shadow * hand)
    seen = cv2.GaussianBlur((picture * 0.9 + 18) * light[..., None] * (1, 0.95, 0.85), (0, 0), blur)
    return jpeg(seen + np.random.default_rng(seed).normal(0, noise, picture.shape))


def ruled(size=SIZE, squared=False, degrees=3, colour=(150, 180, 225)):
    steps = range(-900, 900, 28)
    lines = [np.array([(-900.0, step), (900, step)]) for step in steps]
    lines += [line[:, ::-1] for line in lines] if squared else []
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), (0, 0, 1)])
    return drawn([transform(line, turn) for line in lines], size, 1.3, colour)


def pencilled(strokes, size=SIZE, seed=0):
    """Grey, grainy and broken every so often."""
    rng = np.random.default_rng(seed)
    pieces = []
    for stroke in strokes:
        points = resample(stroke, 1)
        pieces += [points[start : start + 62] for start in range(0, len(points), 67)]
    grain = cv2.GaussianBlur(rng.uniform(0.2, 1.8, size[::-1]), (0, 0), 0.6)
    return np.dstack([255 - 80 * render(pieces, size, 2.2).darkness * grain] * 3)


def desk(size, colour=(150, 100, 55), seed=0, grain=0.13):
    streaks = cv2.resize(np.random.default_rng(seed).normal(1, grain, (size[1] // 3, 8)), size)
    return streaks[..., None] * colour


def on_desk(sheet, corners, surface):
    """The picture, and the matrix from the sheet's pixels to the picture's."""
    height, width = sheet.shape[:2]
    frame = np.float32([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
    matrix = cv2.getPerspectiveTransform(frame, np.float32(corners))
    size = surface.shape[1::-1]
    cover = cv2.warpPerspective(np.ones((height, width)), matrix, size)[..., None]
    return cv2.warpPerspective(sheet, matrix, size) + (1 - cover) * surface, matrix


def cartoon(outline="black"):
    """The house in flat colours."""
    image = Image.new("RGB", (3 * SIZE[0], 3 * SIZE[1]), "white")
    draw = ImageDraw.Draw(image)
    edge = {"outline": outline, "width": 9} if outline else {}
    draw.rectangle((420, 660, 1080, 1110), (250, 215, 90), **edge)
    draw.polygon([(360, 660), (750, 300), (1140, 660)], (215, 40, 40), **edge)
    draw.rectangle((660, 840, 840, 1110), (40, 80, 200), **edge)
    draw.rectangle((1410, 840, 1470, 1110), "black")
    draw.ellipse((1275, 540, 1605, 870), (50, 160, 70), **edge)
    draw.ellipse((690, 470, 810, 590), "white", **edge)
    draw.line([(150, 1114), (1770, 1114)], "black", 9)
    return np.asarray(image.reduce(3))


def poster():
    """Bold letters over a thin drawing."""
    image = Image.fromarray(as_bytes(drawn(house(), width=2)))
    draw = ImageDraw.Draw(image)
    draw.text((345, 20), "Home", "black", ImageFont.load_default(95), stroke_width=3)
    draw.rectangle((220, 280, 280, 370), "black")
    return np.asarray(image)


def qr_code(text, module=8):
    return (
        np.pad(cv2.QRCodeEncoder.create().encode(text), 2, constant_values=255)
        .repeat(module, 0)
        .repeat(module, 1)
    )


def halftone(grey, pitch=8):
    """Black dots on a screen at 45 degrees."""
    y, x = np.indices(grey.shape) * (2 * np.pi / pitch / np.sqrt(2))
    return (grey / 255 > (np.cos(x + y) + np.cos(x - y)) / 4 + 0.5) * np.uint8(255)


def saved_again(grey):
    """The files that a grey line drawing might arrive as, by name."""

    def saved(image, kind, **settings):
        file = io.BytesIO()
        image.save(file, kind, **settings)
        return file.getvalue()

    image, ink = Image.fromarray(grey), 1 - grey[..., None] / 255
    sideways = Image.Exif()
    sideways[0x0112] = 6
    light = np.linspace(0.5, 0.95, grey.shape[1]) * np.linspace(1, 0.85, grey.shape[0])[:, None]
    noisy = (0.9 * grey + 20) * light + np.random.default_rng(0).normal(0, 6, grey.shape)
    return {
        "transparent": saved(Image.fromarray(np.dstack([0 * grey] * 3 + [255 - grey])), "PNG"),
        "16-bit": saved(Image.fromarray(grey.astype(np.uint16) * 257), "TIFF"),
        "CMYK": saved(image.convert("CMYK"), "JPEG", quality=90),
        "EXIF": saved(image.transpose(Image.Transpose.ROTATE_90), "JPEG", quality=90, exif=sideways),
        "inverted": saved(Image.fromarray(255 - grey), "BMP"),
        "pale blue": saved(Image.fromarray(as_bytes(255 - ink * (82, 39, 25))), "BMP"),
        "noisy": saved(Image.fromarray(as_bytes(noisy)), "JPEG", quality=85),
    }
