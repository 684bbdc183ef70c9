// Preloaded, it stands for a runtime that the adapter binds to and ggml's libraries do not link.
extern "C" int omp_get_thread_num() { return 0; }
