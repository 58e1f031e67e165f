/* The ports behind plug-in ABI 1, so that the plug-ins of this folder answer correctly. */
#ifndef QUANTFUZZ_TESTS_RELEASE1_PORTS_H
#define QUANTFUZZ_TESTS_RELEASE1_PORTS_H

#include <quantfuzz/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns enum qf_status. Reads only the fields of ABI 1, so the caller may have a later header. */
int release1_call_port(const qf_call* call);

#ifdef __cplusplus
}
#endif

#endif /* QUANTFUZZ_TESTS_RELEASE1_PORTS_H */
