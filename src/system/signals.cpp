#include "system/signals.hpp"

#include <csignal>

namespace warpfit {
namespace {

// A signal handler can reach nothing but globals.
StopRequests signalled;

void note_signal(int number) { (number == SIGINT ? signalled.interrupt : signalled.finish) = true; }

void note_from_now_on(int number, unsigned flags) {
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = static_cast<int>(SA_RESTART | flags);
  sigaction(number, &action, nullptr);
}

}  // namespace

StopToken catch_interrupts() {
  note_from_now_on(SIGINT, SA_RESETHAND);
  std::signal(SIGPIPE, SIG_IGN);
  return StopToken(signalled);
}

void catch_termination() { note_from_now_on(SIGTERM, 0); }

}  // namespace warpfit
