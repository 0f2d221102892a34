#include "variants/gemm/host_operands.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "variants/gemm/data.hpp"
#include "variants/gemm/panels.hpp"
#include "variants/vendor/rival.hpp"
#include "verify/compare.hpp"

namespace warpfit {
namespace {

// A, B and C in pinned memory, with room for each on the device.
class HostMatrices {
 public:
  HostMatrices(Device& device, Stream& stream, Modules reference, ElementType real, const Product& product)
      : real_(real),
        product_(product),
        initial_{random_matrix(real, product.a, 1), random_matrix(real, product.b, 2), starting_result(real, product)},
        expected_(real, 0) {
    Buffers filled;
    for (const std::string name : {"A", "B", "C"}) {
      const Reals& content = initial_[filled.size()];
      filled.push_back(make_buffer(device, name, Role::inout, content));
      mirrors_.push_back(std::make_shared<CheckedBuffer>(device, name, Role::scratch, real, content.count()));
      pinned_.push_back(device.allocate_pinned(content.bytes().size()));
      addresses_.push_back({reinterpret_cast<std::uintptr_t>(pinned_.back()->data())});
      restore(filled.size() - 1);
    }
    expected_ = reference_product(stream, reference, product, filled);
  }

  const Buffers& mirrors() const { return mirrors_; }
  std::span<const DevicePointer> addresses() const { return addresses_; }

  void upload(Stream& stream, const Matrix& matrix) const {
    stream.upload(on_device(matrix), on_host(matrix), bytes(matrix));
  }
  void download(Stream& stream, const Matrix& matrix) const {
    stream.download(on_host(matrix), on_device(matrix), bytes(matrix));
  }
  // Whole columns come back, so the gaps between them must go out too.
  void upload_result(Stream& stream, const Product& part) const {
    if (part.beta != 0 || part.c.ld != part.c.rows) upload(stream, part.c);
  }

  void restore_result() const { restore(product_.c.first.buffer); }
  std::optional<std::string> check_result() const {
    return compare("C", real_, {on_host(product_.c), bytes(product_.c)}, expected_.bytes(),
                   product_tolerance(real_, product_));
  }

 private:
  void restore(std::size_t buffer) const { std::ranges::copy(initial_[buffer].bytes(), pinned_[buffer]->data()); }
  std::size_t bytes(const Matrix& matrix) const { return matrix.stored_elements() * size_of(real_); }
  DevicePointer on_device(const Matrix& matrix) const { return matrix.first.in(pointers_of(mirrors_), real_); }
  std::byte* on_host(const Matrix& matrix) const {
    return pinned_[matrix.first.buffer]->data() + matrix.first.element * size_of(real_);
  }

  ElementType real_;
  Product product_;
  std::vector<Reals> initial_;
  Reals expected_;
  Buffers mirrors_;
  std::vector<std::unique_ptr<PinnedMemory>> pinned_;
  std::vector<DevicePointer> addresses_;
};

class HostRunner : public BufferRunner {
 public:
  HostRunner(const HostMatrices& host, Buffers buffers, Work work)
      : BufferRunner(std::move(buffers), std::move(work), [&host](Stream&) { return host.check_result(); }),
        host_(host) {}

  void reset(Stream& stream) override {
    BufferRunner::reset(stream);
    rewind(stream);
  }

  // Other streams use the buffers next, so this one must be done with them.
  void rewind(Stream& stream) override {
    stream.synchronize();
    host_.restore_result();
  }

 private:
  const HostMatrices& host_;
};

// While the device works on one panel of columns, the next is going out and the last is coming back.
class PanelPipeline {
 public:
  PanelPipeline(Device& device, const HostMatrices& host, const Product& whole, PanelledProduct divided,
                Modules modules)
      : host_(host),
        whole_(whole),
        divided_(std::move(divided)),
        modules_(modules),
        uploads_(device.create_stream()),
        downloads_(device.create_stream()) {
    for (std::size_t i = 0; i < 2 * divided_.panels.size(); ++i) events_.push_back(device.create_event());
    if (divided_.host_share.c.columns > 0) host_blas_ = open_openblas(divided_.schedule.real());
  }

  void run(Stream& stream, std::span<const DevicePointer> buffers) {
    host_.upload(*uploads_, whole_.a);
    // Some columns of a transposed B are not one run of memory.
    if (whole_.b.transposed) host_.upload(*uploads_, whole_.b);
    auto event = events_.begin();
    for (const auto& [part, first_launch, end_launch] : divided_.panels) {
      if (!whole_.b.transposed) host_.upload(*uploads_, part.b);
      host_.upload_result(*uploads_, part);
      hand_over(*uploads_, stream, **event++);
      divided_.schedule.queue(stream, modules_, buffers, first_launch, end_launch);
      hand_over(stream, *downloads_, **event++);
      host_.download(*downloads_, part.c);
    }
    if (host_blas_) host_blas_->gemm(divided_.host_share, host_.addresses());
    downloads_->synchronize();
  }

 private:
  static void hand_over(Stream& from, Stream& to, Event& event) {
    from.record(event);
    to.wait(event);
  }

  const HostMatrices& host_;
  Product whole_;
  PanelledProduct divided_;
  Modules modules_;
  std::unique_ptr<Stream> uploads_;
  std::unique_ptr<Stream> downloads_;
  std::vector<std::unique_ptr<Event>> events_;
  std::shared_ptr<Blas> host_blas_;
};

class HostFixture : public Fixture {
 public:
  HostFixture(Device& device, Stream& stream, Modules reference, ElementType real, const Product& product)
      : device_(device),
        stream_(stream),
        real_(real),
        product_(product),
        host_(device, stream, reference, real, product) {}

  std::unique_ptr<Runner> load(const Configuration& config, Modules modules) override {
    PanelledProduct divided = divide_product(real_, product_, config, device_.info().identity.units);
    Buffers buffers = with_scratch(device_, host_.mirrors(), divided.schedule);
    const auto pipeline = std::make_shared<PanelPipeline>(device_, host_, product_, std::move(divided), modules);
    return std::make_unique<HostRunner>(host_, std::move(buffers), std::bind_front(&PanelPipeline::run, pipeline));
  }

  std::vector<Rival> rivals() override {
    std::vector<Rival> rivals;
    rivals.push_back(make_rival(openblas_name, [this] {
      const auto work = [this, blas = open_openblas(real_)](Stream&, std::span<const DevicePointer>) {
        blas->gemm(product_, host_.addresses());
      };
      return std::make_unique<HostRunner>(host_, Buffers{}, work);
    }));
    if (device_.info().identity.backend != "cuda") return rivals;
    rivals.push_back(make_rival(std::string(cublas_name) + " with transfers", [this] {
      const auto work = [this, blas = open_cublas(real_, device_, stream_)](Stream& stream,
                                                                            std::span<const DevicePointer> buffers) {
        host_.upload(stream, product_.a);
        host_.upload(stream, product_.b);
        host_.upload_result(stream, product_);
        blas->gemm(product_, buffers);
        host_.download(stream, product_.c);
        stream.synchronize();
      };
      return std::make_unique<HostRunner>(host_, host_.mirrors(), work);
    }));
    return rivals;
  }

 private:
  Device& device_;
  Stream& stream_;
  ElementType real_;
  Product product_;
  HostMatrices host_;
};

}  // namespace

std::unique_ptr<Fixture> prepare_host_operands(Device& device, Stream& stream, Modules reference, ElementType real,
                                               const Product& product) {
  return std::make_unique<HostFixture>(device, stream, reference, real, product);
}

}  // namespace warpfit
