// What the C++ drivers share. docs/peers.md describes what a driver reads and writes.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

// Answers each request with the total time of that many runs, and their answer.
void serve(auto reset, auto solve, auto answer) {
  for (int runs; std::cin >> runs;) {
    std::chrono::nanoseconds total{};
    uint64_t first = 0;
    for (int run = 0; run < runs; run++) {
      reset();
      auto start = std::chrono::steady_clock::now();
      solve();
      total += std::chrono::steady_clock::now() - start;
      uint64_t got = answer();
      if (run > 0 && got != first) throw std::runtime_error("two runs gave different answers");
      first = got;
    }
    std::cout << total.count() << ' ' << first << std::endl;
  }
}

template <class T>
std::vector<T> load(const std::string& path) {
  std::vector<T> data(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(data.data()), data.size() * sizeof(T))) {
    throw std::runtime_error("cannot read " + path);
  }
  return data;
}

template <class T>
void serve_sort(const std::string& path, auto sort) {
  const std::vector<T> input = load<T>(path);
  std::vector<T> data = input;
  serve([&] { data = input; }, [&] { sort(data); }, [&] {
    uint64_t sum = 0;
    for (size_t i = 0; i < data.size(); i++) {
      uint64_t bits = 0;
      std::memcpy(&bits, &data[i], sizeof(T));
      sum += bits * (2 * i + 1);
    }
    return sum;
  });
}

// Serves a task that sorts numbers, and refuses any other.
void serve_number_sort(const std::string& task, const std::string& path, auto sort) {
  if (task == "sort-int32") return serve_sort<int32_t>(path, sort);
  if (task == "sort-int64") return serve_sort<int64_t>(path, sort);
  if (task == "sort-float64") return serve_sort<double>(path, sort);
  throw std::runtime_error("unknown task " + task);
}
