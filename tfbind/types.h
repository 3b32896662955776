// The types of TensorFlow's C API, as far as functions.h needs them.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int TF_Code;
typedef int TF_DataType;
enum { TF_CANCELLED = 1 };
enum { TF_STRING = 7 };

typedef struct TF_DeviceList TF_DeviceList;
typedef struct TF_Function TF_Function;
typedef struct TF_FunctionOptions TF_FunctionOptions;
typedef struct TF_Graph TF_Graph;
typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;
typedef struct TF_KernelBuilder TF_KernelBuilder;
typedef struct TF_Library TF_Library;
typedef struct TF_OpDefinitionBuilder TF_OpDefinitionBuilder;
typedef struct TF_OpKernelConstruction TF_OpKernelConstruction;
typedef struct TF_OpKernelContext TF_OpKernelContext;
typedef struct TF_Operation TF_Operation;
typedef struct TF_OperationDescription TF_OperationDescription;
typedef struct TF_Server TF_Server;
typedef struct TF_Session TF_Session;
typedef struct TF_SessionOptions TF_SessionOptions;
typedef struct TF_ShapeHandle TF_ShapeHandle;
typedef struct TF_ShapeInferenceContext TF_ShapeInferenceContext;
typedef struct TSL_Status TF_Status;
typedef struct TF_Tensor TF_Tensor;
typedef struct TFE_CancellationManager TFE_CancellationManager;
typedef struct TFE_Context TFE_Context;
typedef struct TFE_ContextOptions TFE_ContextOptions;
typedef struct TFE_Op TFE_Op;
typedef struct TFE_TensorHandle TFE_TensorHandle;

typedef struct { const void* data; size_t length; void (*data_deallocator)(void*, size_t); } TF_Buffer;
typedef struct { TF_Operation* oper; int index; } TF_Output;
typedef struct { uint64_t opaque[3]; } TF_TString;
typedef void (*tfb_deallocator)(void*, size_t, void*);
