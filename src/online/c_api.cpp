// No exception leaves this file. The tuner catches its own, so only a lack of memory or the program's callback
// reaches the handlers here.
#include <warpfit/online.h>

#include "online/rank_tuner.hpp"

struct warpfit_tuner : warpfit::online::RankTuner {
  using RankTuner::RankTuner;
};

warpfit_tuner* warpfit_tuner_open(const char* problem_file, warpfit_device device, const warpfit_size* sizes,
                                  size_t size_count, const warpfit_tuner_options* options) try {
  return new warpfit_tuner(problem_file, device, {sizes, sizes == nullptr ? 0 : size_count},
                           options != nullptr ? *options : warpfit_tuner_options{});
} catch (const std::exception&) {
  return nullptr;
}

void warpfit_tuner_close(warpfit_tuner* tuner) { delete tuner; }

const warpfit_tuned* warpfit_tuner_next(warpfit_tuner* tuner) { return tuner == nullptr ? nullptr : tuner->next(); }

void warpfit_tuner_report(warpfit_tuner* tuner, double milliseconds) try {
  if (tuner != nullptr) tuner->report(milliseconds);
} catch (const std::exception&) {
  // The step is lost, and its configuration comes again.
}

void warpfit_tuner_fail(warpfit_tuner* tuner, const char* why) try {
  if (tuner != nullptr) tuner->fail(why == nullptr ? "" : why);
} catch (const std::exception&) {
  // The step is lost, and its configuration comes again.
}

void warpfit_tuner_retune(warpfit_tuner* tuner) try {
  if (tuner != nullptr) tuner->retune();
} catch (const std::exception&) {
  // The winner stays in use.
}

void warpfit_tuner_stop(warpfit_tuner* tuner) {
  if (tuner != nullptr) tuner->stop();
}

int warpfit_tuner_done(const warpfit_tuner* tuner) { return tuner == nullptr || tuner->done() ? 1 : 0; }

const char* warpfit_tuner_error(const warpfit_tuner* tuner) {
  return tuner == nullptr ? "no tuner is open" : tuner->error();
}
