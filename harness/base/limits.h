// The limits that `ulimit` puts on this process. Under them a correct kernel may fail.
#pragma once

#include <string>

namespace quantfuzz::harness {

bool address_space_is_limited();
// To end a message about a lack of memory or space: " (under ulimit -v 500000)", or "" without limits.
std::string limits_remark();

}  // namespace quantfuzz::harness
