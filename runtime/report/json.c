// The report for scripts. Its keys are a public contract: add to them, but never rename one.
//
// jansson's constructors pass a failure along as NULL, so one test at the end catches any.
#include <jansson.h>
#include <math.h>

#include "runtime/report/render.h"
#include "runtime/report/words.h"

// Counts are doubles in the cost model, and integers wherever JSON can hold them so.
static json_t *count(double value) {
  return value < 0x1p63 ? json_integer(llround(value)) : json_real(value);
}

static json_t *real(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *seconds(Timing timing) {
  return timing.samples ? real(timing.seconds) : json_null();
}

static json_t *appended(json_t *array, json_t *item) {
  if (json_array_append_new(array, item) == 0) return array;
  json_decref(array);
  return NULL;
}

static json_t *with(json_t *object, const char *key, json_t *value) {
  if (json_object_set_new(object, key, value) == 0) return object;
  json_decref(object);
  return NULL;
}

static json_t *resources_json(const Resources *resources) {
  return json_pack("{s:i, s:i, s:i, s:i, s:i, s:I, s:o}", "registers", resources->registers,
                   "spill_bytes", resources->spill_bytes, "stack_bytes", resources->stack_bytes,
                   "shared_bytes", resources->shared_bytes, "threads_per_block",
                   resources->threads_per_block, "blocks", (json_int_t)resources->blocks,
                   "occupancy", real(resources->occupancy));
}

static json_t *simulated_json(const FusecSimCounters *counters) {
  json_t *json = json_object();
  json = with(json, "bytes_loaded", count((double)counters->bytes_loaded));
  json = with(json, "bytes_stored", count((double)counters->bytes_stored));
  json = with(json, "memory_bytes", count((double)counters->memory_bytes));
  json = with(json, "thread_instructions", count((double)counters->thread_instructions));
  json = with(json, "warp_instructions", count((double)counters->warp_instructions));
  json = with(json, "special_instructions", count((double)counters->special_instructions));
  json = with(json, "lane_efficiency", real(lane_efficiency(counters)));
  json = with(json, "bank_conflicts", count((double)counters->bank_conflicts));
  json = with(json, "local_bytes", count((double)counters->local_bytes));
  json = with(json, "bytes_in_flight", real(counters->bytes_in_flight));
  json = with(json, "sector_efficiency", real(counters->sector_efficiency));
  return with(json, "wide_fraction", real(counters->wide_fraction));
}

static json_t *with_work(json_t *json, double bytes, double flops, double predicted,
                         Timing measured) {
  json = with(json, "bytes", count(bytes));
  json = with(json, "flops", count(flops));
  json = with(json, "intensity", real(intensity(flops, bytes)));
  json = with(json, "predicted_seconds", real(predicted));
  return with(json, "measured_seconds", seconds(measured));
}

static json_t *working_json(const Working *working) {
  return json_pack("{s:o, s:o, s:o, s:o}", "launch", real(working->launching), "memory",
                   real(working->moving), "compute", real(working->computing), "instructions",
                   real(working->issuing));
}

static json_t *kernel_json(Arena *arena, const KernelReport *kernel) {
  const Launch *launch = kernel->launch;
  json_t *operators = json_array(), *lines = json_array();
  ARRAY_EACH (origin, launch->operators)
    operators = appended(operators, json_string((*origin)->name));
  Lines numbers = launch_lines(arena, launch);
  ARRAY_EACH (line, numbers) lines = appended(lines, json_integer(*line));

  json_t *json =
      json_pack("{s:s, s:o, s:o, s:s?, s:b}", "name", launch->name, "operators", operators, "lines",
                lines, "schedule", launch->schedule, "generated", !launch->matmul);
  json = with_work(json, kernel->bytes, launch->cost.flops, kernel->predicted.seconds,
                   kernel->measured);
  json = with(json, "flops_per_second", real(kernel->predicted.flops_per_second));
  json = with(json, "bound", json_string(bound_name(kernel->predicted.bound)));
  json = with(json, "working", working_json(&kernel->predicted.working));
  if (kernel->resources) json = with(json, "resources", resources_json(kernel->resources));
  if (kernel->simulated) json = with(json, "simulated", simulated_json(kernel->simulated));
  return json;
}

static json_t *plan_json(Arena *arena, const PlanReport *plan) {
  json_t *kernels = json_array();
  ARRAY_EACH (kernel, plan->kernels) kernels = appended(kernels, kernel_json(arena, kernel));
  const PlanTimings *measured = &plan->measured;
  bool timed = measured->whole.samples > 0;
  json_t *json = json_pack("{s:s, s:i, s:o}", "fuse", fuse_name(plan->plan->options.fuse),
                           "variant", plan_tuned_groups(plan->plan), "kernels", kernels);
  json = with_work(json, plan->bytes, plan->flops, plan->predicted_seconds, measured->whole);
  json = with(json, "spread", timed ? real(measured->whole.spread) : json_null());
  json = with(json, "samples", json_integer(measured->whole.samples));
  json = with(json, "method", timed ? json_string(measured->method) : json_null());
  json = with(json, "repeated_seconds", seconds(plan->repeated));
  json = with(json, "launch_seconds", seconds(measured->plain));
  json = with(json, "upload_seconds", seconds(measured->upload));
  return with(json, "download_seconds", seconds(measured->download));
}

static json_t *rate_if_any(double rate) { return rate > 0 ? real(rate) : json_null(); }

static json_t *device_json(Arena *arena, const Report *report) {
  const Target *target = &report->target;
  const char *kind = (const char *[]){"model", "cpu", "cuda", "sim"}[report->kind];
  json_t *json =
      json_pack("{s:s, s:s, s:s?}", "name", valid_text(arena, target->name), "kind", kind,
                "hardware", report->hardware ? valid_text(arena, report->hardware) : NULL);
  if (target->kind == TARGET_CUDA)
    json = with(json, "arch",
                target->has_only_rates ? json_null() : json_sprintf("sm_%d", target->gpu.arch));
  else
    json = with(json, "threads", json_integer(target->cpu.threads));
  json = with(json, "bytes_per_second", real(target->bytes_per_second));
  json = with(json, "flops_per_second", real(target->f32_flops_per_second));
  json = with(json, "f64_flops_per_second", real(target->f64_flops_per_second));
  json = with(json, "tensor_flops_per_second", real(target->tensor_flops_per_second));
  json = with(json, "tf32_flops_per_second", rate_if_any(target->tf32_flops_per_second));
  json = with(json, "fp8_flops_per_second", rate_if_any(target->fp8_flops_per_second));
  return with(json, "int8_ops_per_second", rate_if_any(target->int8_ops_per_second));
}

// A define that reads as a JSON number is one. Any other, such as a dtype, is a string.
static json_t *defines_json(Arena *arena, const Report *report) {
  json_t *json = json_object();
  ARRAY_EACH (define, report->defines) {
    json_t *value = json_loads(define->value, JSON_DECODE_ANY, NULL);
    if (!json_is_number(value)) {
      json_decref(value);
      value = json_string(valid_text(arena, define->value));
    }
    json = with(json, valid_text(arena, define->name), value);
  }
  return json;
}

static json_t *check_json(const Report *report) {
  json_t *outputs = json_array();
  ARRAY_EACH (each, report->comparisons) {
    outputs = appended(outputs,
                       json_pack("{s:s, s:s, s:o, s:o, s:I, s:I, s:I, s:I, s:o}", "name",
                                 each->output, "plan", each->plan, "rtol", real(each->rtol), "atol",
                                 real(each->atol), "elements", (json_int_t)each->elements, "wrong",
                                 (json_int_t)each->wrong, "flips", (json_int_t)each->flips,
                                 "unconstrained", (json_int_t)each->unconstrained, "largest_error",
                                 real(each->largest_error)));
  }
  return json_pack("{s:b, s:o}", "passed", report_passed(report), "outputs", outputs);
}

static json_t *explanation_json(Arena *arena, const Report *report) {
  json_t *boundaries = json_array(), *suggestions = json_array();
  ARRAY_EACH (boundary, report->fused.plan->boundaries)
    boundaries = appended(boundaries, json_pack("{s:s, s:i, s:s, s:s?}", "value",
                                                value_name(arena, boundary->node), "line",
                                                value_line(boundary->node), "reason",
                                                boundary->reason, "advice", boundary->advice));
  ARRAY_EACH (suggestion, report->suggestions)
    suggestions = appended(suggestions, json_pack("{s:s, s:o}", "change", suggestion->change,
                                                  "predicted_gain", real(suggestion->gain)));
  return json_pack("{s:o, s:o}", "boundaries", boundaries, "suggestions", suggestions);
}

static json_t *rate_json(const Report *report) {
  double items = report->rate_count;
  return json_pack("{s:s, s:o, s:o, s:o}", "dim", report->rate_dim, "count", count(items),
                   "predicted", rate_if_any(per_second(items, plan_seconds(&report->fused, false))),
                   "measured", rate_if_any(per_second(items, plan_seconds(&report->fused, true))));
}

static json_t *report_json(Arena *arena, const Report *report) {
  const Plan *plan = report->fused.plan;
  json_t *json = json_pack("{s:i, s:s, s:s}", "schema", 1, "program",
                           valid_text(arena, plan->graph->source->name), "math",
                           plan->options.fast_math ? "fast" : "strict");
  json = with(json, "defines", defines_json(arena, report));
  json = with(json, "device", device_json(arena, report));
  json = with(json, "floor_bytes", count(plan->floor_bytes));
  json = with(json, "unfused", plan_json(arena, &report->unfused));
  json = with(json, "fused", plan_json(arena, &report->fused));
  if (report_is_timed(report)) json = with(json, "steady", json_boolean(report_is_steady(report)));
  if (report->rate_dim) json = with(json, "rate", rate_json(report));
  if (report->comparisons.count) json = with(json, "check", check_json(report));
  if (report->suggestions.count) json = with(json, "explanation", explanation_json(arena, report));
  return with(json, "verdict", json_string(report_verdict(arena, report)));
}

static void release(void *json) { json_decref(json); }

// The buffer comes from the arena, which may jump, so the JSON must first belong to the arena too.
static bool dump(Text *out, Arena *scratch, json_t *json) {
  enum { FLAGS = JSON_INDENT(2) | JSON_REAL_PRECISION(15) };
  arena_defer(scratch, release, json);
  size_t length = json ? json_dumpb(json, NULL, 0, FLAGS) : 0;
  char *text = arena_alloc(scratch, length + 1);
  bool dumped = length > 0 && json_dumpb(json, text, length, FLAGS) == length;
  if (dumped) text_format(out, "%s\n", text);
  arena_free(scratch);
  return dumped;
}

bool render_json(Text *out, const Report *report) {
  Arena *scratch = arena_child(out->arena);
  return dump(out, scratch, report_json(scratch, report));
}

bool render_sweep_json(Text *out, Sweep sweep) {
  Arena *scratch = arena_child(out->arena);
  json_t *json = json_array();
  ARRAY_EACH (report, sweep) json = appended(json, report_json(scratch, *report));
  return dump(out, scratch, json);
}
