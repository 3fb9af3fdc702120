#include "passes/cost/cost.h"

#include "passes/cost/cpu.h"
#include "passes/cost/gpu.h"
#include "passes/cost/selections.h"
#include "passes/cost/traffic.h"

static bool computes_in_f64(const Part *part) {
  ARRAY_EACH (each, part->body->values) {
    const Value *value = *each;
    DType type = value->kind == VALUE_REDUCE ? reduction_type(value) : value->type;
    if (part->storage[value->id].live && type == DTYPE_F64 && value->kind != VALUE_CONSTANT &&
        !value_is_access(value))
      return true;
  }
  return false;
}

void count_costs(const Planner *planner, Arena *arena, Part *part) {
  part->cost = (Cost){.unit = computes_in_f64(part) ? UNIT_F64 : UNIT_F32,
                      .efficiency = 1,
                      .parallelism = 1,
                      .footprint = planner->floor_bytes};
  count_traffic(planner, arena, part);
  if (planner->options->target->kind == TARGET_CUDA) {
    count_gpu_instructions(planner, part);
  } else {
    CpuCounts counts = count_cpu_operations(planner, part);
    part->cost.instructions = cpu_instructions(&counts, part->schedule.width);
  }
  part->cost.instructions += selection_instructions(planner, part);
}
