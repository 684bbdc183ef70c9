// A stand-in for libopenblas.so.0 whose products are all NaN.
#include <algorithm>
#include <cmath>

extern "C" {

void cblas_sgemm(int /*order*/, int /*transpose_x*/, int /*transpose_w*/, int m, int n, int /*k*/,
                 float /*alpha*/, const float* /*x*/, int /*x_stride*/, const float* /*w*/,
                 int /*w_stride*/, float /*beta*/, float* y, int /*y_stride*/) {
  std::fill_n(y, m * n, NAN);
}

void cblas_sgemv() {}
void openblas_set_num_threads(int /*threads*/) {}
const char* openblas_get_config() { return "stand-in"; }
int openblas_get_parallel() { return 2; }
}
