"""Each test would take days in real time, or fail."""

import asyncio
import logging
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from time import sleep

import jubilant
import pytest
import tenacity

DAY = 24 * 3600


@pytest.fixture(scope="module")
def juju():
    with jubilant.temp_model() as juju:
        yield juju


@pytest.mark.parametrize("clock", [time.time, time.monotonic, time.perf_counter])
def test_a_sleep_moves_each_clock(clock):
    start = clock()
    sleep(DAY)
    assert clock() - start == pytest.approx(DAY, abs=60)


def test_nanoseconds_move_too():
    start = time.monotonic_ns()
    time.sleep(DAY)
    assert time.monotonic_ns() - start == pytest.approx(DAY * 10**9, rel=0.001)


def test_a_bad_length_is_refused_as_ever():
    with pytest.raises(ValueError):
        time.sleep(-1)
    with pytest.raises(TypeError):
        time.sleep("1")


def test_a_wait_of_jubilant_times_out(juju):
    start = time.monotonic()
    with pytest.raises(TimeoutError):
        juju.wait(lambda _: False, timeout=DAY, delay=3600)
    assert time.monotonic() - start >= DAY


def test_it_does_in_a_thread_too(juju):
    with ThreadPoolExecutor() as pool, pytest.raises(TimeoutError, match="wait timed out"):
        pool.submit(juju.wait, lambda _: False, timeout=DAY, delay=3600).result()


def test_tenacity_gives_up():
    retrying = tenacity.Retrying(stop=tenacity.stop_after_delay(DAY - 60), wait=tenacity.wait_fixed(3600))
    with pytest.raises(tenacity.RetryError) as raised:
        retrying(lambda: 1 / 0)
    assert raised.value.last_attempt.attempt_number == 25


def test_a_call_of_the_shim_takes_time(juju):
    start = time.monotonic()
    subprocess.run(["juju", "status", "--model", juju.model], check=True, capture_output=True)
    assert time.monotonic() > start


def test_an_idle_thread_does_not_move_the_models(monkeypatch):
    asked = []
    monkeypatch.setattr("pytest_squall.clock.sleep", asked.append)  # The real one.
    thread = threading.Thread(target=lambda: time.sleep(DAY))
    thread.start()
    thread.join()
    assert asked == [DAY]


def test_the_standard_library_keeps_the_real_time():
    loop = asyncio.new_event_loop()
    before = loop.time(), logging.makeLogRecord({}).created
    sleep(DAY)
    assert loop.time() - before[0] < DAY
    assert logging.makeLogRecord({}).created - before[1] < DAY
    loop.close()


def test_the_timeout_of_a_child_is_real(monkeypatch):
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    monkeypatch.setattr("pytest_squall.clock.sleep", lambda _: child.stdin.close())  # Only a real sleep ends it.
    assert child.wait(timeout=60) == 0
