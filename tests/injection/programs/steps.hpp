// What the plug-ins of plugin_host share. Each launches kernels that write four numbers, and prints those.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <thread>

namespace {

using Results = std::array<int, 4>;

// A word that is no action is a setting, which later actions read.
struct Settings {
  std::map<std::string, std::string> values = {
      {"threads", "64"}, {"block", "16"}, {"amount", "1"}, {"to", "a"}, {"from", "b"}};

  std::string text(const std::string& key) const { return values.contains(key) ? values.at(key) : ""; }
  unsigned number(const std::string& key) const { return static_cast<unsigned>(std::atoi(text(key).c_str())); }
};

std::string file_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void print_results(int code, const Results& results) {
  if (code != 0) {
    std::printf("error %d\n", code);
  } else {
    std::printf("%d %d %d %d\n", results[0], results[1], results[2], results[3]);
  }
}

// Three threads launch 20 times each. It prints the sum of the kernels' marks, and how many got another's amount.
void launch_in_threads(const std::function<std::function<Results(int amount)>()>& make_launcher) {
  std::atomic<int> marks = 0;
  std::atomic<int> mixed_up = 0;
  const auto work = [&](int first_amount) {
    const std::function<Results(int)> launch = make_launcher();
    for (int amount = first_amount; amount < first_amount + 20; ++amount) {
      const Results results = launch(amount);
      marks += results[1];
      mixed_up += results[0] != amount ? 1 : 0;
    }
  };
  {
    const std::jthread threads[] = {std::jthread(work, 100), std::jthread(work, 200), std::jthread(work, 300)};
  }
  std::printf("marks %d, mixed up %d\n", marks.load(), mixed_up.load());
}

// The child runs the handlers that are registered for exit.
void fork_and_exit() {
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  int status = -1;
  waitpid(child, &status, 0);
  std::printf("child %d\n", status);
}

}  // namespace
