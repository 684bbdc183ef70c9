// Preloaded, it makes ggml report another release.
extern "C" const char* ggml_version() { return "0.9.4"; }
