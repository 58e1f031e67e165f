"""`check --jobs` reports what one job does."""

import json
from pathlib import Path

import pytest
from block_tools import build, command

SOURCE = Path(__file__).parent / "faulty.c"


def outcome(jobs, *arguments):
    done = command("check", *arguments, "--sizes", "small", "--jobs", jobs, "--json")
    result = json.loads(done.stdout)
    counts = [each | {"seconds": 0} for each in result["operators"]]
    return (done.returncode, counts, result["findings"], result.get("hazards")), result.get("warnings", [])


@pytest.mark.parametrize(
    ("flag", "status"),
    [
        ("-DFAULT=0", 0),
        ("-DFAULT=n > 2000 && column == n - 1", 1),
        ("-DFAULT=rows == 720 && (__builtin_trap(), 1)", 1),
        ("-DCODE=(int)roundf(x[i] / scale) + zero_point", 1),
    ],
)
def test_any_number_of_jobs_gives_the_same_report(flag, status):
    arguments = ["--kernel", build(SOURCE, flag)]
    alone = outcome(1, *arguments)
    assert alone[0][0] == status
    assert outcome(3, *arguments) == alone


def test_hazards_and_traps_are_the_same_too():
    arguments = ["--op", "per_token_quant", "--only", "max_elements=256", "--target", "EMU128"]
    alone = outcome(1, *arguments)
    assert alone[0][3]
    assert outcome(2, *arguments) == alone


def test_a_fault_of_state_is_looked_for_again_in_one_process():
    arguments = ["--kernel", build(SOURCE, "-DFAULT=rows == 4 && last_rows == 8")]
    alone, _ = outcome(1, *arguments)
    shared, warnings = outcome(3, *arguments)
    assert [each["kind"] for each in alone[2]] == ["history"]
    assert shared == alone
    assert "run again with one job" in warnings[0]


def test_the_jobs_are_processes_of_their_own():
    library = build(
        SOURCE,
        "-include",
        "stdio.h",
        "-include",
        "unistd.h",
        '-DFAULT=i == 0 && printf("pid %d\\n", getpid()) < 0',
    )
    done = command("check", "--kernel", library, "--only", "max_elements=64", "--jobs", 3)
    assert done.returncode == 0
    lines = (done.stdout + done.stderr).splitlines()
    assert len({line for line in lines if line.startswith("pid ")}) >= 3
