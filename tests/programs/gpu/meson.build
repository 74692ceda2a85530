# The programs that need a real GPU.

gpu_args = ['-I' + meson.project_source_root() / 'include']
foreach folder : run_command('mpicc', '--showme:incdirs', check: false).stdout().split()
  gpu_args += '-I' + folder
endforeach

# Code for Hopper and PTX for the rest, which builds in less time than nvcc_args.
ptx_only = ['-std=c++17', '-O2', '-g', '-Xcompiler=-fPIC', '-arch=compute_80', '-code=compute_80']
native = ptx_only + ['-gencode=arch=compute_90,code=sm_90']

gpu_programs = {
  'gpu_work': ['work.cu', nvcc_args, [cudart, mpi_c]],
  'gpu_kinds': ['kinds.cu', native, [cudart]],
  'gpu_faults': ['faults.cu', native, [cudart, mpi_c]],
  'gpu_ptx_only': ['old_architecture.cu', ptx_only, [cudart]],
  'gpu_native': ['old_architecture.cu', native, [cudart]],
}

shared_cudart = [cc.find_library('cudart', dirs: cuda_lib_dirs, required: false), cc.find_library('stdc++'), libc_parts]
if shared_cudart[0].found()
  gpu_programs += {'gpu_kinds_shared': ['kinds.cu', native + '--default-stream=per-thread', shared_cudart]}
endif

vendor_libraries = [cudart]
has_vendor_libraries = true
foreach name : ['cublas', 'cusparse', 'cudnn', 'nccl']
  vendor_libraries += cc.find_library(name, dirs: cuda_lib_dirs, required: false)
  has_vendor_libraries = has_vendor_libraries and vendor_libraries[-1].found()
endforeach
if has_vendor_libraries
  gpu_programs += {'gpu_libraries': ['libraries.cu', native, vendor_libraries]}
endif

foreach name, recipe : gpu_programs
  executable(
    name,
    custom_target(
      name + '-object',
      input: recipe[0],
      output: name + '.o',
      depend_files: 'support.cuh',
      command: [nvcc, recipe[1], gpu_args, '-c', '@INPUT@', '-o', '@OUTPUT@'],
    ),
    dependencies: recipe[2],
    link_language: 'c',
  )
endforeach

offload = ['-fno-pie', '-no-pie', '-foffload=nvptx-none', '-foffload-options=nvptx-none=-misa=sm_80']
fortran = meson.get_compiler('fortran')
executable('vector_add_host', 'vector_add.F90')
if fortran.links('!$acc serial\n!$acc end serial\nend', args: offload + '-fopenacc', name: 'offloading to NVIDIA GPUs')
  foreach name, flag : {'vector_add_openacc': '-fopenacc', 'vector_add_openmp': '-fopenmp'}
    executable(name, 'vector_add.F90', fortran_args: offload + flag, link_args: offload + flag)
  endforeach
endif
