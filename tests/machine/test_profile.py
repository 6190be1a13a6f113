import pytest

from robodraw.core.errors import RobodrawError
from robodraw.core.units import parse_paper
from robodraw.machine.profile import load_profile, profile_files
from robodraw.machine.sheet import lay_sheet

# Written by release 0.1, and never to be edited: every later release must open it.
VERSION_1 = """
format = 1
paper = "a5"
link = { dialect = "marlin", baud = 115200 }
bed = { width = 220, height = 160, origin = "upper-left" }
axes = { x = "right", y = "down", scale = [1.25, 1.25] }
motion = { draw_feed = 1500, travel_feed = 4000, acceleration = 300, homing = true, home = [0, 0] }
pen = { lift = "servo", servo = 1, up = 80, down = 20, up_seconds = 0.1, down_seconds = 0.2 }
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "mine.toml").write_text(text)
        return load_profile(tmp_path / "mine.toml")

    return load


@pytest.mark.parametrize("name", sorted(profile_files()))
def test_each_profile_says_what_it_rests_on_and_takes_its_own_paper(name):
    profile = load_profile(name)
    assert profile.description and profile.checked in ("emulator", "documents")
    assert lay_sheet(profile, parse_paper(profile.paper), 10).size == parse_paper(profile.paper)


def test_a_version_1_profile_opens(load):
    profile = load(VERSION_1)
    assert (profile.pen_seconds, profile.reach.low) == ((0.1, 0.2), (0, -160))


def test_a_few_lines_extend_a_profile_but_not_its_claim_to_be_checked(load):
    profile = load('extends = "grbl-servo"\n[pen]\ndown = 90')
    assert (profile.pen.down, profile.pen.up_seconds, profile.checked) == (90, 0.15, "owner")


@pytest.mark.parametrize(
    "text",
    [
        'extends = "grbl-servo"\n[pen]\nlift = "z"\ndown = 5',
        'extends = "grbl-z"\n[pen]\ndown = -3',
        'extends = "grbl-z"\n[pen]\ntouch_off = false\nup = -1\ndown = -45\n[motion]\nhoming = true',
        'extends = "grbl-servo"\n[axes]\nscale = [16, 0.32]\n[motion]\ntravel_feed = 999999',
        'extends = "marlin-servo"\n[pen]\nup = 2000\ndown = 1100',
    ],
)
def test_an_unusual_profile_that_could_be_meant_opens(load, tmp_path, text):
    assert load(text).file == str(tmp_path.resolve() / "mine.toml")


def test_a_named_profile_has_no_file_however_it_is_named():
    assert load_profile(profile_files()["grbl-z"]).file is None


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('extends = "grbl-servo"\n[pen]\ndonw = 90', "pen.donw is not a known key"),
        ('extends = "grbl-servo"\n[pen]\nlift = "servo"', "M280"),
        ('extends = "grbl-servo"\n[link]\ndialect = "hpgl"', "link.dialect"),
        ('extends = "grbl-z"\n[pen]\ntaught = true', "touch_off"),
        ('extends = "grbl-servo"\n[pen]\nlift = "z"', "pen.down must be given"),
        ('extends = "marlin-servo"\n[pen]\nlift = "z"\nup = 4', "pen.down must be given"),
        ('extends = "grbl-z"\n[pen]\nlift = "spindle"', "pen.up must be given"),
        ('extends = "grbl-z"\n[pen]\ndown = -30', "pen.down .* 30 mm into the paper"),
        ('extends = "dexarm"\n[pen]\nup = -10\ndown = 25', "pen.down .* 25 mm into the paper"),
        ('extends = "fluidnc-pen"\n[pen]\nup = 900', "pen.up is 900"),
        ('extends = "grbl-servo"\n[axes]\nscale = [1, 80]', "axes.scale"),
        ('extends = "grbl-servo"\n[motion]\ntravel_feed = 1e200', "motion.travel_feed"),
        ('extends = "grbl-servo"\n[motion]\nacceleration = 1e-200', "motion.acceleration"),
        ('extends = "dexarm"\n[arm]\ninner_radius = 500', "inner_radius"),
        ('extends = "grbl-servo"\nfile = "other.toml"', "file is not a known key"),
        ('extends = "mine.toml"', "extends itself"),
    ],
)
def test_a_wrong_profile_is_refused_by_its_key(load, text, reason):
    with pytest.raises(RobodrawError, match=reason):
        load(text)
