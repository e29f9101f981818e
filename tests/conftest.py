import os
import threading
from pathlib import Path

import pytest
from hypothesis import settings

from scopeline import Segmenter
from scopeline.pipeline.state import State
from scopeline.video.address import parse_source
from scopeline.workflows.watch import LiveCase
from support.bundles import write_bundle
from support.clips import write_clip
from support.feeds import Feed
from support.scenes import alive, lesion_at, moving_lesion, scene
from support.watching import view_when

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
_COMPUTING = (
    "tests/calibration/",
    "tests/models/importing/",
    "tests/models/training/",
    "tests/models/volumes/",
    "tests/test_getting_a_model.py",
    "tests/test_scan_pages.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In a parallel run, one process trains and exports; the other's tests mostly wait."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(str(item.nodeid.startswith(_COMPUTING))))


def pytest_runtest_setup(item):
    # Training must not starve the live tests in the other process.
    if "PYTEST_XDIST_WORKER" in os.environ and item.nodeid.startswith(_COMPUTING):
        os.nice(19)


@pytest.fixture(autouse=True)
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    # Libraries keep threads of their own; ours are the live path's and the offline look-ahead.
    ours = ("capture", "inference", "playback", "spool", "scan", "job", "ThreadPoolExecutor")
    started = [t for t in set(threading.enumerate()) - before if t.name.startswith(ours)]
    for thread in started:
        thread.join(10)
    assert not [thread.name for thread in started if thread.is_alive()]


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    """For the fixtures that outlast a test, and so run before its `home`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test reads or writes the real user's settings, cases, caches or logs."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / ".config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / ".data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / ".cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / ".state"))
    return folder


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A bundle that finds green as "tumour" and blue as "ablated"."""
    return write_bundle(tmp_path_factory.mktemp("bundles") / "colours")


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Two seconds at 25 FPS of a tumour that moves to the right."""
    return write_clip(tmp_path_factory.mktemp("clips") / "case.mp4", moving_lesion(50))


@pytest.fixture
def feed():
    """A live stream on loopback."""
    with Feed.on_loopback() as source:
        yield source


@pytest.fixture
def start_case(tmp_path):
    """Starts a live case on a source, and closes it after the test."""
    cases = []

    def start(source, segmenter=None, *, record=False, **options):
        folder = tmp_path / f"cas opéré {len(cases)}"
        cases.append(
            LiveCase(parse_source(str(source)), segmenter, folder, record=record, **options)
        )
        cases[-1].pipeline.start()
        return cases[-1]

    yield start
    for case in cases:
        case.close()


@pytest.fixture(scope="session")
def recorded(tmp_path_factory, model):
    """A case of a tumour, then a clear view, then a tumour again, with one bookmark."""
    folder = tmp_path_factory.mktemp("recorded")
    pictures = [scene(None if 20 <= n < 55 else lesion_at(n % 50)) for n in range(75)]
    clip = write_clip(folder / "ROE Jane.mp4", [alive(p, n) for n, p in enumerate(pictures)])
    case = LiveCase(parse_source(str(clip)), Segmenter(model), folder / "ROE", record=True)
    case.pipeline.start()
    view = view_when(case.pipeline, State.FOUND, lambda view: view.frame.stamp.time > 0.2)
    case.notebook.bookmark(view, case.pipeline.model)
    case.notebook.edit(1, side="left", site="Upper pole <b>&</b>")
    view_when(case.pipeline, State.NO_SIGNAL)
    return case.close().case


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("SCOPELINE_DATA")):
        pytest.skip("SCOPELINE_DATA is not set")
    return Path(folder)
