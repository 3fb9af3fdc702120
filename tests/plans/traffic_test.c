// The cost model's bytes are those that miss the simulator's L2, for every generated kernel.
#include <math.h>
#include <string.h>

#include "ir/kernel.h"
#include "runtime/backend.h"
#include "tests/plans/plans.h"
#include "tests/random/trial.h"

enum { SECTOR = 32 };

// Its SMs are cut down too, or every block of a small launch would run at once.
static Target tiny_card(void) {
  Target card = *target_named("a100");
  card.name = "a card with a tiny L2";
  card.gpu.sm_count = 1;
  card.gpu.threads_per_sm = 1024;
  card.gpu.l2_bytes = 64 << 10;
  return card;
}

// The plan is made for the card, and runs with an L2 of `scale` times its size.
static Run simulate(Arena *arena, const Program *program, const Target *card, FuseLevel fuse,
                    double scale) {
  Target *scaled = arena_copy(arena, card, sizeof *card);
  scaled->gpu.l2_bytes = (int64_t)(scale * (double)card->gpu.l2_bytes);
  Device *device =
      (Device *)open_device(arena, (DeviceOptions){.kind = DEVICE_SIM, .model = scaled});
  device->target.gpu.l2_bytes = card->gpu.l2_bytes;
  return run_on(arena, device, program, fuse);
}

// Which elements it touches depends on the data.
static bool gathers(const Launch *launch) {
  ARRAY_EACH (part, launch->kernel->parts)
    ARRAY_EACH (value, part->body->values)
      if (value_is_access(*value) && expr_has((*value)->index, ATOM_VALUE)) return true;
  return false;
}

// The rest of the sectors that a tensor's only load skips through. The model charges those as a
// lower rate.
static double bytes_in_gaps(const Plan *plan, const Launch *launch, const int64_t *dims) {
  double bytes = 0;
  ARRAY_EACH (part, launch->kernel->parts)
    ARRAY_EACH (each, part->body->values) {
      const Value *load = *each;
      int sharers = 0;
      ARRAY_EACH (other, part->body->values) sharers += (*other)->node == load->node;
      if (load->kind != VALUE_LOAD || sharers > 1 || !part->schedule.vectored.count) continue;
      const Expr *stride = schedule_lane_stride(plan->graph->algebra, &part->schedule, load->index);
      double step = stride ? (double)expr_value(stride, dims) : 0,
             each_bytes = dtype_bytes(load->narrow),
             points = axes_points(part->body, load->axes, dims);
      if (step > 1 && points * step <= shape_count(load->node->shape, dims))
        bytes += points * (fmin(SECTOR, step * each_bytes) - each_bytes);
    }
  return bytes;
}

// The model must lie between the bytes with an L2 `margin` times larger, and as much smaller.
// Returns the simulated bytes over the floor.
static double compare_traffic(Arena *arena, const Program *program, const Target *card,
                              FuseLevel fuse, double margin) {
  Arena *scratch = arena_child(arena);
  Run roomy = simulate(scratch, program, card, fuse, margin);
  Run cramped = margin == 1 ? roomy : simulate(scratch, program, card, fuse, 1 / margin);
  const Plan *plan = roomy.compiled.plan;
  double over_floor = 0;
  for (int i = 0; i < plan->launches.count; i++) {
    const Launch *launch = &plan->launches.items[i];
    if (launch->matmul) continue; // cuBLAS has no kernel to simulate.
    double model = launch->cost.bytes_read + launch->cost.bytes_written +
                   bytes_in_gaps(plan, launch, program->dims);
    double least = (double)roomy.counters[i].memory_bytes,
           most = (double)cramped.counters[i].memory_bytes;
    // An operand ends in a whole sector, and which rows a gather reads depends on the data.
    double error = (gathers(launch) ? 0.1 : 0.01) * model + SECTOR * launch->operands.count;
    // The model takes a gather to repeat no index while it can. Random ones leave up to 1/e unread.
    if (gathers(launch)) most += launch->cost.bytes_read / exp(1);
    if (model < least - error || model > most + error)
      fail_msg("%s on %s moves %.0f to %.0f bytes, and the model says %.0f, in\n%s", launch->name,
               card->name, least, most, model, program->graph->source->text);
    over_floor += least / plan->floor_bytes;
  }
  arena_free(scratch);
  return over_floor;
}

