# How other programs find an installed gputrace. No file holds the prefix, so it can be moved.

install_dirs = {
  'bindir': get_option('bindir'),
  'libdir': get_option('libdir'),
  'includedir': get_option('includedir'),
  'mandir': get_option('mandir'),
  'pkgconfig': get_option('libdir') / 'pkgconfig',
  'cmake': get_option('datadir') / 'cmake/gputrace',
  'modules': get_option('datadir') / 'modulefiles/gputrace',
}

relative = [find_program('realpath'), '--canonicalize-missing', '--no-symlinks', '--relative-to']
prefix = get_option('prefix')
libdir = prefix / get_option('libdir')
bindir = prefix / get_option('bindir')
libdir_from_bindir = run_command(relative, bindir, libdir, check: true).stdout().strip()
bindir_from_libdir = run_command(relative, libdir, bindir, check: true).stdout().strip()

layout = {'version': meson.project_version()}
foreach name, folder : install_dirs
  layout += {
    name: run_command(relative, prefix, prefix / folder, check: true).stdout().strip(),
    'prefix_from_' + name: run_command(relative, prefix / folder, prefix, check: true).stdout().strip(),
  }
endforeach

foreach file : [
  ['gputrace.pc.in', 'gputrace.pc', 'pkgconfig'],
  ['gputrace-config.cmake.in', 'gputrace-config.cmake', 'cmake'],
  ['gputrace-config-version.cmake.in', 'gputrace-config-version.cmake', 'cmake'],
  ['modulefile.in', meson.project_version(), 'modules'],
]
  configure_file(
    input: file[0],
    output: file[1],
    configuration: layout,
    install_dir: install_dirs[file[2]],
  )
endforeach

install_headers('../../include/gputrace.h', fortran_module)
install_subdir('../../docs', install_dir: get_option('datadir') / 'doc/gputrace', strip_directory: true)

# For a project that has this one as a subproject, as from a git URL in a wrap file.
meson.override_dependency('gputrace', declare_dependency(include_directories: public_include))
