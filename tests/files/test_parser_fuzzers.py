"""A short run of each parser's fuzzer, from seeds that are written here."""

import io
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from file_tools import BIN, ROOT, safetensors_bytes

ARRAY = np.arange(12).reshape(2, 3, 2)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


CASES = sorted((ROOT / "corpus/regressions").rglob("*.json"), key=lambda path: (path.stat().st_size, path))
SEEDS = {
    "case_file": [path.read_bytes() for path in CASES[:40]],
    "recipe": [b'{"format": 1, "name": "mine", "base": "onnx", "ties": "away", "scale_floor": 1e-8}'],
    "filter": [b"x=float32,fp16 offset=none rank=1,2 axis=-1 sqrt_mode=true data=finite max_elements=9"],
    "npy": [npy(ARRAY.astype(dtype, order=order)) for dtype in ["i1", ">f4", "u2", ">i4"] for order in "CF"],
    "safetensors": [
        safetensors_bytes(x=("I8", ARRAY.astype("i1"))),
        safetensors_bytes(w=("F16", ARRAY.astype("f2")), x=("I32", ARRAY.astype("i4"))),
    ],
    "words": [b"<class 'numpy.float32'>", b"[17, 130]", b"group_index_negative 3", "ok".encode("utf-16")],
}
RUNS = 2000


@pytest.mark.parametrize("parser", SEEDS)
def test_parser(parser):
    Path("seeds").mkdir()
    for number, seed in enumerate(SEEDS[parser]):
        Path(f"seeds/{number}").write_bytes(seed)
    options = [f"-runs={RUNS}", "-seed=1", "-malloc_limit_mb=64", f"-dict={ROOT}/fuzz/parsers/words.dict"]
    done = subprocess.run(
        [BIN / f"parser-fuzz-{parser}", *options, "seeds"], capture_output=True, check=False
    )
    log = done.stderr.decode(errors="replace")
    assert done.returncode == 0, log[-4000:]
    coverage = [int(count) for count in re.findall(r" cov: (\d+)", log)]
    assert coverage[-1] > coverage[0], "the parser is instrumented"
