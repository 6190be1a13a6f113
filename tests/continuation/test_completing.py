import numpy as np
import pytest
import shapely

import robodraw
from robodraw.partners.sketch_files import open_sketchbook
from tests.continuation.doodles import CAT, HOUSE, gaps, line, picture, points, ring


def complete(strokes, subject=None, size=(400, 400), pen=2.5, method="fast", **options):
    return robodraw.complete(picture(strokes, size, pen), subject, method=method, **options)


def inside(strokes, outline):
    return shapely.contains_xy(shapely.Polygon(outline), *points(strokes).T)


@pytest.mark.parametrize(("scale", "corner", "pen"), [(1, 0, 2.5), (0.3, 600, 1.5), (2, -20, 9)])
def test_a_start_is_recognised_at_any_size_and_place(scale, corner, pen):
    for name, start in (("cat", CAT), ("house", HOUSE)):
        assert complete([s * scale + corner for s in start], size=(800, 760), pen=pen).subject == name


@pytest.mark.parametrize("method", ["dor", "visuomotor", "fast"])
def test_a_cat_gets_a_face_but_no_second_head_or_ears(method):
    added = complete(CAT, "cat", method=method)
    assert added.unit == "px"
    assert inside(added.strokes, CAT[0]).sum() > 200
    assert np.mean(gaps(added.strokes, CAT) < 2.5) < 0.06
    assert points(added.strokes)[:, 1].min() > 115


def test_an_eye_in_their_own_place_is_not_drawn_again():
    head, eye = ring(200, 200, 100, 110), ring(150, 190, 9)
    added = points(complete([head, eye], "face").strokes)
    rows = (added[:, 1] > 165) & (added[:, 1] < 205)
    assert (rows & (added[:, 0] > 220) & (added[:, 0] < 270)).any()
    assert not (rows & (added[:, 0] > 135) & (added[:, 0] < 185)).any()


def test_a_handle_is_attached_to_the_case_and_stays_outside_it():
    case = line(90, 170, 312, 160, 318, 300, 84, 306, 90, 170)
    added = complete([case], "suitcase").strokes
    handle = [point[None] for point in points(added) if point[1] < 163]
    assert np.ptp(np.concatenate(handle)[:, 1]) > 15
    assert 1 < gaps(handle, [case]).min() < 6
    assert gaps(added, [case]).min() < 2.5


@pytest.mark.parametrize("subject", ["sun", "rabbit", "snowman", "crab"])
def test_nothing_leaves_the_sheet(subject):
    added = points(complete([ring(70, 75, 48)], subject).strokes)
    assert len(added) > 100
    assert added.min() > 3


def test_any_scribble_is_turned_into_something():
    rng = np.random.default_rng(0)
    scribbles = [[200 + rng.normal(0, 18, (30, 2)).cumsum(axis=0).clip(-170, 170)] for _ in range(4)]
    for scribble in [*scribbles, [line(100, 200, 300, 200)], [line(200, 100, 200, 300)]]:
        added = complete(scribble)
        assert added.subject in open_sketchbook().subjects
        assert added.ink_length > 40
        assert np.abs(points(added.strokes) - 200).max() < 197


def test_on_a_blank_sheet_the_robot_begins():
    drawing = complete([line(30, 30)], "Sailboat")
    assert drawing.subject == "sailboat"
    assert np.ptp(drawing.bounds, axis=0).max() > 200
    assert len({complete([], seed=seed).subject for seed in range(3)}) > 1


def test_an_unknown_subject_is_refused_with_the_nearest_name():
    with pytest.raises(robodraw.RobodrawError, match="no 'boat'; try sailboat"):
        complete(CAT, "boat")


def test_a_target_picture_accepts_the_same_thing_in_another_hand():
    target = [
        ring(200, 200, 120, 90, 0),
        ring(160, 175, 10),
        ring(240, 175, 10),
        line(160, 240, 200, 256, 240, 240),
    ]
    start = [ring(190, 205, 85, 125, 0.05), ring(155, 190, 16)]
    added = robodraw.trace(picture(target), method="fast", style="lines", drawn=picture(start))
    assert added.fit >= 0.6
    assert len(added.strokes) == 2  # the other eye, and the mouth
    assert inside(added.strokes, start[0]).all()
    assert gaps(added.strokes, start).min() > 5
