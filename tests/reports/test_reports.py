"""The report formats, as the command line writes them."""

import json
import os
import re
import subprocess
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest

BIN = Path(os.environ["QUANTFUZZ_BIN"])
PLUGIN = ["--kernel", str(BIN.parent / "lib" / "libreports_test_plugin.so")]
FILES = {"--json-file": "r.json", "--junit": "r.xml", "--markdown": "r.md", "--html": "r.html"}

# UNRULY holds markup of each report format, a terminal escape, a newline, invalid UTF-8, and code points that
# XML forbids or that reverse text. SHOWN is the same text as a report must display it.
MARKUP = "<img src=x onerror='f()'>\"]]>&amp;```|[a](b) é"
UNRULY = MARKUP.encode() + b"\x1b[2J\x01\xff\xc0\xaf\xed\xa0\x80\xef\xbf\xbf\xe2\x80\xae\xc2\x9b\n# end"
SHOWN = MARKUP + r"\x1b[2J\x01\xff\xc0\xaf\xed\xa0\x80\uffff\u202e\u009b"


class Page(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.elements: list[tuple[str, dict[str, str | None]]] = []
        self.text = ""
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        self.text += data

    def count(self, tag: str, kind: str | None = None) -> int:
        return sum(name == tag and kind in (None, attrs.get("class")) for name, attrs in self.elements)


@dataclass
class Reports:
    status: int
    terminal: str
    json: dict[str, Any]
    junit: ET.Element
    markdown: str
    page: Page


def quantfuzz(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    environment = {**os.environ, "UNRULY_TEXT": os.fsdecode(UNRULY)}
    command = [str(BIN / "quantfuzz"), *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False, timeout=120)


def reports(folder: Path, *arguments: str) -> Reports:
    done = quantfuzz(folder, *arguments, *(f"{flag}=out/{name}" for flag, name in FILES.items()))
    assert sorted(os.listdir(folder / "out")) == sorted(FILES.values())
    text = {flag: (folder / "out" / name).read_bytes().decode() for flag, name in FILES.items()}
    return Reports(
        done.returncode,
        (done.stdout + done.stderr).decode(),
        json.loads(text["--json-file"]),
        ET.fromstring(text["--junit"]),
        text["--markdown"],
        Page(text["--html"]),
    )


def write_case(path: Path, op: str, shape: list[int], values: list[float], **more: object) -> None:
    x = {"dtype": "float32", "shape": shape, "repeat": values}
    scale = {"dtype": "float32", "shape": [1], "values": [1]}
    case = {"format": 1, "op": op, "attrs": {"y_dtype": "int8"}, "inputs": {"x": x, "scale": scale}}
    path.write_text(json.dumps(case | more))


def outcomes(junit: ET.Element) -> tuple[int, int]:
    """Failures and errors, after checking the totals that a CI server reads instead."""
    failures, errors = len(junit.findall(".//failure")), len(junit.findall(".//error"))
    for element in (junit, *junit):
        totals = [int(element.attrib[key]) for key in ("tests", "failures", "errors")]
        assert totals == [len(junit.findall(".//testcase")), failures, errors]
    return failures, errors


def outside_code(markdown: str) -> str:
    prose = re.sub(r"^(`{3,})text\n.*?^\1`*$", "", markdown, flags=re.DOTALL | re.MULTILINE)
    return re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", prose)


def assert_stays_text(result: Reports) -> None:
    junit_text = "".join(result.junit.itertext()) + str(
        [each.attrib.values() for each in result.junit.iter()]
    )
    for text in (result.terminal, result.markdown, result.page.text):
        assert SHOWN in text
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)
    assert "onerror" in junit_text
    assert result.junit.find(".//img") is None
    assert result.page.count("img") == 0
    assert not re.search("onerror|# end", outside_code(result.markdown))
    assert "\n# end" not in result.terminal
    rows = [line for line in result.markdown.splitlines() if line.startswith("|")]
    assert len({row.count("|") for row in rows}) <= 1


def test_a_passing_check(tmp_path: Path) -> None:
    result = reports(tmp_path, "check", "--op=group_quant", "--sizes=small", "--seconds=0.3", "--seed=41")
    assert result.status == 0
    assert outcomes(result.junit) == (0, 0)
    assert result.junit.find(".//property[@name='seed'][@value='41']") is not None
    for text in (result.markdown, result.page.text):
        assert "passed" in text
        assert f"{result.json['passed']:,}" in text

    assert result.page.count("li", "missed") == len(result.json["operators"][0]["not_reached"])
    assert all(each in result.markdown for each in result.json["operators"][0]["not_reached"][:8])
    reach = [cases for group in result.json["operators"][0]["reach"].values() for cases in group.values()]
    timeline = result.json["timeline"]
    for key in ("seconds", "cases", "reached"):
        assert [point[key] for point in timeline] == sorted(point[key] for point in timeline)
    assert (timeline[-1]["cases"], timeline[-1]["reached"]) == (
        result.json["passed"],
        len(reach) - reach.count(0),
    )
    assert result.page.count("path", "line") == 1


def test_the_page_loads_and_runs_nothing(tmp_path: Path) -> None:
    result = reports(tmp_path, "check", *PLUGIN, "--sizes=small", "--seconds=0.2")
    assert result.page.count("svg") > 1
    assert result.page.count("script") == result.page.count("link") == 0
    assert not any({"src", "href"} & set(attrs) for _, attrs in result.page.elements)
    assert not re.search(r"url\(|@import", result.page.text)


def test_a_kernels_name_and_message_stay_text(tmp_path: Path) -> None:
    result = reports(tmp_path, "check", *PLUGIN, "--op=ascend_quant", "--sizes=small", "--seconds=0.1")
    assert result.status == 1
    assert outcomes(result.junit) == (1, 0)
    assert result.json["findings"][0]["target"].startswith(MARKUP)
    assert result.page.count("circle", "found") == 1
    assert_stays_text(result)


@pytest.mark.parametrize("readable", [True, False])
def test_a_files_name_stays_text(tmp_path: Path, readable: bool) -> None:
    for suffix in ("1.json", "2.json"):
        write_case(tmp_path / (os.fsdecode(UNRULY) + suffix), "quantize" if readable else "?", [1], [1])
    result = reports(tmp_path, "replay", *PLUGIN, ".")
    assert (result.status, outcomes(result.junit)) == ((1, (1, 0)) if readable else (2, (0, 2)))
    if readable:  # The command is quoted for a shell.
        assert "<img" not in result.json["findings"][0]["replay"]
    assert_stays_text(result)


def test_a_files_note_stays_text(tmp_path: Path) -> None:
    write_case(tmp_path / "case.json", "quantize", [1], [1], note=MARKUP + "\x1b\x00")
    result = reports(tmp_path, "replay", *PLUGIN, "case.json")
    for text in (result.terminal, result.markdown, result.page.text, "".join(result.junit.itertext())):
        assert MARKUP + r"\x1b\x00" in text
    assert result.page.count("img") == 0


def test_the_map_shows_where_the_wrong_elements_lie(tmp_path: Path) -> None:
    write_case(tmp_path / "case.json", "quantize", [2, 130], [0] * 259 + [5])
    result = reports(tmp_path, "replay", *PLUGIN, "case.json")
    grid = result.json["findings"][0]["map"]
    assert (grid["shape"], grid["wrong"], grid["cells"]) == ([2, 130], 1, [0] * 127 + [1])
    assert result.page.count("rect") == 1
    assert "row 1, columns 128 to 129: 1 of 2 wrong" in result.page.text


def test_a_run_that_cannot_start_replaces_the_last_runs_reports(tmp_path: Path) -> None:
    write_case(tmp_path / "case.json", "quantize", [1], [1])
    assert reports(tmp_path, "replay", "case.json").status == 0
    result = reports(tmp_path, "replay", "case.json", "--kernel=absent.so")
    assert (result.status, result.json["ok"], outcomes(result.junit)) == (2, False, (0, 1))
    assert "absent.so" in result.markdown
    assert "absent.so" in result.page.text


@pytest.mark.parametrize("flag", FILES)
@pytest.mark.parametrize("path", ["folder", "absent/", "file/report", "x" * 250])
def test_a_bad_path_is_refused_before_the_run(tmp_path: Path, flag: str, path: str) -> None:
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    done = quantfuzz(tmp_path, "check", "--seconds=100000", flag, path)
    assert done.returncode == 2
    assert f"cannot write the report '{path}'" in done.stderr.decode()


def test_two_reports_cannot_share_a_file(tmp_path: Path) -> None:
    done = quantfuzz(tmp_path, "check", "--seconds=100000", "--junit=report", "--html=./report")
    assert done.returncode == 2
    assert b"two reports" in done.stderr


def test_links_and_pipes_are_written_through(tmp_path: Path) -> None:
    write_case(tmp_path / "case.json", "quantize", [1], [1])
    (tmp_path / "real.xml").write_text("old")
    (tmp_path / "link.xml").symlink_to("real.xml")
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert quantfuzz(tmp_path, "replay", "case.json", "--junit=link.xml", "--markdown=pipe").returncode == 0
    assert b"1 passed" in os.read(reader, 4096)
    os.close(reader)
    assert outcomes(ET.parse(tmp_path / "real.xml").getroot()) == (0, 0)
