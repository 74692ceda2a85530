/* The C++ and gfortran symbols are as GCC 12 emits them. */
#include "report/analyse/kernel_names.h"
#include "report/analyse/spelling.h"
#include "unit.h"

#define assert_spelt(symbol, name) assert_string_equal(gt_spell_symbol(symbol), name)
#define assert_fortran(symbol, name) assert_string_equal(gt_spell_fortran(symbol, ""), name)

static void gfortran_names_lose_their_module_and_underscore(void **state)
{
    assert_fortran("pcg2ap_", "pcg2ap");
    assert_fortran("exchange_halo_", "exchange_halo");
    assert_fortran("__flow_solver_MOD_solve_heads", "solve_heads");
    assert_fortran("read_arguments.3", "read_arguments");
    assert_fortran("MAIN__", "main");
}

static void intel_fortran_names_lose_their_module_and_host(void **state)
{
    assert_fortran("flow_solver_mp_solve_heads_", "solve_heads");
    assert_fortran("aquifer_IP_set_up_", "set_up");
}

static void procedures_of_submodules_keep_their_own_names(void **state)
{
    assert_fortran("__flow.stencil_MOD_relax", "relax");
    assert_fortran("__flow.stencil_MOD_relax.constprop.0", "relax");
    assert_fortran("flow.stencil_mp_relax_", "relax");
}

static void nvhpc_names_lose_the_longest_known_module(void **state)
{
    const char *modules = "flow flow_solver ";
    assert_string_equal(gt_spell_fortran("flow_solver_solve_heads_", modules), "solve_heads");
    assert_string_equal(gt_spell_fortran("flow_fetch_", modules), "fetch");
    assert_string_equal(gt_spell_fortran("grid_split_", modules), "grid_split");
    assert_string_equal(gt_spell_fortran("flow_", modules), "flow");
    assert_fortran("MAIN_", "main");
}

static void flang_names_lose_their_scopes(void **state)
{
    assert_fortran("_QMflow_solverPsolve_heads", "solve_heads");
    assert_fortran("_QMflowFrelaxPinner", "inner");
    assert_fortran("_QQmain", "main");
}

static void c_and_cpp_in_a_fortran_program_are_spelt_as_elsewhere(void **state)
{
    assert_fortran("gpu_dot", "gpu_dot");
    assert_fortran("_Z5relaxi", "relax");
    assert_fortran("_Z4axpyIdLi256EEmPT_", "axpy<double, 256>");
}

static void clones_and_versions_are_spelt_as_their_original(void **state)
{
    assert_spelt("spmv.constprop.0.isra.0", "spmv");
    assert_spelt("memcpy@@GLIBC_2.14", "memcpy");
    assert_spelt("_Z5relaxi.cold", "relax");
    assert_fortran("pcg2ap_._omp_fn.1", "pcg2ap");
    assert_fortran("__flow_MOD_relax.part.0", "relax");
}

static void what_is_not_mangled_is_left_alone(void **state)
{
    assert_spelt("i", "i");
    assert_spelt("trailing_", "trailing_");
    assert_spelt("_Znonsense", "_Znonsense");
    assert_spelt("", "");
}

static void methods_lose_parameters_qualifiers_and_abi_tags(void **state)
{
    assert_spelt("_ZNK4Grid5sweepEv", "Grid::sweep");
    assert_spelt("_ZNKR2la6Matrix5solveEv", "la::Matrix::solve");
    assert_spelt("_ZNO2la6Matrix4takeEv", "la::Matrix::take");
    assert_spelt("_ZNK2la6Matrix4nameB5cxx11Ev", "la::Matrix::name");
    assert_spelt("_ZN2la6MatrixD2Ev", "la::Matrix::~Matrix");
    assert_spelt("_ZThn16_N2la4Both4stepEv", "la::Both::step");
}

