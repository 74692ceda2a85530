# The programs and reference tracers that run.py compares gputrace with.

bench_compiler = meson.get_compiler('c')
bench_dl = bench_compiler.find_library('dl', required: false)

executable(
  'call-loop',
  'call_loop.c',
  include_directories: public_include,
  dependencies: [mpi_c, bench_dl],
)

executable('peak-memory', 'peak_memory.c')

# Headers only: the wrapper is preloaded into the launcher too, which must not get MPI with it.
shared_module(
  'bare-wrapper',
  'bare_wrapper.c',
  gnu_symbol_visibility: 'default',
  dependencies: [mpi_c.partial_dependency(compile_args: true, includes: true), bench_dl],
)

if mpi_fortran.found()
  executable(
    'call-loop-fortran',
    'call_loop.f90',
    # Keeps every level of the recursion as a frame on the stack.
    fortran_args: meson.get_compiler('fortran').get_supported_arguments(
      '-fno-inline',
      '-fno-optimize-sibling-calls',
    ),
    dependencies: mpi_fortran,
  )
endif

if nvcc.found() and cupti.found()
  executable(
    'launch-loop',
    custom_target(
      'launch-loop-kernels',
      input: 'launch_loop.cu',
      output: 'launch_loop.o',
      command: [nvcc, nvcc_args, '-c', '@INPUT@', '-o', '@OUTPUT@'],
    ),
    dependencies: cudart,
    link_language: 'c',
  )

  # The usual places come last, for a build that is copied to the machine with the GPU.
  bench_cupti_dirs = [
    cuda_lib_dir,
    cuda_lib_dir / '../extras/CUPTI/lib64',
    '/usr/local/cuda/lib64',
    '/usr/local/cuda/extras/CUPTI/lib64',
  ]
  bench_libcupti = bench_compiler.find_library('cupti', dirs: bench_cupti_dirs, required: false)
  if bench_libcupti.found()
    shared_module(
      'bare-cupti',
      'bare_cupti.c',
      gnu_symbol_visibility: 'default',
      dependencies: [cupti, bench_libcupti],
      build_rpath: ':'.join(bench_cupti_dirs),
    )
  endif
endif
