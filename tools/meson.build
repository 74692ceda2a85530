version_argument = '-DGT_VERSION="@0@"'.format(meson.project_version())

commands = static_library(
  'commands',
  'command.c',
  'compare.c',
  'doctor.c',
  'export.c',
  'report.c',
  'run.c',
  'selection.c',
  'timeline.c',
  'what_if.c',
  c_args: [
    version_argument,
    '-DGT_HAS_CUPTI_HEADERS=@0@'.format(cupti.found().to_int()),
    '-DGT_LIBDIR_FROM_BINDIR="@0@"'.format(libdir_from_bindir),
  ],
  include_directories: source_include,
  dependencies: [report_dependencies, libc_parts],
  link_with: report,
)

if meson.can_run_host_binaries()
  subdir('manual')
endif
