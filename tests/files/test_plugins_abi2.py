"""What a kernel receives through plug-in ABI 2, and how the ABI handles fields added by later releases."""

import os
import platform
import subprocess

import pytest
from file_tools import QUICK, ROOT, WARNINGS, build, passes, refusal, run

EXAMPLE = (ROOT / "examples/plugin/my_quantize.c").read_text()
KERNEL, DECLARATION = EXAMPLE.split("QF2_PLUGIN")
FIELDS = DECLARATION.strip()[2:-2]


def with_prelude(statements):
    return KERNEL.replace("  int8_t* y =", f"{statements} int8_t* y =") + f"QF2_PLUGIN({{{FIELDS}}})"


def laid_out(later_field, kernel_size="sizeof *kernels"):
    """Two kernels, as a release with one more field in qf2_kernel would declare them."""
    return f"""{KERNEL}
    static const struct {{ qf2_kernel known; int64_t later; }} kernels[] = {{
        {{{{{FIELDS}, .name = "a"}}, 0}}, {{{{{FIELDS}, .name = "b"}}, {later_field}}}}};
    const qf2_plugin* quantfuzz_plugin2(void) {{
      static const qf2_plugin all = {{sizeof all, {kernel_size}, 2, &kernels[0].known}};
      return &all;
    }}"""


def test_the_example_is_short_c99_and_passes():
    assert len(EXAMPLE.splitlines()) < 25
    passes("check", "--kernel", build(EXAMPLE, "-std=c99", *WARNINGS), *QUICK)


def test_the_header_is_clean_cpp():
    source = """#include <quantfuzz/plugin2.h>
    QF2_PLUGIN({.op = "quantize", .run = [](const qf2_call* call) { return QF2_FAULT(call, "a", "b"); }})"""
    command = [os.environ["CXX"], "-std=c++20", *WARNINGS, f"-I{ROOT}/include", "-fsyntax-only", "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_a_call_carries_sizes_strides_layouts_and_names():
    checks = """
    int64_t stride = 1;
    for (int i = x->rank; i-- > 0 && x->count > 0; stride *= x->shape[i])
      if (x->strides[i] != stride) return QF2_FAULT(call, "strides", "");
    if (call->size != sizeof *call || x->size != sizeof *x || call->details->size != sizeof *call->details ||
        call->attributes[0]->size != sizeof(qf2_attr)) return QF2_FAULT(call, "sizes", "");
    if (strcmp(x->layout, "dense") || x->bytes != 4 * x->count) return QF2_FAULT(call, "layout", "");
    if (strcmp(call->attributes[0]->name, "y_dtype") || strcmp(call->attributes[0]->word, "int8") ||
        qf2_attribute(call, "round_mode", 9) != QF_ROUND || qf2_attribute(call, "unheard_of", 9) != 9 ||
        qf2_input(call, "unheard_of") || qf2_output(call, "scale")) return QF2_FAULT(call, "names", "");"""
    passes("check", "--kernel", build("#include <string.h>\n" + with_prelude(checks)), *QUICK)


def test_a_fault_has_its_own_kind_file_and_line():
    fault = '\n#line 77 "tile.c"\nif (x->count > 2) return QF2_FAULT(call, "buffer/overflow", "no room");'
    library = build(with_prelude(fault))
    status, report = run("check", "--kernel", library, *QUICK)
    (finding,) = report["findings"]
    assert (status, finding["key"], finding["shape"]) == (1, "quantize/kernel.buffer_overflow", [3])
    assert finding["lines"][0] == "no room (tile.c:77)"
    assert run("replay", "--kernel", library, finding["file"])[1]["findings"][0]["key"] == finding["key"]
    assert run("check", "--kernel", library, *QUICK, "--known", finding["key"])[0] == 0


def test_a_fault_counts_even_if_the_kernel_goes_on_and_succeeds():
    library = build(with_prelude('if (x->count > 2) QF2_FAULT(call, "overflow", "no room");'))
    status, report = run("check", "--kernel", library, *QUICK)
    assert (status, [each["key"] for each in report["findings"]]) == (1, ["quantize/kernel.overflow"])


def test_a_cpu_feature_may_have_the_compilers_punctuation():
    feature = "SSE4.1" if platform.machine() == "x86_64" else "a-simd"
    report = passes(
        "check", "--kernel", build(f'{KERNEL}QF2_PLUGIN({{{FIELDS}, .cpu_features = "{feature}"}})'), *QUICK
    )
    assert "left out" not in report.get("facts", {})


def test_a_variant_that_this_cpu_cannot_run_is_left_out_and_named():
    needy = '{.op = "quantize", .run = (int (*)(const qf2_call*))1, .name = "new", .cpu_features = "avx9000"}'
    report = passes("check", "--kernel", build(f"{KERNEL}QF2_PLUGIN({needy}, {{{FIELDS}}})"), *QUICK)
    assert [each.get("not_run") for each in report["operators"]] == ["new needs avx9000", None]
    assert "'new' needs avx9000" in report["facts"]["left out"]
    assert "nothing was checked" in refusal(
        "check", "--kernel", build(f"{KERNEL}QF2_PLUGIN({needy})"), *QUICK
    )


def test_a_longer_struct_loads_unless_it_sets_a_field_that_this_release_lacks():
    report = passes("check", "--kernel", build(laid_out(0)), *QUICK)
    assert [each["targets"] for each in report["operators"]] == [["a"], ["b"]]
    assert "built for a later release" in refusal("check", "--kernel", build(laid_out(1)), *QUICK)


def test_a_shorter_struct_gets_the_defaults():
    source = laid_out(0, "offsetof(qf2_kernel, cpu_features)").replace(", 2, &kernels", ", 1, &kernels")
    passes("check", "--kernel", build(source.replace('"a"', '"a", .cpu_features = "avx9000"')), *QUICK)


@pytest.mark.parametrize("size", [0, 17, 1 << 40])
def test_an_impossible_size_is_refused(size):
    assert "as the size of qf2_kernel" in refusal("check", "--kernel", build(laid_out(0, size)), *QUICK)


def test_a_rare_crash_is_not_counted_under_a_known_history_finding():
    faults = """static int64_t before, calls; static int spoiled;
    if (x->count != before) spoiled = before == 33 && x->count > 0;
    before = x->count;
    if (spoiled) return QF_FAILED;
    if (++calls == 1500) __builtin_trap();"""
    status, report = run(
        "check",
        "--kernel",
        build(with_prelude(faults)),
        "--sizes",
        "small",
        "--seed",
        "1",
        "--known",
        "quantize/history",
    )
    assert (status, sorted(each["key"] for each in report["findings"])) == (
        1,
        ["quantize/history", "quantize/nondeterministic"],
    )
