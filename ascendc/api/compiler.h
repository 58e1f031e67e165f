// Macros that the toolkit's compiler gives both device code and host code.
#pragma once

#include "template_arguments.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