// Returns the tiny card's bytes over the floor.
static double compare_on_each_card(Arena *arena, const char *text, double tiny_margin) {
  const Program *program = program_from(arena, text);
  Target tiny = tiny_card();
  compare_traffic(arena, program, target_named("h100"), FUSE_FULL, 1);
  compare_traffic(arena, program, target_named("t4"), FUSE_FULL, 1);
  return compare_traffic(arena, program, &tiny, FUSE_FULL, tiny_margin);
}

static void every_kind_of_schedule(void **arena) {
  static const char *const programs[] = {
      "input a, b: bf16[100003]; output y = silu(a) * b",
      "input x: f32[300, 24]; output y = softmax(x)",
      "input x: bf16[33, 1021]; output y = layernorm(x)",
      "input x: f32[3, 40000]; output y = rmsnorm(x)",
      "input x: f32[2, 400001]; output y = sum(x, -1)",
      "input x: f32[3000, 96]; output y = sum(x, 0)",
      "input x: f32[3000, 96]; output y = softmax(x, 0)",
      "input a: f32[136, 200]; input b: f32[200, 136]; output y = transpose(a) + b",
      "input x: f32[64, 512]; output y = x[:, :256] * x[:, 256:]",
      "input x: f32[64, 2048]; output y = x[:, 1:] - x[:, :-1]",
      "input x: f32[64, 2048]; output y = x[:, ::2] * x[:, 1::2]",
      "input x: f32[2000, 1, 16]; input c: f32[32, 16]; output y = argmin(sum((x-c)**2, -1), -1)",
      "input q: f32[8, 1, 32]; input k, v: f32[2, 1100, 32]; output y = attention(q, k, v)",
      "input x: f32[256, 512]; y = x * mean(x, -1, true); output y; output z = sum(y, 0)",
  };
  for (int i = 0; i < COUNT_OF(programs); i++) compare_on_each_card(*arena, programs[i], 1);
  // Neighbouring tiles share sectors here, and whether those stay in a tiny L2 is a close call.
  compare_on_each_card(
      *arena, "input a: f32[130, 200]; input b: f32[200, 130]; output y = transpose(a) + b", 2);
  // So is whether a register tile's small operand does.
  compare_on_each_card(
      *arena, "input x: f32[4, 1024]; input w: f32[128, 1024]; output y = sum(x[:, None] * w, -1)",
      2);
}

static void operands_that_are_used_again(void **arena) {
  static const struct {
    const char *text;
    bool is_fetched_again; // On the tiny card.
  } cases[] = {
      {"input x: f32[512, 64]; input w: f32[64]; output y = rmsnorm(x, w)", false},
      {"input x: f32[64, 4096]; input w: f32[4096]; output y = rmsnorm(x, w)", true},
      {"input x: f32[3, 65536]; input w: f32[65536]; output y = rmsnorm(x, w)", true},
      {"input x: f32[4, 65536]; input b: f32[65536]; output y = x + b", true},
      {"input a: f32[512, 1]; input b: f32[64]; output y = a * b", false},
      {"input p: f32[2, 4, 512, 1]; input v: f32[2, 1, 512, 128]; output y = sum(p * v, 2)", false},
      {"input p: f32[2, B, 512, 1]; input v: f32[2, 1, 512, 128]; output y = sum(p * v, 2)", true},
      {"input p: f32[17, 512, 1]; input v: f32[512, 128]; output y = sum(p * v, 1)", true},
      {"input x: f32[B, 1024]; input w: f32[128, 1024]; output y = sum(x[:, None] * w, -1)", false},
      {"input x: f32[B, 1024]; input w: f32[128, 1024]; output y = sum(w[:, None] * x, -1)", false},
      {"input x: f32[65536]; input w: f32[8, 65536]; output y = sum(x * w, -1)", true},
      {"input x, w: f32[B, 65536]; output y = sum(x[:, None] * w, -1)", true},
      {"input x, w: f32[6 * B, 4096]; output y = sum(x[:, None] * w, -1)", true},
      {"input x: f32[2 * B, 256]; input w: f32[256, 512]; output y = sum(x[:, :, None] * w, 1)",
       true},
      {"input x: f32[16, 4096]; input b: f32[4096]; output y = x + b", true},
      {"input t: f32[256, 512]; input i: i32[1024] ~ uniform(0, 256); output y = take(t, i)", true},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    // A dynamic batch gets no register tile.
    const char *text = arena_format(*arena, "dynamic dim B = 4; %s", cases[i].text);
    double over_floor = compare_on_each_card(*arena, text, 1);
    if ((over_floor > 1.1) != cases[i].is_fetched_again)
      fail_msg("%.2f times the floor, in\n%s", over_floor, cases[i].text);
  }
}

