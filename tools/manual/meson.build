print_manual = executable(
  'print-manual',
  'main.c',
  'pages.c',
  'shells.c',
  c_args: version_argument,
  include_directories: source_include,
  link_with: commands,
)

custom_target(
  output: 'gputrace.1',
  command: [print_manual, 'man'],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)

custom_target(
  output: '_gputrace',
  command: [print_manual, 'zsh'],
  capture: true,
  install: true,
  install_dir: get_option('datadir') / 'zsh/site-functions',
)

bash_table = custom_target(output: 'table.bash', command: [print_manual, 'bash'], capture: true)
custom_target(
  'bash-completion',
  input: ['gputrace.bash', bash_table],
  output: 'gputrace',
  command: ['cat', '@INPUT@'],
  capture: true,
  install: true,
  install_dir: get_option('datadir') / 'bash-completion/completions',
)

# The page is committed, so that it can be read without a build. A test holds the two together.
reference = custom_target(
  output: 'reference.md',
  command: [print_manual, 'markdown'],
  capture: true,
  build_by_default: true,
)
run_target('reference', command: ['cp', reference, meson.project_source_root() / 'docs'])
