#include "measure/worker_main.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "command/output_reader.hpp"
#include "measure/channel.hpp"
#include "measure/compile_checks.hpp"
#include "measure/measurer.hpp"
#include "measure/messages.hpp"
#include "measure/worker.hpp"
#include "source/edits.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {
namespace {

// Ends the compilers and programs that this worker started, too.
[[noreturn]] void end_group(const std::string& scratch) {
  std::error_code ignored;
  std::filesystem::remove_all(scratch, ignored);
  kill_session(getpid());
  _exit(1);
}

void follow_parent(const std::string& scratch) {
  prctl(PR_SET_NAME, "warpfit-worker");
  // A paused worker must wake to see that its parent has gone.
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  // A scheduler signals every process of a job, and the parent still needs this one to confirm.
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) std::signal(number, SIG_IGN);
  // Variants crash by the hundred, and their cores would fill a disk.
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  for (const int descriptor : {worker_socket, worker_heartbeat}) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  std::thread([scratch] {
    pollfd parent{worker_socket, POLLRDHUP, 0};
    while (poll(&parent, 1, -1) <= 0) {
    }
    end_group(scratch);
  }).detach();
}

class Server {
 public:
  Server(const Backends& backends, WorkloadFactory make_workload)
      : backends_(backends), make_workload_(make_workload) {}

  Message answer(const Message& request) {
    try {
      if (const auto* probe = std::get_if<ProbeRequest>(&request)) return serve(*probe);
      if (const auto* compiler = std::get_if<OpenCompiler>(&request)) return serve(*compiler);
      if (const auto* compile = std::get_if<CompileRequest>(&request)) return serve(*compile);
      if (const auto* measurer = std::get_if<OpenMeasurer>(&request)) return serve(*measurer);
      if (const auto* perturb = std::get_if<PerturbRequest>(&request)) return measurer_->perturb(perturb->step);
      if (const auto* trial = std::get_if<TrialRequest>(&request)) return serve(*trial);
      if (const auto* comparison = std::get_if<ComparisonRequest>(&request)) return serve(*comparison);
      return serve(std::get<ProcessRequest>(request));
    } catch (const std::exception&) {
      return current_remote_error();
    }
  }

 private:
  Probe serve(const ProbeRequest& request) {
    try {
      return {.devices = backend_named(backends_, request.backend).devices()};
    } catch (const Unavailable& error) {
      return {.reason = error.what(), .remedy = error.remedy()};
    }
  }

  Text serve(const OpenCompiler& request) {
    compiler_ = backend_named(backends_, request.target.identity.backend).compiler(request.target, request.choice);
    return {compiler_->identity()};
  }

  Message serve(const CompileRequest& request) {
    if (request.listing) return Text{listing_with_edits(*compiler_, request.program, *request.listing)};
    return checked_compile(*compiler_, request.program);
  }

  SetUpReply serve(const OpenMeasurer& request) {
    const DeviceInfo& info = request.instance.device;
    workload_ = make_workload_(request.instance);
    device_ = backend_named(backends_, info.identity.backend).open(info.index);
    device_->on_code_generation(
        [](bool is_under_way) { send_frame(worker_socket, encode_message(CodeGeneration{is_under_way})); });
    const Stopwatch clock;
    try {
      const MeasurerSettings settings{.cold = request.cold};
      measurer_ = std::make_unique<Measurer>(*device_, *workload_, request.reference, settings, *heartbeat_);
      if (request.drift_reference) measurer_->adopt(*request.drift_reference);
    } catch (const DeviceError& error) {
      return {.outcome = failure_of(error)};
    }
    return {.outcome = {.time_ms = clock.ms()}, .notices = measurer_->notices()};
  }

  Outcome serve(const TrialRequest& request) { return measurer_->trial(request.variant, request.goal); }

  Comparison serve(const ComparisonRequest& request) {
    try {
      return measurer_->compare(request.variants, request.rules);
    } catch (const DeviceError& error) {
      // The context is lost. Dying tells the parent so, as a crash would.
      std::fputs(error.what(), stderr);
      _exit(1);
    }
  }

  // The sample is of whole runs, start-up included. The reply has the first run that failed, if one did.
  ProcessReply run_for_meter(const ProcessRequest& request) {
    ProcessReply reply;
    try {
      const Sample sample = open_meter(request.meter, request.device)->sample([&](std::int64_t runs) {
        for (std::int64_t run = 0; run < runs; ++run) {
          reply.process = run_process(request.arguments, request.options);
          if (!reply.process.ok()) throw Abandoned();
          heartbeat_->beat(false);
        }
      });
      reply.outcome.add(sample);
    } catch (const Abandoned&) {
      reply.outcome.status = Status::crash;
    } catch (const JobError& error) {
      reply.meter_error = error.what();
    }
    return reply;
  }

  ProcessReply serve(const ProcessRequest& request) {
    // A compiler's first errors are at the start of its output, and a program's last words at the end.
    constexpr std::size_t kept_at_each_end = std::size_t{256} << 10;
    ProcessReply reply = request.meter.empty()
                             ? ProcessReply{.process = run_process(request.arguments, request.options)}
                             : run_for_meter(request);
    if (request.patterns && reply.process.ok()) reply.outcome = OutputReader(*request.patterns).read(reply.process);
    for (std::string* text : {&reply.process.out, &reply.process.err}) {
      if (text->size() > 2 * kept_at_each_end) text->erase(kept_at_each_end, text->size() - 2 * kept_at_each_end);
    }
    return reply;
  }

  const Backends& backends_;
  WorkloadFactory make_workload_;
  std::shared_ptr<Heartbeat> heartbeat_ = map_heartbeat(worker_heartbeat);
  std::unique_ptr<Compiler> compiler_;
  std::unique_ptr<Workload> workload_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Measurer> measurer_;
};

}  // namespace

void worker_main(const std::string& scratch, const Backends& backends, WorkloadFactory make_workload) {
  follow_parent(scratch);
  Server server(backends, make_workload);
  while (const std::optional<std::string> request = receive_frame(worker_socket)) {
    const Message reply = server.answer(decode_message(*request));
    std::fflush(stdout);
    if (!send_frame(worker_socket, encode_message(reply))) break;
  }
  end_group(scratch);
}

}  // namespace warpfit