// With all its SMs, a card asks for more at once than a tiny L2 holds, so only near blocks share.
static void a_tiny_l2_under_many_sms(void **arena) {
  Target card = *target_named("h100");
  card.gpu.l2_bytes = 64 << 10;
  const char *near =
      "input x: f32[4, 1024]; input w: f32[256, 1024]; output y = sum(x[:, None] * w, -1)";
  const char *far = "input x: f32[4, 131072]; input b: f32[131072]; output y = x + b";
  assert_true(compare_traffic(*arena, program_from(*arena, near), &card, FUSE_FULL, 2) < 1.1);
  assert_true(compare_traffic(*arena, program_from(*arena, far), &card, FUSE_FULL, 1) > 1.3);
}

// Here some working sets are near the tiny L2's size, where the model cannot say which way they
// fall.
static void the_examples_before_and_after_fusion(void **arena) {
  Target tiny = tiny_card();
  for (const Source **source = example_sources(*arena); *source; source++) {
    // An embedding's rows must stay whole sectors, and a linear scan's first row, of which NVRTC
    // drops one load, a small part.
    bool is_larger = strstr((*source)->name, "embed") || strstr((*source)->text, "linear_scan");
    double elements = is_larger ? 1 << 19 : 1 << 17;
    const Program *program = example_program(*arena, *source, elements);
    compare_traffic(*arena, program, target_named("h100"), FUSE_NONE, 1);
    compare_traffic(*arena, program, target_named("h100"), FUSE_FULL, 1);
    // Cut down a dim at a time, these share an operand as large as the tiny L2 among their blocks,
    // and the model is off by up to 2 times. They are cut down in proportion below.
    const char *name = (*source)->name;
    if (!strstr(name, "decode_mlp") && !strstr(name, "int4_matmul") && !strstr(name, "spelt"))
      compare_traffic(*arena, program, &tiny, FUSE_FULL, 2);
  }
  static const char *const products[] = {
      "input x: bf16[4, 256]; input g, u: bf16[688, 256]; input d: bf16[256, 688]\n"
      "h = rmsnorm(x); output y = x + (silu(h @ g.T) * (h @ u.T)) @ d.T",
      "input q, k, v: f32[16, 64, 16]; output y = softmax(q @ k.mT) @ v",
      "input x: f32[8, 256]; input p: u8[896, 128]\n"
      "output y = x @ f32(flatten(stack([p & 15, p >> 4], -1), 1)).T"};
  for (int i = 0; i < COUNT_OF(products); i++) compare_on_each_card(*arena, products[i], 2);
}

// The model charges these as a lower rate, and not as bytes.
static void only_the_simulator_counts_the_rest_of_a_sector(void **arena) {
  const Program *program = program_from(*arena, "input x: f32[65536]; output y = x[::16] * 2");
  Run run = simulate(*arena, program, target_named("h100"), FUSE_FULL, 1);
  assert_int_equal(total_cost(run.compiled.plan).bytes_read, 4096 * 4);
  assert_int_equal(run.counters[0].memory_bytes, 4096 * (SECTOR + 4));
}

int main(void) {
  if (!trial_is_possible(1U << DEVICE_SIM)) return SKIPPED;
  const struct CMUnitTest tests[] = {
      ARENA_TEST(every_kind_of_schedule), ARENA_TEST(operands_that_are_used_again),
      ARENA_TEST(a_tiny_l2_under_many_sms), ARENA_TEST(the_examples_before_and_after_fusion),
      ARENA_TEST(only_the_simulator_counts_the_rest_of_a_sector)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
