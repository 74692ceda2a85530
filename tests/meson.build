subdir('unit')
subdir('programs')
subdir('bench')
subdir('fuzz')
