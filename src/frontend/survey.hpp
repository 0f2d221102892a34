// What a real compiler finds in a source that has no problem file yet: its kernels, its macros, and its code as a
// simplified syntax tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "frontend/declarations.hpp"

namespace warpfit {

// A statement or an expression. Parentheses and conversions that keep a value are left out.
struct SyntaxNode {
  enum class Kind : std::uint8_t {
    other,      // A switch, a lambda, a "reference" that a library may write through, or whatever else, with its parts.
    constant,   // `value`. `text` is the macro or template parameter that gave it, if one did.
    variable,   // `id` indexes Survey::variables.
    builtin,    // `text` is "threadIdx.x", "gridDim.y" and so on.
    self,       // `this`.
    member,     // Field `text`, at the offset `value`, of the child, which is a struct or a pointer to one.
    subscript,  // The pointer or array, then the index.
    unary,      // `text` is the operator. "x++" and "x--" are the postfix forms.
    binary,     // `text` is the operator, which may be an assignment.
    conditional,  // The condition and the two values.
    cast,         // Of the child, to this node's type.
    call,         // Of `text`. `id` indexes Survey::functions, or is -1. A method's object is the first child.
    construct,    // A constructor's arguments, or a list in braces.
    launch,       // Kernel `text`, with `id` as in a call: grid, block, shared bytes, then the arguments.
    declaration,  // Of variable `id`, with its initialiser if it has one.
    block,
    branch,  // The condition, the statement, and what follows `else` if anything does.
    loop,    // The initialiser, condition, step and body. A missing part is an empty block.
    exit,    // `text` is return, break or continue. A returned value is the child.
  };
  enum class Type : std::uint8_t { other, integer, floating, pointer, array, record };

  Kind kind = Kind::other;
  Type type = Type::other;
  std::size_t size = 0;          // Of its type, in bytes.
  std::size_t element_size = 0;  // Of what a pointer points to, or of an array's element.
  std::string text;
  double value = 0;
  int id = -1;
  std::vector<SyntaxNode> children;
};

struct SurveyedVariable {
  // A `shared_pointer` is itself a local variable or an argument. It points to OpenCL's local memory.
  enum class Storage : std::uint8_t { local, host_global, shared, dynamic_shared, device, shared_pointer };

  std::string name;  // As in DeviceVariable, for one on the device.
  Storage storage = Storage::local;
  bool is_reference = false;
  std::size_t size = 0;
  std::vector<std::string> names;       // For shared memory: those in its declaration, and in the macros there.
  std::vector<SyntaxNode> initializer;  // A global's, if it has one.
};

struct SurveyedFunction {
  std::string name;
  // For a kernel, how a problem file names it: "flux<float, 4>". Empty for a template that was not instantiated.
  std::string instance;
  std::vector<std::string> template_arguments;
  bool is_method = false;
  bool returns_reference = false;
  std::vector<std::string> macros;  // Those that it uses, directly or through other macros and constants.
  std::vector<int> parameters;      // Indexes of Survey::variables.
  SyntaxNode body;
};

struct TemplateParameter {
  enum class Kind : std::uint8_t { type, integer, boolean, other };

  std::string name;
  Kind kind = Kind::type;
  bool has_default = false;
  bool is_called = false;  // A type whose objects the kernel calls, so it must be a functor.
  bool is_index = false;   // A type that holds a thread's position.
  std::string example;     // For an enumeration, its first value.
};

struct SurveyedKernel {
  std::string name;  // With its namespaces.
  Place place;
  std::vector<TemplateParameter> template_parameters;
  std::string most_threads;                  // The first argument of __launch_bounds__.
  std::vector<std::int64_t> required_block;  // From reqd_work_group_size, where it has constants.
  std::string first_error;                   // In it or in an instance of it, with its place.
};

// A macro of the user's files that takes no arguments.
struct SurveyedMacro {
  std::string name;
  std::string value;
  bool overridable = false;  // It is defined under its own #ifndef.
  Place place;
};

struct UnknownName {
  std::string name;
  bool is_type = false;
  Place place;
};

struct Survey {
  std::vector<SurveyedKernel> kernels;  // The source's own come first, then those of the user's headers.
  std::vector<std::string> functors;    // The user's classes that have a __device__ operator().
  std::vector<SurveyedMacro> macros;
  std::vector<SurveyedFunction> functions;  // The user's, and the instances of templates that they use.
  std::vector<SurveyedVariable> variables;
  std::vector<UnknownName> unknown_names;  // Used in the user's files, and declared nowhere.
  std::vector<std::string> headers;        // The user's, by their paths.
  std::vector<std::string> missing_headers;
  std::string first_device_error;             // In any device function, with its place.
  bool has_vendor_headers = false;            // Without them, an unknown name may simply be the vendor's.
  std::vector<std::string> error_directives;  // Each #error of the user's that was reached: "file:3: #error text".
};

struct SurveyedSource {
  Survey survey;
  Declarations declarations;  // Of every kernel instance in the survey, by SurveyedFunction::instance.
};

// Program::kernels are instantiated too, and are found under the names given. It is cached as read_declarations() is.
SurveyedSource survey_source(const Program& program, VendorHeaders vendor);

}  // namespace warpfit
