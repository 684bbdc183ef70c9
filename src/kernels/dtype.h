// The lists of dtypes, element types and methods. The command line, the search, the report, the
// header and the tests all read them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rvvgemm.h"

namespace rvvgemm {

using Status = rvvgemm_status;
using Shape = rvvgemm_shape;
using Layout = rvvgemm_layout;
using Schedule = rvvgemm_schedule;
using Weight = rvvgemm_weight;

struct TypeInfo {
  const char* name;
  std::size_t bytes;  // INT4: of a pair
  bool floating;
};

// Indexed by rvvgemm_type.
inline constexpr std::array kTypes{
    TypeInfo{"fp32", 4, true},  TypeInfo{"bf16", 2, true},  TypeInfo{"fp16", 2, true},
    TypeInfo{"int8", 1, false}, TypeInfo{"int4", 1, false}, TypeInfo{"uint8", 1, false},
};

struct DtypeInfo {
  const char* name;
  rvvgemm_type stored;
  std::size_t k_per_row;  // values of k in one packed row
  bool quantized;
  bool grouped;
};

// Indexed by rvvgemm_dtype.
inline constexpr std::array kDtypes{
    DtypeInfo{"fp32", RVVGEMM_TYPE_FP32, 1, false, false},
    DtypeInfo{"bf16", RVVGEMM_TYPE_BF16, 1, false, false},
    DtypeInfo{"fp16", RVVGEMM_TYPE_FP16, 1, false, false},
    DtypeInfo{"w8a8", RVVGEMM_TYPE_INT8, 1, true, false},
    DtypeInfo{"w4a8", RVVGEMM_TYPE_INT4, 2, true, true},
};

// Indexed by rvvgemm_method.
inline constexpr std::array kMethodNames{"direct", "staged", "paired", "plain"};

inline constexpr std::array kGroupSizes{32, 64, 128};

template <class List>
constexpr bool indexes(std::int32_t value, const List& list) {
  return value >= 0 && static_cast<std::size_t>(value) < list.size();
}

constexpr const TypeInfo& type_info(rvvgemm_type type) {
  return kTypes[static_cast<std::size_t>(type)];
}

constexpr const DtypeInfo& dtype_info(rvvgemm_dtype dtype) {
  return kDtypes[static_cast<std::size_t>(dtype)];
}

constexpr bool is_floating(rvvgemm_type type) {
  return indexes(type, kTypes) && type_info(type).floating;
}

// Whether a weight of `dtype` can meet activations of `x_type`.
constexpr bool takes(rvvgemm_dtype dtype, rvvgemm_type x_type) {
  return is_floating(x_type) || (dtype == RVVGEMM_W8A8 && x_type == RVVGEMM_TYPE_UINT8);
}

}  // namespace rvvgemm
