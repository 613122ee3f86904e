"""Ctrl-C ends a loop that never would, and a plain loop pays for that with no waiting and no copies."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from tests.harness import has_target
from tests.vex.running import simulation
from vopgen.runtime import interrupts
from vopgen.runtime.runtime import Runtime
from vopgen.targets import Buffer, open_target

PROGRAM = """
import os, signal, sys, threading
import vopgen
from tests.vex.running import simulation

def interrupted(made, again=False):
    done = threading.Event()

    def press():
        while not done.wait(0.3):
            os.kill(os.getpid(), signal.SIGINT)
            if not again:
                break

    (user := threading.Thread(target=press)).start()
    try:
        made.step()
        made.geometry["g"]["n"]
    except KeyboardInterrupt:
        return True
    finally:
        done.set()
        user.join()

for body in ("", "int a[] = array(i@n); append(a, 1); i@m = a[@ptnum];"):
    code = 'i@n = 0; while (i@n != chi("end")) { i@n += 2; ' + body + ' }'
    made = simulation(code, 1000, sys.argv[1], parameters={"end": {"type": "int", "value": 2}})
    made.step(2)  # so that all is compiled before the clock starts
    made.parameters["end"] = 1
    assert interrupted(made)
    made.parameters["end"] = 2000
    try:
        made.step()
        assert (made.frame, made.geometry["g"]["n"].min()) == (3, 2000)
    except vopgen.Error as error:  # if it was updated in place
        assert "restart" in str(error)
    made.restart()
    made.parameters["end"] = 1
    usual = signal.signal(signal.SIGINT, lambda *_: None)
    assert interrupted(made, again=True)
    signal.signal(signal.SIGINT, usual)
    made.parameters["end"] = 2000
    if made.frame:  # a device's frame counts as finished once it has been launched
        made.restart()
    made.step()  # otherwise none was lost
    assert (made.geometry["g"]["n"] == 2000).all()
"""


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="a process cannot send itself Ctrl-C here")
@pytest.mark.parametrize("name", ["cpu", "emulate", "cuda"])
def test_ctrl_c_stops_an_endless_loop_and_the_next_step_is_whole(name):
    if not has_target(name):
        pytest.skip(f"no {name} here")
    command = [sys.executable, "-c", PROGRAM, name]
    subprocess.run(command, check=True, timeout=120, cwd=Path(__file__).parents[2])


def test_a_plain_loop_neither_waits_nor_copies(fast_target, monkeypatch):
    target = open_target(fast_target)
    made = simulation("float x = @ptnum; while (x > 1) { x /= 2; i@halvings++; }", 100, target)
    made.step()
    with monkeypatch.context() as patch:
        for owner, name in ((target, "synchronize"), (Buffer, "values"), (Buffer, "put"), (Buffer, "fill")):
            patch.setattr(owner, name, lambda *_, name=name: pytest.fail(f"the step called {name}"))
        made.step()
    assert made.geometry["g"]["halvings"].tolist() == (2 * np.ceil(np.log2(np.maximum(np.arange(100), 1)))).tolist()


def test_one_press_is_heard_once_although_the_listener_is_late():
    """It reads the signal only after Python has, by when a program that caught the interrupt may be stepping again."""
    flag, watcher = Runtime(open_target("cpu")).watch_for_interrupts(), interrupts._watcher(os.getpid())
    watcher.lock.acquire()
    threading.Timer(0.05, watcher.lock.release).start()
    watcher.alarm.send(bytes([signal.SIGINT]))
    flag.interrupted()
    with flag:
        time.sleep(0.2)
    assert not flag.is_unheeded
