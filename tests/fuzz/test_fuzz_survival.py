"""However a campaign ends, its folder can be reopened, its findings are saved, and no worker is left."""

import contextlib
import json
import os
import random
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from fuzz_support import BIN, PLUGIN, fuzz_arguments, quantfuzz, report

FAULTS = "ties wraps abort"
KEYS = {"quantize/rounding", "quantize/saturation", "quantize/crash"}


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def processes_in(folder: Path) -> list[str]:
    found = []
    for link in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.readlink(link / "cwd").startswith(str(folder)):
                found.append(link.name)
    return found


@contextlib.contextmanager
def campaign(folder: Path, faults: str = FAULTS) -> Iterator["subprocess.Popen[str]"]:
    """Starts a long campaign, and kills it when the `with` block ends. Progress goes to the file `log`."""
    command = [BIN / "quantfuzz", *map(str, fuzz_arguments(PLUGIN, 1000, jobs=2)), "--json"]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {"FAULTS": faults},
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
    with process:
        try:
            yield process
        finally:
            process.kill()
    wait_until(lambda: not processes_in(folder))


def announced(folder: Path) -> dict[str, Path]:
    lines = (folder / "log").read_text().splitlines()
    found = [line.removeprefix("found ").split(": ") for line in lines if line.startswith("found ")]
    return {key: folder / file for key, file in found}


def test_twenty_kills_lose_no_finished_finding(tmp_path: Path) -> None:
    # The kills are spread over the time that a campaign takes, on this machine, to find all its faults.
    start = time.monotonic()
    with campaign(tmp_path):
        wait_until(lambda: announced(tmp_path).keys() == KEYS)
    span = time.monotonic() - start

    chance = random.Random(1)
    for round_number in range(5):
        folder = tmp_path / str(round_number)
        folder.mkdir()
        finished: dict[str, Path] = {}
        contents: dict[Path, str] = {}
        for kill in range(4):
            with campaign(folder) as process:
                if kill == 1:
                    wait_until(lambda folder=folder: any(folder.glob("campaign/findings/*.json")))
                time.sleep(chance.uniform(0, span / 8 if kill == 1 else span))
                assert process.poll() is None, (folder / "log").read_text()
            finished |= announced(folder)
            now = {file: file.read_text() for file in folder.glob("campaign/findings/[!.]*")}
            assert all(json.loads(text)["op"] == "quantize" for text in now.values())
            assert now.keys() >= set(finished.values())
            assert now.items() >= contents.items()
            contents = now
        result = report(folder, *fuzz_arguments(PLUGIN, 0.05), FAULTS=FAULTS)
        assert result["exit"] == 1, result["errors"]
        assert {folder / each["file"] for each in result["findings"]} >= contents.keys() != set()
        assert not list(folder.glob("campaign/**/.*.tmp"))


@pytest.mark.parametrize(("faults", "status"), [("", 130), ("ties", 1)])
def test_ctrl_c_reports_and_stops_the_workers(tmp_path: Path, faults: str, status: int) -> None:
    with campaign(tmp_path, faults) as process:
        wait_until(lambda: announced(tmp_path) if faults else any(tmp_path.glob("campaign/corpus/*/*")))
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=120)[0])
        assert process.returncode == status
        assert result["interrupted"]
        assert result["passed"] + result["failed"] > 0
        assert not processes_in(tmp_path)


def test_a_folder_in_use_is_refused(tmp_path: Path) -> None:
    with campaign(tmp_path, "") as process:
        wait_until(lambda: any(tmp_path.glob("campaign/corpus/*/*")))
        for command in [fuzz_arguments(PLUGIN, 1), ["corpus", "minimize"]]:
            result = quantfuzz(tmp_path, *command)
            assert result.returncode == 2
            assert f"in use by another campaign (process {process.pid})" in result.stderr
        assert process.poll() is None


def test_a_full_disk_is_an_error_that_loses_nothing(tmp_path: Path) -> None:
    """The disk is a small tmpfs in a namespace of the test's own."""
    script = """
        mount -t tmpfs -o size=8m none disk || exit 77
        fuzz() { "$0" fuzz --kernel "$1" --dir disk/c --seeds none --jobs 1 --json --seconds "$2"; }
        for try in $(seq 50); do FAULTS=ties fuzz "$1" 0.2 > /dev/null || break; done
        cat /dev/zero > disk/filler
        FAULTS="ties wraps" fuzz "$1" 0.5 > full.json; echo $? > full.status
        rm disk/filler
        FAULTS=ties fuzz "$1" 0.1 > after.json
        exit 0
    """
    (tmp_path / "disk").mkdir()
    private = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script]
    if (
        subprocess.run([*private, BIN / "quantfuzz", PLUGIN], cwd=tmp_path, capture_output=True).returncode
        != 0
    ):
        pytest.skip("this user may not mount a tmpfs in a namespace")
    assert (tmp_path / "full.status").read_text() == "2\n"
    assert "No space left on device" in str(json.loads((tmp_path / "full.json").read_text())["errors"])
    after = json.loads((tmp_path / "after.json").read_text())
    assert ([each["key"] for each in after["findings"]], after["errors"]) == (["quantize/rounding"], [])


@pytest.mark.parametrize(("state", "message"), [('{"format": 2}', "format 2"), ('{"form', "is damaged")])
def test_a_state_that_cannot_be_read_is_left_alone(tmp_path: Path, state: str, message: str) -> None:
    (tmp_path / "campaign.state").write_text(state)
    result = quantfuzz(tmp_path, *fuzz_arguments(PLUGIN, 1), "--dir", ".")
    assert result.returncode == 2
    assert message in result.stderr
    assert (tmp_path / "campaign.state").read_text() == state
