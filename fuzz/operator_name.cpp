// All that differs between the fuzz programs: the one operator that a program is for, or "".
extern "C" const char* quantfuzz_fuzz_operator() { return QUANTFUZZ_OPERATOR; }
