"""How Gems behaves in Python's process: options, errors, output, threads and the exit."""

import os
import pickle
from pathlib import Path

import pytest

import gems

# Says that it has started, and ends when it is told to.
WAIT = """
tt.func public @wait(%started: !tt.ptr<i32>, %stop: !tt.ptr<i32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %0 = tt.atomic_rmw exch, acq_rel, gpu, %started, %one : (!tt.ptr<i32>, i32) -> i32
  scf.while : () -> () {
    %seen = tt.atomic_rmw add, acq_rel, gpu, %stop, %zero : (!tt.ptr<i32>, i32) -> i32
    %again = arith.cmpi eq, %seen, %zero : i32
    scf.condition(%again)
  } do {
    scf.yield
  }
  tt.return
}
"""


def test_the_import_is_light(python):
    heavy = "{'torch', 'triton', 'numpy', 'logging'}"
    program = f"import sys; gems.ops.add(1, 2); print({heavy} & set(sys.modules))"
    assert python(program, PYTHONWARNINGS="error").stdout == "set()\n"


def test_adapters_load_when_they_are_named(python):
    assert python("print(gems.triton.__name__)").stdout == "gems.triton\n"
    with pytest.raises(AttributeError, match="no attribute 'jax'"):
        _ = gems.jax


def test_options_hold_for_a_block():
    before = gems.options()
    changes = {"threads": 3, "fallback": "error", "deterministic": True, "check_bounds": True}
    with gems.configured(**changes):
        assert gems.options() == before | changes
    assert gems.options() == before


def test_options_come_back_after_an_exception():
    with gems.configured(matmul_precision="medium"):
        with pytest.raises(ZeroDivisionError), gems.configured(allow_tf32=False):
            _ = 1 / gems.options()["allow_tf32"]
        assert gems.options()["matmul_precision"] == "medium"


def test_training_options():
    with gems.configured(**gems.training_options()):
        assert gems.options()["autotune"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"fallback": "never"}, gems.SettingError, "fallback is 'never'. Give 'allow', 'warn' or"),
        ({"threads": -1}, gems.SettingError, "threads"),
        ({"thread": 1}, TypeError, "threads"),
        ({"autotune": "yes"}, TypeError, "bool"),
    ],
)
def test_a_bad_option_changes_nothing(options, error, message):
    before = gems.options()
    with pytest.raises(error, match=message):
        gems.configure(deterministic=True, **options)
    assert gems.options() == before


def test_placement(python):
    program = "place = gems.placement(); print(place['policy'], place['rank'], place['size'])"
    assert python(program, OMPI_COMM_WORLD_RANK=1, OMPI_COMM_WORLD_SIZE=4).stdout == "mpi 1 4\n"


@pytest.mark.parametrize(
    ("call", "env", "own", "builtin"),
    [
        ("gems.options()", {"GEMS_NUM_THREADS": "\udcff"}, "SettingError", "ValueError"),
        ("gems.detect('missing')", {}, "FileError", "OSError"),
        ("gems.empty(2**55, 'u8')", {}, "OutOfMemoryError", "MemoryError"),
        ("gems.Kernel('new')", {"GEMS_JIT": "off"}, "UnavailableError", "RuntimeError"),
        (
            "gems.ops.silu(gems.empty(1))",
            {"GEMS_JIT": "off", "GEMS_FALLBACK": "error"},
            "NoRouteError",
            "NotImplementedError",
        ),
    ],
)
def test_errors_fit(python, call, env, own, builtin):
    program = f"try: {call}\nexcept {builtin} as error: print(type(error) is gems.{own})"
    assert python(program, GEMS_CACHE_DIR="cache", **env).stdout == "True\n"


def test_errors_cross_processes():
    error = pickle.loads(pickle.dumps(gems.FileError("why")))
    assert (type(error), str(error)) == (gems.FileError, "why")


def test_the_log_goes_to_standard_error_until_logging_is_set_up(python):
    program = """
        import logging, sys
        gems.ops.silu(gems.empty(1))
        logging.basicConfig(stream=sys.stdout)
        gems.ops.gelu(gems.empty(1))
        print("after")
    """
    result = python(program, GEMS_JIT="off", GEMS_CACHE_DIR="cache")
    [plain], [logged, after] = result.stderr.splitlines(), result.stdout.splitlines()
    assert plain.startswith("gems: warning: [silu] ")
    assert logged.startswith("WARNING:gems:[gelu] ")
    assert after == "after"


def test_a_log_handler_may_call_gems(python):
    program = """
        import logging
        class Handler(logging.Handler):
            def emit(self, record):
                print(gems.detect()["source"] != "env", record.getMessage())
        logging.getLogger("gems").addHandler(Handler())
        gems.detect()
    """
    assert python(program, GEMS_VENDOR="nobody", PATH="").stdout.startswith("True ")


def test_the_log_of_a_call_that_fails_is_not_lost(python):
    program = "try: gems.Device('9')\nexcept gems.UnavailableError: pass"
    assert "nobody" in python(program, GEMS_VENDOR="nobody", PATH="").stderr


def test_other_threads_run_during_a_launch(python):
    python(f"""
        import threading, numpy as np
        started, stop = np.zeros(1, np.int32), np.zeros(1, np.int32)
        threading.Thread(target=gems.Kernel({WAIT!r}).launch, args=(1, started, stop)).start()
        while not started[0]:
            pass
        stop[0] = 1
    """)


@pytest.mark.parametrize("call", ["gems.ops.silu(gems.empty(1))", f"gems.compile({WAIT!r})"])
def test_other_threads_run_during_a_compilation(python, call):
    # The compiler starts only when another thread has met it at the gate.
    os.mkfifo(gate := python.folder / "gate")
    script = python.folder / "compiler"
    compiler = Path(gems.__file__).parent / "bin/gems-compiler"
    script.write_text(f'#!/bin/sh\nread -r word <"{gate}"\nexec "{compiler}" "$@"\n')
    script.chmod(0o755)
    program = f"""
        import pathlib, threading
        threading.Thread(target=pathlib.Path("gate").write_text, args=["go"]).start()
        {call}
        print(gems.stats()["kernels_compiled"])
    """
    assert python(program, GEMS_COMPILER=script, GEMS_CACHE_DIR="cache").stdout == "1\n"


def test_python_exits_while_daemon_threads_work(python):
    program = """
        import threading, time
        x = gems.ops.add(1.0, 2.0)
        def work():
            while True:
                gems.ops.add(x, x)
        class Lingerer:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        time.lingerer = Lingerer()
    """
    assert python(program).stderr == ""


def test_a_forked_child_compiles_and_runs(python):
    program = """
        import os
        gems.ops.add(1, 2)
        if os.fork() == 0:
            os._exit(gems.ops.mul(6, 7).item())
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert python(program, GEMS_CACHE_DIR="cache").stdout == "42\n"
