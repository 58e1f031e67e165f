// The engine's runs on Python kernels, and their results as python/quantfuzz/_engine.pyi declares them.
#pragma once

#include "harness/finding/report.h"
#include "python/native/bridge.h"

namespace quantfuzz::python {

// Python sees int4 unpacked, so the recipe's nibble order does not apply and is reset.
Recipe recipe_from(const std::string& text);

nb::dict result_of(const Report& report, const std::string& json, const std::string& heading,
                   const Host& host);

// `settings` is a RunSettings. Two adaptors are compared with each other, and one with the oracle.
nb::dict run_check(const nb::list& adaptors, nb::handle settings, nb::handle should_stop);
nb::dict run_identify(nb::handle adaptor, nb::handle settings, const std::string& save,
                      nb::handle should_stop);

// What a kernel must be told to run each case file in these paths.
nb::list describe_cases(const std::vector<std::string>& paths);
// `groups` holds pairs of an adaptor and its files. `errors` and `warnings` are about the files left out.
nb::dict run_replay(const nb::list& groups, nb::handle settings, const std::vector<std::string>& errors,
                    const std::vector<std::string>& warnings, nb::handle should_stop);

}  // namespace quantfuzz::python
