# Only clang has libFuzzer. tests/sanitized builds these, and tests/fuzz/run.py drives them.
if cc.get_id() != 'clang' or get_option('b_sanitize') != 'address,undefined'
  subdir_done()
endif

foreach name, more : {'reader': ['mutate_run.c'], 'settings': []}
  executable(
    'fuzz_' + name,
    'fuzz_@0@.c'.format(name),
    more,
    include_directories: source_include,
    link_with: report,
    link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=gt_binary_open,--wrap=gt_count_exported'],
  )
endforeach
