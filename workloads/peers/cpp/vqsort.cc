// The Highway driver. vqsort picks its instruction set at run time, and uses one thread.

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/highway.h>

#include "serve.h"

int main(int argc, char** argv) {
  if (argc == 1) return std::printf("%d.%d.%d\n", HWY_MAJOR, HWY_MINOR, HWY_PATCH) < 0;
  if (argc != 4) throw std::runtime_error("usage: vqsort-driver TASK 1 FILE");
  serve_number_sort(argv[1], argv[3], [](auto& data) {
    hwy::VQSort(data.data(), data.size(), hwy::SortAscending());
  });
}
