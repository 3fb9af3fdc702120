// fusec._native: libfusec's calls, one for one, with programs and contexts held in capsules.
//
// A tensor arrives as a DLPack capsule, which is only borrowed, so its maker's destructor frees it.
// The package has checked it, and keeps each context to one thread. Whatever may compile or run
// lets go of the interpreter's lock.
//
// No format string may hold '#': built with Python 3.13's headers, that fails on older versions.
#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <dlpack/dlpack.h>
#include <fusec.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#define UNLOCKED(statement)                                                                        \
  do {                                                                                             \
    PyThreadState *state = PyEval_SaveThread();                                                    \
    statement;                                                                                     \
    PyEval_RestoreThread(state);                                                                   \
  } while (0)

// A message quotes the user's source, which need not be valid UTF-8.
static PyObject *decode(const char *text) {
  return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static PyObject *raise_error(fusec_error *error) {
  static const char *const classes[] = {[FUSEC_ERROR_PROGRAM] = "ProgramError",
                                        [FUSEC_ERROR_USAGE] = "UsageError",
                                        [FUSEC_ERROR_ENVIRONMENT] = "UnavailableError"};
  PyObject *errors = PyImport_ImportModule("fusec._errors");
  PyObject *class = errors ? PyObject_GetAttrString(errors, classes[error->status]) : NULL;
  PyObject *message = class ? decode(error->message) : NULL;
  if (message) PyErr_SetObject(class, message);
  Py_XDECREF(message);
  Py_XDECREF(class);
  Py_XDECREF(errors);
  fusec_error_free(error);
  return NULL;
}

static PyObject *none_or_raise(fusec_error *error) {
  return error ? raise_error(error) : Py_NewRef(Py_None);
}

static fusec_program *program_in(PyObject *capsule) {
  return PyCapsule_GetPointer(capsule, "fusec.program");
}

static fusec_context *context_in(PyObject *capsule) {
  return PyCapsule_GetPointer(capsule, "fusec.context");
}

static const DLTensor *tensor_in(PyObject *capsule) {
  const DLManagedTensor *managed = PyCapsule_GetPointer(capsule, "dltensor");
  return managed ? &managed->dl_tensor : NULL;
}

static void free_program(PyObject *capsule) { fusec_program_free(program_in(capsule)); }

static PyObject *hold_program(fusec_program *program) {
  PyObject *capsule = PyCapsule_New(program, "fusec.program", free_program);
  if (!capsule) fusec_program_free(program);
  return capsule;
}

// A context's capsule holds a reference to its program's.
static void free_context(PyObject *capsule) {
  fusec_context *context = context_in(capsule);
  fusec_error_free(fusec_wait(context));
  fusec_context_free(context);
  Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

static const fusec_program *program_behind(PyObject *context) {
  return program_in(PyCapsule_GetContext(context));
}

static bool has_length(PyObject *list, int length) {
  if (PyList_Size(list) == length) return true;
  PyErr_Format(PyExc_TypeError, "expected a list of %d items", length);
  return false;
}

static bool has_count(Py_ssize_t count, int wanted) {
  if (count != wanted) PyErr_Format(PyExc_TypeError, "expected %d values", wanted);
  return count == wanted;
}

static PyObject *compile(PyObject *Py_UNUSED(module), PyObject *arguments) {
  fusec_options options = {0};
  PyObject *source, *list;
  if (!PyArg_ParseTuple(arguments, "SyszssO!ip", &source, &options.name, &options.device,
                        &options.gpu, &options.fuse, &options.math, &PyList_Type, &list,
                        &options.threads, &options.lazy))
    return NULL;
  const char *text = PyBytes_AsString(source);
  size_t length = (size_t)PyBytes_Size(source);
  const char **defines = PyMem_Calloc((size_t)PyList_Size(list) + 1, sizeof *defines);
  if (!defines) return PyErr_NoMemory();
  for (Py_ssize_t i = 0; i < PyList_Size(list) && !PyErr_Occurred(); i++)
    defines[i] = PyUnicode_AsUTF8AndSize(PyList_GetItem(list, i), NULL);
  options.defines = defines;

  fusec_program *program = NULL;
  fusec_error *error = NULL;
  if (!PyErr_Occurred()) UNLOCKED(error = fusec_compile(text, length, &options, &program));
  PyMem_Free((void *)defines);
  if (!program) return error ? raise_error(error) : NULL;
  PyObject *capsule = hold_program(program);
  return capsule
             ? Py_BuildValue("NsN", capsule, fusec_device(program), decode(fusec_warnings(program)))
             : NULL;
}

// The caller frees them. NULL, with an exception, unless the tuple has this many.
static int *read_flags(PyObject *tuple, int count) {
  if (!has_count(PyTuple_Size(tuple), count)) return NULL;
  int *flags = PyMem_Calloc((size_t)count, sizeof *flags);
  if (!flags) PyErr_NoMemory();
  for (int i = 0; flags && i < count; i++) flags[i] = PyTuple_GetItem(tuple, i) == Py_True;
  return flags;
}

static PyObject *derive(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *capsule, *inputs, *outputs;
  int is_backward;
  if (!PyArg_ParseTuple(arguments, "OpO!O!", &capsule, &is_backward, &PyTuple_Type, &inputs,
                        &PyTuple_Type, &outputs))
    return NULL;
  fusec_program *program = program_in(capsule), *half = NULL;
  int *wanted = program ? read_flags(inputs, fusec_input_count(program)) : NULL;
  int *given = wanted ? read_flags(outputs, fusec_output_count(program)) : NULL;
  fusec_error *error = NULL;
  if (given)
    UNLOCKED(error = fusec_derive(program, wanted, given, is_backward ? NULL : &half,
                                  is_backward ? &half : NULL));
  PyMem_Free(wanted);
  PyMem_Free(given);
  return half ? hold_program(half) : error ? raise_error(error) : NULL;
}

static PyObject *new_context(PyObject *Py_UNUSED(module), PyObject *owner) {
  fusec_program *program = program_in(owner);
  if (!program) return NULL;
  fusec_context *context;
  fusec_error *error = fusec_context_new(program, &context);
  if (error) return raise_error(error);
  PyObject *capsule = PyCapsule_New(context, "fusec.context", free_context);
  if (capsule)
    PyCapsule_SetContext(capsule, Py_NewRef(owner));
  else
    fusec_context_free(context);
  return capsule;
}

static PyObject *shape_of(const fusec_port *port) {
  PyObject *shape = PyTuple_New(port->type.rank);
  for (int axis = 0; shape && axis < port->type.rank; axis++) {
    PyObject *size = PyLong_FromLongLong(port->type.shape[axis]);
    if (!size || PyTuple_SetItem(shape, axis, size) < 0) Py_CLEAR(shape);
  }
  return shape;
}

static PyObject *describe(const fusec_port *port) {
  return Py_BuildValue("siN", port->name, (int)port->type.dtype, shape_of(port));
}

// Every call makes these, and a format string would double their cost.
static PyObject *describe_type(const fusec_port *port) {
  PyObject *dtype = PyLong_FromLong(port->type.dtype), *shape = shape_of(port);
  PyObject *type = dtype && shape ? PyTuple_Pack(2, dtype, shape) : NULL;
  Py_XDECREF(dtype);
  Py_XDECREF(shape);
  return type;
}

static PyObject *describe_all(const fusec_context *context,
                              const fusec_port *(*port_at)(const fusec_context *, int),
                              PyObject *(*describe_one)(const fusec_port *)) {
  PyObject *list = context ? PyList_New(0) : NULL;
  for (int i = 0; list && port_at(context, i); i++) {
    PyObject *port = describe_one(port_at(context, i));
    if (!port || PyList_Append(list, port) < 0) Py_CLEAR(list);
    Py_XDECREF(port);
  }
  return list;
}

static PyObject *inputs(PyObject *Py_UNUSED(module), PyObject *capsule) {
  return describe_all(context_in(capsule), fusec_input, describe);
}

static PyObject *outputs(PyObject *Py_UNUSED(module), PyObject *capsule) {
  return describe_all(context_in(capsule), fusec_output, describe);
}

static PyObject *type_name(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *capsule;
  int index;
  if (!PyArg_ParseTuple(arguments, "Oi", &capsule, &index) || !context_in(capsule)) return NULL;
  return Py_BuildValue("z", fusec_input_type_name(program_behind(capsule), index));
}

static char *start_of(const DLTensor *tensor) {
  return tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
}

// -1 for one that fusec lacks.
static int dtype_of(DLDataType type) {
  // DLPack's header names these only from version 0.8 and 1.1.
  enum { BOOLEAN = 6, E4M3 = 10, E5M2 = 12 };
  static const uint8_t known[][2] = {
      [FUSEC_BOOL] = {BOOLEAN, 8},  [FUSEC_I8] = {kDLInt, 8},     [FUSEC_U8] = {kDLUInt, 8},
      [FUSEC_I32] = {kDLInt, 32},   [FUSEC_I64] = {kDLInt, 64},   [FUSEC_F8E4M3] = {E4M3, 8},
      [FUSEC_F8E5M2] = {E5M2, 8},   [FUSEC_F16] = {kDLFloat, 16}, [FUSEC_BF16] = {kDLBfloat, 16},
      [FUSEC_F32] = {kDLFloat, 32}, [FUSEC_F64] = {kDLFloat, 64}, [FUSEC_I16] = {kDLInt, 16},
  };
  int dtype = type.lanes == 1 ? (int)(sizeof known / sizeof *known) - 1 : -1;
  while (dtype >= 0 && (known[dtype][0] != type.code || known[dtype][1] != type.bits)) dtype--;
  return dtype;
}

static bool walks_forwards(const DLTensor *tensor) {
  for (int axis = 0; tensor->strides && axis < tensor->ndim; axis++)
    if (tensor->shape[axis] > 1 && tensor->strides[axis] < 0) return false;
  return true;
}

static bool lies_on(const DLTensor *tensor, int gpu) {
  DLDevice device = tensor->device;
  return gpu < 0 ? device.device_type == kDLCPU
                 : device.device_type == kDLCUDA && device.device_id == gpu;
}

static PyObject *plain_dtypes(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                              Py_ssize_t given) {
  if (!has_count(given, 2)) return NULL;
  PyObject *tensors = arguments[0];
  int gpu = (int)PyLong_AsLong(arguments[1]);
  PyObject *dtypes = PyList_New(PyList_Size(tensors));
  for (Py_ssize_t i = 0; dtypes && i < PyList_Size(tensors); i++) {
    const DLTensor *tensor = tensor_in(PyList_GetItem(tensors, i));
    int dtype = tensor ? dtype_of(tensor->dtype) : -1;
    bool plain = dtype >= 0 && lies_on(tensor, gpu) && walks_forwards(tensor) &&
                 (uintptr_t)start_of(tensor) % (tensor->dtype.bits / 8) == 0;
    PyObject *code = plain ? PyLong_FromLong(dtype) : NULL;
    if (!code || PyList_SetItem(dtypes, i, code) < 0) Py_CLEAR(dtypes);
  }
  return dtypes || PyErr_Occurred() ? dtypes : Py_NewRef(Py_None);
}

// The dtype comes apart from the tensor, since NumPy has no DLPack code for the narrow floats.
static void read_type(PyObject *capsule, PyObject *dtype, fusec_type *type,
                      const int64_t **strides) {
  const DLTensor *tensor = tensor_in(capsule);
  if (!tensor) return;
  *strides = tensor->strides;
  *type = (fusec_type){(fusec_dtype)PyLong_AsLong(dtype), tensor->ndim, {0}};
  for (int axis = 0; axis < tensor->ndim && axis < FUSEC_MAX_RANK; axis++)
    type->shape[axis] = tensor->shape[axis];
}

static PyObject *bind(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t given) {
  if (!has_count(given, 3)) return NULL;
  PyObject *capsule = arguments[0], *tensors = arguments[1], *dtypes = arguments[2];
  fusec_context *context = context_in(capsule);
  if (!context) return NULL;
  int count = fusec_input_count(program_behind(capsule));
  if (!has_length(tensors, count) || !has_length(dtypes, count)) return NULL;
  fusec_type *types = PyMem_Calloc((size_t)count, sizeof *types + sizeof(int64_t *));
  if (!types) return PyErr_NoMemory();
  const int64_t **strides = (const int64_t **)(types + count);
  for (int i = 0; i < count && !PyErr_Occurred(); i++)
    read_type(PyList_GetItem(tensors, i), PyList_GetItem(dtypes, i), &types[i], &strides[i]);
  fusec_error *error = NULL;
  if (!PyErr_Occurred()) UNLOCKED(error = fusec_bind_strided(context, types, strides));
  PyMem_Free(types);
  if (error) return raise_error(error);
  return PyErr_Occurred() ? NULL : describe_all(context, fusec_output, describe_type);
}

static void read_plain_type(PyObject *port, fusec_type *type) {
  PyObject *shape;
  int dtype;
  if (!PyArg_ParseTuple(port, "iO!", &dtype, &PyTuple_Type, &shape)) return;
  *type = (fusec_type){(fusec_dtype)dtype, (int)PyTuple_Size(shape), {0}};
  for (int axis = 0; axis < type->rank && axis < FUSEC_MAX_RANK && !PyErr_Occurred(); axis++)
    type->shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
}

static PyObject *bind_types(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *capsule, *list;
  if (!PyArg_ParseTuple(arguments, "OO", &capsule, &list)) return NULL;
  fusec_context *context = context_in(capsule);
  if (!context) return NULL;
  int count = fusec_input_count(program_behind(capsule));
  if (!has_length(list, count)) return NULL;
  fusec_type *types = PyMem_Calloc((size_t)count, sizeof *types);
  if (!types) return PyErr_NoMemory();
  for (int i = 0; i < count && !PyErr_Occurred(); i++)
    read_plain_type(PyList_GetItem(list, i), &types[i]);
  fusec_error *error = NULL;
  if (!PyErr_Occurred()) UNLOCKED(error = fusec_bind(context, types));
  PyMem_Free(types);
  return PyErr_Occurred() ? NULL : none_or_raise(error);
}

static PyObject *shape_formulas(PyObject *Py_UNUSED(module), PyObject *capsule) {
  fusec_context *context = context_in(capsule);
  if (!context) return NULL;
  const char *text;
  fusec_error *error = fusec_shape_formulas(context, &text);
  return error ? raise_error(error) : decode(text);
}

static PyObject *gradient_reaches(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *capsule;
  int output, input;
  if (!PyArg_ParseTuple(arguments, "Oii", &capsule, &output, &input) || !context_in(capsule))
    return NULL;
  return PyBool_FromLong(fusec_gradient_reaches(context_in(capsule), output, input));
}

static PyObject *backward_reads(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *capsule;
  int input;
  if (!PyArg_ParseTuple(arguments, "Oi", &capsule, &input) || !context_in(capsule)) return NULL;
  return PyBool_FromLong(fusec_backward_reads(context_in(capsule), input));
}

static PyObject *set_dim(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *capsule;
  const char *name;
  long long value;
  if (!PyArg_ParseTuple(arguments, "OsL", &capsule, &name, &value)) return NULL;
  fusec_context *context = context_in(capsule);
  return context ? none_or_raise(fusec_set_dim(context, name, value)) : NULL;
}

static void *address_of(PyObject *operand) {
  if (PyLong_Check(operand)) return PyLong_AsVoidPtr(operand);
  const DLTensor *tensor = tensor_in(operand);
  return tensor ? start_of(tensor) : NULL;
}

// Faulting in a new result a page at a time costs several times what computing it does. NumPy asks
// the same for its own arrays, but PyTorch does not.
static void ask_for_huge_pages(char *start, size_t bytes) {
  enum { HUGE_PAGE = 2 << 20 };
  if (bytes < (size_t)2 * HUGE_PAGE) return;
  size_t skipped = -(uintptr_t)start % HUGE_PAGE;
  madvise(start + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static PyObject *prefer_huge_pages(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *operand;
  Py_ssize_t bytes;
  if (!PyArg_ParseTuple(arguments, "On", &operand, &bytes)) return NULL;
  char *start = address_of(operand);
  if (start) ask_for_huge_pages(start, (size_t)bytes);
  return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

// The workspace is dropped as soon as the run is submitted, which suits an allocator that reuses
// memory in the order of the stream.
static fusec_error *submit(fusec_context *context, const void *const *sources, void *const *results,
                           void *stream, PyObject *allocate) {
  size_t bytes;
  fusec_error *error;
  UNLOCKED(error = fusec_workspace_bytes(context, sources, results, &bytes));
  if (error) return error;
  PyObject *workspace = bytes ? PyObject_CallFunction(allocate, "n", (Py_ssize_t)bytes) : NULL;
  PyObject *address = workspace ? PyObject_CallMethod(workspace, "data_ptr", NULL) : NULL;
  void *start = address ? PyLong_AsVoidPtr(address) : NULL;
  if (!PyErr_Occurred())
    UNLOCKED(error = fusec_run_with_workspace(context, sources, results, start, bytes, stream));
  Py_XDECREF(address);
  Py_XDECREF(workspace);
  return error;
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t given) {
  if (!has_count(given, 4)) return NULL;
  PyObject *capsule = arguments[0], *operands = arguments[1], *stream = arguments[2],
           *allocate = arguments[3];
  fusec_context *context = context_in(capsule);
  if (!context) return NULL;
  const fusec_program *program = program_behind(capsule);
  int input_count = fusec_input_count(program), count = input_count + fusec_output_count(program);
  if (!has_length(operands, count)) return NULL;
  void **addresses = PyMem_Calloc((size_t)count, sizeof *addresses);
  if (!addresses) return PyErr_NoMemory();
  bool on_host = stream == Py_None;
  void *queue = on_host ? NULL : PyLong_AsVoidPtr(stream);
  for (int i = 0; i < count && !PyErr_Occurred(); i++) {
    PyObject *operand = PyList_GetItem(operands, i);
    addresses[i] = address_of(operand);
    if (on_host && i >= input_count && PyLong_Check(operand))
      ask_for_huge_pages(addresses[i], fusec_output(context, i - input_count)->bytes);
  }

  const void *const *sources = (const void *const *)addresses;
  fusec_error *error = NULL;
  if (!PyErr_Occurred()) {
    if (on_host)
      UNLOCKED(error = fusec_run_host(context, sources, addresses + input_count));
    else
      error = submit(context, sources, addresses + input_count, queue, allocate);
  }
  PyMem_Free((void *)addresses);
  return PyErr_Occurred() ? NULL : none_or_raise(error);
}

static PyObject *is_captured(PyObject *Py_UNUSED(module), PyObject *capsule) {
  const fusec_context *context = context_in(capsule);
  return context ? PyBool_FromLong(fusec_is_captured(context)) : NULL;
}

static PyObject *wait_for(PyObject *Py_UNUSED(module), PyObject *capsule) {
  fusec_context *context = context_in(capsule);
  if (!context) return NULL;
  fusec_error *error;
  UNLOCKED(error = fusec_wait(context));
  return none_or_raise(error);
}

static PyObject *report(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *capsule;
  int format;
  if (!PyArg_ParseTuple(arguments, "Oi", &capsule, &format)) return NULL;
  fusec_context *context = context_in(capsule);
  if (!context) return NULL;
  const char *text;
  fusec_error *error;
  UNLOCKED(error = fusec_report(context, (fusec_report_format)format, &text));
  return error ? raise_error(error) : decode(text);
}

static PyObject *library_calls(PyObject *Py_UNUSED(module), PyObject *capsule) {
  fusec_context *context = context_in(capsule);
  if (!context) return NULL;
  int count;
  fusec_error *error = fusec_library_calls(context, &count);
  return error ? raise_error(error) : PyLong_FromLong(count);
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  return decode(fusec_version());
}

// For those that every call of a program makes.
#define FAST_CALL(function)                                                                        \
  { #function, (PyCFunction)(void (*)(void))(function), METH_FASTCALL, NULL }

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
  static PyMethodDef functions[] = {
      {"compile", compile, METH_VARARGS, NULL},
      {"derive", derive, METH_VARARGS, NULL},
      {"new_context", new_context, METH_O, NULL},
      {"inputs", inputs, METH_O, NULL},
      {"outputs", outputs, METH_O, NULL},
      FAST_CALL(plain_dtypes),
      FAST_CALL(bind),
      {"type_name", type_name, METH_VARARGS, NULL},
      {"bind_types", bind_types, METH_VARARGS, NULL},
      {"shape_formulas", shape_formulas, METH_O, NULL},
      {"gradient_reaches", gradient_reaches, METH_VARARGS, NULL},
      {"backward_reads", backward_reads, METH_VARARGS, NULL},
      {"set_dim", set_dim, METH_VARARGS, NULL},
      {"prefer_huge_pages", prefer_huge_pages, METH_VARARGS, NULL},
      FAST_CALL(run),
      {"is_captured", is_captured, METH_O, NULL},
      {"wait", wait_for, METH_O, NULL},
      {"report", report, METH_VARARGS, NULL},
      {"library_calls", library_calls, METH_O, NULL},
      {"version", version, METH_NOARGS, NULL},
      {0},
  };
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "fusec._native",
                               .m_methods = functions};
  return PyModuleDef_Init(&module);
}
