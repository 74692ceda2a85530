# In any build, so that they keep compiling and the linter knows their flags.
fuzz_sources = {'reader': ['fuzz_reader.c', 'mutate_run.c'], 'settings': ['fuzz_settings.c']}
has_libfuzzer = cc.get_id() == 'clang' and get_option('b_sanitize') == 'address,undefined'

foreach name, sources : fuzz_sources
  target = static_library('fuzz-' + name, sources, include_directories: source_include)
  # tests/sanitized builds these, and campaign.py drives them.
  if has_libfuzzer
    executable(
      'fuzz_' + name,
      link_whole: target,
      link_with: report,
      link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=gt_binary_open,--wrap=gt_count_exported'],
    )
  endif
endforeach
