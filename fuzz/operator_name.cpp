// All that differs between the operators' fuzz programs.
extern "C" const char* quantfuzz_fuzz_operator() { return QUANTFUZZ_OPERATOR; }
