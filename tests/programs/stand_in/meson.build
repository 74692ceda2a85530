stand_in_driver = shared_library('cuda', 'driver.c', soversion: '1', dependencies: [cupti, libc_parts])
shared_library('cupti', 'cupti.c', soversion: '12', dependencies: cupti, link_with: stand_in_driver)
executable(
  'pretend_gpu',
  'pretend_gpu.c',
  include_directories: public_include,
  dependencies: [cupti, libc_parts],
  link_with: stand_in_driver,
)
