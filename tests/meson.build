subdir('unit')
subdir('programs')
subdir('bench')
