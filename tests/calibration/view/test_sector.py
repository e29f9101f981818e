import cv2
import numpy as np
import pytest

from scopeline_calibration.field import Box
from scopeline_calibration.view import Sight
from scopeline_calibration.view.ruler import Ruler
from scopeline_calibration.view.sector import SectorObserver, find_divide, find_sector, reaches_edge
from support.ultrasound import Scanner

SCANNER = Scanner()
BLADDER = SCANNER.mask((100, 70))


def inside(field):
    return field.draw(Box(0, 0, *field.frame_size), field.frame_size) > 0


def as_jpeg(picture):
    return cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 1)


def as_captured(picture):
    noise = np.random.default_rng(1).normal(0, 1.5, picture.shape[:2])[..., None]
    return np.clip(16 + picture * 0.86 + noise, 0, 255).astype(np.uint8)


def on_grey(picture):
    outside = cv2.resize(SCANNER.fan().view(np.uint8), picture.shape[1::-1])[..., None] == 0
    return np.where(outside, np.maximum(picture, 60), picture)


@pytest.mark.parametrize("spoil", [np.copy, as_jpeg, as_captured, on_grey])
@pytest.mark.parametrize("size", [(640, 480), (1440, 1080)])
def test_the_sector_holds_the_fan_and_none_of_the_lettering(spoil, size):
    screen = SCANNER.screen(BLADDER, urine=0)
    found = inside(find_sector(spoil(cv2.resize(screen, size))))
    found = cv2.resize(found.view(np.uint8), SCANNER.size) > 0
    assert found[BLADDER > 0].all()
    assert found[SCANNER.fan()].mean() > 0.98
    assert not (found & ~SCANNER.fan() & screen.any(2)).any()
    beside = cv2.distanceTransform((~SCANNER.fan()).view(np.uint8), cv2.DIST_L2, 3)
    assert beside[100:][found[100:]].max() < 4


def test_a_bladder_from_side_to_side_does_not_split_the_sector():
    wide = SCANNER.mask((400, 50))
    assert inside(find_sector(SCANNER.screen(wide, urine=0)))[wide > 0].mean() > 0.99


def test_a_picture_that_is_all_echoes_is_all_sector():
    assert inside(find_sector(SCANNER.screen()[200:400, 220:420])).all()


def test_a_blank_screen_or_a_menu_has_no_sector():
    menu = np.full((480, 640, 3), 20, np.uint8)
    menu[60:420, 100:540] = (120, 90, 70)
    for row in range(90, 400, 24):
        cv2.putText(menu, "Patient: ROE Jane, born 1961", (120, row), 0, 0.6, (255,) * 3)
    blanks = (np.full((480, 640, 3), level, np.uint8) for level in (0, 16, 255))
    for picture in (menu, as_jpeg(menu), as_captured(menu), *blanks, menu[:1, :1]):
        assert find_sector(picture) is None


def test_the_observer_keeps_one_field_until_the_screen_changes():
    observer = SectorObserver()
    seen = [observer.update(SCANNER.screen(seed=n // 3), n / 5) for n in range(9)]
    assert all(one.field is seen[0].field and not one.frozen for one in seen)
    assert observer.update(np.zeros((480, 640, 3), np.uint8), 2).sight is Sight.NO_SCOPE_PICTURE
    smaller = np.zeros((480, 640, 3), np.uint8)
    smaller[100:340, 160:480] = SCANNER.screen()[::2, ::2] * SCANNER.fan()[::2, ::2, None]
    assert observer.update(smaller, 3).field.area < 0.3 * seen[0].field.area


@pytest.mark.parametrize("spoil", [np.copy, as_jpeg, as_captured])
@pytest.mark.parametrize(("left", "reaches"), [(0, True), (12, False)])
def test_the_edge_is_reached_even_where_a_logo_widens_the_hull(spoil, left, reaches):
    corners = np.array([(185 + left, 175), (280, 175), (280, 275), (117 + left, 275)])
    outline = np.vstack([np.linspace(*corners[[n - 1, n]], 20, False) for n in range(4)])
    screen = cv2.fillPoly(SCANNER.screen(), [corners], (0, 0, 0))
    screen[55:90, 225:262] = SCANNER.screen()[200:235, 300:337]
    screen = spoil(screen)
    for way in (1, -1):
        assert reaches_edge(outline[::way], find_sector(screen), screen) == reaches


def test_only_two_sectors_are_divided():
    shadowed = SCANNER.screen(BLADDER, urine=0)
    shadowed[150:, 290:350] = 0
    assert find_divide(shadowed) is None
    assert find_divide(np.hstack([shadowed, SCANNER.screen()])) == pytest.approx(640, abs=12)


@pytest.mark.parametrize("spoil", [np.copy, as_jpeg, as_captured])
@pytest.mark.parametrize("deeper", [0.2, 0.42, 0.8])
def test_the_ruler_tells_another_depth_from_another_frame(spoil, deeper):
    screen = spoil(SCANNER.screen())
    ruler = Ruler.beside(screen, find_sector(screen))
    focused = SCANNER.screen(BLADDER, seed=1)
    focused[200:212, 608:622] = 255
    assert ruler.is_in(spoil(focused))
    assert not ruler.is_in(spoil(Scanner((deeper, deeper)).screen()))
    assert not ruler.is_in(screen[:400])


def test_lettering_is_no_ruler():
    screen = Scanner(ruler=False).screen()
    assert Ruler.beside(screen, find_sector(screen)) is None
