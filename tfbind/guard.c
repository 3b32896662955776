#include "bind.h"

static void keep_shape(TF_ShapeInferenceContext* context, TF_Status* status) {
  TF_ShapeHandle* shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  if (!TF_GetCode(status)) TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
}

static void guard(void* unused, TF_OpKernelContext* context) {
  TF_Status* status = TF_NewStatus();
  TF_Tensor *value = NULL, *flag = NULL;
  TF_GetInput(context, 1, &flag, status);
  if (flag && TF_TensorElementCount(flag) == 1 && __atomic_load_n((int32_t*)TF_TensorData(flag), __ATOMIC_RELAXED)) {
    TF_SetStatus(status, TF_CANCELLED, "the run was cancelled");
  }
  if (!TF_GetCode(status)) TF_GetInput(context, 0, &value, status);
  if (!TF_GetCode(status)) TF_SetOutput(context, 0, value, status);
  if (TF_GetCode(status)) TF_OpKernelContext_Failure(context, status);
  TF_DeleteTensor(value);
  TF_DeleteTensor(flag);
  TF_DeleteStatus(status);
}

void tfb_register_guard(const char* name, TF_Status* status) {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddAttr(op, "T: type");
  TF_OpDefinitionBuilderAddInput(op, "input: T");
  TF_OpDefinitionBuilderAddInput(op, "flag: int32");
  TF_OpDefinitionBuilderAddOutput(op, "output: T");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, keep_shape);
  TF_RegisterOpDefinition(op, status);
  if (!TF_GetCode(status)) TF_RegisterKernelBuilder(name, TF_NewKernelBuilder(name, "CPU", NULL, guard, NULL), status);
}

// A handle on the CPU, the tensor that it resolves to and a run's feed share their memory.
void tfb_set_flag(tfb_handle flag, int32_t value, TF_Status* status) {
  tfb_host host = tfb_resolve(flag, status);
  if (!host.tensor) return;
  __atomic_store_n((int32_t*)host.data, value, __ATOMIC_RELAXED);
  TF_DeleteTensor(host.tensor);
}