static void operators_keep_their_brackets(void **state)
{
    assert_spelt("_ZNK2la6MatrixclEii", "la::Matrix::operator()");
    assert_spelt("_ZN2la6MatrixixEi", "la::Matrix::operator[]");
    assert_spelt("_ZN2la6MatrixpLERKS0_", "la::Matrix::operator+=");
    assert_spelt("_ZNK2la6MatrixltERKS0_", "la::Matrix::operator<");
    assert_spelt("_ZN2la6MatrixptEv", "la::Matrix::operator->");
    assert_spelt("_ZN2la6MatrixnaEm", "la::Matrix::operator new[]");
    assert_spelt("_ZNK2la6MatrixcvbEv", "la::Matrix::operator bool");
    assert_spelt("_ZN2lalsIiEERNS_6MatrixES2_T_", "la::operator<<<int>");
    assert_spelt("_ZN2lamlIdEERNS_6MatrixES2_T_", "la::operator*<double>");
}

static void lambdas_are_named_for_the_function_that_holds_them(void **state)
{
    assert_spelt("_ZZ5relaxiENKUliE_clEi", "relax::lambda::operator()");
    assert_spelt("_ZZNK4Grid5sweepEvENKUlT_E_clIiEEDaS0_", "Grid::sweep::lambda::operator()<int>");
}

static void anonymous_namespaces_are_dropped(void **state)
{
    assert_spelt("_ZN12_GLOBAL__N_16hiddenEi", "hidden");
}

static void return_types_are_dropped(void **state)
{
    assert_spelt("_Z4axpyIdLi256EEmPT_", "axpy<double, 256>");
    assert_spelt("_Z4findIiEPKSt6vectorIT_SaIS1_EES1_", "find<int>");
    assert_spelt("_Z5twiceIiEDTplfp_fp_ET_", "twice<int>");
}

static void comparisons_in_a_return_type_are_not_brackets(void **state)
{
    /* decltype(a < a) less<int>(int), and enable_if<(N < 3)>::type unroll<1>(). */
    assert_spelt("_Z4lessIiEDTltfp_fp_ET_", "less<int>");
    assert_spelt("_Z6unrollILi1EENSt9enable_ifIXltT_Li3EEvE4typeEv", "unroll<1>");
}

static void library_kernels_lose_version_namespaces_and_long_arguments(void **state)
{
    assert_string_equal(gt_spell_kernel("_ZN6thrust20THRUST_200500_900_NS8cuda_cub4core"
                                        "13_kernel_agentISt6vectorIiSaIiEElEEvT_T0_"),
                        "thrust::cuda_cub::core::_kernel_agent<...>");
    assert_string_equal(
        gt_spell_kernel("_ZN3cub17CUB_200500_900_NS18DeviceReduceKernelISt6vectorIiSaIiEEEEvT_"),
        "cub::DeviceReduceKernel<...>");
    assert_string_equal(
        gt_spell_kernel("_ZN6Kokkos4Impl33cuda_parallel_launch_local_memoryINS0_"
                        "11ParallelForI4GridNS_11RangePolicyINS_4CudaEEES5_EEEEvT_"),
        "Kokkos::Impl::cuda_parallel_launch_local_memory<Grid,...>");
}

static void kernels_that_lost_their_names_share_a_label(void **state)
{
    assert_string_equal(gt_spell_kernel(""), "(other kernels)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gfortran_names_lose_their_module_and_underscore),
        cmocka_unit_test(intel_fortran_names_lose_their_module_and_host),
        cmocka_unit_test(procedures_of_submodules_keep_their_own_names),
        cmocka_unit_test(nvhpc_names_lose_the_longest_known_module),
        cmocka_unit_test(flang_names_lose_their_scopes),
        cmocka_unit_test(c_and_cpp_in_a_fortran_program_are_spelt_as_elsewhere),
        cmocka_unit_test(clones_and_versions_are_spelt_as_their_original),
        cmocka_unit_test(what_is_not_mangled_is_left_alone),
        cmocka_unit_test(methods_lose_parameters_qualifiers_and_abi_tags),
        cmocka_unit_test(operators_keep_their_brackets),
        cmocka_unit_test(lambdas_are_named_for_the_function_that_holds_them),
        cmocka_unit_test(anonymous_namespaces_are_dropped),
        cmocka_unit_test(return_types_are_dropped),
        cmocka_unit_test(comparisons_in_a_return_type_are_not_brackets),
        cmocka_unit_test(library_kernels_lose_version_namespaces_and_long_arguments),
        cmocka_unit_test(kernels_that_lost_their_names_share_a_label),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
