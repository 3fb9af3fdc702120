// Allocating device memory, and copying to, from and within it. A range is checked when its work is
// submitted and again when it runs, since a graph may outlive the memory that it names.
#include <inttypes.h>

#include "runtime/sim/driver/driver.h"

CUresult cuMemAlloc_v2(CUdeviceptr *pointer, size_t bytes) {
  DRIVER_CALL(NEEDS_CONTEXT | NEEDS_NO_CAPTURE);
  REQUIRE(pointer, "the result is NULL");
  REQUIRE(bytes, "the size is zero");
  const Allocation *allocation = memory_allocate(&call.card->memory, bytes);
  if (!allocation) return refuse(CUDA_ERROR_OUT_OF_MEMORY, "there is no room for %zu bytes", bytes);
  call.card->allocations++;
  *pointer = allocation->address;
  return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr pointer) {
  DRIVER_CALL(NEEDS_CONTEXT | NEEDS_NO_CAPTURE | GIVES_BACK);
  if (!pointer) return call.result;
  Allocation *allocation = memory_find(&call.card->memory, pointer, 1);
  REQUIRE(allocation && allocation->address == pointer && !allocation->module,
          "0x%llx is not the start of an allocation", pointer);
  memory_free(&call.card->memory, allocation);
  call.card->allocations--;
  return call.result;
}

CUresult cuMemGetInfo_v2(size_t *available, size_t *total) {
  DRIVER_CALL(NEEDS_CONTEXT);
  const Memory *memory = &call.card->memory;
  if (available) *available = memory->total_bytes - memory->used_bytes;
  if (total) *total = memory->total_bytes;
  return CUDA_SUCCESS;
}

typedef enum { UPLOAD, DOWNLOAD, COPY, FILL } CopyDirection;

typedef struct {
  Work work;
  CopyDirection direction;
  uint64_t to, from, bytes;
  const void *host_from;
  void *host_to;
  uint32_t pattern, pattern_bytes;
} Transfer;

static CUresult find_range(Card *card, uint64_t address, uint64_t bytes, Allocation **allocation) {
  *allocation = memory_find(&card->memory, address, bytes);
  REQUIRE(*allocation, "the %" PRIu64 " bytes at 0x%" PRIx64 " are not within one allocation",
          bytes, address);
  return CUDA_SUCCESS;
}

static CUresult find_ends(Card *card, const Transfer *transfer, Allocation **to,
                          Allocation **from) {
  if (transfer->direction != DOWNLOAD) TRY(find_range(card, transfer->to, transfer->bytes, to));
  if (transfer->direction == DOWNLOAD || transfer->direction == COPY)
    TRY(find_range(card, transfer->from, transfer->bytes, from));
  return CUDA_SUCCESS;
}

static CUresult run_download(const Transfer *transfer, const Allocation *from) {
  if (is_written(from, transfer->from, transfer->bytes)) {
    memcpy(transfer->host_to, host_pointer(from, transfer->from), transfer->bytes);
    return CUDA_SUCCESS;
  }
  uint64_t offset = 0;
  while (is_written(from, transfer->from + offset, 1)) offset++;
  return refuse(CUDA_ERROR_INVALID_VALUE,
                "read of unwritten memory: byte %" PRIu64 " of the %" PRIu64 " at 0x%" PRIx64,
                offset, transfer->bytes, transfer->from);
}

static void fill(uint8_t *data, const Transfer *transfer) {
  memcpy(data, &transfer->pattern, transfer->pattern_bytes);
  for (uint64_t done = transfer->pattern_bytes; done < transfer->bytes; done *= 2)
    memcpy(data + done, data, done < transfer->bytes - done ? done : transfer->bytes - done);
}

static CUresult run_transfer(Card *card, const Work *work) {
  const Transfer *transfer = (const Transfer *)work;
  Allocation *to = NULL, *from = NULL;
  TRY(find_ends(card, transfer, &to, &from));
  if (transfer->direction == DOWNLOAD) return run_download(transfer, from);
  if (transfer->direction == COPY)
    return memory_copy(to, transfer->to, from, transfer->from, transfer->bytes)
               ? CUDA_SUCCESS
               : refuse_for_host_memory();
  if (transfer->direction == FILL)
    fill(host_pointer(to, transfer->to), transfer);
  else
    memcpy(host_pointer(to, transfer->to), transfer->host_from, transfer->bytes);
  mark_written(to, transfer->to, transfer->bytes);
  return CUDA_SUCCESS;
}

static CUresult submit_transfer(Card *card, CUstream stream, Transfer transfer) {
  if (!transfer.bytes) return CUDA_SUCCESS;
  REQUIRE(transfer.direction > DOWNLOAD || transfer.host_from || transfer.host_to,
          "the host pointer is NULL");
  Allocation *to, *from;
  TRY(find_ends(card, &transfer, &to, &from));
  transfer.work = (Work){run_transfer, sizeof transfer};
  return submit(card, stream, &transfer.work);
}

static CUresult copy(Card *card, CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return submit_transfer(card, stream,
                         (Transfer){.direction = COPY, .to = to, .from = from, .bytes = bytes});
}

static CUresult set(Card *card, CUdeviceptr to, uint32_t value, uint32_t size, size_t count,
                    CUstream stream) {
  REQUIRE(to % size == 0, "0x%llx is not aligned to %u bytes", to, size);
  REQUIRE(count <= SIZE_MAX / size, "the count is too large");
  Transfer transfer = {.direction = FILL, .to = to, .bytes = count * size};
  transfer.pattern = value;
  transfer.pattern_bytes = size;
  return submit_transfer(card, stream, transfer);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) {
  DRIVER_CALL(NEEDS_CONTEXT | NEEDS_NO_CAPTURE);
  return submit_transfer(
      call.card, NULL,
      (Transfer){.direction = UPLOAD, .to = to, .host_from = from, .bytes = bytes});
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes) {
  DRIVER_CALL(NEEDS_CONTEXT | NEEDS_NO_CAPTURE);
  return submit_transfer(
      call.card, NULL,
      (Transfer){.direction = DOWNLOAD, .host_to = to, .from = from, .bytes = bytes});
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  DRIVER_CALL(NEEDS_CONTEXT | NEEDS_NO_CAPTURE);
  return copy(call.card, to, from, bytes, NULL);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  DRIVER_CALL(NEEDS_CONTEXT);
  return copy(call.card, to, from, bytes, stream);
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count) {
  DRIVER_CALL(NEEDS_CONTEXT | NEEDS_NO_CAPTURE);
  return set(call.card, to, value, sizeof value, count, NULL);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  DRIVER_CALL(NEEDS_CONTEXT);
  return set(call.card, to, value, sizeof value, count, stream);
}

CUresult cuMemsetD16_v2(CUdeviceptr to, unsigned short value, size_t count) {
  DRIVER_CALL(NEEDS_CONTEXT | NEEDS_NO_CAPTURE);
  return set(call.card, to, value, sizeof value, count, NULL);
}

CUresult cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count) {
  DRIVER_CALL(NEEDS_CONTEXT | NEEDS_NO_CAPTURE);
  return set(call.card, to, value, sizeof value, count, NULL);
}
