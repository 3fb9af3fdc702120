#compdef fusec
# Completion of the fusec command for zsh. It is installed as _fusec.
_arguments \
  '--bench[add measured times to the report]' \
  '--check[compare both plans with a float64 reference]' \
  '--explain[say what went into each kernel]' \
  '--sweep=[one row for each value]:NAME=A,B:' \
  '--run[run on the data given]' \
  '--emit=[print code]:kind:(cuda ptx cubin c ir dot)' \
  '--export=[write kernels, a launcher and a header]:directory:_files -/' \
  '--devices[list devices, libraries and GPU models]' \
  {-h,--help}'[list the options]' \
  '--version[print the version]' \
  '*'{-D+,--define=}'[override a dim, const or type]:NAME=VALUE:' \
  '--backward=[take the program that gives the gradients of these inputs]:inputs:' \
  '--fuse=[how much to fuse]:level:(none pointwise full)' \
  '--math=[whether results may change]:mode:(strict fast)' \
  '--device=[where to run]:device:(auto cpu cuda sim)' \
  '--gpu=[the GPU to plan for]:model:(t4 a100-40gb a100 rtx4090 h100 h200 b200)' \
  '--arch=[the architecture to plan for]:arch:(sm_{75,80,86,87,89,90,100,103,110,120,121})' \
  '--threads=[how many CPU threads]:count:' \
  '--tune[time other schedules]' \
  '*--input=[input data]:data:{compset -P "*="; _files}' \
  '--seed=[seed for drawn inputs]:seed:' \
  '--rtol=[relative tolerance]:tolerance:' \
  '--atol=[absolute tolerance]:tolerance:' \
  {-o+,--output=}'[where to write]:path:_files' \
  '--name=[prefix of kernels and symbols]:name:' \
  '--json[print JSON]' \
  '--csv[print CSV]' \
  '--html=[write the report as a page]:file:_files' \
  '--svg=[write the roofline]:file:_files' \
  '--traffic=[write the picture of memory traffic]:file:_files' \
  '--rate=[count the items of a dim for each second]:dim:' \
  ':program:_files -g "*.ex"'
