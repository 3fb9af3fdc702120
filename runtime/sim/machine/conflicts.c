// Global memory as the blocks of one launch share it. Two blocks conflict if they touch one byte,
// one of them writes it, and they are not both atomic.
//
// Blocks can still hand data over. A block's life is cut into episodes at its fences, and an atomic
// write releases the episodes that a fence has closed. A block that has read another's atomic write
// may then touch what was released. The cluster's barrier orders episodes too.
#include <inttypes.h>
#include <stdlib.h>

#include "runtime/sim/machine/machine.h"

// The episodes that last wrote a granule and that first read it.
typedef struct Owners {
  uint32_t writer : 31, is_strong : 1;
  uint32_t reader;
} Owners;

void begin_episode(Machine *machine, Block *block) {
  ARRAY_PUSH(machine->arena, machine->episodes, (Episode){block->serial, block->episode, false});
  block->episode = (uint32_t)machine->episodes.count - 1;
}

void fence_block(Machine *machine, Block *block) {
  block->fenced_episode = block->episode;
  begin_episode(machine, block);
}

static void release_episodes(Machine *machine, const Block *block) {
  Episode *episodes = machine->episodes.items;
  for (uint32_t i = block->fenced_episode; !episodes[i].is_released; i = episodes[i].previous)
    episodes[i].is_released = true;
}

static inline bool is_ordered(const Machine *machine, const Block *block, uint32_t episode) {
  if (!episode || episode == block->episode) return true;
  const Episode *earlier = &machine->episodes.items[episode];
  return earlier->block == block->serial || (earlier->is_released && block->has_acquired) ||
         (episode >= machine->first_episode && episode < machine->first_unsynced_episode);
}

static _Noreturn void fault_conflict(const Access *access, unsigned lane, uint32_t episode,
                                     const char *deed) {
  const Machine *machine = access->warp->machine;
  Dim3 other = dim3_at(machine->launch.geometry.grid, machine->episodes.items[episode].block);
  fault(access->warp, lane, FAULT_GLOBAL_CONFLICT,
        "nothing orders this %s of 0x%" PRIx64 " after the %s by block (%u,%u,%u)",
        access_verb(access), access->addresses[lane], deed, other.x, other.y, other.z);
}

static void check_writer(const Access *access, unsigned lane, Owners owners) {
  const Warp *warp = access->warp;
  if (warp->instruction->flags & FLAG_NONCOHERENT)
    fault(warp, lane, FAULT_GLOBAL_CONFLICT,
          "the read-only cache may not see this launch's write to 0x%" PRIx64,
          access->addresses[lane]);
  if (is_ordered(warp->machine, warp->block, owners.writer)) return;
  if (!owners.is_strong || !(access->is_strong || warp->block->has_acquired))
    fault_conflict(access, lane, owners.writer, "write");
  warp->block->has_acquired |= access->reads;
}

static inline void touch(const Access *access, unsigned lane, Owners *owners) {
  const Machine *machine = access->warp->machine;
  const Block *block = access->warp->block;
  if (owners->writer) check_writer(access, lane, *owners);
  bool follows_reader = is_ordered(machine, block, owners->reader);
  if (access->writes) {
    if (!follows_reader) fault_conflict(access, lane, owners->reader, "read");
    *owners = (Owners){block->episode, access->is_strong, 0};
  } else if (follows_reader && !access->is_strong) {
    owners->reader = block->episode;
  }
}

// Granules start as large as the first access, and are split when a smaller one comes.
static void fit_granules(const Access *access, Allocation *allocation) {
  int shift = __builtin_ctz(access->bytes);
  if (allocation->owners && allocation->granule_shift <= shift) return;
  uint64_t count = (allocation->bytes >> shift) + 1;
  Owners *finer = calloc(count, sizeof *finer), *coarse = allocation->owners;
  if (!finer)
    fault(access->warp, first_lane(access->lanes), FAULT_HOST_MEMORY, "no room to check it");
  for (uint64_t i = 0; coarse && i < count; i++) {
    Owners owners = coarse[i >> (allocation->granule_shift - shift)];
    if (owners.writer || owners.reader) finer[i] = owners;
  }
  free(coarse);
  allocation->owners = finer;
  allocation->granule_shift = shift;
}

void forget_owners(Memory *memory) {
  for (int i = 0; i < memory->count; i++) {
    free(memory->allocations[i].owners);
    memory->allocations[i].owners = NULL;
  }
}

static Allocation *allocation_at(const Access *access, unsigned lane) {
  const Memory *memory = access->warp->machine->launch.memory;
  uint64_t address = access->addresses[lane];
  Allocation *found = memory_find(memory, address, access->bytes);
  if (found) return found;
  // Looking a little ahead blames an underrun on the allocation that follows it.
  const Allocation *near = memory_before(memory, address + (1 << 16));
  if (!near)
    fault(access->warp, lane, FAULT_OUT_OF_BOUNDS, "%u-byte %s at 0x%" PRIx64 ", in no allocation",
          access->bytes, access_verb(access), address);
  fault(access->warp, lane, FAULT_OUT_OF_BOUNDS,
        "%u-byte %s at offset %" PRId64 " of the %" PRIu64 " bytes allocated at 0x%" PRIx64,
        access->bytes, access_verb(access), (int64_t)(address - near->address), near->bytes,
        near->address);
}

void check_global(Access *access) {
  Allocation *allocation = NULL;
  uint32_t bytes = access->bytes;
  EACH_LANE(lane, access->lanes) {
    uint64_t address = access->addresses[lane];
    if (!allocation || !range_holds(allocation->address, allocation->bytes, address, bytes)) {
      allocation = allocation_at(access, lane);
      fit_granules(access, allocation);
    }
    uint64_t offset = address - allocation->address;
    int shift = allocation->granule_shift;
    for (uint64_t i = offset >> shift; i < (offset + bytes) >> shift; i++)
      touch(access, lane, &allocation->owners[i]);
    access->data[lane] = allocation->data + offset;
    if (!allocation->written) continue;
    if (access->reads && !is_written(allocation, address, bytes))
      fault(access->warp, lane, FAULT_UNWRITTEN,
            "offset %" PRIu64 " of the %" PRIu64 " bytes allocated at 0x%" PRIx64, offset,
            allocation->bytes, allocation->address);
    if (access->writes) mark_written(allocation, address, bytes);
  }
  if (access->writes && access->is_strong)
    release_episodes(access->warp->machine, access->warp->block);
}
