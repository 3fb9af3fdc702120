// A CUDA GPU as a device: opening it, and its memory.
#include "runtime/cuda/cuda.h"

static bool has_room(const Device *device, double bytes, Diagnostics *diagnostics) {
  const Gpu *gpu = device->own;
  size_t room, total;
  if (!ON_GPU(gpu, diagnostics, CUDA(gpu, diagnostics, cuMemGetInfo_v2, &room, &total)))
    return false;
  if (bytes > (double)room)
    return diag_fail(diagnostics, STATUS_ENVIRONMENT,
                     "out of memory: this run needs %s on the %s, and %s is free",
                     bytes_in_words(diagnostics->arena, bytes), device->name,
                     bytes_in_words(diagnostics->arena, (double)room));
  return device->kind != DEVICE_SIM || host_has_room(bytes, diagnostics);
}

static void *allocate(Arena *arena, const Device *device, size_t bytes, Diagnostics *diagnostics) {
  const Gpu *gpu = device->own;
  Owned *owned = gpu_own(arena, gpu, OWNED_MEMORY);
  if (!gpu_enter(gpu, diagnostics)) return NULL;
  unsigned mode = gpu_swap_capture_mode(gpu, CU_STREAM_CAPTURE_MODE_RELAXED);
  CUresult result = gpu->api.cuMemAlloc_v2(&owned->memory, bytes);
  gpu_swap_capture_mode(gpu, mode);
  if (result) owned->memory = 0;
  bool made = result == CUDA_ERROR_OUT_OF_MEMORY
                  ? diag_fail(diagnostics, STATUS_ENVIRONMENT,
                              "out of memory: cannot allocate %s on the %s",
                              bytes_in_words(diagnostics->arena, (double)bytes), device->name)
                  : cuda_check(gpu, result, "cuMemAlloc_v2", diagnostics);
  return gpu_leave(gpu, made, diagnostics) ? owned->handle : NULL;
}

static bool transfer(const Device *device, CopyDirection direction, void *to, const void *from,
                     size_t bytes, Diagnostics *diagnostics) {
  const Gpu *gpu = device->own;
  if (direction == COPY_DOWN)
    return ON_GPU(gpu, diagnostics,
                  CUDA(gpu, diagnostics, cuMemcpyDtoH_v2, to, (uintptr_t)from, bytes));
  // From pageable memory the call may return before the bytes have arrived.
  return ON_GPU(gpu, diagnostics,
                CUDA(gpu, diagnostics, cuMemcpyHtoD_v2, (uintptr_t)to, from, bytes) &&
                    CUDA(gpu, diagnostics, cuStreamSynchronize, NULL));
}

static bool fill(Context *context, void *to, const void *from, size_t bytes,
                 Diagnostics *diagnostics) {
  const Gpu *gpu = gpu_of(context);
  return ON_GPU(
      gpu, diagnostics,
      from ? CUDA(gpu, diagnostics, cuMemcpyDtoDAsync_v2, (uintptr_t)to, (uintptr_t)from, bytes,
                  context->stream)
           : CUDA(gpu, diagnostics, cuMemsetD8Async, (uintptr_t)to, 0, bytes, context->stream));
}

static bool finish(Context *context, Diagnostics *diagnostics) {
  const Gpu *gpu = gpu_of(context);
  return ON_GPU(gpu, diagnostics,
                CUDA(gpu, diagnostics, cuStreamSynchronize, context->pending_stream));
}

static bool is_capturing(const Device *device, void *stream, bool *capturing,
                         Diagnostics *diagnostics) {
  const Gpu *gpu = device->own;
  unsigned status = CU_STREAM_CAPTURE_STATUS_NONE;
  bool known =
      ON_GPU(gpu, diagnostics, CUDA(gpu, diagnostics, cuStreamIsCapturing, stream, &status));
  *capturing = status != CU_STREAM_CAPTURE_STATUS_NONE;
  return known;
}

static const Backend backend = {
    .alloc = allocate,
    .has_room = has_room,
    .transfer = transfer,
    .measure = cuda_measure,
    .load = cuda_load,
    .attach = cuda_attach,
    .resize = cuda_resize,
    .prepare = cuda_prepare,
    .is_capturing = is_capturing,
    .fill = fill,
    .submit = cuda_submit,
    .replay = cuda_replay,
    .finish = finish,
    .time = cuda_time,
};

Device *cuda_open(Arena *arena, DeviceOptions options, Diagnostics *diagnostics) {
  if (!options.model) options.model = target_named("h100");
  Gpu *gpu = gpu_find(arena, options, diagnostics);
  if (!gpu) return NULL;
  Device *device = NEW(arena, Device);
  *device = (Device){&backend, options.kind, NULL, *options.model, .own = gpu};
  if (options.kind == DEVICE_SIM) {
    device->name = arena_format(arena, "simulated %s", options.model->name);
  } else {
    device->name = gpu_name(arena, gpu, diagnostics);
    if (!device->name || !gpu_describe(gpu, device->name, &device->target, diagnostics))
      return NULL;
  }
  return gpu_retain_context(arena, gpu, diagnostics) ? device : NULL;
}

static void survey_card(Arena *arena, int ordinal, Findings *findings) {
  Diagnostics attempt = {.arena = arena};
  const Gpu *gpu =
      gpu_find(arena, (DeviceOptions){.kind = DEVICE_CUDA, .ordinal = ordinal}, &attempt);
  const char *name = gpu ? gpu_name(arena, gpu, &attempt) : NULL, *detail = NULL;
  Target target;
  if (name && gpu_describe(gpu, name, &target, &attempt))
    detail =
        arena_format(arena, "%s, sm_%d, %d SMs, %s", name, target.gpu.arch, target.gpu.sm_count,
                     bytes_in_words(arena, (double)target.gpu.memory_bytes));
  record_finding(arena, findings, arena_format(arena, "cuda:%d", ordinal), true, detail, &attempt);
}

void cuda_survey(Arena *arena, Findings *findings) {
  Diagnostics attempt = {.arena = arena};
  const Gpu *gpu = gpu_find(arena, (DeviceOptions){.kind = DEVICE_CUDA}, &attempt);
  int count = 0;
  if (gpu && CUDA(gpu, &attempt, cuDeviceGetCount, &count))
    record_finding(arena, findings, "driver", false,
                   arena_format(arena, "CUDA %d.%d, %s", gpu->version / 1000,
                                gpu->version % 1000 / 10, library_path(arena, gpu->library)),
                   NULL);
  else
    record_finding(arena, findings, "cuda", true, NULL, &attempt);
  for (int ordinal = 0; ordinal < count; ordinal++) survey_card(arena, ordinal, findings);

  attempt = (Diagnostics){.arena = arena};
  const Gpu *sim =
      gpu_find(arena, (DeviceOptions){.kind = DEVICE_SIM, .model = target_model(0)}, &attempt);
  record_finding(arena, findings, "sim", true, sim ? library_path(arena, sim->library) : NULL,
                 &attempt);

  attempt = (Diagnostics){.arena = arena};
  const char *nvrtc = nvrtc_describe(arena, gpu ? gpu->version / 1000 : 0, &attempt);
  record_finding(arena, findings, "nvrtc", false, nvrtc, &attempt);

  attempt = (Diagnostics){.arena = arena};
  record_finding(arena, findings, "cublas", false, cublas_find(arena, gpu, &attempt), &attempt);
}
