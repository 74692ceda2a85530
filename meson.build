project(
  'gputrace',
  'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
fs = import('fs')
add_project_arguments('-D_GNU_SOURCE', language: 'c')
# Rows of tables leave out the fields that do not apply. GCC allows that where a row is designated.
if cc.get_id() == 'clang'
  add_project_arguments('-Wno-missing-field-initializers', language: 'c')
endif

public_include = include_directories('include')
source_include = include_directories('src')
fortran_module = files('include/gputrace.f90')

# All three are part of libc from glibc 2.34 on.
libc_parts = [
  dependency('threads'),
  cc.find_library('dl', required: false),
  cc.find_library('rt', required: false),
]

subdir('tools/cuda')
subdir('tools/install')
subdir('src')
subdir('src/report/export/html')

common = static_library(
  'common',
  common_sources,
  c_args: '-DGT_BUILD_CUDA_HOME="@0@"'.format(cuda_home),
  include_directories: source_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

library = shared_library(
  'gputrace',
  preload_sources,
  cupti.found() ? cupti_sources : [],
  c_args: [
    '-DGT_BINDIR_FROM_LIBDIR="@0@"'.format(bindir_from_libdir),
    cupti.found() ? ['-DGT_HAVE_CUPTI'] : [],
  ],
  include_directories: source_include,
  link_with: common,
  # Bound at load, because the sampler's signal handler must not run the loader. Never unloaded,
  # because CUDA, NVTX and Kokkos open it by name. Our references to our hooks mean ours, not
  # those of a tool that is preloaded ahead.
  link_args: ['-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  dependencies: [cupti, libc_parts],
  gnu_symbol_visibility: 'hidden',
  install: true,
)

report_dependencies = [
  dependency('libdw'),
  dependency('libelf'),
  dependency('threads'),
  cc.find_library('m'),
  cc.find_library('stdc++'), # the demangler
  format_dependencies,
]

report = static_library(
  'report',
  report_sources,
  include_directories: source_include,
  link_with: common,
  dependencies: report_dependencies,
)

subdir('tools')

gputrace = executable(
  'gputrace',
  'tools/main.c',
  include_directories: source_include,
  link_with: commands,
  install: true,
)

# Only the example and the tests need MPI to build; the library finds it at run time.
mpi_c = dependency('', required: false)
mpi_fortran = dependency('', required: false)
if not (get_option('examples').disabled() and get_option('tests').disabled())
  mpi_c = dependency('mpi', language: 'c', method: 'config-tool', required: false)
  if mpi_c.found() and add_languages('fortran', native: false, required: false)
    mpi_fortran = dependency('mpi', language: 'fortran', method: 'config-tool', required: false)
  endif
endif

no_fortran_mpi = 'it needs MPI and a Fortran compiler'
with_examples = get_option('examples').require(mpi_fortran.found(), error_message: no_fortran_mpi)
if with_examples.allowed()
  subdir('examples')
endif

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests/unit')
endif
with_tests = get_option('tests').require(
  mpi_fortran.found() and cmocka.found(),
  error_message: no_fortran_mpi,
)
if with_tests.allowed()
  subdir('tests')
endif

summary(
  {
    'CUDA tracing': cupti.found() ? 'yes, with the headers in ' + cuda_home
                                  : 'no (no CUPTI headers): MPI and host only',
    'Man page and completion': meson.can_run_host_binaries() ? 'yes'
                               : 'no (the cross file has no exe_wrapper)',
    'SQLite export': sqlite.found(),
    'OTF2 export': otf2.found(),
    'Example': with_examples.allowed(),
    'CUDA in the example and tests': nvcc.found(),
    'Unit tests': cmocka.found(),
    'System tests': with_tests.allowed(),
  },
  bool_yn: true,
)
