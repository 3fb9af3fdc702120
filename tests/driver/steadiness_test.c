// A report claims no gain from times that a second timing did not bear out.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "driver/job.h"
#include "runtime/report/render.h"

static void assert_believed(double first, double second, bool believed) {
  const char text[] = "dim N = 1\ninput x: f32[N]\noutput y = exp(x) + 1";
  Arena arena = {0};
  Diagnostics diagnostics = {.arena = &arena};
  Job job = {source_new(&arena, "t.ex", text, strlen(text)), &(Define){"N", "99"}, 1,
             .options = {target_named("h100"), FUSE_FULL}, .rates = *target_named("h100")};
  Report *report = job_report(&arena, &job, job_program(&arena, &job, &diagnostics), &diagnostics);
  report->unfused.measured.whole = report->unfused.repeated = (Timing){1, 0, 5};
  report->fused.measured.whole = (Timing){first, 0, 5};
  report->fused.repeated = (Timing){second, 0, second > 0 ? 5 : 0};

  Text sweep = {.arena = &arena};
  render_sweep_table(&sweep, (Sweep){(const Report *[]){report}, 1, 1});
  assert_int_equal(strstr(text_string(&sweep), "% *\n* A second timing") == NULL, believed);
  assert_int_equal(strstr(report_verdict(&arena, report), "x faster") != NULL, believed);
  arena_free(&arena);
}

static void timings_must_agree(void **state) {
  (void)state;
  assert_believed(0.1, 0.14, true);
  assert_believed(0.1, 0, true);
  assert_believed(0.1, 0.16, false);
  assert_believed(0.16, 0.1, false);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(timings_must_agree)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
