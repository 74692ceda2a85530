subdir('programs')
subdir('bench')
subdir('fuzz')
