"""The CPU time that the whole `robodraw trace` command takes to check and plan 500 addressed envelopes.

python -m benchmarks.envelopes [--rows 500] [--font NAME ...]
"""

import argparse
import csv
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

FIRST = "Café", "Crêperie", "Hôtel", "Bäckerei", "Librairie", "Thư viện", "Pâtisserie", "Académie", "Musée"
LAST = "Đà Nẵng", "München", "L'Aquila", "Plzeň", "Aberystwyth", "Tromsø", "Málaga", "Wrocław", "Eskişehir"
STREETS = "Victoria Terrace", "Große Straße", "Rue de l'Église", "Orchard Lane", "Kirkegårdsvej"
TOWNS = "Edinburgh EH1 2JL", "50667 Köln", "90-001 Łódź", "Portland, OR 97205", "75011 Paris"
TEXT = "{name}\n{street}\n{town}\n{country}\n"
SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="162mm" height="114mm" viewBox="0 0 162 114">'
    '<rect x="8" y="8" width="146" height="98" rx="4" fill="none" stroke="black"/>'
    '<text font-size="7" text-anchor="middle">'
    + "".join(f'<tspan x="81" y="{45 + 11 * row}">{line}</tspan>' for row, line in enumerate(TEXT.split()))
    + "</text></svg>"
)


def addresses(count):
    pick = random.Random(0).choice
    for _ in range(count):
        street = f"{pick(range(1, 200))} {pick(STREETS)}"
        yield (
            f"{pick(FIRST)} {pick(LAST)}",
            street,
            pick(TOWNS),
            pick(["Germany", "United Kingdom", "France"]),
        )


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--rows", type=int, default=500)
    arguments.add_argument("--font", nargs="+", default=["print", "script"])
    arguments.add_argument("--template", nargs="+", default=["envelope.txt", "envelope.svg"])
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "envelope.txt").write_text(TEXT, "utf-8")
        (folder / "envelope.svg").write_text(SVG, "utf-8")
        with (folder / "guests.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("name", "street", "town", "country"), *addresses(options.rows)])
        for template in options.template:
            for font in options.font:
                command = ["trace", folder / template, "--rows", folder / "guests.csv", "--font", font]
                command += ["--paper", "c6", "-o", folder / "sheets/{row}.gcode"]
                before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                subprocess.run([sys.executable, "-m", "robodraw", *command], check=True, capture_output=True)
                seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
                print(f"{options.rows} rows, {template}, {font}: {seconds:.1f} CPU s")


if __name__ == "__main__":
    main()
