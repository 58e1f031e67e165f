// The declarations of a templated entry's arguments. The launcher instantiates the entry itself, so they
// declare nothing here.
#pragma once

#define ASCENDC_TPL_ARGS_DECL(...) static_assert(true, "")
#define ASCENDC_TPL_SEL(...) static_assert(true, "")
