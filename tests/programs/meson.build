# The programs that the system tests run under the library.
# Those that need particular compiler flags are compiled by the tests that use them.

foreach name : ['serial', 'marks', 'kokkos_host']
  executable(name, name + '.c', include_directories: public_include, dependencies: libc_parts)
endforeach

executable(
  'awkward',
  'awkward.c',
  include_directories: public_include,
  dependencies: [libc_parts, cc.find_library('m')],
)

foreach name : ['job', 'steady', 'endings', 'call_paths']
  executable(name, name + '.c', include_directories: public_include, dependencies: [mpi_c, libc_parts])
endforeach

if cc.has_header('nvtx3/nvToolsExt.h', dependencies: cupti)
  executable('nvtx_ranges', 'nvtx_ranges.c', dependencies: [cupti, libc_parts])
endif

if cupti.found()
  subdir('stand_in')
endif
if nvcc.found()
  subdir('gpu')
endif

executable('late_partner', 'late_partner.c', dependencies: mpi_c)
foreach name : ['faults', 'hangs']
  executable(name, name + '.c', dependencies: [mpi_c, libc_parts])
endforeach
executable('shares', 'shares.c', dependencies: [mpi_c, libc_parts])
foreach name : ['trace_tool', 'large_run']
  executable(name, name + '.c', 'rank_writer.c', include_directories: source_include, link_with: common)
endforeach
executable('serial_fortran', 'serial_fortran.f90')
