"""What all commands share: help, exit statuses and streams."""

import os
import re
import shlex
from pathlib import Path

import pytest

COMMANDS = {
    "detect": "",
    "vendors": "",
    "devices": "",
    "resolve": "",
    "ops": "",
    "explain": "silu f32[4]",
    "run": "add 1 2",
    "compile": "silu f32[4] --target cpu -o k.so",
    "check": "silu",
    "tune": "silu f32[4] --time-limit 0",
    "bundle": "silu f32[4] --target cpu -o k.gems",
    "cache": "",
    "doctor": "",
}


def test_version(gems):
    assert re.fullmatch(r"gems \d+\.\d+\.\d+\n", gems.text("--version"))


def test_help_lists_the_commands(gems):
    assert re.findall(r"^  ([a-z]+)  ", gems.text("--help"), re.MULTILINE) == list(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(gems, command):
    text = gems.text(command, "--help")
    assert f"Usage: gems {command} " in text
    assert f"Examples:\n  gems {command}" in text
    assert "--json" in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Give a command."),
        ("detcet", "There is no command 'detcet'. Did you mean 'detect'?"),
        ("rnu --help", "Did you mean 'run'?"),
        ("--verison", "Did you mean '--version'?"),
        ("--json detect", "There is no option '--json' before a command."),
        ("detect --jsno", "Did you mean '--json'? `gems detect --help` lists them."),
        ("run add 1 2 --devcie=cpu", "no option '--devcie'. Did you mean '--device'?"),
        ("run add 1 -x", "There is no option '-x'."),
        ("compile silu f32[4] --traget cpu -o k.so", "Did you mean '--target'?"),
        ("compile silu f32[4] -o k.so", "--target is required"),
        ("compile silu f32[4] --target cpu", "--output is required"),
        ("compile silu f32[4] --target cpu -o a -o b", "-o is given 2 times"),
        ("run add 1 2 --device", "--device"),
        ("ops softmax", "`gems ops` takes no argument, but got 'softmax'."),
        ("ops vendors", "`gems ops` takes no argument, but got 'vendors'."),
        ("doctor nvidia", "`gems doctor` takes no argument, but got 'nvidia'."),
        ("devices --inclued x", "Did you mean '--include'?"),
        ("devices --include", "--include"),
        ("devices --exclude (", "'(' is not a regular expression"),
        ("resolve cpu cuda", "`gems resolve` takes one device, but 'cuda' follows 'cpu'."),
        ("resolve cdua", "Did you mean 'cuda'?"),
        ("resolve cuda:-1", "'cuda:-1' is not a device."),
        ("resolve --prefer cpu,xpy", "No vendor or device is called 'xpy'."),
        ("check silu sofmax --device mlu", "no operator 'sofmax'. Did you mean 'softmax'?"),
        ("check --device cuda:", "'cuda:' is not a device."),
        ("run silu x.npy -o y.npy --trace y.npy", "-o and --trace both name 'y.npy'."),
        ("run", "`gems run` needs an operator."),
        ("run sofmax absent.npy", "There is no operator 'sofmax'. Did you mean 'softmax'?"),
        ("run sum absent.npy keepdims=1", "no parameter 'keepdims'. Did you mean 'keepdim'?"),
        ("run rms_norm x.npy 8 wieght=x.npy", "Did you mean 'weight'?"),
        ("run silu x.npy out=y.npy", "To save the result, use -o."),
        ("run silu x.npy -o a.npy -o b.npy", "There is one result, but -o is given 2 times."),
        ("run silu f32[4]", "Types are for `gems explain`"),
        ("run silu x.npy --device cuda:1x", "'cuda:1x' is not a device."),
        ("run silu x.npy --device ''", "'' is not a device."),
        ("run silu x.npy x.npy", "one positional argument too many: 'x.npy'"),
        ("run add x.npy 1 2", "one positional argument too many"),
        ("run matmul x.npy", "'other' is missing. The signature is matmul("),
        ("run softmax x.npy dim=0 dim=1", "'dim' is given twice."),
        ("run softmax x.npy dim=last", "'dim' must be an integer, not 'last'."),
        ("run softmax x.npy dim=1.5", "'dim' must be an integer, not 1.5."),
        ("run softmax x.npy dim=None", "'dim' must be an integer, not None."),
        ("run sum x.npy dim=0,,1", "'dim' must be a list of integers, not '0,,1'."),
        ("run sum x.npy dim=", "'dim' must be a list of integers, not ''."),
        ("run sum x.npy keepdim=2", "'keepdim' must be true or false, not '2'."),
        ("run gelu x.npy approximate=fast", "must be none or tanh"),
        ("run add 1 9223372036854775808", "9223372036854775808 does not fit i64."),
        ("run add 1 1e999", "1e999 does not fit f64."),
        ("run copy x.npy dtype=fp16", "Did you mean 'f16'?"),
        ("explain silu f33[4]", "Unknown element type 'f33'."),
        ("explain silu f32", "'f32' is not a tensor's type."),
        ("explain silu [4]", "'[4]' is not a tensor's type."),
        ("explain silu f32[-4]", "'f32[-4]' is not a tensor's type."),
        ("explain silu f32[4, 8]", "in quotes"),
        ("explain silu f32[4] --vendor nvidai", "Did you mean 'nvidia'?"),
        ("explain silu f32[4] --arch z80", "cpu has no arch 'z80'."),
        ("compile silu f32[4] --target z80 -o k.so", "No vendor or device is called 'z80'."),
        ("compile k.ttir f32[4] --target cpu -o k.so", "A kernel's file takes no argument"),
    ],
)
def test_wrong_usage(gems, x, line, message):
    assert message in gems.error(2, *shlex.split(line))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("name", "valid"),
    [
        ("GEMS_FALLBACK", "allow, warn, error"),
        ("GEMS_NUM_THREADS", "a whole number"),
        ("GEMS_DISABLE_TYPES", "fp64, bf16 and int64"),
    ],
)
def test_bad_variable(gems, command, name, valid):
    message = gems.error(2, command, *COMMANDS[command].split(), **{name: "bogus"})
    assert f"{name} is 'bogus'" in message
    assert valid in message


def test_full_standard_output(gems):
    with Path("/dev/full").open("w") as full:
        message = gems.error(1, "ops", stdout=full)
    assert "Cannot write to standard output: No space left on device." in message


def test_broken_pipe(gems):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert "standard output: Broken pipe." in gems.error(1, "ops", stdout=pipe)


def test_closed_standard_output(gems, x):
    message = gems.error(1, "run", "silu", "x.npy", preexec_fn=lambda: os.close(1))
    assert "Cannot write to standard output" in message
