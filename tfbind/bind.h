// TensorFlow's functions under their own names, called through pointers that
// tfb_open fills, and the tfb_ functions that merge call sequences so that Go
// crosses into C once for each.
#include <stdlib.h>

#include "types.h"

#define X(result, name, parameters, arguments) \
  extern result(*tfb_##name) parameters;       \
  static inline result name parameters { return tfb_##name arguments; }
#include "functions.h"
#undef X

// Handles cross as integers, which Go's pointer checks and collector skip.
typedef uintptr_t tfb_handle;

enum { TFB_INLINE_DIMS = 6 };

// A new handle, with what Go would otherwise cross again to ask.
typedef struct {
  tfb_handle handle;
  int32_t dtype, rank;
  int64_t text_bytes;
  int64_t dims[TFB_INLINE_DIMS];
} tfb_result;

// An op with its attributes set, ready to run again and again.
typedef struct {
  TFE_Op* op;
  TF_Status* status;
  bool configured;
  const char *name, *device;
  const char* attrs;  // each: a name, NUL, a 32-bit length, an AttrValue
  size_t attrs_len;
} tfb_op;

typedef struct { const char* data; size_t len; } tfb_text;
typedef struct { TF_Tensor* tensor; void* data; size_t len; } tfb_host;

void* tfb_open(const char* path, char** failure);
const char* tfb_bind(void* library);
void tfb_set_log_level(void* library, const char* symbol, int severity);
bool tfb_ask(void* library, const char* symbol);

tfb_op* tfb_new_op(const char* spec, size_t len);
void tfb_delete_op(tfb_op* op);
int tfb_execute(TFE_Context* context, tfb_op* op, bool settled, const tfb_handle* in, int nin, tfb_result* out, int nout, TFE_CancellationManager* cancel);

tfb_host tfb_allocate(int dtype, const int64_t* dims, int rank, size_t len);
TF_Tensor* tfb_new_strings(const int64_t* dims, int rank, const char* text, const int64_t* lens, size_t n);
void tfb_adopt(TF_Tensor* tensor, tfb_result* out, TF_Status* status);
tfb_host tfb_resolve(tfb_handle handle, TF_Status* status);
void tfb_read_strings(const TF_TString* cells, size_t n, tfb_text* out);
void tfb_dims(tfb_handle handle, int64_t* dims, int rank, TF_Status* status);
const char* tfb_device(tfb_handle handle, TF_Status* status);
void tfb_delete_handle(tfb_handle handle);

void tfb_run(TF_Session* session, const void* options, size_t options_len, const TF_Output* feeds, const tfb_handle* in, int nin, const TF_Output* fetches, tfb_result* out, int nout, const TF_Operation* const* targets, int ntargets, TF_Status* status);

void tfb_register_guard(const char* name, TF_Status* status);
void tfb_set_flag(tfb_handle flag, int32_t value, TF_Status* status);
