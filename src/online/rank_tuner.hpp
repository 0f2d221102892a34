// What every rank has of a tuner: the configuration in use, and the exchanges that keep the ranks in step. A program
// without MPI is one rank. <warpfit/online.h> says what each public function does.
#pragma once

#include <warpfit/online.h>

#include <functional>
#include <map>
#include <span>

#include "online/leader.hpp"
#include "online/ranks.hpp"
#include "runtime/answers.hpp"

namespace warpfit::online {

class RankTuner {
 public:
  RankTuner(const char* file, const warpfit_device& device, std::span<const warpfit_size> sizes,
            const warpfit_tuner_options& options);

  const warpfit_tuned* next();
  void report(double ms);
  void fail(const char* why);
  void retune();
  void stop() const;
  bool done() const { return done_; }
  const char* error() const;

 private:
  // Of the step that next() last began.
  enum class Step : std::uint8_t { none, running, reported };

  void guarded(const std::function<void()>& work);
  bool ranks_agree() const;
  void tell_leader(double ms, const char* why_it_failed);
  void end_step(double ms, const char* why_it_failed);
  void share_decision();
  void use_defaults(const Configuration& defaults);
  void use(const Point& point, bool is_winner);

  Ranks ranks_;
  std::vector<Parameter> parameters_;
  Point default_point_;  // This rank's own.
  std::map<std::pair<Point, bool>, warpfit_tuned> handed_out_;
  const warpfit_tuned* current_ = nullptr;
  std::optional<Leader> leader_;
  Step step_ = Step::none;
  bool has_opened_ = false;  // On every rank.
  bool done_ = true;
  bool is_broken_ = false;
  mutable std::string error_;
};

}  // namespace warpfit::online
