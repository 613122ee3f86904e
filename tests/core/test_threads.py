import threading
from types import SimpleNamespace

from vopgen.targets.threads import Helpers


def test_a_helper_on_its_way_to_sleep_still_joins_the_launch_that_counted_on_it():
    has_left, is_open, has_joined = threading.Event(), threading.Event(), threading.Event()

    def help(thread):
        if has_left.is_set():
            has_joined.set()
        else:  # it finds nothing to do, and then waits for the GIL until the launch lets that go
            has_left.set()
            is_open.wait()

    helpers = Helpers(SimpleNamespace(vopgen_help=help, vopgen_forget=lambda: None))
    helpers.wake(1)
    has_left.wait()
    assert helpers.awake == 1  # so the launch wakes nobody
    is_open.set()
    assert has_joined.wait(10)
