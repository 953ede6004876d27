// The oneTBB driver. It also measures how fast memory can be read at all.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_sort.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/version.h>

#include "serve.h"

namespace {

// Under a context that the caller supplies, parallel_invoke does not make and
// register one of its own at every call.
tbb::task_group_context* context;

uint64_t add_in_parallel(auto left, auto right) {
  uint64_t a, b;
  tbb::parallel_invoke([&] { b = right(); }, [&] { a = left(); }, *context);
  return a + b;
}

uint64_t fibonacci(int n) {
  if (n < 2) return n;
  return add_in_parallel([=] { return fibonacci(n - 1); }, [=] { return fibonacci(n - 2); });
}

struct Node {
  uint64_t value;
  Node *left, *right;
};

// Builds the balanced tree of the values from lo up to hi, allocating parents first.
Node* tree(uint64_t lo, uint64_t hi) {
  if (lo == hi) return nullptr;
  Node* node = new Node{lo + (hi - lo) / 2};
  node->left = tree(lo, node->value);
  node->right = tree(node->value + 1, hi);
  return node;
}

uint64_t tree_sum(const Node* node) {
  if (!node->left || !node->right) {
    const Node* only = node->left ? node->left : node->right;
    return node->value + (only ? tree_sum(only) : 0);
  }
  return node->value + add_in_parallel([=] { return tree_sum(node->left); }, [=] { return tree_sum(node->right); });
}

uint64_t queens(uint32_t open, uint32_t rising, uint32_t falling, uint32_t choices) {
  if (choices == 0) return open == 0;
  uint32_t queen = choices & -choices;
  uint32_t o = open ^ queen, r = (rising | queen) << 1, f = (falling | queen) >> 1;
  return add_in_parallel([=] { return queens(o, r, f, o & ~(r | f)); },
                         [=] { return queens(open, rising, falling, choices ^ queen); });
}

// Keeps 64 running results, so that several vector instructions overlap, and
// starts them at a cache line. GCC vectorises it only as a function of its own.
[[gnu::noinline]] int32_t fold_leaf(const int32_t* p, const int32_t* end, int32_t identity, auto op) {
  constexpr int width = 64;
  int32_t result = identity, lanes[width];
  std::fill_n(lanes, width, identity);
  for (; p < end && reinterpret_cast<uintptr_t>(p) % 64 != 0; p++) result = op(result, *p);
  for (; end - p >= width; p += width) {
    for (int i = 0; i < width; i++) lanes[i] = op(lanes[i], p[i]);
  }
  for (; p < end; p++) result = op(result, *p);
  for (int32_t lane : lanes) result = op(result, lane);
  return result;
}

void serve_value(auto solve) {
  volatile uint64_t answer = 0;
  serve([] {}, [&] { answer = solve(); }, [&] { return answer; });
}

// The static partitioner gives each thread the same part at every run, so a
// small input stays in that thread's cache.
void serve_fold(const std::string& path, int32_t identity, auto op) {
  const std::vector<int32_t> data = load<int32_t>(path);
  const tbb::blocked_range all(data.data(), data.data() + data.size());
  serve_value([&] {
    auto leaf = [&](const auto& part, int32_t so_far) { return op(so_far, fold_leaf(part.begin(), part.end(), identity, op)); };
    return uint32_t(tbb::parallel_reduce(all, identity, leaf, op, tbb::static_partitioner(), *context));
  });
}

void run(const std::string& task, const std::string& input) {
  tbb::task_group_context shared;
  context = &shared;
  if (task == "fibonacci") {
    serve_value([n = std::stoi(input)] { return fibonacci(n); });
  } else if (task == "treesum") {
    serve_value([root = tree(0, std::stoull(input))] { return tree_sum(root); });
  } else if (task == "queens") {
    serve_value([all = (1u << std::stoi(input)) - 1] { return queens(all, 0, 0, all); });
  } else if (task == "max") {
    serve_fold(input, INT32_MIN, [](int32_t a, int32_t b) { return a > b ? a : b; });
  } else if (task == "max-read") {
    serve_fold(input, 0, [](int32_t a, int32_t b) { return a ^ b; });
  } else {
    serve_number_sort(task, input, [](auto& data) { tbb::parallel_sort(data); });
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 1) return std::puts(TBB_runtime_version()) < 0;
  if (argc != 4) throw std::runtime_error("usage: tbb-driver TASK WORKERS SIZE|FILE");
  const int workers = std::stoi(argv[2]);
  tbb::global_control limit(tbb::global_control::max_allowed_parallelism, workers);
  tbb::task_arena(workers).execute([&] { run(argv[1], argv[3]); });
}
