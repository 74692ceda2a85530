libdir_from_bindir = run_command(
  'realpath',
  '--canonicalize-missing',
  '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('libdir'),
  check: true,
).stdout().strip()

commands = static_library(
  'commands',
  'command.c',
  'compare.c',
  'export.c',
  'report.c',
  'run.c',
  'selection.c',
  'timeline.c',
  c_args: [
    '-DGT_VERSION="@0@"'.format(meson.project_version()),
    '-DGT_LIBDIR_FROM_BINDIR="@0@"'.format(libdir_from_bindir),
  ],
  include_directories: source_include,
  dependencies: report_dependencies,
  link_with: report,
)
