aquifer_sources = files(
  'aquifer/analytic.f90',
  'aquifer/aquifer.f90',
  'aquifer/faults.f90',
  'aquifer/flow.f90',
  'aquifer/gpu.f90',
  'aquifer/grid.f90',
  'aquifer/output.f90',
  'aquifer/phases.F90',
  'aquifer/solver.f90',
)
aquifer_dependencies = [mpi_fortran]

if nvcc.found()
  aquifer_sources += custom_target(
    'aquifer-kernels',
    input: 'aquifer/kernels.cu',
    output: 'kernels.o',
    depend_files: 'aquifer/kernels.h',
    command: [nvcc, nvcc_args, '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
  aquifer_dependencies += cudart
else
  aquifer_sources += files('aquifer/no_kernels.c')
endif

aquifer = executable(
  'aquifer',
  aquifer_sources,
  fortran_module,
  fortran_args: '-DMARK_PHASES',
  dependencies: [
    aquifer_dependencies,
    meson.get_compiler('c').find_library('dl', required: false),
  ],
  link_language: 'fortran',
)

# The same solver as someone who never heard of gputrace would build it.
aquifer_unmarked = executable(
  'aquifer-unmarked',
  aquifer_sources,
  dependencies: aquifer_dependencies,
  link_language: 'fortran',
)
