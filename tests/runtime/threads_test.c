// However threads share out tasks, each is done exactly once.
#include "runtime/threads.h"

#include <stdatomic.h>

#include "tests/runtime/fixture.h"

enum { MOST_TASKS = 5000 };

static void count_visits(void *job, int thread, int64_t first, int64_t end) {
  (void)thread;
  _Atomic int *visits = job;
  for (int64_t task = first; task < end; task++) visits[task]++;
}

static void balanced_threads_do_each_task_once(void **state) {
  (void)state;
  static const int counts[] = {0, 1, 7, 64, 131, MOST_TASKS - 1}, teams[] = {1, 2, 3, 70};
  for (int i = 0; i < COUNT_OF(counts); i++) {
    for (int j = 0; j < COUNT_OF(teams); j++) {
      _Atomic int visits[MOST_TASKS] = {0};
      parallel_balanced(teams[j], counts[i], count_visits, visits);
      for (int task = 0; task < MOST_TASKS; task++)
        assert_int_equal(visits[task], task < counts[i]);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(balanced_threads_do_each_task_once)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
