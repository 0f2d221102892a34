// What a real compiler (libclang, opened at run time) says of a program's types, kernels and device variables.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "device/compiler.hpp"
#include "frontend/source_type.hpp"
#include "source/definitions.hpp"

namespace warpfit {

// Whose headers define the vector and half-precision types of CUDA or HIP C++. OpenCL C ignores it.
enum class VendorHeaders : std::uint8_t { cuda, hip };

struct KernelArgument {
  std::string name;  // Empty where the source gives none.
  SourceType type;
};

// A __constant__, __device__ or __managed__ variable.
struct DeviceVariable {
  std::string name;  // With its namespaces, as in Program::symbols.
  SourceType type;
  bool is_constant_memory = false;
  bool has_initializer = false;
};

struct KernelSignature {
  std::vector<KernelArgument> arguments;
  // Those that it or its callees use, if DeclarationRequest::used_variables asked for them.
  std::vector<DeviceVariable> variables;
  Place place;
};

struct DeclarationRequest {
  std::vector<std::string> types;  // As they would be written at the end of the source: "Particle", "Vec<float, 3>".
  // Reads the kernels' bodies, for their variables and for Declarations::definitions. It is slower, since that takes
  // the vendor's headers.
  bool used_variables = false;
  VendorHeaders vendor = VendorHeaders::cuda;
  bool other_users = false;  // Reads the host's code and the other kernels too, which a patch must not break.
};

struct Declarations {
  // Why nothing is known: libclang is not installed, crashed or took too long. Empty if it answered.
  std::string unavailable;
  std::map<std::string, SourceType> types;          // By the request's names, and the structs that kernels take.
  std::map<std::string, KernelSignature> kernels;   // By the names in Program::kernels.
  std::map<std::string, DeviceVariable> variables;  // By the names in Program::symbols.
  // For each name that is missing from the maps above, the compiler's reason. The front end is not the compiler that
  // builds the variant, so a kernel that it cannot read may still be a good one.
  std::map<std::string, std::string> errors;
  std::map<std::string, KernelDefinition> definitions;  // By the names in Program::kernels, if their bodies were read.
  std::set<std::string> template_parameters;            // Of every template in the user's files.
  std::set<std::string> tested_macros;  // The defines that choose between branches of the source, if bodies were read.
  // For `types`: constant expressions, such as "sizeof(Body) == 20", that hold wherever the layout is the same.
  std::map<std::string, std::vector<std::string>> layout_facts;
};

// Never null, and safe from any thread. A first answer takes from 0.1 s to several seconds. Answers are kept in memory
// and on disk, and one serves every program that differs only in defines that cannot change it. So calling this for
// each configuration costs a hash of the source, unless a parameter really reaches a signature or a layout. A
// parse that was made for a wider question, such as a survey, answers a narrower one too.
std::shared_ptr<const Declarations> read_declarations(const Program& program, const DeclarationRequest& request = {});

}  // namespace warpfit
