import signal

import pytest


@pytest.fixture
def interrupt():
    """Runs a simulation, and presses Ctrl-C after a frame."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it

    def run(simulation, folder, at, **options):
        with pytest.raises(KeyboardInterrupt):
            simulation.run(folder, progress=lambda frame: frame == at and signal.raise_signal(signal.SIGINT), **options)

    yield run
    signal.signal(signal.SIGINT, usual)
