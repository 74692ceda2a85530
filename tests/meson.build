subdir('programs')
subdir('bench')
