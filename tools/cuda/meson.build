# Finds the CUDA toolkit. The library needs only CUPTI's headers; nvcc is for the example and tests.

cupti = dependency('', required: false)
cudart = dependency('', required: false)
nvcc = find_program('nvcc', required: false)
cuda_home = ''
cuda_lib_dir = ''

cuda_homes = [get_option('toolkit')]
if get_option('toolkit') == ''
  cuda_homes = [run_command('printenv', 'CUDA_HOME', check: false).stdout().strip()]
  if nvcc.found()
    nvcc_path = run_command('realpath', nvcc.full_path(), check: true).stdout().strip()
    cuda_homes += fs.parent(fs.parent(nvcc_path))
  endif
  cuda_homes += ['/usr/local/cuda', '/usr']
endif

# NVIDIA's names for the processors. Arm servers are "sbsa"; its "aarch64" is for embedded boards.
cuda_cpu = {'aarch64': 'sbsa', 'ppc64': 'ppc64le'}.get(host_machine.cpu_family(), 'x86_64')
cuda_target = 'targets' / cuda_cpu + '-linux'
foreach home : get_option('cuda').disabled() ? [] : cuda_homes
  header_dirs = []
  has_cupti = false
  foreach folder : ['include', cuda_target / 'include', 'extras/CUPTI/include']
    if home != '' and fs.is_dir(home / folder)
      header_dirs += home == '/usr' ? [] : ['-isystem' + home / folder]
      has_cupti = has_cupti or fs.is_file(home / folder / 'cupti.h')
    endif
  endforeach
  # cuLaunchKernelEx came with CUDA 11.8.
  if has_cupti and cc.has_type('cuLaunchKernelEx_params', prefix: '#include <cupti.h>', args: header_dirs)
    cuda_home = home
    cupti = declare_dependency(compile_args: header_dirs)
    break
  endif
endforeach

if get_option('cuda').enabled() and not cupti.found()
  error('no CUPTI headers of CUDA 11.8 or later were found; set -Dtoolkit to a CUDA toolkit')
endif

cuda_lib_dirs = []
foreach folder : ['lib64', 'lib', cuda_target / 'lib']
  if cuda_home != '' and fs.is_dir(cuda_home / folder)
    cuda_lib_dirs += cuda_home / folder
    cuda_lib_dir = cuda_lib_dirs[0]
  endif
endforeach

# A toolkit with no CUPTI or no runtime is passed over, and the example runs on the host.
static_cudart = cc.find_library('cudart_static', dirs: cuda_lib_dirs, required: false)
if not (cupti.found() and static_cudart.found())
  nvcc = find_program('no-usable-nvcc', required: false)
elif fs.exists(cuda_home / 'bin/nvcc')
  nvcc = find_program(cuda_home / 'bin/nvcc')
endif
if nvcc.found()
  cudart = declare_dependency(dependencies: [static_cudart, cc.find_library('stdc++'), libc_parts])
endif

# Code for Ampere and Hopper, and PTX that the driver compiles for any other GPU from Turing on.
nvcc_args = [
  '-O2',
  '-g',
  '-Xcompiler=-fPIC',
  '-gencode=arch=compute_75,code=compute_75',
  '-gencode=arch=compute_80,code=sm_80',
  '-gencode=arch=compute_90,code=sm_90',
]
