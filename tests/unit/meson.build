unit_support = static_library(
  'unit-support',
  'rank.c',
  'scratch.c',
  include_directories: source_include,
  dependencies: cmocka,
)

# Each topic, and the library that holds it.
unit_topics = {
  'chunk': common,
  'containers': common,
  'fold': common,
  'fold_model': common,
  'hash': common,
  'launches': common,
  'options': common,
  'processor': report,
  'snapshot': common,
  'spelling': report,
  'stride': common,
  'text': common,
  'timeline_file': common,
  'totals_file': common,
  'work_queue': common,
}

unit_programs = []
foreach topic, tested : unit_topics
  unit_programs += executable(
    'test_' + topic,
    'test_@0@.c'.format(topic),
    # cmocka passes every test a state, which few need.
    c_args: '-Wno-unused-parameter',
    include_directories: source_include,
    link_with: [unit_support, tested],
    dependencies: cmocka,
  )
  test(
    topic,
    unit_programs[-1],
    suite: 'unit',
    # In a sanitized build, one test still needs an allocation to fail.
    env: {'ASAN_OPTIONS': 'allocator_may_return_null=1'},
    timeout: 300,
  )
endforeach
alias_target('unit-tests', unit_programs)
