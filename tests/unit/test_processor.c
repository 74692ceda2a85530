#include "unit.h"

#include "common/base/clock.h"

#include <fenv.h>
#include <math.h>

/* Read whether or not the kernel uses it, as under an emulator it does not. */
static void the_cycle_counter_keeps_step_with_the_clock(void **state)
{
    const struct timespec pause = gt_timespec(20 * GT_MILLISECOND);
    struct gt_timebase timebase = { .origin_ticks = gt_cycles() };
    timebase.origin_ns = gt_clock_ns(GT_CLOCK);
    gt_ticks_are_cycles = true;
    nanosleep(&pause, NULL);
    uint64_t halfway = gt_cycles();
    nanosleep(&pause, NULL);
    uint64_t end = gt_timebase_calibrate(&timebase);

    assert_in_range(halfway, timebase.origin_ticks + 1, end - 1);
    /* At least 40 ms have passed, and the slowest counter that the timebase allows has 1 MHz. */
    assert_true(end - timebase.origin_ticks >= 40000);
    assert_true(gt_timebase_ns(&timebase, end) >= 40 * GT_MILLISECOND - GT_MICROSECOND);
}

static void masked_float_traps_come_back_with_the_rounding_mode(void **state)
{
    const int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
    /* Most Arm cores cannot trap. */
    int enabled = feenableexcept(traps) < 0 ? 0 : traps;
    fesetround(FE_UPWARD);

    unsigned before = gt_mask_float_traps();
    volatile double zero = 0;
    volatile double quotient = 1 / zero;
    assert_true(isinf(quotient));
    assert_int_equal(fegetround(), FE_UPWARD);
    gt_restore_float_traps(before);

    assert_int_equal(fegetround(), FE_UPWARD);
    assert_int_equal(fetestexcept(FE_DIVBYZERO) & enabled, 0);
    assert_int_equal(fedisableexcept(traps), enabled);
}

static __attribute__((noinline)) void a_frame_leads_to_its_return_address(void **state)
{
    assert_int_equal(gt_plain_address(gt_saved_return_address(__builtin_frame_address(0))),
                     gt_plain_address((uintptr_t)__builtin_return_address(0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cycle_counter_keeps_step_with_the_clock),
        cmocka_unit_test(masked_float_traps_come_back_with_the_rounding_mode),
        cmocka_unit_test(a_frame_leads_to_its_return_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
