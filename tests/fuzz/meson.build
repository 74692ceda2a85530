# Only clang has libFuzzer. tests/sanitized builds these, and tests/fuzz/run.py drives them.
if cc.get_id() != 'clang' or get_option('b_sanitize') != 'address,undefined'
  subdir_done()
endif

foreach name, tested : {'reader': report, 'settings': common}
  executable(
    'fuzz_' + name,
    'fuzz_@0@.c'.format(name),
    include_directories: source_include,
    link_with: tested,
    link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=gt_binary_open'],
  )
endforeach
