#include "capture/capture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "capture/kernel_name.hpp"
#include "capture/recording_session.hpp"
#include "capture/unseen_launches.hpp"
#include "core/text.hpp"
#include "system/files.hpp"

namespace warpfit::capture {
namespace {

std::string plain_name_of(const std::string& kernel) {
  std::string name = split_kernel_name(source_name(kernel)).plain;
  if (!is_identifier(name)) throw InputError(fmt::format("--kernel takes a kernel's name, not '{}'", kernel));
  return name;
}

}  // namespace

KernelListing list_kernels(const ProgramRun& run) {
  const TemporaryFolder parent;
  const SpoolFolder spool(parent.path());
  KernelListing listing{.exit = run_listing(run, spool).exit, .kernels = spool.kernels()};
  const auto hidden = what_hides_launches(spool);
  if (hidden && listing.kernels.empty()) {
    listing.failure = std::make_exception_ptr(InputError(*hidden));
  } else if (hidden || listing.kernels.empty()) {
    listing.notices.push_back(why_no_launch_was_seen(spool));
  }
  return listing;
}

ProgramCapture capture_named_kernels(const CaptureRequest& request, const Environment& environment) {
  std::vector<KernelToRecord> kernels;
  for (const std::string& name : request.kernels) {
    if (std::ranges::count(kernels, name, &KernelToRecord::name) > 0) continue;
    kernels.push_back({name, {{.kernel = name, .skip = request.skip}}});
  }
  std::string folder = request.folder;
  if (folder.empty() && kernels.size() == 1) folder = plain_name_of(kernels.front().name);
  if (folder.empty()) folder = std::filesystem::path(request.run.command.front()).filename().string() + ".warpfit";

  // A simulation may run for hours, so what can be checked is checked first.
  check_options(request.options);
  for (const KernelToRecord& kernel : kernels) {
    const std::string name = plain_name_of(kernel.name);
    if (!request.options.replace) ProblemFolder(folder).problem(name);
  }
  const WhenItDiffers policy = request.options.replace ? WhenItDiffers::replace_always : WhenItDiffers::refuse;
  RecordingSession session(folder, request.options, policy, {}, environment);
  return session.run(request.run, kernels, RecordingRequest().most_bytes);
}

}  // namespace warpfit::capture
