// Compiles only if functions.h and types.h agree with TensorFlow's headers.
#include <cstddef>
#include <cstdint>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

namespace ours {
#include "../types.h"
}
using ours::tfb_deallocator;

#define X(result, name, parameters, arguments) result(*check_##name) parameters = name;
#include "../functions.h"

#define SAME_SIZE(type) static_assert(sizeof(ours::type) == sizeof(type) && alignof(ours::type) == alignof(type), #type);
SAME_SIZE(TF_Code)
SAME_SIZE(TF_DataType)
SAME_SIZE(TF_Buffer)
SAME_SIZE(TF_Output)
SAME_SIZE(TF_TString)
static_assert(offsetof(ours::TF_Buffer, length) == offsetof(TF_Buffer, length));
static_assert(offsetof(ours::TF_Output, index) == offsetof(TF_Output, index));
static_assert(int(ours::TF_STRING) == int(TF_STRING));
static_assert(int(ours::TF_CANCELLED) == int(TF_CANCELLED));
