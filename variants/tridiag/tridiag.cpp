// The built-in `tridiag`: many tridiagonal systems of one length.
#include <algorithm>
#include <bit>
#include <utility>

#include "variants/common/buffer_runner.hpp"
#include "variants/common/sizes.hpp"
#include "variants/families.hpp"
#include "variants/tridiag/systems.hpp"
#include "variants/vendor/cusparse.hpp"
#include "variants/vendor/rival.hpp"

namespace warpfit {
namespace {

class TridiagFixture : public Fixture {
 public:
  TridiagFixture(Device& device, Stream& stream, Modules reference, ElementType real, const TridiagonalBatch& batch)
      : device_(device),
        stream_(stream),
        residual_module_(reference.empty() ? nullptr : reference.front().get()),
        residual_flag_(device.allocate(sizeof(double))),
        real_(real),
        batch_(batch),
        systems_(real, batch),
        buffers_{make_buffer(device, "lower", Role::input, systems_.lower()),
                 make_buffer(device, "diagonal", Role::input, systems_.diagonal()),
                 make_buffer(device, "upper", Role::input, systems_.upper()),
                 make_buffer(device, "rhs", Role::input, systems_.rhs()),
                 std::make_shared<CheckedBuffer>(device, "x", Role::output, real, batch.elements())} {
    buffers_.back()->expect(systems_.solution().bytes(), systems_.tolerance());
  }

  std::unique_ptr<Runner> load(const Configuration& config, Modules modules) override {
    return schedule_runner(device_, buffers_, schedule_tridiagonal(real_, batch_, config), modules,
                           [this](Stream& stream) { return check_residual(stream); });
  }

  std::vector<Rival> rivals() override {
    std::vector<Rival> rivals;
    if (device_.info().identity.backend != "cuda") return rivals;
    const Reals solution = systems_.solution();
    for (const BatchLayout layout : {BatchLayout::strided, BatchLayout::interleaved}) {
      const char* name =
          layout == BatchLayout::strided ? "cuSPARSE gtsv2StridedBatch" : "cuSPARSE gtsvInterleavedBatch";
      rivals.push_back(make_rival(name, [&] { return cusparse_runner(layout, solution); }));
    }
    return rivals;
  }

 private:
  std::optional<std::string> check_residual(Stream& stream) const {
    if (residual_module_ != nullptr &&
        systems_.residuals_clearly_pass(stream, *residual_module_, pointers_of(buffers_), residual_flag_->pointer())) {
      return std::nullopt;
    }
    return systems_.check_residual(read_reals(stream, *buffers_.back()));
  }

  std::unique_ptr<Runner> cusparse_runner(BatchLayout layout, const Reals& solution) const {
    Buffers arrays = cusparse_arrays(layout, solution);
    const auto routine =
        open_cusparse_solver(device_, stream_, real_, layout, batch_.n, batch_.systems, pointers_of(arrays));
    const auto work = [routine](Stream&, std::span<const DevicePointer> pointers) { routine(pointers); };
    return std::make_unique<BufferRunner>(std::move(arrays), work);
  }

  // Each routine gets the layout that it wants for nothing, and is not charged for restoring what it overwrites.
  Buffers cusparse_arrays(BatchLayout layout, const Reals& solution) const {
    const auto arranged = [&](const Reals& strided) {
      Reals reals = strided;
      for (std::int64_t i = 0; layout == BatchLayout::interleaved && i < batch_.elements(); ++i) {
        reals.set(i % batch_.n * batch_.systems + i / batch_.n, strided[i]);
      }
      return reals;
    };
    Buffers arrays = {make_buffer(device_, "lower", Role::inout, arranged(systems_.lower())),
                      make_buffer(device_, "diagonal", Role::inout, arranged(systems_.diagonal())),
                      make_buffer(device_, "upper", Role::inout, arranged(systems_.upper())),
                      make_buffer(device_, "x", Role::inout, arranged(systems_.rhs()))};
    arrays.back()->expect(arranged(solution).bytes(), systems_.tolerance());
    return arrays;
  }

  Device& device_;
  Stream& stream_;
  Module* residual_module_;
  std::unique_ptr<Memory> residual_flag_;
  ElementType real_;
  TridiagonalBatch batch_;
  TridiagonalSystems systems_;
  Buffers buffers_;
};

class Tridiag : public Workload {
 public:
  explicit Tridiag(const Instance& instance)
      : real_(precision_size(instance.size)),
        batch_{extent_size(instance.size, "n"), extent_size(instance.size, "batch")},
        is_emulated_(instance.device.identity.backend == "cpu") {
    require_room(instance, real_, 5 * batch_.elements());
  }

  Plan plan(const Configuration& config) const override { return schedule_tridiagonal(real_, batch_, config).plan(); }

  // On the `cpu` device the host finds the residuals sooner than a kernel would.
  std::vector<Program> reference_programs() const override {
    return is_emulated_ ? std::vector<Program>() : std::vector{residual_program(real_)};
  }

  std::unique_ptr<Fixture> prepare(Device& device, Stream& stream, Modules reference) const override {
    return std::make_unique<TridiagFixture>(device, stream, reference, real_, batch_);
  }

  // The published comparison: cyclic reduction as in the textbook, and with its equations packed into registers.
  std::vector<Baseline> baselines(const Configuration& best) const override {
    const auto length = std::clamp<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(batch_.n)), 128, 1024);
    const Configuration plain = {{"ALGORITHM", "cr"}, {"TEAM", length / 2}, {"SYSTEMS", 1}, {"PACK", 2},
                                 {"SWITCH", 1},       {"SHARED_PAD", 0},    {"COALESCE", 0}};
    const Configuration packed = plain.with(
        {{"ALGORITHM", "packed"}, {"TEAM", length / 8}, {"SYSTEMS", 1024 / length}, {"PACK", 8}, {"SWITCH", 16}});
    return {{"plain cyclic reduction", plain},
            {"packed cyclic reduction", best.at("ALGORITHM") == "packed" ? best : packed}};
  }

 private:
  ElementType real_;
  TridiagonalBatch batch_;
  bool is_emulated_;
};

}  // namespace

Family tridiag_family() {
  return {.name = "tridiag",
          .sources = {"tridiag/thomas.cu", "tridiag/cyclic.cu", "tridiag/packed.cu", "tridiag/warp.cu",
                      "tridiag/stages.cu"},
          .make = [](const Instance& instance) -> std::unique_ptr<Workload> {
            return std::make_unique<Tridiag>(instance);
          }};
}

}  // namespace warpfit
