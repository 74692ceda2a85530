sqlite = dependency('sqlite3', required: get_option('sqlite'))
otf2 = dependency('otf2', version: '>=3.0', required: get_option('otf2'))

report_sources += files(
  'formats.c',
  'labels.c',
  'nsight/nsys.c',
  'nsight/nvtx_client.c',
  'nsight/replay.c',
  'nsight/report.c',
  'nsight/spool.c',
  'nvtxt.c',
  'perfetto.c',
)

format_dependencies = libc_parts
if sqlite.found()
  report_sources += files('database.c', 'sqlite.c')
  format_dependencies += declare_dependency(dependencies: sqlite, compile_args: '-DGT_HAVE_SQLITE')
endif
if otf2.found()
  report_sources += files('otf2.c', 'otf2_archive.c', 'otf2_definitions.c')
  format_dependencies += declare_dependency(dependencies: otf2, compile_args: '-DGT_HAVE_OTF2')
endif
