# The programs that the system tests run under the library.
# Those that need particular compiler flags are compiled by the tests that use them.

foreach name : ['serial', 'marks', 'kokkos_host']
  executable(name, name + '.c', include_directories: public_include, dependencies: libc_parts)
endforeach

foreach name : ['job', 'steady', 'call_paths']
  executable(name, name + '.c', include_directories: public_include, dependencies: [mpi_c, libc_parts])
endforeach

if cc.has_header('nvtx3/nvToolsExt.h', dependencies: cupti)
  executable('nvtx_ranges', 'nvtx_ranges.c', dependencies: [cupti, libc_parts])
endif

if nvcc.found()
  mpi_include = run_command('mpicc', '--showme:incdirs', check: false).stdout().split()
  gpu_work_args = ['-I' + meson.project_source_root() / 'include']
  foreach folder : mpi_include
    gpu_work_args += '-I' + folder
  endforeach
  executable(
    'gpu_work',
    custom_target(
      'gpu-work-object',
      input: 'gpu_work.cu',
      output: 'gpu_work.o',
      command: [nvcc, nvcc_args, gpu_work_args, '-c', '@INPUT@', '-o', '@OUTPUT@'],
    ),
    dependencies: [cudart, mpi_c],
    link_language: 'c',
  )
endif

executable('late_partner', 'late_partner.c', dependencies: mpi_c)
foreach name : ['trace_tool', 'large_run']
  executable(name, name + '.c', 'rank_writer.c', include_directories: source_include, link_with: common)
endforeach
executable('serial_fortran', 'serial_fortran.f90')
